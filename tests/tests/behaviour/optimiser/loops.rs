//! Loops that are batched, unrolled or left rolled, and chains of carries.

use warpsmith::prelude::*;
use warpsmith::{FaultKind, Result};
use warpsmith_tests::stream;

use super::noise;

#[kernel]
fn scatter(places: &[u32], last: &mut [u32], counts: &mut [u32]) {
    for i in 0..places.len() {
        atomic::add(&mut counts[places[i] as usize], 1);
        last[places[i] as usize] = i as u32;
    }
}

#[test]
fn a_batch_keeps_its_writes_in_order_and_reports_the_first_fault() -> Result<()> {
    for len in [3, 4, 23] {
        let (stream, mut data) = (stream(), Vec::from_iter(noise(len).iter().map(|n| n % 3)));
        let (places, mut last, mut counts) = (stream.upload(&data)?, stream.zeros(3)?, stream.zeros(4)?);
        let call = scatter(&places, &mut last, &mut counts);
        assert_eq!(call.plan(1, 1)?.cuda_source().matches("atomicAdd(").count(), 5);
        stream.launch(1, 1, call)?;
        let found = |place| (0..len as u32).filter(move |&i| noise(len)[i as usize] % 3 == place);
        assert_eq!(stream.download(&last)?, [0, 1, 2].map(|place| found(place).next_back().unwrap_or(0)));
        assert_eq!(stream.download(&counts)?, [0, 1, 2, 3].map(|place| found(place).count() as u32));

        (data[1], data[2]) = (3, 9);
        stream.launch(1, 1, scatter(&stream.upload(&data)?, &mut last, &mut counts))?;
        let error = stream.synchronize().unwrap_err();
        assert_eq!(error.fault().map(Fault::kind), Some(FaultKind::OutOfBounds));
        assert!(error.to_string().contains("the len is 3 but the index is 3"), "{error}");
    }
    Ok(())
}

const NONE: u32 = u32::MAX;

#[device]
fn weighed(links: &[u32], owners: &[u32], weights: &[u32]) -> u32 {
    let mut sum = 0u32;
    for &link in links {
        if link == NONE {
            continue;
        }
        let owner = owners[link as usize];
        if owner != NONE {
            sum = sum.rotate_left(3) ^ weights[owner as usize];
        }
    }
    sum
}

#[kernel]
fn weigh(links: &[u32], owners: &[u32], weights: &[u32], out: &mut u32) {
    *out = weighed(links, owners, weights);
}

#[test]
fn a_batch_makes_only_the_checks_and_loads_that_its_branches_reach() -> Result<()> {
    let (stream, owners, weights) = (stream(), [2, NONE, 0, 1, 3], [10, 200, 3000]);
    let (their_owners, their_weights, mut out) = (stream.upload(&owners)?, stream.upload(&weights)?, stream.zeros(1)?);
    let good = Vec::from_iter(noise(14).iter().map(|&n| [0, 1, 2, 3, NONE][n as usize % 5]));
    let links = stream.upload(&good)?;
    let call = weigh(&links, &their_owners, &their_weights, &mut out);
    assert!(call.plan(1, 1)?.cuda_source().contains("batch"));
    stream.launch(1, 1, call)?;
    assert_eq!(stream.download(&out)?, [weighed(&good, &owners, &weights)]);
    for (at, link, message) in [(2, 4, "the len is 3 but the index is 3"), (7, 1 << 30, "the len is 5")] {
        let mut bad = good.clone();
        (bad[at], bad[at + 1]) = (link, 9);
        stream.launch(1, 1, weigh(&stream.upload(&bad)?, &their_owners, &their_weights, &mut out))?;
        let error = stream.synchronize().unwrap_err().to_string();
        assert!(error.contains(message) && !error.contains("the index is 9"), "{error}");
    }
    Ok(())
}

