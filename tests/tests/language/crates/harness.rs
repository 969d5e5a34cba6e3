//! Evaluates a list of expressions on seeded inputs, in a kernel and on the host, and compares the results.

use warpsmith::glam::*;
use warpsmith::num_complex::Complex;
use warpsmith::prelude::*;

/// The numbers in the result of one expression.
pub type Row = [f64; 20];

/// How many numbers a case can draw on.
pub const INPUTS: usize = 32;

/// Writes out a value by its fields, so that no twin under test takes part.
#[device]
pub trait Record: Copy {
    fn record(self, out: &mut [f64]);
}

macro_rules! records {
    ($(|$value:ident, $out:ident| $body:block for $([$($generics:tt)*] $ty:ty),*;)*) => {$($(
        #[device]
        impl<$($generics)*> Record for $ty {
            fn record(self, $out: &mut [f64]) {
                let $value = self;
                $body;
            }
        }
    )*)*};
}

records! {
    |x, out| { out[0] = x.cast() } for [] f32, [] f64, [] i32, [] u32, [] usize;
    |x, out| { out[0] = f64::from(x) } for [] bool;
    |z, out| { Record::record([z.re, z.im], out) } for [T: Record] Complex<T>;
    |v, out| { Record::record([v.x, v.y], out) } for [] Vec2, [] DVec2, [] IVec2, [] UVec2, [] BVec2;
    |v, out| { Record::record([v.x, v.y, v.z], out) } for [] Vec3, [] Vec3A, [] DVec3, [] IVec3, [] UVec3, [] BVec3;
    |v, out| { Record::record([v.x, v.y, v.z, v.w], out) }
        for [] Vec4, [] DVec4, [] IVec4, [] UVec4, [] BVec4, [] Quat, [] DQuat;
    |mask, out| { Record::record(mask.bitmask(), out) } for [] BVec3A, [] BVec4A;
    |m, out| { columns([m.x_axis, m.y_axis], out) } for [] Mat2, [] DMat2;
    |m, out| { columns([m.x_axis, m.y_axis, m.z_axis], out) } for [] Mat3, [] Mat3A, [] DMat3;
    |m, out| { columns([m.x_axis, m.y_axis, m.z_axis, m.w_axis], out) } for [] Mat4, [] DMat4;
    |a, out| { Record::record((a.matrix2, a.translation), out) } for [] Affine2, [] DAffine2;
    |a, out| { Record::record((a.matrix3, a.translation), out) } for [] Affine3, [] Affine3A, [] DAffine3;
    |pair, out| { Record::record(pair.0, out); Record::record(pair.1, &mut out[12..]) } for [A: Record, B: Record] (A,
        B);
    |t, out| { Record::record([t.0, t.1, t.2], out) } for [T: Record] (T, T, T);
    |t, out| { Record::record([t.0, t.1, t.2, t.3], out) } for [T: Record] (T, T, T, T);
    |items, out| { for i in 0..N { Record::record(items[i], &mut out[i..]) } } for [T: Record, const N: usize] [T; N];
    |option, out| { if let Some(value) = option { out[0] = 1.0; Record::record(value, &mut out[1..]) } }
        for [T: Record] Option<T>;
}

#[device]
fn columns<V: Record, const N: usize>(columns: [V; N], out: &mut [f64]) {
    for i in 0..N {
        Record::record(columns[i], &mut out[4 * i..]);
    }
}

#[device]
pub fn note<R: Record>(rows: &mut [Row], next: &mut usize, value: R) {
    Record::record(value, &mut rows[*next]);
    *next += 1;
}

/// What is asked of the results.
#[derive(Clone, Copy, PartialEq)]
pub enum Rigour {
    /// The exact expressions give the same bits, with zeros, infinities and NaNs among the inputs too.
    Portable,
    /// As `Portable`, and the other expressions are close on those inputs too.
    Everywhere,
    /// The exact expressions give the same bits. There are no special inputs, on which integers would overflow.
    Integers,
    /// The host computes with SIMD, in an order that depends on the processor, so all results need only be close.
    Simd,
}

