//! The operators and methods of glam's matrices and affine transforms.

use warpsmith::glam::*;
use warpsmith::prelude::*;

/// What both kinds have, on the matrices `$a` and `$b`, and then the given expressions.
macro_rules! columns {
    ($test:ident, $ty:ident, $number:ty, $rigour:ident, |$n:ident, $a:ident, $b:ident| [$($exact:tt)*] $close:tt) => {
        compare! {
            $test, $number, $rigour, |$n| {
                let ($a, $b) = ($ty::from_cols_slice($n), $ty::from_cols_slice(&$n[16..]));
            }
            exact [
                $a, $a * $b, &$a * &$b, { let mut m = $a; m *= $b; m }, [$a == $b, $a == $a], $a.inverse(),
                [$a, $b].iter().product::<$ty>(),
                $ty::from_cols_array(&$a.to_cols_array()), $a.to_cols_array(), $a.to_cols_array_2d()[1],
                $ty::from_cols_array_2d(&$a.to_cols_array_2d()), [$a.is_finite(), $a.is_nan(), $a.abs_diff_eq($b, 4.0)],
                { let mut out = [$n[0]; 17]; $a.write_cols_to_slice(&mut out); out },
                $($exact)*
            ]
            close $close
        }
    };
}

macro_rules! square {
    ($test:ident, $ty:ident, $number:ty, $rigour:ident, |$n:ident, $a:ident, $b:ident| [$($exact:tt)*] $close:tt) => {
        columns! {
            $test, $ty, $number, $rigour, |$n, $a, $b| [
                $a + $b, $a - &$b, -$a, $a * $n[20], $n[20] * $a, $a / $n[20], $n[20] / $a, $a * $b.y_axis,
                { let mut m = $a; m += $b; m *= $n[20]; m -= $a; m /= $n[21]; m.y_axis.x = 7.0; m },
                $a.col(($n[20] > 0.0) as usize), $a.row(($n[20] > 0.0) as usize), $a.transpose(), $a.diagonal(),
                { let mut m = $a; *m.col_mut(($n[20] > 0.0) as usize) = $b.x_axis; m },
                $ty::from_diagonal($a.x_axis.to_array().into()), $a.mul_scalar($n[20]), $a.div_scalar($n[20]), $a.abs(),
                $a.determinant(), $a.try_inverse(), $a.inverse_or_zero(), $ty::ZERO.try_inverse(),
                [$a, $b].into_iter().sum::<$ty>(),
                $($exact)*
            ]
            $close
        }
    };
}

/// Adds the methods of a transform of the plane to those of `$kind`.
macro_rules! planar {
    (
        $kind:ident, $test:ident, $ty:ident, $v2:ident, $m2:ident, $number:ty, $rigour:ident,
        |$n:ident, $a:ident, $b:ident| [$($exact:tt)*] [$($close:tt)*]
    ) => {
        $kind! {
            $test, $ty, $number, $rigour, |$n, $a, $b| [
                $ty::from_translation($v2::from_slice($n)), $ty::from_scale($v2::from_slice($n)),
                $ty::from_mat2($m2::from_cols_slice($n)), $a.transform_point2($v2::from_slice(&$n[20..])),
                $a.transform_vector2($v2::from_slice(&$n[20..])), $($exact)*
            ]
            [
                $ty::from_angle($n[0]),
                $ty::from_scale_angle_translation($v2::from_slice($n), $n[2], $v2::from_slice(&$n[3..])), $($close)*
            ]
        }
    };
}

