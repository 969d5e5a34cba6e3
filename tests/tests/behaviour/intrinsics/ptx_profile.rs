//! A profile counts nothing of the Rust body that stands in for PTX.

use warpsmith::prelude::*;
use warpsmith::{ProfileCounts, Result};

#[device(ptx = ".reg .b64 a, b; ld.v2.b64 {{a, b}}, [{from}]; st.v2.b64 [{to}], {{a, b}};")]
unsafe fn copy_whole(to: &mut [u16; 8], from: &[u16; 8]) {
    *to = *from;
}

/// One number at a time, with a branch that diverges, which a GPU would do badly.
#[device]
#[inline(never)]
fn copy_slowly(to: &mut [u16; 8], from: &[u16; 8]) {
    for i in 0..8 {
        if i < thread_idx().x % 8 {
            to[i] = from[i];
        } else {
            to[7 + thread_idx().x % 8 - i] = from[7 + thread_idx().x % 8 - i];
        }
    }
}

#[device(ptx = ".reg .b32 a, b, c, d; ld.v4.b32 {{a, b, c, d}}, [{from}]; st.v4.b32 [{to}], {{a, b, c, d}};")]
unsafe fn copy_by_call(to: &mut [u16; 8], from: &[u16; 8]) {
    let mut copy = || copy_slowly(to, from);
    copy();
}

#[kernel(block = 32)]
fn through_shared<const HOW: u8>(x: &[[u16; 8]], y: &mut [[u16; 8]]) {
    let (tile, t) = (shared![[u16; 8]; 32], thread_idx().x);
    // SAFETY: each moves the 16 aligned bytes that it is lent.
    unsafe {
        match HOW {
            0 => tile[t] = x[t],
            1 => copy_whole(&mut tile[t], &x[t]),
            2 => copy_by_call(&mut tile[t], &x[t]),
            3 => copy_slowly(&mut tile[t], &x[t]),
            _ => {
                copy_by_call(&mut tile[t], &x[t]);
                copy_slowly(&mut tile[t], &x[t]);
            }
        }
    }
    y[t] = tile[t];
}

fn profile<const HOW: u8>() -> Result<(ProfileCounts, String)> {
    let stream = Device::simulator().default_stream();
    let profile = stream.profile(1, 32, through_shared::<HOW>(&stream.zeros(32)?, &mut stream.zeros(32)?))?;
    Ok((profile.total(), profile.to_string()))
}

#[test]
fn a_body_is_left_out_and_named() -> Result<()> {
    let (plain, text) = profile::<0>()?;
    assert!(!text.contains("not counted"), "{text}");
    for ((counts, text), name) in [(profile::<1>()?, "copy_whole"), (profile::<2>()?, "copy_by_call")] {
        assert_eq!((counts.shared_loads, counts.global_stores), (plain.shared_loads, plain.global_stores), "{text}");
        assert_eq!(
            (counts.global_loads.requests, counts.bank_conflicts(), counts.branches.executed),
            (0, 0, 0),
            "{text}"
        );
        assert!(
            !text.contains("<-") && text.ends_with(&format!("\nnot counted: the inline PTX of `{name}`")),
            "{text}"
        );
    }
    Ok(())
}

#[test]
fn a_function_that_a_body_calls_still_counts_for_its_other_callers() -> Result<()> {
    let (alone, (beside_ptx, text)) = (profile::<3>()?.0, profile::<4>()?);
    assert!(alone.bank_conflicts() > 0 && alone.branches.divergent > 0);
    assert_eq!(beside_ptx, alone, "{text}");
    Ok(())
}
