//! The operators and methods of glam's vectors and masks.

use warpsmith::glam::*;
use warpsmith::prelude::*;

/// What every vector has, on the vectors `$a`, `$b` and `$c` and the number `$s`, and then the given expressions.
macro_rules! vector {
    (
        $test:ident, $ty:ident, $input:ty, $rigour:ident,
        |$n:ident, $a:ident, $b:ident, $c:ident, $s:ident| $numbers:expr,
        [$($exact:tt)*] $close:tt
    ) => {
        compare! {
            $test, $input, $rigour, |$n| {
                let numbers = $numbers;
                let ($a, $b, $c) =
                    ($ty::from_slice(&numbers), $ty::from_slice(&numbers[4..]), $ty::from_slice(&numbers[8..]));
                let $s = numbers[12];
            }
            exact [
                $a, $a + $b, $a * &$b, &$a / $b, &$a % &$b, $a * $s, $s / $a, &$s + &$a, [$a == $b, $a != $b, $a == $a],
                { let mut v = $a; v += $b; v *= $s; v -= &$b; v /= &$s; v %= $c; v.y = $s; v },
                { let (mut v, i) = ($a, ($s > $b.x) as usize); v[i] += $c[1]; (v, $b[i]) },
                [$a, $b, $c].iter().sum::<$ty>(), [$a, $b].into_iter().product::<$ty>(),
                $ty::splat($s), $ty::from_array($a.to_array()),
                { let mut out = [$s; 5]; $a.write_to_slice(&mut out); out },
                { let mut total = $s; $a.map(|lane| { total += lane; total }) }, $a.with_x($s), $a.with_y($s),
                $a.dot($b), $a.dot_into_vec($b), $a.length_squared(), $a.element_sum(), $a.element_product(),
                $a.cmpeq($b), $a.cmpne($b), $a.cmplt($b), $a.cmple($b), $a.cmpgt($b), $a.cmpge($b),
                $ty::select($a.cmplt($c), $a, $b), $a.min($b), $a.max($b), $a.clamp($b.min($c), $b.max($c)),
                [$a.min_element(), $a.max_element()], [$a.min_position(), $a.max_position()],
                $($exact)*
            ]
            close $close
        }
    };
}

macro_rules! floats {
    ($($test:ident: $ty:ident, $number:ty, $rigour:ident,
        |$a:ident, $b:ident, $s:ident| [$($exact:tt)*] [$($close:tt)*];)*) => {$(
        vector! {
            $test, $ty, $number, $rigour, |n, $a, $b, c, $s| *n,
            [
                -$a, -&$a, 2.0 - $a, $a % $s, $s % $a, $a.abs(), $a.round(), ($a.floor() + 0.5).round(), $a.floor(),
                $a.ceil(), $a.trunc(), $a.sqrt(), $a.signum(),
                $ty::ONE.copysign($b), $a.mul_add($b, c), $a.recip(), $a.fract(), $a.fract_gl(), $a.div_euclid($b),
                $a.rem_euclid($b), $a.saturate(), $a.step($b), $a.smoothstep($b, c), $a.is_nan_mask(),
                $a.is_finite_mask(),
                $a.is_negative_mask(), $a.is_negative_bitmask(), [$a.is_finite(), $a.is_nan(), $a.abs_diff_eq($b, 2.5)],
                [$a.length(), $a.length_recip(), $a.distance($b), $a.distance_squared($b)], $a.normalize(),
                [$a.is_normalized(), $a.normalize().is_normalized()], $a.try_normalize(), $a.normalize_or($b),
                $a.normalize_or_zero(), $a.normalize_and_length(), $a.midpoint($b), $a.lerp($b, $s),
                $a.lerp_monotonic($b, $s), $a.move_towards($b, $s), $a.clamp_length(2.0, 3.0), $a.clamp_length_min(2.5),
                $a.clamp_length_max(2.5), $a.project_onto($b), $a.project_onto_normalized($b), $a.reject_from($b),
                $a.reject_from_normalized($b), $a.reflect($b), $a.normalize().refract($b.normalize(), $s.abs()),
                $($exact)*
            ]
            [$a.exp(), $a.exp2(), $a.ln(), $a.log2(), $a.sin(), $a.cos(), $a.sin_cos(), $a.powf($s), $($close)*]
        }
    )*};
}

floats! {
    vec2_methods: Vec2, f32, Portable,
        |a, b, s| [Vec2::new(s, 1.0), a.extend(s), a.perp(), a.perp_dot(b), a.rotate(b)]
        [Vec2::from_angle(s), a.to_angle(), a.angle_to(b)];
    vec3_methods: Vec3, f32, Portable,
        |a, b, s| [
            Vec3::new(s, 1.0, 2.0), a.extend(s), a.truncate(), a.with_z(s), a.cross(b), a.any_orthogonal_vector(),
            a.any_orthonormal_vector(), a.any_orthonormal_pair(),
        ]
        [a.angle_between(b), a.rotate_x(s), a.rotate_y(s), a.rotate_z(s)];
    vec3a_methods: Vec3A, f32, Simd,
        |a, b, s| [Vec3A::new(s, 1.0, 2.0), a.extend(s), a.truncate(), a.with_z(s), a.cross(b)]
        [a.angle_between(b), a.rotate_y(s), a.any_orthogonal_vector(), a.any_orthonormal_pair()];
    vec4_methods: Vec4, f32, Simd, |a, b, s| [Vec4::new(s, 1.0, 2.0, 3.0), a.truncate(), a.with_z(s), a.with_w(s)] [];
    dvec4_methods: DVec4, f64, Portable, |a, b, s| [DVec4::new(s, 1.0, 2.0, 3.0), a.truncate(), a.with_z(s),
        a.with_w(s)] [];
}

