//! `math`, in kernels and on the host, against references of higher precision.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::stream;

use super::machine_code::{count, instructions};

// ANCHOR: listing
#[device]
fn gelu(x: f32) -> f32 {
    0.5 * x * (1.0 + math::erf(x * std::f32::consts::FRAC_1_SQRT_2))
}
// ANCHOR_END: listing

#[device]
fn precise<T: Float>(x: T) -> [T; 3] {
    [math::rsqrt(x.abs()), math::erf(x), math::erfc(x)]
}

#[device]
fn fast([x, y]: [f32; 2]) -> [f32; 3] {
    [math::fast_exp(x), math::fast_ln(y), math::fast_div(x, y)]
}

/// Defines `$both`, which gives each input with `$function` of it, first from a kernel and then from the host.
macro_rules! on_both {
    ($both:ident, $kernel:ident $(<$ty:ident: $bound:ident>)?, $function:ident: $from:ty => $to:ty) => {
        #[kernel]
        fn $kernel $(<$ty: $bound>)? (inputs: &[$from], out: &mut [$to]) {
            for i in grid_stride(inputs.len()) {
                out[i] = $function(inputs[i]);
            }
        }

        fn $both $(<$ty: $bound>)? (inputs: &[$from]) -> Result<Vec<($from, $to)>> {
            let stream = stream();
            let mut out = stream.zeros(inputs.len())?;
            stream.launch(2, 64, $kernel(&stream.upload(inputs)?, &mut out))?;
            let on_device = inputs.iter().copied().zip(stream.download(&out)?);
            Ok(on_device.chain(inputs.iter().map(|&x| (x, $function(x)))).collect())
        }
    };
}

#[device]
fn high<T: Integer>([a, b]: [T; 2]) -> T {
    math::mul_high(a, b)
}

#[device]
fn signed_rsqrt<T: Float>(x: T) -> T {
    math::rsqrt(x)
}

#[device]
fn squash(x: f32) -> f32 {
    math::fast_tanh(x)
}

#[device]
fn turn(x: f32) -> [f32; 2] {
    [math::fast_sin(x), math::fast_cos(x)]
}

#[device]
fn power(x: f32) -> f32 {
    math::fast_exp2(x)
}

on_both!(power_of, power_kernel, power: f32 => f32);
on_both!(turn_of, turn_kernel, turn: f32 => [f32; 2]);
on_both!(tanh_of, tanh_kernel, squash: f32 => f32);
on_both!(precise_of, precise_kernel<T: Float>, precise: T => [T; 3]);
on_both!(rsqrt_of, rsqrt_kernel<T: Float>, signed_rsqrt: T => T);
on_both!(fast_of, fast_kernel, fast: [f32; 2] => [f32; 3]);
on_both!(high_of, high_kernel<T: Integer>, high: [T; 2] => T);
on_both!(gelu_of, gelu_kernel, gelu: f32 => f32);

/// A NaN, an infinity or a zero's sign must be matched exactly.
#[track_caller]
fn assert_within<T: Float>(found: T, exact: f64, ulps: u64, input: impl std::fmt::Debug) {
    let expected = exact.cast::<T>();
    let allowed = if exact.is_finite() && exact != 0.0 { ulps } else { 0 };
    let apart = found.to_bits().cast::<u64>().abs_diff(expected.to_bits().cast::<u64>());
    assert!(apart <= allowed || (found.is_nan() && exact.is_nan()), "{input:?} gave {found:e}, not {expected:e}");
}

/// `x`, then `precise(x)` from 400-bit arithmetic (mpmath), rounded.
const TABLE: &[[f64; 4]] = &[
    [1e-300, 1e+150, 1.1283791670955126e-300, 1.0],
    [3e-09, 18257.418583505536, 3.3851375012865378e-09, 0.9999999966148625],
    [0.01, 10.0, 0.011283415555849618, 0.9887165844441503],
    [0.3, 1.8257418583505538, 0.3286267594591274, 0.6713732405408726],
    [-0.7, 1.1952286093343938, -0.6778011938374184, 1.6778011938374184],
    [0.84, 1.091089451179962, 0.7651427114549945, 0.23485728854500548],
    [0.9, 1.0540925533894598, 0.7969082124228322, 0.20309178757716786],
    [1.2, 0.9128709291752769, 0.9103139782296353, 0.08968602177036464],
    [-1.3, 0.8770580193070292, -0.9340079449406524, 1.9340079449406524],
    [1.9, 0.7254762501100117, 0.9927904292352575, 0.0072095707647425325],
    [2.5, 0.6324555320336759, 0.999593047982555, 0.0004069520174449589],
    [-2.9, 0.5872202195147035, -0.9999589021219005, 1.9999589021219006],
    [3.7, 0.5198752449100363, 0.9999998328489421, 1.6715105790914599e-07],
    [4.6, 0.4662524041201569, 0.999999999922504, 7.749599597441858e-11],
    [5.8, 0.41522739926869984, 0.9999999999999998, 2.3555893751564417e-16],
    [9.1, 0.33149677206589795, 1.0, 6.696900427988608e-38],
    [17.3, 0.2404235184171725, 1.0, 3.409266382045084e-132],
    [26.1, 0.19574007317156783, 1.0, 3.081217493314593e-298],
];

