//! Barriers wait for the live threads, and only for them.

use warpsmith_compiler::ir::Binary::*;
use warpsmith_compiler::ir::*;

use super::draft::{Draft, Slice, n, tree_sum, view};
use crate::fault::{Fault, FaultKind};

/// Runs one block of 80 threads, with a zeroed word for each.
fn run(build: impl FnOnce(&mut Draft, Slice, Operand)) -> Result<[u64; 80], Fault> {
    let mut k = Draft::new();
    let (out, t) = (k.buffer(Scalar::U64, true), k.x(Geometry::ThreadIdx));
    build(&mut k, out, t);
    let mut out = [0; 80];
    k.run(1, 80, &[view(&mut out)]).map(|()| out)
}

/// The first 50 threads swap their numbers through shared memory, which needs the barrier to work.
fn reverse(k: &mut Draft, out: Slice, t: Operand) {
    let tile = k.shared(Scalar::U64, 50);
    k.put(tile, t, t);
    k.line(5);
    k.barrier();
    let partner = k.binary(Sub, n(49), t);
    let theirs = k.get(tile, partner);
    k.put(out, t, theirs);
}

fn reversed(others: u64) -> Result<[u64; 80], Fault> {
    Ok(std::array::from_fn(|t| if t < 50 { 49 - t as u64 } else { others }))
}

#[test]
fn tree_sum_over_many_blocks() {
    let (mut input, mut total): (Vec<u32>, _) = ((0..3000).collect(), [0u32]);
    tree_sum().run(12, 256, &[view(&mut input), view(&mut total)]).unwrap();
    assert_eq!(total, [input.iter().sum()]);
}

#[test]
fn threads_that_return_are_not_waited_for() {
    let result = run(|k, out, t| {
        k.when(t, Ge, n(50), |k| {
            k.put(out, t, n(7));
            k.push(StmtKind::Return);
        });
        reverse(k, out, t);
    });
    assert_eq!(result, reversed(7));
}

#[test]
fn threads_with_nothing_left_to_do_are_not_waited_for() {
    let result = run(|k, out, t| {
        let label = k.label(Some("inlined"));
        let body = k.nested(|k| {
            k.when(t, Lt, n(50), |k| reverse(k, out, t));
            k.push(StmtKind::Break(label));
        });
        k.push(StmtKind::Block { label, body });
        k.cell(t);
    });
    assert_eq!(result, reversed(0));
}

#[test]
fn the_barrier_may_be_on_the_path_that_returns() {
    let result = run(|k, out, t| {
        k.when(t, Lt, n(50), |k| {
            reverse(k, out, t);
            k.push(StmtKind::Return);
        });
        k.put(out, t, n(7));
    });
    assert_eq!(result, reversed(7));
}

#[test]
fn threads_may_end_during_a_loop_of_barriers() {
    let result = run(|k, out, t| {
        k.times(n(100), |k, pass| {
            k.when(pass, Lt, n(90), Draft::barrier);
            k.put(out, t, pass);
            k.when(pass, Eq, t, |k| k.push(StmtKind::Return));
        });
    });
    assert_eq!(result, Ok(std::array::from_fn(|t| t as u64)));
}

#[test]
fn different_barriers_are_reported() {
    for split in [5, 32] {
        let barrier_at = |line| {
            move |k: &mut Draft| {
                k.line(line);
                k.barrier();
            }
        };
        let fault = run(|k, _, t| {
            let cond = k.binary(Lt, t, n(split));
            k.either(cond, barrier_at(3), barrier_at(9));
        });
        let fault = fault.unwrap_err();
        assert_eq!((fault.kind(), fault.line()), (FaultKind::BarrierDivergence, 3));
        let other = format!("thread ({split}, 0, 0) waits at another barrier");
        assert!(fault.to_string().contains(&other) && fault.to_string().contains("--> k.rs:9:"), "{fault}");
    }
}

#[test]
fn going_past_a_barrier_with_work_left_is_reported() {
    let branch: fn(&mut Draft, Slice, Operand) = |k, out, t| k.when(t, Lt, n(50), |k| reverse(k, out, t));
    let uneven_loop: fn(&mut Draft, Slice, Operand) = |k, _, t| {
        k.times(t, |k, _| {
            k.line(5);
            k.barrier();
        });
    };
    for (skip, thread) in [(branch, 50), (uneven_loop, 0)] {
        let fault = run(|k, out, t| {
            skip(k, out, t);
            k.put(out, t, n(1));
        });
        let fault = fault.unwrap_err();
        assert_eq!((fault.kind(), fault.line()), (FaultKind::BarrierDivergence, 5));
        assert!(fault.to_string().contains(&format!("thread ({thread}, 0, 0) went on without it")), "{fault}");
    }
}

#[test]
fn a_fault_before_a_barrier_leaves_nothing_waiting() {
    let fault = run(|k, _, t| {
        let ok = k.binary(Ne, t, n(70));
        k.check(SiteKind::DivideByZero, ok, &[]);
        k.barrier();
    });
    assert_eq!(fault.unwrap_err().kind(), FaultKind::DivideByZero);
}
