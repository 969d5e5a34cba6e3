//! An operation that a target or an NVRTC lacks is an error that names both.
//!
//! Only NVRTC 12 knows targets before sm_75. A later one must refuse the target itself.

use warpsmith::half::{bf16, f16};
use warpsmith::prelude::*;
use warpsmith::{Error, Result};

#[kernel]
fn add<T: atomic::AtomicAdd>(x: &mut T, y: T) {
    atomic::add(x, y);
}

const MATCH_LINE: u32 = line!() + 4;
#[kernel]
fn one_of<const WHICH: u8>(x: &mut u32) {
    match WHICH {
        0 => *x = warp::match_any(*x),
        1 => *x = atomic::load(x) + 1,
        2 => atomic::store(x, 1),
        _ => *x = warp::sum(*x) + bf16::from_f32(*x as f32).to_f32() as u32 + f16::from_f32(*x as f32).to_f32() as u32,
    }
}

#[kernel]
fn look_up<const N: usize>(table: [u32; N], x: &mut u32) {
    *x = table[*x as usize];
}

#[test]
#[ignore = "needs NVRTC"]
fn what_an_old_target_lacks_is_named() -> Result<()> {
    let stream = Device::simulator().default_stream();
    let with_line = format!("targets.rs:{MATCH_LINE}: sm_62 lacks `warp::match_any`");
    let cases = [
        (add(&mut stream.zeros(1)?, 1.0f64).plan(1, 32)?, "atomic addition of `f64`", "sm_53", "sm_60"),
        (add(&mut stream.zeros(1)?, f16::ONE).plan(1, 32)?, "atomic addition of `f16`", "sm_62", "sm_70"),
        (add(&mut stream.zeros(1)?, bf16::ONE).plan(1, 32)?, "and `bf16`", "sm_62", "sm_70"),
        (one_of::<0>(&mut stream.zeros(1)?).plan(1, 32)?, &with_line, "sm_62", "sm_70"),
        (one_of::<1>(&mut stream.zeros(1)?).plan(1, 32)?, "`atomic::load`", "sm_62", "sm_70"),
        (one_of::<2>(&mut stream.zeros(1)?).plan(1, 32)?, "`atomic::store`", "sm_62", "sm_70"),
        (look_up([0; 4], &mut stream.zeros(1)?).plan(1, 32)?, "arrays passed by value", "sm_62", "sm_70"),
    ];
    let knows_old_targets = cases[0].0.compile("sm_1").unwrap_err().to_string().contains("sm_53");
    for (plan, operation, lacking, first) in cases {
        let error = plan.compile(lacking).unwrap_err();
        let text = error.to_string();
        if knows_old_targets {
            assert!(matches!(error, Error::Unsupported { .. }), "{text}");
            assert!([operation, lacking, first].iter().all(|part| text.contains(part)), "{text}");
        } else {
            assert!(matches!(error, Error::InvalidTarget { .. }) && text.contains(lacking), "{text}");
        }
        plan.compile(if knows_old_targets { first } else { "sm_75" })?;
    }
    let emulated = one_of::<3>(&mut stream.zeros(1)?).plan(1, 32)?;
    emulated.compile(if knows_old_targets { "sm_50" } else { "sm_75" }).map(drop)
}

/// The first `WAITING` loops may wait for another thread, and the others get on by themselves.
#[kernel]
fn looping<const WHICH: u8>(x: &mut u32, table: &mut [u32]) {
    let mut i = thread_idx().x;
    match WHICH {
        0 => while atomic::compare_and_swap(&mut table[i], 0, 1) != 0 {},
        1 => while atomic::exchange(x, 1) == 1 {},
        2 => while atomic::load_relaxed(x) == 0 {},
        3 => while atomic::add(x, 0) == 0 {},
        4 => {
            while atomic::add(x, 1) > 3 {
                atomic::sub(x, 1);
            }
        }
        5 => {
            for _ in 0..u64::MAX {
                if atomic::or(x, 1) == 0 {
                    break;
                }
            }
        }
        6 => {
            while i > 0 {
                if atomic::load_relaxed(&table[i]) != 0 {
                    i -= 1;
                }
            }
        }
        7 => loop {
            let old = atomic::load_relaxed(x);
            if old == 0 && atomic::compare_and_swap(x, old, 1) == old {
                break;
            }
        },
        8 => loop {
            let old = atomic::load_relaxed(x);
            if atomic::compare_and_swap(x, old, old ^ (old >> 3)) == old {
                break;
            }
        },
        9 => {
            let mut old = 0;
            loop {
                let seen = atomic::compare_and_swap(x, old, old ^ (old >> 3));
                if seen == old {
                    break;
                }
                old = seen;
            }
        }
        10 => loop {
            let job = atomic::add(x, 1) as usize;
            if job >= table.len() {
                break;
            }
            table[job] = 1;
        },
        11 => {
            while atomic::compare_and_swap(&mut table[i], 0, 7) != 0 {
                i = (i + 1) % table.len();
            }
        }
        12 => {
            for i in grid_stride(table.len()) {
                if atomic::max(x, table[i]) >= table[i] {
                    continue;
                }
                table[i] = 0;
            }
        }
        _ => {
            while sync_threads_any(table[i] > 0) {
                table[i] = block::sum(table[i]) / 64;
            }
        }
    }
}
const WAITING: usize = 8;

#[test]
#[ignore = "needs NVRTC"]
fn a_loop_that_may_wait_needs_independent_thread_scheduling() -> Result<()> {
    let stream = Device::simulator().default_stream();
    let (mut x, mut table) = (stream.zeros(1)?, stream.zeros(32)?);
    macro_rules! plans {
        ($($which:literal)*) => { [$(looping::<$which>(&mut x, &mut table).plan(1, 32)?),*] };
    }
    for (which, plan) in plans!(0 1 2 3 4 5 6 7 8 9 10 11 12 13).iter().enumerate() {
        match plan.compile("sm_62") {
            Err(Error::InvalidTarget { .. }) => assert!(warpsmith::diagnose().nvrtc()?.0 > 12),
            Err(error @ Error::Unsupported { .. }) if which < WAITING => {
                assert!(error.to_string().contains("sm_62 lacks independent thread scheduling"), "{error}");
                plan.compile("sm_70")?;
            }
            compiled => assert!(compiled.is_ok() && which >= WAITING, "loop {which}: {:?}", compiled.err()),
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn large_parameters_need_nvrtc_12_1() -> Result<()> {
    let compiled =
        look_up([0; 1024], &mut Device::simulator().default_stream().zeros(1)?).plan(1, 32)?.compile("sm_80");
    if warpsmith::diagnose().nvrtc()? > (12, 0) {
        return compiled.map(drop);
    }
    let text = compiled.unwrap_err().to_string();
    assert!(text.contains("NVRTC 12.0 lacks room for over 4096 bytes") && text.contains("12.1 or later"), "{text}");
    Ok(())
}
