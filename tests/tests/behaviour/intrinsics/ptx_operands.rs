//! The operands of inline PTX beyond plain numbers: halves, in-out operands, constants and long arrays.

use warpsmith::half::{self, bf16, f16};
use warpsmith::math::F16x2;
use warpsmith::prelude::*;
use warpsmith::{Call, Error, Result};
use warpsmith_tests::stream;

#[device(
    ptx = "neg.f16 {return.0}, {x}; mov.b32 {{{return.1}, {return.2}}}, {pair}; ld.b16 {return.3}, [{table} + 6];"
)]
unsafe fn take_halves(x: f16, pair: F16x2, table: &[[bf16; 2]; 2]) -> (half::f16, f16, f16, bf16) {
    (-x, pair.low(), pair.high(), table[1][1])
}

#[device(ptx = "mov.b32 {return}, {parts};")]
unsafe fn join(parts: [f16; 2]) -> math::F16x2 {
    F16x2::new(parts[0], parts[1])
}

#[kernel]
fn halves(x: f16, table: &[[bf16; 2]; 2], out: &mut [f32; 4]) {
    // SAFETY: they read only what they are lent.
    let (a, b, c, d) = unsafe { take_halves(x, join([f16::ONE, x]), table) };
    *out = [a.to_f32(), b.to_f32(), c.to_f32(), d.to_f32()];
}

#[test]
fn a_half_or_a_pair_of_them_is_one_register() -> Result<()> {
    let stream = stream();
    let (table, mut out) = (stream.upload(&[[[5u8, 6], [7, 8]].map(|row| row.map(bf16::from))])?, stream.zeros(1)?);
    stream.launch(1, 1, halves(f16::from_f32(2.5), &table, &mut out))?;
    assert_eq!(stream.download(&out)?, [[-2.5, 1.0, 2.5, 8.0]]);
    Ok(())
}

/// The text reads `step` after it has changed `total`.
#[device(
    ptx = "mov.b32 {return}, {total}; add.u32 {total}, {total}, 1; add.u32 {total}, {total}, {step};",
    in_out(total)
)]
unsafe fn advance(step: u32, total: &mut u32) -> u32 {
    let old = *total;
    *total += 1 + step;
    old
}

#[device(
    ptx = "not.pred {mixed.0}, {mixed.0}; shr.s16 {mixed.1}, {mixed.1}, 1; neg.f16 {mixed.2}, {mixed.2};
        add.f64 {pair.1}, {pair.1}, {pair.0}; mov.pred {return}, {flag};",
    in_out(pair, mixed)
)]
unsafe fn change_each(mixed: &mut (bool, i8, f16), flag: bool, pair: &mut [f64; 2]) -> bool {
    *mixed = (!mixed.0, mixed.1 >> 1, -mixed.2);
    pair[1] += pair[0];
    flag
}

#[kernel]
fn in_and_out(n: u32, words: &mut [u32; 4], pair: &mut [f64; 2], out: &mut [f32; 4]) {
    let (mut local, shared, mut mixed) = (n, shared![u32], (n > 9, -(n as i8), f16::ONE));
    *shared = 20;
    // SAFETY: they only compute.
    let flag = unsafe {
        words[1] = advance(n, &mut local);
        advance(local, shared);
        advance(2, &mut words[0]);
        change_each(&mut mixed, n == 6, pair)
    };
    (words[2], words[3]) = (local, *shared);
    *out = [mixed.0 as u8 as f32, mixed.1 as f32, mixed.2.to_f32(), flag as u8 as f32];
}

#[test]
fn in_out_operands_are_read_and_written_back_wherever_they_lie() -> Result<()> {
    let stream = stream();
    let (mut words, mut pair) = (stream.upload(&[[100, 0, 0, 0]])?, stream.upload(&[[1.5, 2.0]])?);
    let mut out = stream.zeros(1)?;
    let source = in_and_out(6, &mut words, &mut pair, &mut out).plan(1, 1)?.cuda_source();
    assert_eq!(
        source.matches("mov.b32 ws_2, %2; mov.b32 %1, %0; add.u32 %0, %0, 1; add.u32 %0, %0, ws_2;").count(),
        3,
        "{source}"
    );
    assert_eq!((source.matches("\"+d\"").count(), source.matches("\"l\"(").count()), (2, 0), "{source}");
    stream.launch(1, 1, in_and_out(6, &mut words, &mut pair, &mut out))?;
    assert_eq!(stream.download(&words)?, [[103, 6, 13, 34]]);
    assert_eq!(stream.download(&pair)?, [[1.5, 3.5]]);
    assert_eq!(stream.download(&out)?, [[1.0, -3.0, -1.0, 1.0]]);
    Ok(())
}

