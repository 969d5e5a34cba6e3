//! Atomic adds on halves, which share a 32-bit word with a neighbour.

use std::fmt::Debug;

use super::*;

/// Each counter gets this many adds of one, all of which a `bf16` can count.
const ADDS: u8 = 200;

#[kernel]
fn contend<T: atomic::AtomicAdd>(counters: &mut [T], tickets: &mut [T], one: T) {
    let i = global_idx().x;
    tickets[i] = atomic::add(&mut counters[i % counters.len()], one);
}

#[kernel]
fn contend_in_shared<T: atomic::AtomicAdd>(counters: &mut [T], one: T) {
    let (tile, t) = (shared![T; 3], thread_idx().x);
    if t < 3 {
        tile[t] = counters[t];
    }
    sync_threads();
    atomic::sub(&mut tile[t % 3], one);
    sync_threads();
    if t < 3 {
        counters[t] = tile[t];
    }
}

fn contest<T: atomic::AtomicAdd + From<u8> + Into<f32> + PartialEq + Debug>() -> Result<()> {
    let stream = stream();
    for len in [1, 2, 3] {
        let (mut counters, mut tickets) = (stream.zeros::<T>(len)?, stream.zeros(len * usize::from(ADDS))?);
        stream.launch(len * 4, usize::from(ADDS) / 4, contend(&mut counters, &mut tickets, T::from(1)))?;
        assert_eq!(stream.download(&counters)?, vec![T::from(ADDS); len]);
        let mut tickets: Vec<_> = stream.download(&tickets)?.into_iter().map(|x| x.into() as u8).collect();
        tickets.sort_unstable();
        assert_eq!(tickets, Vec::from_iter((0..ADDS).flat_map(|ticket| vec![ticket; len])));
    }
    let mut counters = stream.upload(&[201, 202, 203].map(T::from))?;
    stream.launch(1, 3 * usize::from(ADDS), contend_in_shared(&mut counters, T::from(1)))?;
    assert_eq!(stream.download(&counters)?, [1, 2, 3].map(T::from));
    Ok(())
}

#[test]
fn no_contended_add_is_lost() -> Result<()> {
    contest::<f16>()?;
    contest::<bf16>()
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(C, align(4))]
struct Neighbours {
    low: f16,
    after: u16,
    before: u16,
    high: bf16,
}

/// Plain writes to one half of each word go on beside atomic adds to the other.
#[kernel]
fn add_beside(it: &mut Neighbours) {
    if global_idx().x == 40 {
        it.after = 0x7D01;
    }
    atomic::add(&mut it.low, f16::ONE);
    atomic::add(&mut it.high, bf16::ONE);
}

#[test]
fn the_other_half_of_the_word_is_left_alone() -> Result<()> {
    let stream = stream();
    // As floats these would be NaNs, which any arithmetic changes.
    let mut it = stream.upload(&[Neighbours { low: f16::ZERO, after: 0, before: 0xFF81, high: bf16::ZERO }])?;
    stream.launch(4, 50, add_beside(&mut it))?;
    let expected = Neighbours { low: ADDS.into(), after: 0x7D01, before: 0xFF81, high: ADDS.into() };
    assert_eq!(stream.download(&it)?, [expected]);
    Ok(())
}

#[kernel]
fn add_each<T: atomic::AtomicAdd>(sums: &mut [T], own_sums: &mut [T], terms: &[T]) {
    for i in grid_stride(sums.len()) {
        let mut own = sums[i];
        atomic::add(&mut own, terms[i]);
        own_sums[i] = own;
        atomic::add(&mut sums[i], terms[i]);
    }
}

fn rounds_as_plus<T: atomic::AtomicAdd + std::ops::Add<Output = T> + Debug>(from_bits: fn(u16) -> T) -> Result<()> {
    let (stream, mut random) = (stream(), fastrand::Rng::with_seed(8));
    // Near neighbours of either sign give ties, subnormal numbers, zeros and overflows.
    let pair = |bits: u16| (from_bits(bits), from_bits(bits ^ (random.u16(..) & 0x83FF)));
    let (firsts, terms): (Vec<_>, Vec<_>) = (0..=u16::MAX).step_by(17).map(pair).unzip();
    let (mut sums, mut own_sums) = (stream.upload(&firsts)?, stream.zeros(firsts.len())?);
    stream.launch(4, 128, add_each(&mut sums, &mut own_sums, &stream.upload(&terms)?))?;
    for actual in [stream.download(&sums)?, stream.download(&own_sums)?] {
        for ((&a, &b), sum) in firsts.iter().zip(&terms).zip(actual) {
            assert_eq!(format!("{sum:?}"), format!("{:?}", a + b), "{a:?} + {b:?}");
        }
    }
    Ok(())
}

#[test]
fn an_atomic_add_rounds_as_a_plain_one() -> Result<()> {
    rounds_as_plus(f16::from_bits)?;
    rounds_as_plus(bf16::from_bits)
}