#[test]
fn doubles_are_within_their_bounds() -> Result<()> {
    let inputs: Vec<_> = TABLE.iter().map(|row| row[0]).collect();
    for ((x, found), row) in precise_of(&inputs)?.into_iter().zip(TABLE.iter().cycle()) {
        (0..3).for_each(|i| assert_within(found[i], row[i + 1], [1, 2, 5][i], (x, i)));
    }
    Ok(())
}

#[test]
fn singles_are_within_their_bounds() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let draw = |i| if i % 2 == 0 { random.f32() * 16.0 - 6.0 } else { f32::from_bits(random.u32(..)) };
    for (x, found) in precise_of(&(0..4000).map(draw).collect::<Vec<_>>())? {
        let exact = precise(f64::from(x));
        (0..3).for_each(|i| assert_within(found[i], exact[i], [2, 2, 4][i], (x, i)));
    }
    for (x, found) in gelu_of(&[1.0])? {
        assert_within(found, 0.841_344_746_068_542_9, 4, x);
    }
    Ok(())
}

fn special_values<T: Float>() -> Result<()> {
    let (infinity, nan) = (f64::INFINITY, f64::NAN);
    let inputs = [0.0, -0.0, infinity, -infinity, nan, -1.0].map(Number::cast::<T>);
    let roots = [infinity, -infinity, 0.0, nan, nan, nan];
    for ((x, found), &exact) in rsqrt_of(&inputs)?.into_iter().zip(roots.iter().cycle()) {
        assert_within(found, exact, 0, x);
    }
    let errors = [[0.0, 1.0], [-0.0, 1.0], [1.0, 0.0], [-1.0, 2.0], [nan, nan]];
    for ((x, found), exact) in precise_of(&inputs[..5])?.into_iter().zip(errors.iter().cycle()) {
        (0..2).for_each(|i| assert_within(found[i + 1], exact[i], 0, (x, i)));
    }
    Ok(())
}

#[test]
fn special_values_are_exact() -> Result<()> {
    special_values::<f32>().and_then(|()| special_values::<f64>())
}

#[test]
fn fast_forms_are_within_their_bounds() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(2);
    let draw = |i| [random.f32() * 170.0 - 85.0, ((random.f32() - 0.5) * if i % 2 == 0 { 4.0 } else { 230.0 }).exp2()];
    let mut inputs: Vec<_> = (0..4000).map(draw).collect();
    let special = [0.0, -0.0, 1.0, -1.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    inputs.extend(special.iter().flat_map(|&x| special.map(|y| [x, y])));
    for (input, [exp, ln, quotient]) in fast_of(&inputs)? {
        let [x, y] = input.map(f64::from);
        assert_within(exp, x.exp(), if x.is_finite() { 2 + (1.173 * x).abs() as u64 } else { 0 }, x);
        if (0.5..=2.0).contains(&y) {
            assert!((f64::from(ln) - y.ln()).abs() <= (-21.41f64).exp2(), "ln {y} gave {ln}");
        } else {
            assert_within(ln, y.ln(), 3, y);
        }
        assert_within(quotient, x / y, 2, input);
    }
    Ok(())
}

#[test]
fn fast_forms_take_huge_and_subnormal_numbers() -> Result<()> {
    let pairs =
        [[f32::MAX, f32::MAX], [1e38, -1e38], [f32::INFINITY, 1e38], [1e-40, 1e-42], [-100.0, 1e-40], [1.0, 3e38]];
    for (input, [exp, ln, quotient]) in fast_of(&pairs)? {
        let [x, y] = input.map(f64::from);
        assert_within(exp, x.exp(), 2 + (1.173 * x).abs().min(200.0) as u64, x);
        assert_within(ln, y.ln(), 3, y);
        assert_within(quotient, x / y, 2, input);
    }
    Ok(())
}

#[test]
fn fast_exp2_is_within_its_bound() -> Result<()> {
    let inputs = (-1260..1280).map(|i| i as f32 / 10.0).chain([f32::NEG_INFINITY, f32::INFINITY, f32::NAN]);
    power_of(&Vec::from_iter(inputs))?
        .into_iter()
        .for_each(|(x, found)| assert_within(found, f64::from(x).exp2(), 2, x));
    Ok(())
}