// ANCHOR: constants
/// Any function of three bits, on each bit of the words. `lop3` takes its truth table only as a literal.
#[device(ptx = "lop3.b32 {return}, {a}, {b}, {c}, {TABLE};")]
unsafe fn logic<const TABLE: u8>(a: u32, b: u32, c: u32) -> u32 {
    let row = |bit: u32| (a >> bit & 1) << 2 | (b >> bit & 1) << 1 | c >> bit & 1;
    (0..32).map(|bit| (TABLE as u32 >> row(bit) & 1) << bit).sum()
}

#[device(ptx = "mul.rn.f32 {return}, {x}, {factor};", constant(factor))]
unsafe fn scale(x: f32, factor: f32) -> f32 {
    x * factor
}
// ANCHOR_END: constants

#[device(
    ptx = "add.s{BITS} {return.0}, {SHIFT}, {all.0}; mov.u64 {return.1}, {all.1}; mov.f64 {return.2}, {all.2};
        mov.u32 {return.3}, {all.3}; mov.b16 {return.4}, {all.4};",
    constant(all)
)]
unsafe fn literals<const BITS: usize, const SHIFT: i32>(all: (i32, u64, f64, bool, f16)) -> (i32, u64, f64, u32, f16) {
    (SHIFT + all.0, all.1, all.2, all.3 as u32, all.4)
}

#[device]
#[inline(never)]
fn scale_twice(x: f32, factor: f32) -> f32 {
    // SAFETY: it only computes.
    unsafe { scale(scale(x, factor), const { 1.0f32.max(2.0) }) }
}

#[kernel]
fn constants<const N: i32>(x: u32, out: &mut [u64; 8]) {
    // SAFETY: they only compute.
    let (majority, parity, (a, b, c, d, e)) = unsafe {
        let all = (2 * N + 1, u64::MAX, -0.1, N > 0, f16::ONE);
        (logic::<0xE8>(x, 0b1100, 0b1010), logic::<0x96>(x, 0b1100, 0b1010), literals::<32, -7>(all))
    };
    let scaled = scale_twice(x as f32, 1.5) as u64;
    *out = [majority as u64, parity as u64, a as u64, b, c.to_bits(), d as u64, e.to_bits() as u64, scaled];
}

#[test]
fn constants_are_written_into_the_text() -> Result<()> {
    let stream = stream();
    let mut out = stream.zeros(1)?;
    let source = constants::<1>(6, &mut out).plan(1, 1)?.cuda_source();
    let texts =
        ["%3, 232;", "%3, 150;", "%1, 0f3FC00000;", "add.s32 %0, -7, 3;", "18446744073709551615", "0dBFB999999999999A"];
    texts.iter().for_each(|text| assert!(source.contains(text), "{text} is missing from {source}"));
    stream.launch(1, 1, constants::<1>(6, &mut out))?;
    assert_eq!(stream.download(&out)?, [[0b1110, 0, -4i64 as u64, u64::MAX, (-0.1f64).to_bits(), 1, 0x3C00, 18]]);
    Ok(())
}

/// Gives the line and the reason, which a plan and a launch must agree on.
#[track_caller]
fn refusal(call: Call<'_>) -> (u32, String) {
    let planned = call.plan(1, 1).expect_err("the plan is refused").to_string();
    let error = stream().launch(1, 1, call).unwrap_err();
    assert_eq!(planned, error.to_string());
    let Error::Unsupported { line, reason, .. } = error else { panic!("{error}") };
    (line, reason)
}

