//! Warp and block collectives, each against a sequential model over random block shapes and sets of exited threads.

mod divergence;
mod scene;

use std::fmt::Debug;

use fastrand::Rng;
use warpsmith::Result;
use warpsmith::prelude::*;

use scene::{Member, check, probe};

/// A number that the tests can draw and add up.
trait Sample: Number + Debug {
    /// How far a sum may be from the sequential one. It is well below any one term.
    const SLACK: f64;
    fn draw(rng: &mut Rng) -> Self;
    fn plus(self, other: Self) -> Self;
}

macro_rules! samples {
    ($($integer:ty)*; $($float:ty: $slack:literal)*) => {
        $(impl Sample for $integer {
            const SLACK: f64 = 0.0;
            fn draw(rng: &mut Rng) -> Self {
                rng.u64(..) as Self
            }
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
        })*
        $(impl Sample for $float {
            const SLACK: f64 = $slack;
            fn draw(rng: &mut Rng) -> Self {
                ((rng.f64() + 0.5) * if rng.bool() { 1.0 } else { -1.0 }) as Self
            }
            fn plus(self, other: Self) -> Self {
                self + other
            }
        })*
    };
}
samples!(u8 i32 u32 i64; f32: 1e-3 f64: 1e-11);

fn total<T: Sample>(members: &[Member<T>]) -> T {
    members.iter().fold(T::ZERO, |sum, member| sum.plus(member.value))
}

fn extremes<T: Sample>(members: &[Member<T>]) -> (T, T) {
    let values = || members.iter().map(|member| member.value);
    (values().fold(T::HIGHEST, T::min), values().fold(T::LOWEST, T::max))
}

fn close<T: Sample, const N: usize>(a: &[T; N], b: &[T; N]) -> bool {
    a.iter().zip(b).all(|(&a, &b)| a == b || (a.cast::<f64>() - b.cast::<f64>()).abs() < T::SLACK)
}

/// The results of a warp operation for a whole block. `model` takes a warp's live lanes and a place among them.
fn by_warp<T, R>(block: &[Member<T>], model: impl Fn(&[Member<T>], usize) -> R) -> Vec<R> {
    let warps = block.chunk_by(|a, b| a.thread / 32 == b.thread / 32);
    warps.flat_map(|warp| (0..warp.len()).map(|own| model(warp, own)).collect::<Vec<_>>()).collect()
}

probe!(barrier_votes<T: Integer>(value, _pick) -> [usize; 4] {
    let vote = value != T::ZERO;
    let (ayes, noes) = (sync_threads_count(vote), sync_threads_count(!vote));
    [ayes, noes, sync_threads_all(vote) as usize, sync_threads_any(vote) as usize]
});

/// Votes that are the same throughout a block often enough for `all` and `any` to give both answers.
fn vote(rng: &mut Rng, block: usize) -> u8 {
    match block % 3 {
        0 => rng.u8(..2),
        1 => u8::from(rng.u8(..40) == 0),
        _ => u8::from(rng.u8(..40) != 0),
    }
}

#[test]
fn barriers_count_the_votes_of_live_threads() -> Result<()> {
    let model = |block: &[Member<u8>]| {
        let ayes = block.iter().filter(|member| member.value != 0).count();
        vec![[ayes, block.len() - ayes, usize::from(ayes == block.len()), usize::from(ayes > 0)]; block.len()]
    };
    check(1, 4, barrier_votes::call, vote, model, PartialEq::eq)
}

probe!(warp_votes<T: Number>(value, _pick) -> [u32; 5] {
    let vote = value != T::ZERO;
    warp::sync();
    [warp::lane() as u32, warp::ballot(vote), warp::all(vote) as u32, warp::any(vote) as u32, warp::match_any(value)]
});

fn votes_of<T: Number + Debug>(seed: u64, choices: [T; 4]) -> Result<()> {
    let model = |warp: &[Member<T>], own: usize| {
        let lanes = |chosen: &dyn Fn(T) -> bool| -> u32 {
            warp.iter().filter(|member| chosen(member.value)).map(|member| 1 << (member.thread % 32)).sum()
        };
        let ayes = lanes(&|value| value != T::ZERO);
        let (all, any) = (ayes == lanes(&|_| true), ayes != 0);
        [warp[own].thread as u32 % 32, ayes, all.into(), any.into(), lanes(&|value| value == warp[own].value)]
    };
    let draw = |rng: &mut Rng, block| choices[usize::from(vote(rng, block)) * rng.usize(1..4)];
    check(seed, 2, warp_votes::call, draw, |block| by_warp(block, model), PartialEq::eq)
}

#[test]
fn warps_vote_and_match_among_live_lanes() -> Result<()> {
    votes_of(2, [0i8, -1, 1, i8::MIN])?;
    votes_of(3, [0u64, 1, 1 << 32, 1 << 32 | 1])?;
    votes_of(4, [0.0f32, 1.0, -1.0, f32::INFINITY])
}

