//! `f16` and `bf16` wherever a type can be used. The modules compare their numbers with the `half` crate's.

mod atomics;
mod numbers;

use warpsmith::Result;
use warpsmith::half::{bf16, f16};
use warpsmith::prelude::*;
use warpsmith_tests::{agree, stream};

// ANCHOR: listing
#[kernel]
fn axpy(a: f32, x: &[f16], y: &mut [f16]) {
    let (x, y) = (x.as_chunks::<8>().0, y.as_chunks_mut::<8>().0);
    for i in grid_stride(y.len()) {
        let (from, mut to) = (x[i], y[i]);
        for k in 0..8 {
            to[k] = f16::from_f32(a * from[k].to_f32() + to[k].to_f32());
        }
        y[i] = to;
    }
}
// ANCHOR_END: listing

#[test]
fn eight_halves_are_one_access() -> Result<()> {
    let stream = stream();
    let host: Vec<_> = (0..=255u8).map(f16::from).collect();
    let (x, mut y) = (stream.upload(&host)?, stream.upload(&host)?);
    let source = axpy(0.3, &x, &mut y).plan(1, 32)?.cuda_source();
    assert_eq!(source.matches("ws::Packed<u16, 8>*").count(), 3, "{source}");
    stream.launch(1, 32, axpy(0.3, &x, &mut y))?;
    let expected: Vec<_> = host.iter().map(|x| f16::from_f32(0.3 * x.to_f32() + x.to_f32())).collect();
    assert_eq!(stream.download(&y)?, expected);
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Mixed {
    tag: u8,
    small: f16,
    large: bf16,
}

static SCALE: Global<bf16> = Global::new(bf16::from_f32_const(-3.0));

#[kernel]
fn pass_around(items: &mut [Mixed], offset: Option<f16>) {
    let (tile, t) = (shared![f16; 32], thread_idx().x);
    tile[t] = items[t].small + offset.unwrap_or_default();
    sync_threads();
    let partner = warp::shuffle_xor(items[t], 1);
    items[t] = Mixed { small: tile[31 - t], large: partner.large * *SCALE.get(), ..partner };
}

#[test]
fn halves_go_through_structs_globals_shared_memory_and_shuffles() -> Result<()> {
    let stream = stream();
    let item = |tag: u8, small: u8, large: i8| Mixed { tag, small: small.into(), large: large.into() };
    let mut items = stream.upload(&Vec::from_iter((0..32).map(|t| item(t, t, t as i8))))?;
    stream.launch(1, 32, pass_around(&mut items, Some(f16::ONE)))?;
    assert_eq!(stream.download(&items)?, Vec::from_iter((0..32).map(|t| item(t ^ 1, 32 - t, -3 * (t ^ 1) as i8))));
    Ok(())
}

#[test]
fn a_sum_is_rounded_once() {
    agree!((big: f16 = f16::from_f32(2048.0)) -> [f16; 3] {
        let all = [big, f16::ONE, f16::ONE];
        [all.iter().sum(), big + all[1] + all[2], all.iter().take(0).sum()]
    } => [2050.0, 2048.0, -0.0].map(f16::from_f32));
    agree!((x: f16 = f16::from_f32(512.0)) -> f16 { [x, x, f16::ONE / x].into_iter().product() } => f16::from_f32(512.0));
    agree!((x: bf16 = bf16::from_f32(256.0)) -> bf16 { [x, bf16::ONE, bf16::ONE].iter().sum() } => bf16::from_f32(258.0));
}

#[device]
fn larger<T: Copy + PartialOrd>(a: T, b: T) -> T {
    if a < b { b } else { a }
}

#[test]
fn generic_code_compares_numbers_and_not_bits() {
    agree!((a: f16 = f16::NEG_ONE, b: f16 = f16::ONE) -> f16 { larger(a, b) } => f16::ONE);
    agree!((a: bf16 = bf16::NEG_ZERO, b: bf16 = bf16::NAN) -> [u8; 3] {
        [([a] == [bf16::ZERO]) as u8, (Some(b) == Some(b)) as u8, [b, bf16::ZERO].contains(&a) as u8]
    } => [1, 0, 1]);
}

#[test]
fn from_and_into_convert() {
    agree!((a: u8 = 255, b: i8 = -128) -> [f64; 4] {
        let (x, y): (f16, bf16) = (a.into(), b.into());
        [x.into(), f32::from(y).into(), f16::from(b).to_f64(), [a].into_iter().map(bf16::from).map(bf16::to_f64).sum()]
    } => [255.0, -128.0, -128.0, 255.0]);
}

#[test]
fn a_message_shows_the_number() {
    let fault = agree!((a: f16 = f16::PI, b: bf16 = bf16::NEG_ONE) -> u8 { panic!("{a:.2} {:?}", [b]) } => fault Panic);
    assert!(fault.to_string().contains("3.14 [-1.0]"), "{fault}");
    agree!((a: f16 = f16::ONE) -> f16 { a.clamp(a, -a) } => fault Panic);
}