#[test]
fn an_argument_that_is_not_constant_is_refused_at_the_call() -> Result<()> {
    const LINE: u32 = line!() + 4;
    #[kernel]
    fn by_parameter(x: &mut f32, factor: f32) {
        // SAFETY: it only computes.
        *x = unsafe { scale(*x, factor) };
    }

    #[kernel]
    fn by_counter(x: &mut f32) {
        #[unroll]
        for i in 0..2 {
            // SAFETY: it only computes.
            *x = unsafe { scale(*x, i as f32) };
        }
    }

    let (mut x, expected) =
        (stream().zeros(1)?, "`factor` is written into the PTX of `scale`, so its argument must be a");
    let (line, reason) = refusal(by_parameter(&mut x, 2.0));
    assert!(line == LINE && reason.contains(expected), "{line}: {reason}");
    assert!(refusal(by_counter(&mut x)).1.contains(expected));
    Ok(())
}

#[test]
fn what_no_operand_can_hold_is_refused() -> Result<()> {
    #[derive(Clone, Copy, DeviceType)]
    struct Bf16x2(bf16, bf16);

    #[device(ptx = "mov.b32 {return}, {_pair};")]
    unsafe fn namesake(_pair: Bf16x2) -> u32 {
        0
    }

    #[device(ptx = "mov.b32 {return}, {N};")]
    unsafe fn huge<const N: u128>() -> u32 {
        0
    }

    #[kernel]
    fn by_name(out: &mut u32) {
        // SAFETY: it never runs.
        *out = unsafe { namesake(Bf16x2(bf16::ONE, bf16::ONE)) };
    }

    #[kernel]
    fn by_size(out: &mut u32) {
        // SAFETY: it never runs.
        *out = unsafe { huge::<{ 1 << 64 }>() };
    }

    let mut out = stream().zeros(1)?;
    assert!(refusal(by_name(&mut out)).1.contains("has the name of a number"));
    assert!(refusal(by_size(&mut out)).1.contains("over 64 bits"));
    Ok(())
}

