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
