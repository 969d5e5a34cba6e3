//! Barriers that every live thread reaches compile and run, however close they look to those that are refused.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::stream;

/// Runs the body in 64 threads with `n = 40`, and compares each thread's output with `expected`.
macro_rules! accepted {
    ($name:ident, |$out:ident, $t:ident, $n:ident| { $($body:tt)* }, $expected:expr) => {
        #[test]
        fn $name() -> Result<()> {
            #[kernel(block = 64)]
            fn subject($out: &mut [usize], $n: usize) {
                let $t = thread_idx().x;
                $($body)*
            }
            let stream = stream();
            let mut out = stream.zeros(64)?;
            stream.launch(1, 64, subject(&mut out, 40))?;
            assert_eq!(stream.download(&out)?, (0..64usize).map($expected).collect::<Vec<usize>>());
            Ok(())
        }
    };
}

#[device]
fn count() -> usize {
    sync_threads_count(true)
}

#[device]
fn total(value: usize) -> usize {
    block::sum(value)
}

accepted!(
    after_an_early_return,
    |out, t, n| {
        if t >= n {
            return;
        }
        out[t] = sync_threads_count(true);
    },
    |t| if t < 40 { 40 } else { 0 }
);

accepted!(
    under_ifs_that_end_the_kernel,
    |out, t, n| {
        if t < n {
            let mut step = 2;
            while step > 0 {
                out[t] += sync_threads_count(true);
                step /= 2;
            }
            if t < 8 {
                out[t] += block::sum(1usize);
            }
        }
    },
    |t| if t < 8 {
        88
    } else if t < 40 {
        80
    } else {
        0
    }
);

accepted!(
    in_a_loop_that_ends_the_kernel,
    |out, t, n| {
        for _ in grid_stride(64 + n) {
            out[t] += sync_threads_count(true);
        }
    },
    |t| if t < 40 { 104 } else { 64 }
);

accepted!(
    before_a_continue,
    |out, t, n| {
        let mut step = n;
        while step > 10 {
            sync_threads();
            step /= 2;
            if t >= step {
                continue;
            }
            out[t] += 1;
        }
        out[t] += count();
    },
    |t| 64 + usize::from(t < 20) + usize::from(t < 10)
);

accepted!(
    under_uniform_results,
    |out, t, n| {
        let (before, all) = block::exclusive_sum_and_total(1usize);
        let largest = |value: usize| block::max(value);
        if all > n && total(t) > n && largest(t) > n && sync_threads_any(t == 3) && uniform(t / 64) == 0 {
            sync_threads();
        }
        if thread_idx().y == 0 && out[t..=t].len() == 1 {
            sync_threads();
        }
        out[t] = before;
    },
    |t| t
);

accepted!(
    under_the_uniform_part_of_a_value,
    |out, t, n| {
        let (mut limit, pair) = (t, (t, n));
        out[t] = limit;
        limit = pair.1;
        for (index, value) in [t, t + 1].iter().enumerate() {
            if index < limit {
                sync_threads();
            }
            out[t] += *value;
        }
        let here = t;
        let t = n;
        if t > 0 {
            sync_threads();
        }
        out[here] += 1;
    },
    |t| 3 * t + 2
);

macro_rules! hygienic {
    ($x:ident) => {
        accepted!(
            under_a_name_that_only_looks_shadowed,
            |out, t, n| {
                let $x = n;
                let x = t;
                if $x > 0 {
                    sync_threads();
                }
                out[t] = x;
            },
            |t| t
        );
    };
}
hygienic!(x);

mod own {
    use super::*;

    mod block {
        #[warpsmith::device]
        pub fn sum(value: usize) -> usize {
            value + 1
        }
    }

    accepted!(
        a_module_named_block_has_no_barriers,
        |out, t, n| {
            if t < n {
                out[t] = block::sum(t);
            }
            out[t] += 1;
        },
        |t| if t < 40 { t + 2 } else { 1 }
    );
}

#[test]
fn the_users_own_functions_are_not_taken_for_those_of_the_same_names() -> warpsmith::Result<()> {
    #[derive(Clone, Copy, DeviceType)]
    struct Team(usize);

    #[device]
    impl Team {
        fn max(self, value: usize) -> usize {
            block::max(value)
        }

        fn unwrap(self) -> usize {
            block::min(self.0)
        }
    }

    mod warp {
        #[warpsmith::device]
        pub fn lane() -> usize {
            1
        }
    }

    #[kernel]
    fn subject(out: &mut [usize]) {
        let t = thread_idx().x;
        for _ in 0..Team(0).max(t).min(9) + Team(t).unwrap() + warp::lane() {
            out[t] += 1;
            sync_threads();
        }
        out[t] += 10;
    }

    let stream = warpsmith_tests::stream();
    let mut out = stream.zeros(4)?;
    stream.launch(1, 4, subject(&mut out))?;
    assert_eq!(stream.download(&out)?, [14; 4]);
    Ok(())
}
