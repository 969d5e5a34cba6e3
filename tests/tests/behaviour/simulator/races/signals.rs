//! Which fences and atomics make a signal, by PTX's rules.

use warpsmith::prelude::*;

use super::{assert_races, simulate};

/// `atomic::store` or `atomic::load`.
const ORDERED: u32 = 0;
/// A relaxed atomic, with a fence in its own thread.
const FENCED: u32 = 1;
/// A relaxed atomic, with a fence in another warp, on the far side of a barrier.
const SPLIT: u32 = 2;

#[test]
fn a_fence_apart_from_its_atomic_pairs_only_with_another_fence() {
    #[kernel]
    fn hand_over(send: u32, receive: u32, words: &mut [u32]) {
        let (sends, signals, works) = (block_idx().x == 0, thread_idx().x == 0, thread_idx().x == 40);
        if sends && works {
            words[1] = 5;
            if send == SPLIT {
                fence::device();
            }
        }
        sync_threads();
        if signals && sends {
            if send == FENCED {
                fence::device();
            }
            if send == ORDERED {
                atomic::store(&mut words[0], 1);
            } else {
                atomic::store_relaxed(&mut words[0], 1);
            }
        } else if signals && receive == ORDERED {
            while atomic::load(&words[0]) == 0 {}
        } else if signals {
            while atomic::load_relaxed(&words[0]) == 0 {}
            if receive == FENCED {
                fence::device();
            }
        }
        sync_threads();
        if works && !sends {
            if receive == SPLIT {
                fence::device();
            }
            words[2] = words[1];
        }
    }
    for (send, receive) in (0..9).map(|pair| (pair / 3, pair % 3)) {
        let result = simulate(2, 64, |words| hand_over(send, receive, words));
        match (send, receive) {
            (SPLIT, ORDERED) | (ORDERED, SPLIT) => assert_races(result, &["`words[1]`", "in the thread of its atomic"]),
            _ => assert_eq!(result.unwrap()[2], 5, "{send} to {receive}"),
        }
    }
}

#[test]
fn an_update_whose_result_is_dropped_sees_no_signal() {
    #[kernel]
    fn second_reads(way: u32, words: &mut [u32]) {
        let mut second = block_idx().x == 1;
        if !second {
            words[1] = 5;
        }
        fence::device();
        match way {
            0 => second &= atomic::add(&mut words[0], 1) == 1,
            1 => _ = atomic::add(&mut words[0], 1),
            2 => _ = atomic::exchange(&mut words[0], 1),
            _ => _ = atomic::compare_and_swap(&mut words[0], 0, 1),
        }
        fence::device();
        if second {
            words[2] = words[1];
        }
    }
    assert_eq!(simulate(2, 1, |words| second_reads(0, words)).unwrap()[2], 5);
    for way in 1..4 {
        assert_races(simulate(2, 1, |words| second_reads(way, words)), &["`words[1]`", "use the result"]);
    }
}