macro_rules! integers {
    ($($test:ident: $ty:ident, |$x:ident| $lane:expr, |$a:ident, $b:ident| [$($exact:tt)*];)*) => {$(
        vector! {
            $test, $ty, f32, Integers, |n, $a, $b, c, s| n.map(|$x| $lane),
            [
                $a & $b, $a | s, $a ^ &$b, !$a, $a << 3u8, $a >> ($b & 3),
                { let mut v = $a; v &= $b; v |= s; v ^= c; v <<= 2; v >>= 1; v },
                $a.manhattan_distance($b), $a.chebyshev_distance($b), $a.wrapping_div($b), $a.saturating_div($b),
                $ty::MAX.wrapping_add($a), $ty::MIN.wrapping_sub($a), $ty::MAX.wrapping_mul($a),
                $ty::MAX.saturating_add($a), $ty::MIN.saturating_sub($a), ($ty::MAX / 20).saturating_mul($a),
                ($ty::MAX - 20).checked_add($a), ($ty::MIN + 25).checked_sub($a), ($ty::MAX / 25).checked_mul($a),
                $a.checked_div($b / 8),
                $($exact)*
            ]
            []
        }
    )*};
}

integers! {
    ivec3_methods: IVec3, |x| (x * 10.0) as i32 | 1, |a, b| [
        -a, a - b, a.abs(), a.signum(), a.div_euclid(b), a.rem_euclid(b), a.distance_squared(b), a.is_negative_mask(),
        a.is_negative_bitmask(), a.cross(b), a.truncate().perp(), a.truncate().rotate(b.truncate()),
    ];
    uvec2_methods: UVec2, |x| (x.abs() * 10.0) as u32 + 1, |a, b|
        [a.max(b) - b, a.extend(7).cross(a.extend(7)), UVec2::new(a.y, b.x)];
}

compare! {
    masks, f32, Integers, |n| {
        let [p, q, r, s] = [n[0] > 0.0, n[1] > 0.0, n[2] > 0.0, n[3] > 0.0];
        let (two, three, four) = (BVec2::new(p, q), BVec3::new(p, q, r), BVec4::new(p, q, r, s));
        let (three_a, four_a, lane) = (BVec3A::new(s, q, r), BVec4A::from_array([s, r, q, p]), n[4].abs() as usize);
    }
    exact [
        two, three, four, three_a, four_a, !three, !&four_a, two & BVec2::splat(r), three | BVec3::from([s, p, q]),
        three_a ^ BVec3A::TRUE, { let mut m = four; m &= BVec4::splat(p); m |= four; m ^= !four; m },
        [two.any(), three.any(), four_a.any(), two.all(), three_a.all(), four.all()],
        [two.bitmask(), three.bitmask(), four.bitmask()], [three.test(lane), four_a.test(lane)],
        { let mut m = three_a; m.set(lane, p); m }, <[bool; 4]>::from(four_a), [two == !two, three_a == BVec3A::FALSE],
        Vec3::from(three_a), IVec4::from(four), DVec2::from(two),
    ]
    close []
}

compare! {
    conversions, f32, Portable, |n| {
        let (a, b, c, d) =
            (vec2(n[0], n[1]), vec3(n[2], n[3], n[4]), vec3a(n[5], n[6], n[7]), vec4(n[8], n[9], n[10], n[11]));
        let (e, i, u) = (f64::from(n[12]) / 3.0, n[13] as i32, n[14] as u32);
    }
    exact [
        a.as_dvec2(), a.as_ivec2(), a.as_uvec2(), b.as_dvec3(), b.as_ivec3(), c.as_uvec3(), d.as_dvec4(), d.as_ivec4(),
        d.as_uvec4(), b.to_vec3a(), c.to_vec3(), dvec2(e, 1.0).as_vec2(), dvec3(e, 1.0, 2.0).as_vec3(),
        dvec4(e, 1.0, 2.0, 3.0).as_vec4(), ivec2(i, 1).as_uvec2(), ivec3(i, 1, 2).as_vec3a(),
        ivec4(i, 1, 2, 3).as_vec4(),
        uvec2(u, 1).as_ivec2(), uvec3(u, 1, 2).as_dvec3(), uvec4(u, 1, 2, 3).as_ivec4(),
        quat(n[0], n[1], n[2], n[3]).as_dquat(), dquat(e, 1.0, 2.0, 3.0).as_quat(),
        Vec2::from([n[0], n[1]]), Vec3::from((n[0], n[1], n[2])), Vec3::from((a, n[9])), Vec3::from(c), Vec3A::from(b),
        Vec4::from((b, n[0])), Vec4::from((n[0], c)), Vec4::from((a, a)), Vec4::from((a, n[5], n[6])), DVec3::from(b),
        DVec2::from(ivec2(i, 2)), <[f32; 3]>::from(c), <(f32, f32, f32, f32)>::from(d),
        { let t: (f32, f32) = a.into(); t },
    ]
    close []
}