#[device(
    ptx = "add.u32 {return.0}, {x}, 0; add.u32 {return.1}, {x}, 1; add.u32 {return.2}, {x}, 2; add.u32 {return.3}, {x}, 3;
    add.u32 {return.4}, {x}, 4; add.u32 {return.5}, {x}, 5; add.u32 {return.6}, {x}, 6; add.u32 {return.7}, {x}, 7;
    add.u32 {return.8}, {x}, 8; add.u32 {return.9}, {x}, 9; add.u32 {return.10}, {x}, 10; add.u32 {return.11}, {x}, 11;
    add.u32 {return.12}, {x}, 12; add.u32 {return.13}, {x}, 13; add.u32 {return.14}, {x}, 14; add.u32 {return.15}, {x}, 15;
    add.u32 {return.16}, {x}, 16; add.u32 {return.17}, {x}, 17; add.u32 {return.18}, {x}, 18; add.u32 {return.19}, {x}, 19;
    add.u32 {return.20}, {x}, 20; add.u32 {return.21}, {x}, 21; add.u32 {return.22}, {x}, 22; add.u32 {return.23}, {x}, 23;
    add.u32 {return.24}, {x}, 24; add.u32 {return.25}, {x}, 25; add.u32 {return.26}, {x}, 26; add.u32 {return.27}, {x}, 27;
    add.u32 {return.28}, {x}, 28; add.u32 {return.29}, {x}, 29; add.u32 {return.30}, {x}, 30; add.u32 {return.31}, {x}, 31;
    add.u32 {return.32}, {x}, 32; add.u32 {return.33}, {x}, 33; add.u32 {return.34}, {x}, 34; add.u32 {return.35}, {x}, 35;
    add.u32 {return.36}, {x}, 36; add.u32 {return.37}, {x}, 37; add.u32 {return.38}, {x}, 38; add.u32 {return.39}, {x}, 39;
    add.u32 {return.40}, {x}, 40; add.u32 {return.41}, {x}, 41; add.u32 {return.42}, {x}, 42; add.u32 {return.43}, {x}, 43;
    add.u32 {return.44}, {x}, 44; add.u32 {return.45}, {x}, 45; add.u32 {return.46}, {x}, 46; add.u32 {return.47}, {x}, 47;
    add.u32 {return.48}, {x}, 48; add.u32 {return.49}, {x}, 49; add.u32 {return.50}, {x}, 50; add.u32 {return.51}, {x}, 51;
    add.u32 {return.52}, {x}, 52; add.u32 {return.53}, {x}, 53; add.u32 {return.54}, {x}, 54; add.u32 {return.55}, {x}, 55;
    add.u32 {return.56}, {x}, 56; add.u32 {return.57}, {x}, 57; add.u32 {return.58}, {x}, 58; add.u32 {return.59}, {x}, 59;
    add.u32 {return.60}, {x}, 60; add.u32 {return.61}, {x}, 61; add.u32 {return.62}, {x}, 62; add.u32 {return.63}, {x}, 63;
    add.u32 {return.64}, {x}, 64; add.u32 {return.65}, {x}, 65; add.u32 {return.66}, {x}, 66; add.u32 {return.67}, {x}, 67;
    add.u32 {return.68}, {x}, 68; add.u32 {return.69}, {x}, 69; add.u32 {return.70}, {x}, 70; add.u32 {return.71}, {x}, 71;
    add.u32 {return.72}, {x}, 72; add.u32 {return.73}, {x}, 73; add.u32 {return.74}, {x}, 74; add.u32 {return.75}, {x}, 75;
    add.u32 {return.76}, {x}, 76; add.u32 {return.77}, {x}, 77; add.u32 {return.78}, {x}, 78; add.u32 {return.79}, {x}, 79;
    add.u32 {return.80}, {x}, 80; add.u32 {return.81}, {x}, 81; add.u32 {return.82}, {x}, 82; add.u32 {return.83}, {x}, 83;
    add.u32 {return.84}, {x}, 84; add.u32 {return.85}, {x}, 85; add.u32 {return.86}, {x}, 86; add.u32 {return.87}, {x}, 87;
    add.u32 {return.88}, {x}, 88; add.u32 {return.89}, {x}, 89; add.u32 {return.90}, {x}, 90; add.u32 {return.91}, {x}, 91;
    add.u32 {return.92}, {x}, 92; add.u32 {return.93}, {x}, 93; add.u32 {return.94}, {x}, 94; add.u32 {return.95}, {x}, 95;
    add.u32 {return.96}, {x}, 96; add.u32 {return.97}, {x}, 97; add.u32 {return.98}, {x}, 98; add.u32 {return.99}, {x}, 99;
    add.u32 {return.100}, {x}, 100; add.u32 {return.101}, {x}, 101; add.u32 {return.102}, {x}, 102; add.u32 {return.103}, {x}, 103;
    add.u32 {return.104}, {x}, 104; add.u32 {return.105}, {x}, 105; add.u32 {return.106}, {x}, 106; add.u32 {return.107}, {x}, 107;
    add.u32 {return.108}, {x}, 108; add.u32 {return.109}, {x}, 109; add.u32 {return.110}, {x}, 110; add.u32 {return.111}, {x}, 111;
    add.u32 {return.112}, {x}, 112; add.u32 {return.113}, {x}, 113; add.u32 {return.114}, {x}, 114; add.u32 {return.115}, {x}, 115;
    add.u32 {return.116}, {x}, 116; add.u32 {return.117}, {x}, 117; add.u32 {return.118}, {x}, 118; add.u32 {return.119}, {x}, 119;
    add.u32 {return.120}, {x}, 120; add.u32 {return.121}, {x}, 121; add.u32 {return.122}, {x}, 122; add.u32 {return.123}, {x}, 123;
    add.u32 {return.124}, {x}, 124; add.u32 {return.125}, {x}, 125; add.u32 {return.126}, {x}, 126; add.u32 {return.127}, {x}, 127;"
)]
unsafe fn spread(x: u32) -> [u32; 128] {
    std::array::from_fn(|i| x + i as u32)
}

#[kernel]
fn many_results(out: &mut [[u32; 128]]) {
    let t = thread_idx().x;
    // SAFETY: it only computes.
    out[t] = unsafe { spread(1000 * t as u32) };
}

#[test]
fn a_result_may_have_128_parts() -> Result<()> {
    let stream = stream();
    let mut out = stream.zeros(2)?;
    stream.launch(1, 2, many_results(&mut out))?;
    assert_eq!(stream.download(&out)?, [0, 1000].map(|x| std::array::from_fn::<_, 128, _>(|i| x + i as u32)));
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn those_parts_stay_in_registers() -> Result<()> {
    assert_eq!(many_results(&mut stream().zeros(2)?).plan(1, 2)?.report("sm_90a")?.local_bytes, 0);
    Ok(())
}
