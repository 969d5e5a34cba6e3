//! A barrier or `warp::sync` opens for a thread that has exited, but does not order what that thread did.

use warpsmith::prelude::*;

use super::{assert_races, assert_reports, simulate};

const EXITED: &[&str] = &["exited before the barrier", "return after it"];

#[test]
fn a_writer_must_reach_the_barrier_before_it_returns() {
    #[kernel]
    fn gather(early: bool, staying: usize, words: &mut [u32]) {
        let (slots, t) = (shared![u32; 96], thread_idx().x);
        slots[t] = 3 * t as u32;
        if early && t >= staying {
            return;
        }
        sync_threads();
        if t < staying {
            words[t] = slots[t + staying];
        }
    }
    for staying in [1, 16, 32, 48] {
        assert_eq!(simulate(1, 96, |words| gather(false, staying, words)).unwrap()[0], 3 * staying as u32);
        assert_races(simulate(1, 96, |words| gather(true, staying, words)), EXITED);
    }
}

#[test]
fn running_off_the_end_is_an_exit_too() {
    #[kernel]
    fn upper_half(words: &mut [u32]) {
        let t = thread_idx().x;
        words[t] = 7;
        if t < 32 {
            sync_threads();
            words[64 + t] = words[32 + t];
        }
    }
    assert_races(simulate(1, 64, upper_half), EXITED);
}

#[test]
fn a_lane_must_reach_the_warp_sync() {
    #[kernel]
    fn pairs(early: bool, words: &mut [u32]) {
        let t = thread_idx().x;
        words[t] = t as u32;
        if early && t % 2 == 1 {
            return;
        }
        warp::sync();
        words[32 + t] = words[t | 1];
    }
    assert_eq!(simulate(1, 32, |words| pairs(false, words)).unwrap()[32..36], [1, 1, 3, 3]);
    assert_races(simulate(1, 32, |words| pairs(true, words)), EXITED);
}

#[test]
fn a_lane_that_reaches_the_barrier_vouches_for_those_it_has_met() {
    #[kernel]
    fn relay(staying: usize, words: &mut [u32]) {
        let t = thread_idx().x;
        words[t] = t as u32;
        warp::sync();
        if t >= staying {
            return;
        }
        sync_threads();
        words[64 + t] = words[63];
    }
    assert_eq!(simulate(1, 64, |words| relay(33, words)).unwrap()[64], 63);
    assert_races(simulate(1, 64, |words| relay(32, words)), EXITED);
}

#[test]
fn one_reader_that_left_is_remembered_among_many_that_stayed() {
    #[kernel]
    fn reuse(leaver: usize, words: &mut [u32]) {
        let t = thread_idx().x;
        words[1 + t] = words[0];
        if t == leaver {
            return;
        }
        sync_threads();
        if t == 0 {
            words[0] = 1;
        }
    }
    assert_eq!(simulate(1, 96, |words| reuse(96, words)).unwrap()[0], 1);
    for leaver in [1, 2, 33, 50, 95] {
        assert_races(simulate(1, 96, |words| reuse(leaver, words)), &[&format!("thread ({leaver}, 0, 0)")]);
    }
}

#[test]
fn a_signal_does_not_speak_for_a_thread_that_left() {
    #[kernel]
    fn publish(leaver: usize, wanted: usize, words: &mut [u32]) {
        let t = thread_idx().x;
        if block_idx().x == 0 {
            words[2 + t] = 9;
            if t == leaver {
                return;
            }
            sync_threads();
            if t == 0 {
                atomic::store(&mut words[0], 1);
            }
        } else if t == 0 {
            while atomic::load(&words[0]) == 0 {}
            words[1] = words[2 + wanted];
        }
    }
    for (leaver, wanted) in [(5, 6), (40, 41), (40, 70)] {
        assert_eq!(simulate(2, 96, |words| publish(leaver, wanted, words)).unwrap()[1], 9);
        assert_races(simulate(2, 96, |words| publish(leaver, leaver, words)), &["two blocks"]);
    }
}

#[test]
fn a_store_by_a_thread_that_left_does_not_initialise() {
    #[kernel]
    fn count(words: &mut [u32]) {
        let total = shared![u32];
        if thread_idx().x == 63 {
            atomic::store_relaxed(total, 0);
            return;
        }
        sync_threads();
        words[thread_idx().x] = atomic::add(total, 1);
    }
    assert_reports(simulate(1, 64, count), FaultKind::UninitializedRead, &["`total`"]);
}

#[test]
fn a_buffer_that_a_loop_fills_again_needs_a_second_barrier() {
    #[kernel]
    fn mirror(words: &mut [u32]) {
        let t = thread_idx().x;
        for round in 1..3 {
            let slots = shared![u32; 64];
            slots[t] = round;
            sync_threads();
            words[t] += slots[t ^ 63];
        }
    }
    assert_races(simulate(1, 64, mirror), &["`slots[", "sync_threads()"]);
}
