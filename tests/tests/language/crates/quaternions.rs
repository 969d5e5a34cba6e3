//! The operators and methods of glam's quaternions.

use warpsmith::glam::*;
use warpsmith::prelude::*;

macro_rules! quaternions {
    ($($test:ident: $ty:ident, $v3:ident, $v4:ident, $m3:ident, $number:ty, $rigour:ident,
        |$p:ident, $v:ident| [$($more:tt)*];)*) => {$(
        compare! {
            $test, $number, $rigour, |n| {
                let (raw, q) = ($ty::from_xyzw(n[0], n[1], n[2], n[3]), $ty::from_slice(&n[4..]).normalize());
                let ($p, $v, s) = (raw.normalize(), $v3::from_slice(&n[8..]), n[11]);
                let (axis, other) = ($v.normalize(), $v3::from_slice(&n[12..]).normalize());
            }
            exact [
                raw, $p, $p + q, $p - q, -$p, $p * s, $p / s, $p * q, &$p * &q, $p * $v, [$p == q, raw == raw],
                { let mut r = $p; r *= q; r += $p; r *= s; r -= q; r /= s; r },
                $ty::from_array(raw.to_array()), $ty::from_vec4($v4::from(raw)), raw.xyz(), raw.conjugate(),
                $p.inverse(),
                { let mut out = [s; 5]; raw.write_to_slice(&mut out); out }, $p.mul_quat(q), $p.mul_vec3($v),
                [raw.dot(q), raw.length(), raw.length_squared(), raw.length_recip()], $p.lerp(q, s),
                [raw.is_finite(), raw.is_nan(), raw.is_normalized(), $p.is_normalized(), $p.abs_diff_eq(q, 1.0)],
                $ty::from_mat3(&$m3::from_quat($p)), [$p, q].iter().sum::<$ty>(), [$p, q].iter().product::<$ty>(),
                $($more)*
            ]
            close [
                $ty::from_axis_angle(axis, s), $ty::from_scaled_axis($v), $ty::from_scaled_axis($v3::ZERO),
                $ty::from_rotation_x(s), $ty::from_rotation_y(s), $ty::from_rotation_z(s),
                $ty::from_rotation_arc(axis, other), $ty::from_rotation_arc($v3::Y, $v3::Y),
                $ty::from_rotation_arc($v3::Y, $v3::NEG_Y), $p.to_axis_angle(), $ty::IDENTITY.to_axis_angle(),
                $p.to_scaled_axis(), $p.angle_between(q), $p.slerp(q, s), $ty::IDENTITY.slerp($ty::IDENTITY, s),
            ]
        }
    )*};
}

quaternions! {
    quat_methods: Quat, Vec3, Vec4, Mat3, f32, Simd,
        |p, v| [p * Vec3A::from(v), p.mul_vec3a(v.into()), Quat::from_mat3a(&Mat3A::from_quat(p))];
    dquat_methods: DQuat, DVec3, DVec4, DMat3, f64, Portable, |p, v| [];
}
