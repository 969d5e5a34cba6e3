//! `u128` and `i128`, against plain Rust. `integers` has their methods.
#![allow(clippy::all, reason = "each form is there to be tested")]

use warpsmith::prelude::*;
use warpsmith_tests::grid::Flat;
use warpsmith_tests::{agree, grid, stream};

use super::samples::{random, samples};

#[test]
fn operators_and_casts() {
    grid!(for T: Integer = u128, i128; samples, |a, b| [
        a + b, a - b, a * b, a / b, a % b, (a & b, (a | b, (a ^ b, !a))), a << b.cast::<u32>(), a >> b.cast::<u32>(),
        ((a < b, a <= b), ((a > b, a >= b), (a == b, a != b))), math::mul_high(a, b),
        ((a.cast::<i8>(), a.cast::<u16>()), (a.cast::<i32>(), a.cast::<u64>())),
        ((a.cast::<i8>().cast::<T>(), a.cast::<u32>().cast::<T>()), a.cast::<i64>().cast::<T>()),
        { let mut c = a; c += b; c ^= a; c >>= 3; c },
    ]);
}

#[derive(Clone, Copy, DeviceType)]
enum Level {
    Low = -3,
    High = 7,
}

#[test]
fn literals_patterns_and_mixed_widths() {
    const BIG: i128 = 1 << 64;
    grid!(samples::<i128>(), |a, b: i128| [
        -a,
        &a * &b,
        a << b,
        1u8 << a,
        (a as u128) >> (b as i8),
        (a as u32).wrapping_shl(b as u32) >> (b as u128),
        (a as u128 ^ 0xffff_ffff_ffff_ffff_0123_4567_89ab_cdef, a | -170141183460469231731687303715884105728),
        (!0 as u128, (-1 as i128, 0x1_0000_0000_0000_0000 as u128)),
        (i128::from(a as u64), (u128::from(a < b), i128::from(b as i16))),
        (if a < b { Level::Low } else { Level::High }) as i128,
        match a {
            i128::MIN => 0,
            ..-1 => 1,
            -1 | 1 => 2,
            BIG => 3,
            2..=0xffff_ffff_ffff_ffff => 4,
            _ => 5,
        },
        {
            let mut c = a;
            c == {
                c = b;
                c
            }
        },
        {
            let mut table = [1, BIG, a];
            table[b as usize % 3] ^= b;
            table.iter().copied().max()
        },
    ]);
}

#[test]
fn the_high_product_is_exact() {
    assert_eq!(math::mul_high(u128::MAX, u128::MAX), u128::MAX - 1);
    assert_eq!(math::mul_high(1u128 << 127, 6), 3);
    assert_eq!(math::mul_high(i128::MIN, i128::MIN), 1 << 126);
    assert_eq!(math::mul_high(-1i128, 1), -1);
}

#[device]
fn divisions_and_floats(a: u128, b: u128) -> [u128; 11] {
    let (x, y, float) =
        (a as i128, b as i128, f64::from_bits(a as u64 >> 4 & !(7 << 59) ^ (b as u64 & 1) << 63 ^ 1 << 62));
    [
        a / b,
        a % b,
        x.wrapping_div(y) as u128,
        x.wrapping_rem(y) as u128,
        (a as f32).to_bits() as u128 | ((x as f32).to_bits() as u128) << 64,
        (a as f64).to_bits() as u128 | ((x as f64).to_bits() as u128) << 64,
        float as u128,
        float as i128 as u128,
        f32::from_bits(a as u32) as u128,
        f32::from_bits(a as u32) as i128 as u128,
        a.overflowing_mul(b).1 as u128 | (x.overflowing_mul(y).1 as u128) << 1,
    ]
}

#[test]
fn division_and_floats_on_random_numbers() -> warpsmith::Result<()> {
    #[kernel]
    fn each(pairs: &[[u128; 2]], out: &mut [[u128; 11]]) {
        for i in grid_stride(pairs.len()) {
            out[i] = divisions_and_floats(pairs[i][0], pairs[i][1]);
        }
    }

    let (stream, mut rng) = (stream(), fastrand::Rng::with_seed(1));
    let limits = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, -0.5, 2f32.powi(127), -(2f32.powi(127))];
    let mut pairs = Vec::from_iter(limits.map(|limit| [limit.to_bits().into(), 1]));
    pairs.extend((0..10_000).map(|_| [random(&mut rng), random::<u128>(&mut rng).max(1)]));
    let mut out = stream.zeros(pairs.len())?;
    stream.launch(8, 32, each(&stream.upload(&pairs)?, &mut out))?;
    for (&[a, b], found) in pairs.iter().zip(stream.download(&out)?) {
        assert_eq!(found, divisions_and_floats(a, b), "for {a:#x} and {b:#x}");
    }
    Ok(())
}

#[test]
fn faults_and_messages_show_whole_numbers() {
    let fault = agree!((a: i128 = i128::MIN, b: i128 = -1) -> i128 { a / b } => fault Overflow);
    assert!(fault.to_string().contains(&format!("divide with overflow: {} / -1", i128::MIN)), "{fault}");
    let fault = agree!((a: u128 = u128::MAX - 1) -> u8 { panic!("{a:#x} {:?}", Some(a as i128)) } => fault Panic);
    assert!(fault.to_string().contains("0xfffffffffffffffffffffffffffffffe Some(-2)"), "{fault}");
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Account {
    kind: u8,
    balance: i128,
}

#[test]
fn structs_arguments_and_collectives() -> warpsmith::Result<()> {
    #[kernel]
    fn settle(accounts: &mut [Account], fee: Account, limits: [i128; 2]) {
        let own = &mut accounts[thread_idx().x];
        own.kind = warp::match_any(own.balance).count_ones() as u8 + fee.kind;
        own.balance =
            block::inclusive_sum(own.balance) - warp::max(own.balance.min(limits[own.kind as usize % 2])) - fee.balance;
    }

    let stream = stream();
    let mut accounts = stream.upload(&[1 << 64, 2 << 64, 1 << 64, -1].map(|balance| Account { kind: 0, balance }))?;
    stream.launch(1, 4, settle(&mut accounts, Account { kind: 2, balance: 1 << 100 }, [i128::MAX, 5]))?;
    let expected = [(4, 0), (3, 2 << 64), (4, 3 << 64), (3, (3 << 64) - 1)];
    assert_eq!(stream.download(&accounts)?, expected.map(|(kind, sum)| Account { kind, balance: sum - (1 << 100) }));
    Ok(())
}

#[test]
fn atomics_are_refused() {
    #[kernel]
    fn publish(out: &mut u128) {
        atomic::store(out, 1);
    }

    let stream = stream();
    let error = stream.launch(1, 1, publish(&mut stream.zeros(1).unwrap())).unwrap_err();
    assert!(error.to_string().contains("atomics take numbers of up to 64 bits"), "{error}");
}

#[test]
fn a_product_modulo_a_prime() {
    // ANCHOR: modular
    #[device]
    fn mul_mod(a: u64, b: u64, modulus: u64) -> u64 {
        (a as u128 * b as u128 % modulus as u128) as u64
    }
    // ANCHOR_END: modular
    agree!((a: u64 = u64::MAX - 59) -> u64 { mul_mod(a, a, u64::MAX - 58) } => 1);
}
