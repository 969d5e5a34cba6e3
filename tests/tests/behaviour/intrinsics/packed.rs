//! Several small numbers in one word: `dp4a`, and pairs of halves.

use warpsmith::Result;
use warpsmith::half::{bf16, f16};
use warpsmith::math::{Bf16x2, F16x2, PackedBytes};
use warpsmith::prelude::*;
use warpsmith_tests::stream;

use super::machine_code::{count, instructions};

#[kernel]
fn dots<T: PackedBytes>(inputs: &[[T; 3]], out: &mut [T]) {
    for i in grid_stride(inputs.len()) {
        let [a, b, sum] = inputs[i];
        out[i] = math::dp4a(a, b, sum);
    }
}

#[test]
fn dp4a_adds_four_products_and_wraps() -> Result<()> {
    let (stream, mut random) = (stream(), fastrand::Rng::with_seed(1));
    macro_rules! check {
        ($word:ident, $byte:ident) => {
            let edges = [0, 1, !0, $word::MIN, $word::MAX, 0x8080_8080u32 as $word, 0x7F7F_7F7F];
            let mut inputs: Vec<_> =
                edges.iter().flat_map(|&a| edges.map(|b| edges.map(|sum| [a, b, sum]))).flatten().collect();
            inputs.extend((0..500).map(|_| [(); 3].map(|()| random.$word(..))));
            let mut out = stream.zeros(inputs.len())?;
            stream.launch(2, 64, dots(&stream.upload(&inputs)?, &mut out))?;
            for (&[a, b, sum], found) in inputs.iter().zip(stream.download(&out)?) {
                let [x, y] = [a, b].map(|word| word.to_le_bytes().map(|byte| byte as $byte as $word));
                let expected = sum.wrapping_add((0..4).map(|i| x[i] * y[i]).sum());
                assert_eq!([found, math::dp4a(a, b, sum)], [expected; 2], "{a:#x}, {b:#x} and {sum}");
            }
        };
    }
    check!(u32, u8);
    check!(i32, i8);
    Ok(())
}

// ANCHOR: listing
#[kernel]
fn scale_and_clip(scale: f16, x: &[F16x2], y: &mut [F16x2]) {
    let (scale, zero) = (F16x2::splat(scale), F16x2::splat(f16::ZERO));
    for i in grid_stride(x.len()) {
        y[i] = x[i].mul_add(scale, y[i]).max(zero);
    }
}
// ANCHOR_END: listing

#[test]
fn a_buffer_of_halves_is_a_buffer_of_pairs() -> Result<()> {
    let stream = stream();
    let [x, mut y] =
        [[1i8, 2, 3, -4], [10, -20, 30, 40]].map(|numbers| stream.upload(&numbers.map(f16::from)).unwrap());
    stream.launch(1, 2, scale_and_clip(f16::from(2i8), &x.cast(), &mut y.cast_mut()))?;
    assert_eq!(stream.download(&y)?, [12i8, 0, 36, 32].map(f16::from));
    assert_eq!(format!("{:?}", F16x2::new(f16::ONE, f16::NEG_ONE)), "F16x2(1.0, -1.0)");
    Ok(())
}

/// The half nearest to `x + tiny`, by a search of all of them. `tiny` only breaks a tie.
fn nearest(x: f64, tiny: f64, infinity: u16, value: impl Fn(u16) -> f64) -> u16 {
    if x.is_nan() {
        return 0x7FFF;
    }
    // For rounding, infinity stands one step past the largest number.
    let size = |bits| if bits < infinity { value(bits) } else { 2.0 * value(bits - 1) - value(bits - 2) };
    let below = (0..15).rev().fold(0, |bits: u16, bit| {
        let more = bits | 1 << bit;
        if more < infinity && size(more) <= x.abs() { more } else { bits }
    });
    let (past_middle, outwards) = (x.abs() - size(below).midpoint(size(below + 1)), tiny * x.signum());
    let is_up = past_middle > 0.0 || past_middle == 0.0 && (outwards > 0.0 || outwards == 0.0 && below % 2 == 1);
    (below + u16::from(is_up)) | u16::from(x.is_sign_negative()) << 15
}

/// Each operation's result as a double, and what that rounding lost.
fn exactly([a, b, c]: [f64; 3]) -> [(f64, f64); 6] {
    let sum = |x: f64, y: f64| {
        let (large, small) = if x.abs() >= y.abs() { (x, y) } else { (y, x) };
        (x + y, small - ((x + y) - large))
    };
    let numbers = || [a, b].into_iter().filter(|x| !x.is_nan());
    let [min, max] =
        [numbers().min_by(f64::total_cmp), numbers().max_by(f64::total_cmp)].map(|x| x.unwrap_or(f64::NAN));
    [sum(a, b), sum(a, -b), (a * b, 0.0), sum(a * b, c), (min, 0.0), (max, 0.0)]
}

