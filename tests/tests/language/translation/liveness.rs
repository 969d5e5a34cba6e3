//! Collectives lose their handling of missing threads exactly where none can be missing, and nothing waits for a
//! thread that has ended.

use warpsmith::Result;
use warpsmith::prelude::*;

/// The CUDA function for blocks of this shape.
macro_rules! source {
    ($block:expr, |$out:ident, $t:ident, $n:ident| { $($body:tt)* }) => {{
        #[kernel]
        fn subject($out: &mut [f32], $n: usize) {
            let $t = thread_idx().x;
            $($body)*
        }
        let mut out = warpsmith_tests::stream().zeros::<f32>(1)?;
        let source = subject(&mut out, 1).plan(1, $block)?.cuda_source();
        source.split_once("__global__").expect("a kernel").1.to_owned()
    }};
}

/// Whether the warp, and the block, are known to be whole where the body calls `probe`.
macro_rules! whole {
    ($block:expr, |$out:ident, $t:ident, $n:ident| { $($body:tt)* }) => {{
        let source = source!($block, |$out, $t, $n| { $($body)* });
        (!source.contains("__ballot_sync(~0u, true)"), !source.contains("atomicOr"))
    }};
}

#[device]
fn probe(out: &mut [f32]) {
    out[thread_idx().x] = block::sum(out[thread_idx().x]);
}

#[test]
fn uniform_conditions_and_branches_that_rejoin_keep_all_threads() -> Result<()> {
    for (case, whole) in [
        whole!((8, 8), |out, _t, _n| { probe(out) }),
        whole!(64, |out, _t, n| {
            if block_idx().x >= n {
                return;
            }
            probe(out)
        }),
        whole!(64, |out, t, n| {
            if t < n {
                out[t] = 1.0;
            }
            probe(out)
        }),
        whole!(64, |out, _t, n| {
            for i in grid_stride(n) {
                if out[i] < 0.0 {
                    break;
                }
                out[i] = 1.0;
            }
            probe(out)
        }),
        whole!(64, |out, t, n| {
            if sync_threads_any(t == n) {
                return;
            }
            probe(out)
        }),
        whole!(64, |out, t, n| {
            assert!(t < n);
            for _ in 0..n {
                probe(out)
            }
        }),
        whole!(64, |out, _t, _n| {
            loop {
                probe(out);
                if block::max(out[thread_idx().x]) > 1.0 {
                    break;
                }
            }
        }),
        whole!(64, |out, t, _n| {
            if t >= 64 {
                return;
            }
            probe(out)
        }),
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(whole, (true, true), "case {case}");
    }
    Ok(())
}

#[test]
fn whole_warps_may_leave_a_block() -> Result<()> {
    for (case, whole) in [
        whole!(64, |out, t, _n| {
            if t >= 32 {
                return;
            }
            probe(out)
        }),
        whole!(128, |out, t, n| {
            if t / 32 == n {
                return;
            }
            probe(out)
        }),
        whole!((32, 4), |out, _t, n| {
            if thread_idx().y > n {
                return;
            }
            probe(out)
        }),
        whole!(128, |out, _t, n| {
            if global_idx().x / 32 >= n {
                return;
            }
            probe(out)
        }),
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(whole, (true, false), "case {case}");
    }
    Ok(())
}

#[device]
fn probe_if(cond: bool, out: &mut [f32]) {
    if cond {
        probe(out);
    }
}

#[test]
fn any_way_for_a_lane_to_be_missing_is_allowed_for() -> Result<()> {
    for (case, whole) in [
        whole!(48, |out, _t, _n| { probe(out) }),
        whole!(64, |out, t, n| {
            if t >= n {
                return;
            }
            probe(out)
        }),
        whole!(64, |out, t, _n| { probe_if(t <= 32, out) }),
        whole!(64, |out, t, n| { probe_if((t + n) / 32 == 1, out) }),
        whole!((16, 4), |out, _t, n| { probe_if(thread_idx().y == n, out) }),
        whole!((48, 2), |out, t, _n| { probe_if(t < 32, out) }),
        whole!(64, |out, t, _n| { probe_if(out[t] > 0.0, out) }),
        whole!(64, |out, _t, _n| { probe_if(atomic::add(&mut out[0], 1.0) > 0.0, out) }),
        whole!(64, |out, t, n| {
            for i in 0..n {
                probe(out);
                if i == t {
                    return;
                }
            }
        }),
        whole!(64, |out, t, n| {
            let mut count = 0;
            for _ in t..n {
                count += 1;
            }
            probe_if(count > 0, out)
        }),
        whole!(64, |out, t, n| {
            let mut late = 0;
            for _ in 0..n {
                if late > 0 {
                    return;
                }
                probe(out);
                late = t;
            }
        }),
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(whole, (false, false), "case {case}");
    }
    Ok(())
}

#[test]
fn a_thread_past_the_last_branch_exits_at_once() -> Result<()> {
    let source = source!(64, |out, t, n| {
        if t < n {
            out[t] = warp::sum(out[t]);
        }
    });
    assert!(source.contains("ws::exit_thread()"), "{source}");
    Ok(())
}

#[test]
fn only_loops_that_can_wait_for_a_faulted_thread_watch() -> Result<()> {
    let watching = [
        source!(64, |out, _t, n| { while atomic::load(&out[n]) == 0.0 {} }),
        source!(64, |out, t, n| {
            while out[n] == 0.0 {
                sync_threads();
                out[t] += 1.0;
                sync_threads();
            }
        }),
        source!(64, |out, _t, _n| {
            if let Some(flag) = out.first() {
                while atomic::load(flag) == 0.0 {}
            }
        }),
        source!(64, |out, _t, n| {
            for i in grid_stride(n) {
                out[i] = atomic::add(&mut out[0], 1.0);
            }
        }),
    ];
    assert_eq!(watching.map(|source| source.contains("ws::abandoned")), [true, true, false, false]);
    Ok(())
}