/// `offsets[i]` is proven through the bound on `far`, which holds only since the check of `later` ends the loop.
#[kernel]
fn run_ahead(len: &u32, offsets: &[u32], table: &[u32], later: &[u32], out: &mut [u32]) {
    let (mut far, mut all) = (0usize, 0);
    for i in 0..*len as usize {
        all ^= table[offsets[i] as usize];
        all ^= later[i + 2];
        far += 1_000_000;
    }
    out[far & 1] = all;
}

/// The self-check and compute-sanitizer would see a load past the end of `offsets`.
#[test]
fn a_batch_loads_nothing_that_an_earlier_pass_would_have_prevented() -> Result<()> {
    let stream = stream();
    let (offsets, table, later) = (stream.zeros(1074)?, stream.zeros(4)?, stream.zeros(1075)?);
    stream.launch(1, 1, run_ahead(&stream.upload(&[5000])?, &offsets, &table, &later, &mut stream.zeros(2)?))?;
    let error = stream.synchronize().unwrap_err().to_string();
    assert!(error.contains("the len is 1075 but the index is 1075"), "{error}");
    Ok(())
}

#[kernel]
fn follow(places: &[u32], sums: &mut [u32]) {
    for &place in places {
        sums[place as usize + 1] = sums[place as usize] + 1;
    }
}

#[test]
fn a_loop_sees_what_its_earlier_passes_stored() -> Result<()> {
    let stream = stream();
    let (places, mut sums) = (stream.upload(&Vec::from_iter(0..8))?, stream.zeros(9)?);
    stream.launch(1, 1, follow(&places, &mut sums))?;
    assert_eq!(stream.download(&sums)?, Vec::from_iter(0..9));
    Ok(())
}

#[device]
fn halvings(mut x: f32, bounds: [u32; 2]) -> u32 {
    let mut count = 0u32;
    for _ in 0..3 {
        while x > 1.0 {
            (x, count) = (x / 2.0, count + 1);
        }
        x *= 5.0;
    }
    (bounds[0] as usize..bounds[1] as usize).fold(count, |all, i| all.rotate_left(1) ^ (i >> 1) as u32)
}

#[kernel]
fn count_halvings(x: f32, bounds: &[u32; 2], out: &mut u32) {
    *out = halvings(x, *bounds);
}

#[test]
fn a_loop_around_a_while_loop_stays_rolled_and_one_between_words_counts_in_a_word() -> Result<()> {
    for bounds in [[2, 9], [9, 2], [u32::MAX - 3, u32::MAX]] {
        let stream = stream();
        let (on_device, mut out) = (stream.upload(&[bounds])?, stream.zeros(1)?);
        let call = count_halvings(100.0, &on_device, &mut out);
        let source = call.plan(1, 1)?.cuda_source();
        assert!(source.contains("#pragma unroll 1\n") && !source.contains("for (u64"), "{source}");
        stream.launch(1, 1, call)?;
        assert_eq!(stream.download(&out)?, [halvings(100.0, bounds)]);
    }
    Ok(())
}

#[kernel]
fn multiply_add(terms: &[[u64; 3]], out: &mut [[u64; 2]]) {
    let [a, b, c] = terms[global_idx().x];
    let (low, carry) = a.wrapping_mul(b).overflowing_add(c);
    out[global_idx().x] = [low, math::mul_high(a, b).wrapping_add(carry as u64)];
}

#[test]
fn carries_become_a_chain() -> Result<()> {
    let edges = [0, 1, 1 << 32, 1 << 63, u64::MAX];
    let data = Vec::from_iter((0..125).map(|i| [i / 25, i / 5 % 5, i % 5].map(|at| edges[at])));
    let stream = stream();
    let (terms, mut out) = (stream.upload(&data)?, stream.zeros(data.len())?);
    let call = multiply_add(&terms, &mut out);
    assert!(!call.plan(1, 125)?.cuda_source().contains("add_overflows("));
    stream.launch(1, 125, call)?;
    let exact = data.iter().map(|terms| terms.map(u128::from)).map(|[a, b, c]| a * b + c);
    assert_eq!(stream.download(&out)?, Vec::from_iter(exact.map(|all| [all as u64, (all >> 64) as u64])));
    Ok(())
}
