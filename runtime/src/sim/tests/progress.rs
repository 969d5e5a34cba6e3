//! A thread that waits for another never keeps it from running.

use warpsmith_compiler::ir::Binary::*;
use warpsmith_compiler::ir::*;

use super::draft::{Draft, Slice, n, view};
use crate::fault::FaultKind;

/// Spins until `words[index] == wanted`, doing `meanwhile` on each pass.
fn wait(k: &mut Draft, words: Slice, index: Operand, wanted: Operand, meanwhile: impl FnOnce(&mut Draft)) {
    k.forever(|k, label| {
        let now = k.fetch_add(words, index, n(0));
        k.when(now, Eq, wanted, |k| k.push(StmtKind::Break(label)));
        meanwhile(k);
    });
}

#[test]
fn every_lane_gets_a_contended_lock() {
    let mut k = Draft::new();
    let words = k.buffer(Scalar::U64, true);
    let (next, serving, count) = (n(0), n(1), n(2));
    k.times(n(2), |k, _| {
        let ticket = k.fetch_add(words, next, n(1));
        wait(k, words, serving, ticket, |_| {});
        k.effect(Effect::Fence(Scope::Device), &[], &[]);
        let old = k.get(words, count);
        let new = k.binary(Add, old, n(1));
        k.put(words, count, new);
        k.effect(Effect::Fence(Scope::Device), &[], &[]);
        k.fetch_add(words, serving, n(1));
    });
    k.barrier();
    let mut words = [0u64; 3];
    k.run(3, 70, &[view(&mut words)]).unwrap();
    assert_eq!(words, [420; 3]);
}

#[test]
fn each_thread_may_wait_for_the_next() {
    let mut k = Draft::new();
    let (turn, i) = (k.buffer(Scalar::U64, true), k.global_x());
    let own = k.binary(Sub, n(5 * 40 - 1), i);
    wait(&mut k, turn, n(0), own, |_| {});
    k.fetch_add(turn, n(0), n(1));
    let mut turn = [0u64];
    k.run(5, 40, &[view(&mut turn)]).unwrap();
    assert_eq!(turn, [200]);
}

#[test]
fn blocks_may_wait_for_each_other_while_they_write_and_synchronise() {
    let mut k = Draft::new();
    let words = k.buffer(Scalar::U64, true);
    k.fetch_add(words, n(0), n(1));
    wait(&mut k, words, n(0), n(2), |k| {
        k.fetch_add(words, n(1), n(1));
        k.barrier();
    });
    let mut words = [0u64; 2];
    k.run(2, 1, &[view(&mut words)]).unwrap();
    assert_eq!(words[0], 2);
}

#[test]
fn a_spin_on_a_plain_load_gives_way_too() {
    let mut k = Draft::new();
    let (flag, t) = (k.buffer(Scalar::U64, true), k.x(Geometry::ThreadIdx));
    k.when(t, Eq, n(0), |k| {
        k.forever(|k, label| {
            let now = k.get(flag, n(0));
            k.when(now, Ne, n(0), |k| k.push(StmtKind::Break(label)));
        });
    });
    k.fetch_add(flag, n(0), n(1));
    // The race shows only once the other thread has had its turn.
    assert_eq!(k.run(1, 2, &[view(&mut [0u64])]).unwrap_err().kind(), FaultKind::DataRace);
}

#[test]
fn a_fault_ends_the_wait_for_that_thread() {
    let mut k = Draft::new();
    let (flag, i) = (k.buffer(Scalar::U64, true), k.global_x());
    k.when(i, Eq, n(100), |k| {
        let site = k.site(SiteKind::Panic, std::sync::Arc::new(|words| format!("gave up at {words:?}")));
        k.push(StmtKind::Fail { site, args: vec![i] });
    });
    wait(&mut k, flag, n(0), n(1), |_| {});
    let fault = k.run(2, 64, &[view(&mut [0u64])]).unwrap_err();
    assert_eq!(fault.kind(), FaultKind::Panic);
    assert!(fault.to_string().ends_with("block (1, 0, 0), thread (36, 0, 0): gave up at [100]"), "{fault}");
}