const ORDINARY_CASES: usize = 24;

pub fn cases<T: Float>(rigour: Rigour) -> Vec<[T; INPUTS]> {
    let special = [0.0, -0.0, 0.0, 1.0, -1.0, 0.5, -2.5, 2.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let count = if matches!(rigour, Rigour::Integers | Rigour::Simd) { ORDINARY_CASES } else { 256 };
    let mut random = fastrand::Rng::with_seed(16);
    let mut number = |case: usize, index: usize| match case.checked_sub(ORDINARY_CASES) {
        None => random.f64() * 6.0 - 3.0,
        // The first two inputs go through every pair.
        Some(pair) if index < 2 => special[pair / special.len().pow(index as u32) % special.len()],
        Some(pair) => special[random.usize(..if pair % 2 == 0 { 8 } else { special.len() })],
    };
    (0..count).map(|case| std::array::from_fn(|index| number(case, index).cast())).collect()
}

pub fn check<T: Float>(
    rigour: Rigour,
    [exact, close]: [&[&str]; 2],
    on_host: fn(&[T; INPUTS], &mut [Row]),
    kernel: impl for<'a> FnOnce(&'a Buffer<[T; INPUTS]>, &'a mut Buffer<Row>) -> Call<'a>,
) {
    let (cases, names, stream) = (cases::<T>(rigour), [exact, close].concat(), warpsmith_tests::stream());
    let (inputs, mut rows) = (stream.upload(&cases).unwrap(), stream.zeros(cases.len() * names.len()).unwrap());
    stream.launch(cases.len() / 8, 8, kernel(&inputs, &mut rows)).unwrap();
    let tolerance = 500.0 * T::EPSILON.cast::<f64>();
    let mut failures = std::collections::BTreeMap::new();
    for (case, (inputs, found)) in cases.iter().zip(stream.download(&rows).unwrap().chunks(names.len())).enumerate() {
        let mut expected = vec![Row::default(); names.len()];
        on_host(inputs, &mut expected);
        for (index, (found, expected)) in found.iter().zip(&expected).enumerate() {
            let is_exact = index < exact.len() && rigour != Rigour::Simd;
            let scale = expected.iter().filter(|x| x.is_finite()).fold(1.0, |largest, x| x.abs().max(largest));
            let agrees = |(a, b): (&f64, &f64)| {
                let is_same = a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
                is_same || (!is_exact && (a - b).abs() <= tolerance * scale)
            };
            let is_asked = is_exact || case < ORDINARY_CASES || rigour == Rigour::Everywhere;
            if is_asked && !found.iter().zip(expected).all(agrees) {
                failures.entry(names[index]).or_insert(format!("{found:?}, not {expected:?}, from {inputs:?}"));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

/// A test of the expressions in the lists `exact` and `close`, after statements that draw their operands from `$n`.
macro_rules! compare {
    (
        $test:ident, $number:ty, $rigour:ident, |$n:ident| { $($setup:tt)* }
        exact [$($exact:expr),* $(,)?] close [$($close:expr),* $(,)?]
    ) => {
        #[test]
        #[allow(clippy::op_ref, clippy::eq_op, reason = "each form of an operator has an impl of its own")]
        fn $test() {
            use super::harness::{INPUTS, Rigour, Row, check, note};

            #[device]
            fn evaluate($n: &[$number; INPUTS], rows: &mut [Row]) {
                $($setup)*
                let next = &mut 0;
                $(note(rows, next, $exact);)*
                $(note(rows, next, $close);)*
            }

            #[kernel]
            fn $test(inputs: &[[$number; INPUTS]], rows: &mut [Row]) {
                let (case, each) = (global_idx().x, rows.len() / inputs.len());
                evaluate(&inputs[case], &mut rows[case * each..][..each]);
            }

            let names: [&[&str]; 2] = [&[$(stringify!($exact)),*], &[$(stringify!($close)),*]];
            check(Rigour::$rigour, names, evaluate, |inputs, rows| $test(inputs, rows));
        }
    };
}