/// Adds the methods of a transform of space.
macro_rules! spatial {
    (
        $kind:ident, $test:ident, $ty:ident, $v3:ident, $q:ident, $m3:ident, $number:ty, $rigour:ident,
        |$n:ident, $a:ident, $b:ident| [$($exact:tt)*]
    ) => {
        $kind! {
            $test, $ty, $number, $rigour, |$n, $a, $b| [
                $ty::from_translation($v3::from_slice($n)), $ty::from_scale($v3::from_slice($n)),
                $ty::from_quat($q::from_slice($n)), $ty::from_mat3($m3::from_cols_slice($n)),
                $ty::from_mat3_translation($m3::from_cols_slice($n), $v3::from_slice(&$n[9..])),
                $ty::from_rotation_translation($q::from_slice($n), $v3::from_slice(&$n[4..])),
                $ty::from_scale_rotation_translation($v3::from_slice($n), $q::from_slice(&$n[3..]),
                    $v3::from_slice(&$n[7..])),
                $a.transform_point3($v3::from_slice(&$n[20..])), $a.transform_vector3($v3::from_slice(&$n[20..])),
                $($exact)*
            ]
            [
                $ty::from_axis_angle($v3::from_slice($n).normalize(), $n[3]),
                $ty::from_rotation_x($n[0]), $ty::from_rotation_y($n[0]), $ty::from_rotation_z($n[0]),
            ]
        }
    };
}

square! {
    dmat2_methods, DMat2, f64, Portable,
    |n, a, b| [DMat2::from_cols(a.y_axis, b.x_axis), a.mul_vec2(b.x_axis), a.mul_mat2(&b), a.as_mat2(),
        a.as_mat2().as_dmat2()]
    [DMat2::from_angle(n[0])]
}

square! {
    mat2_methods, Mat2, f32, Simd, |n, a, b| [a.mul_vec2(b.x_axis), a.mul_mat2(&b)] [Mat2::from_angle(n[0])]
}

planar! {
    square, mat3_methods, Mat3, Vec2, Mat2, f32, Portable, |n, a, b| [
        Mat3::from_cols(a.y_axis, b.x_axis, a.z_axis), a.mul_vec3(b.x_axis), a.mul_mat3(&b), a * Vec3A::from(b.x_axis),
        Mat3::from_mat4(Mat4::from_cols_slice(n)), Mat3::from_quat(Quat::from_slice(n)), Mat3A::from(a),
        a.as_dmat3().as_mat3(),
    ]
    [Mat3::from_rotation_y(n[0]), Mat3::from_axis_angle(Vec3::X, n[0])]
}

planar! {
    square, mat3a_methods, Mat3A, Vec2, Mat2, f32, Simd,
    |n, a, b| [a.mul_vec3(b.x_axis.into()), a * Vec3::from(b.x_axis), Mat3A::from_mat4(Mat4::from_cols_slice(n)),
        Mat3::from(a)]
    [Mat3A::from_rotation_z(n[0])]
}

spatial! {
    square, mat4_methods, Mat4, Vec3, Quat, Mat3, f32, Simd,
    |n, a, b| [a.transform_point3a(Vec3A::from_slice(n)), a.transform_vector3a(Vec3A::from_slice(n)), a.as_dmat4()]
}

spatial! {
    square, dmat4_methods, DMat4, DVec3, DQuat, DMat3, f64, Portable, |n, a, b| [
        DMat4::from_cols(a.y_axis, b.x_axis, a.z_axis, b.w_axis), a.mul_vec4(b.x_axis), a.mul_mat4(&b),
        a.project_point3(b.x_axis.truncate()), a.as_mat4(),
    ]
}

planar! {
    columns, daffine2_methods, DAffine2, DVec2, DMat2, f64, Portable,
    |n, a, b| [DAffine2::from_cols(a.translation, b.translation, a.matrix2.x_axis), DMat3::from(a)] []
}

spatial! {
    columns, affine3_methods, Affine3, Vec3, Quat, Mat3, f32, Portable, |n, a, b| [Mat4::from(a), Affine3A::from(a)]
}

spatial! {
    columns, affine3a_methods, Affine3A, Vec3, Quat, Mat3, f32, Simd,
    |n, a, b| [a.transform_point3a(b.translation), a.transform_vector3a(b.translation), Mat4::from(a)]
}