macro_rules! pairs {
    ($module:ident: $pair:ident of $half:ident, $near_tie:expr) => {
        mod $module {
            use super::*;

            #[device]
            fn each([a, b, c]: [$pair; 3]) -> [$pair; 6] {
                [a + b, a - b, a * b, a.mul_add(b, c), a.min(b), a.max(b)]
            }

            #[kernel]
            pub fn each_kernel(inputs: &[[$pair; 3]], out: &mut [[$pair; 6]]) {
                let i = global_idx().x;
                if i < inputs.len() {
                    out[i] = each(inputs[i]);
                }
            }

            #[test]
            fn each_operation_rounds_once() -> Result<()> {
                let mut random = fastrand::Rng::with_seed(2);
                let edges =
                    [$half::ZERO, $half::MIN_POSITIVE_SUBNORMAL, $half::ONE, $half::MAX, $half::INFINITY, $half::NAN];
                let edges: Vec<_> = edges.into_iter().flat_map(|x| [x, -x]).collect();
                let mut triples = vec![$near_tie.map($half::from_bits)];
                for &a in &edges {
                    triples.extend(edges.iter().flat_map(|&b| edges.iter().map(move |&c| [a, b, c])));
                }
                // Numbers close to 1 overlap in a sum, and any bits mostly do not.
                let mut draw = |i| {
                    if i % 2 == 0 {
                        $half::from_bits(random.u16(..))
                    } else {
                        $half::from_f32(random.f32() * 4.0 - 2.0)
                    }
                };
                triples.extend((0..4001).map(|i| [draw(i), draw(i), draw(i / 2)]));
                let inputs: Vec<_> =
                    triples.chunks(2).map(|two| [0, 1, 2].map(|i| $pair::new(two[0][i], two[1][i]))).collect();

                let stream = stream();
                let mut out = stream.zeros(inputs.len())?;
                stream.launch_over(inputs.len(), each_kernel(&stream.upload(&inputs)?, &mut out))?;
                let rounded =
                    |(x, tiny)| nearest(x, tiny, $half::INFINITY.to_bits(), |bits| $half::from_bits(bits).to_f64());
                for (&input, found) in inputs.iter().zip(stream.download(&out)?) {
                    let [low, high] =
                        [$pair::low, $pair::high].map(|part| exactly(input.map(|x| part(x).to_f64())).map(rounded));
                    let expected: [u32; 6] = std::array::from_fn(|i| u32::from(low[i]) | u32::from(high[i]) << 16);
                    assert_eq!([found, each(input)].map(|all| all.map($pair::to_bits)), [expected; 2], "{input:?}");
                }
                Ok(())
            }

            #[kernel(fma)]
            pub fn updates(x: &[$pair], out: &mut [$half; 2], equal: &mut [u8; 2]) {
                let mut total = $pair::default();
                for &x in x {
                    total += x * x;
                    total *= x;
                    total -= $pair::from_bits(x.to_bits());
                }
                *out = [total.low(), total.high()];
                *equal = [$pair::new(total.low(), total.high()), $pair::splat(total.low())]
                    .map(|other| (total == other) as u8);
            }

            #[test]
            fn assigning_operators_work_in_each_place() -> Result<()> {
                let stream = stream();
                let x = stream.upload(&[$pair::new(2u8.into(), 3u8.into()); 2])?;
                let (mut out, mut equal) = (stream.zeros(1)?, stream.zeros(1)?);
                stream.launch(1, 1, updates(&x, &mut out, &mut equal))?;
                assert_eq!(stream.download(&out)?, [[18u8, 96].map($half::from)]);
                assert_eq!(stream.download(&equal)?, [[1, 0]]);
                Ok(())
            }
        }
    };
}

// Each product is a tie, and the addend is too small for an `f32` to notice, but decides it.
pairs!(f16_pairs: F16x2 of f16, [0x5C01, 0x3E00, 0x8001]);
pairs!(bf16_pairs: Bf16x2 of bf16, [0x3F81, 0x3FC0, 0x8001]);

#[test]
#[ignore = "needs NVRTC and nvdisasm"]
fn each_operation_is_one_instruction() -> Result<()> {
    let stream = stream();
    let plans = [
        f16_pairs::each_kernel(&stream.zeros(32)?, &mut stream.zeros(32)?).plan(1, 32)?,
        bf16_pairs::each_kernel(&stream.zeros(32)?, &mut stream.zeros(32)?).plan(1, 32)?,
    ];
    // A compiler also sets a register to a constant with `HFMA2 R0, -RZ, RZ, ..`.
    let arithmetic =
        |code: &[String]| count(code, "HADD2") + count(code, "HMUL2") + count(code, "HFMA2") - count(code, "-RZ, RZ");
    for plan in plans {
        for architecture in ["sm_80", "sm_90"] {
            let code = instructions(&plan, architecture)?;
            assert_eq!([arithmetic(&code), count(&code, "HMNMX2"), count(&code, "PRMT")], [4, 2, 0], "{code:#?}");
        }
        assert_eq!(count(&instructions(&plan, "sm_75")?, "HMNMX2"), 0);
    }
    let code = instructions(&dots::<i32>(&stream.zeros(32)?, &mut stream.zeros(32)?).plan(1, 32)?, "sm_90")?;
    assert!(count(&code, "IDP.4A.S8.S8") > 0 && count(&code, "IDP.4A.S8.S8") == count(&code, "STG"), "{code:#?}");

    // A loop carries its pair as one word.
    let (x, mut out, mut equal) = (stream.zeros(1)?, stream.zeros(1)?, stream.zeros(1)?);
    let code = instructions(&f16_pairs::updates(&x, &mut out, &mut equal).plan(1, 1)?, "sm_90")?;
    let end_of_loop = code.iter().rposition(|instruction| instruction.contains("HMUL2")).expect("a product");
    assert_eq!(count(&code[..end_of_loop], "PRMT") + count(&code[..end_of_loop], "0xffff"), 0, "{code:#?}");
    Ok(())
}