probe!(shuffles<T: Element>(value, pick) -> [T; 4] {
    let (up, down) = (warp::shuffle_up(value, pick), warp::shuffle_down(value, pick));
    [warp::shuffle(value, pick), up, down, warp::shuffle_xor(value, pick)]
});

fn shuffles_of<T: Element + PartialEq + Debug>(seed: u64, draw: fn(&mut Rng) -> T) -> Result<()> {
    let model = |warp: &[Member<T>], own: usize| {
        let Member { thread, value, pick } = warp[own];
        let lane = thread % 32;
        [Some(pick), lane.checked_sub(pick), lane.checked_add(pick), Some(lane ^ pick)].map(|source| {
            warp.iter().find(|other| Some(other.thread % 32) == source).map_or(value, |other| other.value)
        })
    };
    check(seed, 2, shuffles::call, |rng, _| draw(rng), |block| by_warp(block, model), PartialEq::eq)
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Mixed {
    small: i8,
    wide: f64,
    pair: [u16; 2],
}

#[test]
fn a_shuffle_gives_a_live_source_or_else_the_callers_own_value() -> Result<()> {
    shuffles_of(5, f32::draw)?;
    shuffles_of(6, i64::draw)?;
    shuffles_of(7, |rng| Mixed { small: rng.i8(..), wide: rng.f64(), pair: [rng.u16(..), rng.u16(..)] })
}

probe!(warp_sums<T: Number>(value, _pick) -> [T; 4] {
    [warp::sum(value), warp::min(value), warp::max(value), warp::inclusive_sum(value)]
});

fn warp_sums_of<T: Sample>(seed: u64) -> Result<()> {
    let model = |warp: &[Member<T>], own: usize| {
        let (min, max) = extremes(warp);
        [total(warp), min, max, total(&warp[..=own])]
    };
    check(seed, 2, warp_sums::call, |rng, _| T::draw(rng), |block| by_warp(block, model), close)
}

#[test]
fn warps_reduce_and_scan_integers() -> Result<()> {
    warp_sums_of::<u8>(8)?;
    warp_sums_of::<i32>(9)?;
    warp_sums_of::<u32>(10)?;
    warp_sums_of::<i64>(11)
}

#[test]
fn warps_reduce_and_scan_floats() -> Result<()> {
    warp_sums_of::<f32>(12)?;
    warp_sums_of::<f64>(13)
}

probe!(block_sums<T: Number>(value, _pick) -> [T; 7] {
    let (before, total) = block::exclusive_sum_and_total(value);
    let (sum, min, max) = (block::sum(value), block::min(value), block::max(value));
    [sum, min, max, block::inclusive_sum(value), block::exclusive_sum(value), before, total]
});

/// Each member's exclusive and inclusive sums.
fn scan<T: Sample>(block: &[Member<T>]) -> impl Iterator<Item = [T; 2]> {
    block.iter().scan(T::ZERO, |sum, member| Some([std::mem::replace(sum, sum.plus(member.value)), *sum]))
}

fn block_sums_of<T: Sample>(seed: u64) -> Result<()> {
    let model = |block: &[Member<T>]| {
        let (sum, (min, max)) = (total(block), extremes(block));
        scan(block).map(|[before, through]| [sum, min, max, through, before, before, sum]).collect()
    };
    check(seed, 2, block_sums::call, |rng, _| T::draw(rng), model, close)
}

#[test]
fn blocks_reduce_and_scan_integers() -> Result<()> {
    block_sums_of::<u8>(14)?;
    block_sums_of::<i32>(15)
}

#[test]
fn blocks_reduce_and_scan_floats() -> Result<()> {
    block_sums_of::<f32>(16)?;
    block_sums_of::<f64>(17)
}

// Alone in its loop, so that no other collective's barriers keep one pass's shared memory from the next.
probe!(lone_scan<T: Number>(value, _pick) -> [T; 1] { [block::exclusive_sum(value)] });

#[test]
fn a_scan_may_follow_itself_at_once() -> Result<()> {
    let model = |block: &[Member<i64>]| scan(block).map(|[before, _]| [before]).collect();
    check(18, 2, lone_scan::call, |rng, _| i64::draw(rng), model, close)
}

/// Composes two maps `x -> scale * x + shift`, which is associative and not commutative.
#[device]
fn compose<T: Integer>(first: [T; 2], second: [T; 2]) -> [T; 2] {
    [first[0].wrapping_mul(second[0]), first[1].wrapping_mul(second[0]).wrapping_add(second[1])]
}

probe!(composition<T: Integer>(value, _pick) -> [T; 2] {
    block::reduce([value | T::ONE, value.swap_bytes()], |a, b| compose(a, b))
});

#[test]
fn reduce_keeps_its_operands_in_thread_order() -> Result<()> {
    let model = |block: &[Member<u32>]| {
        let maps = block.iter().map(|member| [member.value | 1, member.value.swap_bytes()]);
        vec![maps.fold([1, 0], compose); block.len()]
    };
    check(19, 8, composition::call, |rng, _| u32::draw(rng), model, PartialEq::eq)
}