#[test]
fn fast_tanh_is_within_its_bound() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(4);
    let draw = |i| if i % 2 == 0 { random.f32() * 20.0 - 10.0 } else { f32::from_bits(random.u32(..)) };
    for (x, found) in tanh_of(&(0..4000).map(draw).filter(|x| !x.is_nan()).collect::<Vec<_>>())? {
        let exact = f64::from(x).tanh();
        assert!((f64::from(found) - exact).abs() <= exact.abs() / 2048.0, "tanh {x:e} gave {found:e}");
    }
    for (x, found) in tanh_of(&[0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN])? {
        assert_within(found, f64::from(x).tanh(), 0, x);
    }
    let (inputs, mut out) = (stream().zeros(1)?, stream().zeros(1)?);
    assert!(tanh_kernel(&inputs, &mut out).plan(1, 1)?.cuda_source().contains("ws::fast_tanh("));
    Ok(())
}

#[test]
fn fast_sin_and_cos_are_within_their_bounds() -> Result<()> {
    let inputs: Vec<_> = (-2000..=2000).map(|i| i as f32 / 2001.0 * std::f32::consts::PI).collect();
    for (x, [sin, cos]) in turn_of(&inputs)? {
        assert!((f64::from(sin) - f64::from(x).sin()).abs() <= (-21.41f64).exp2(), "sin {x} gave {sin}");
        assert!((f64::from(cos) - f64::from(x).cos()).abs() <= (-21.19f64).exp2(), "cos {x} gave {cos}");
    }
    for (x, both) in turn_of(&[f32::INFINITY, f32::NEG_INFINITY, f32::NAN])? {
        assert!(both.iter().all(|found| found.is_nan()), "{x} gave {both:?}");
    }
    Ok(())
}

#[test]
#[ignore = "needs NVRTC and nvdisasm"]
fn fast_sin_cos_and_tanh_are_the_hardware_s() -> Result<()> {
    let (stream, inputs) = (stream(), stream().zeros(32)?);
    let turn = instructions(&turn_kernel(&inputs, &mut stream.zeros(32)?).plan(1, 32)?, "sm_75")?;
    let tanh = instructions(&tanh_kernel(&inputs, &mut stream.zeros(32)?).plan(1, 32)?, "sm_75")?;
    for (code, name) in [(&turn, "MUFU.SIN"), (&turn, "MUFU.COS"), (&tanh, "MUFU.TANH")] {
        assert!(count(code, name) > 0 && count(code, "FFMA") == 0, "{code:#?}");
    }
    Ok(())
}

#[test]
fn high_halves_are_those_of_wide_products() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(3);
    macro_rules! check {
        ($($ty:ident)*: $wide:ty) => {$(
            let mut values = vec![0, 1, !0, $ty::MIN, $ty::MAX];
            values.extend((0..10).map(|_| random.$ty(..)));
            let pairs: Vec<_> = values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect();
            for ([a, b], found) in high_of(&pairs)? {
                assert_eq!(found as $wide, (a as $wide * b as $wide) >> $ty::BITS, "{a} and {b}");
            }
        )*};
    }
    check!(u8 u16 u32 u64 usize: u128);
    check!(i8 i16 i32 i64 isize: i128);
    Ok(())
}

#[kernel]
fn of_constants(out: &mut [f32; 6], exact: &mut [u64; 2]) {
    let ([a, b, c], [d, e, f]) = (precise(0.3), fast([0.3, 0.7]));
    *out = [a, b, c, d, e, f];
    *exact = [math::mul_high(1u32 << 31, 6) as u64, math::mul_high(block_idx().x as u64 + 6, 1 << 63)];
}

#[test]
fn only_exact_operations_are_folded() -> Result<()> {
    let stream = stream();
    let (mut out, mut exact) = (stream.zeros(1)?, stream.zeros(1)?);
    let source = of_constants(&mut out, &mut exact).plan(2, 2)?.cuda_source();
    for call in ["rsqrtf(", "erff(", "erfcf(", "__expf(", "__logf(", "ws::fast_div("] {
        assert!(source.contains(call), "{call} is missing from {source}");
    }
    assert!(!source.contains("__umulhi"), "{source}");
    stream.launch(1, 1, of_constants(&mut out, &mut exact))?;
    assert_eq!(stream.download(&exact)?, [[3, 3]]);
    Ok(())
}

#[kernel]
fn awkward(scale: usize, out: &mut [f32]) {
    let (erff, rsqrtf) = (out[0] + 1.0, out[1] + 1.0);
    out[math::mul_high(scale, scale)] = math::erf(erff * 100.0) * erff + math::rsqrt(rsqrtf) * rsqrtf;
}

#[test]
fn narrow_indices_and_local_names_change_nothing() -> Result<()> {
    let stream = stream();
    let mut out = stream.zeros(2)?;
    let source = awkward(1 << 16, &mut out).plan(1, 1)?.cuda_source();
    assert!(source.contains("__umul64hi"), "{source}");
    stream.launch(1, 1, awkward(1 << 16, &mut out))?;
    assert_eq!(stream.download(&out)?, [2.0, 0.0]);
    Ok(())
}
