//! The code for checks that stay, and the advice on how to have fewer.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::stream;

#[kernel]
fn around(a: &[u32], places: &[u32], by: u32, out: &mut [u32]) {
    let k = places[0] as usize;
    let (here, next, far) = (a[k], a[k + 1], a[k / by as usize * 3]);
    out[0] = here + next;
    out[1] = far + a[k + 2];
}

#[test]
fn checks_share_a_test_and_the_first_to_fail_is_reported() -> Result<()> {
    let stream = stream();
    let (a, mut out) = (stream.upload(&Vec::from_iter(0..8))?, stream.zeros(2)?);
    let source = around(&a, &stream.zeros(1)?, 2, &mut out).plan(1, 1)?.cuda_source();
    assert!(source.contains(") | (") && source.contains(">= (u32)a_len"), "{source}");
    assert!(source.contains("(u32)(i32)k / (u32)by"), "{source}");
    for (k, by, fault) in
        [(8, 2, Some(8)), (u32::MAX, 2, Some(u32::MAX)), (7, 2, Some(8)), (6, 2, Some(9)), (4, 2, None)]
    {
        stream.launch(1, 1, around(&a, &stream.upload(&[k])?, by, &mut out))?;
        match (stream.download(&out), fault) {
            (Err(error), Some(index)) => {
                assert!(error.to_string().contains(&format!("the index is {index}")), "{error}")
            }
            (result, _) => assert_eq!((result?, fault), (vec![9, 12], None)),
        }
    }
    Ok(())
}

#[test]
fn one_assertion_is_suggested_where_it_replaces_several_checks() -> Result<()> {
    #[kernel]
    fn asserted(a: &[u32], places: &[u32], out: &mut [u32]) {
        let k = places[0] as usize;
        assert!(k < a.len() - 2);
        out[0] = a[k] ^ a[k + 1] ^ a[k + 2];
    }
    #[kernel]
    fn unasserted(a: &[u32], places: &[u32], out: &mut [u32]) {
        let k = places[0] as usize;
        out[0] = a[k] ^ a[k + 1] ^ a[k + 2];
        let alone = places[1] as usize;
        out[alone] = 1;
    }
    let stream = Device::simulator().default_stream();
    let (a, places, mut out) = (stream.zeros(8)?, stream.zeros(2)?, stream.zeros(8)?);
    let plan = unasserted(&a, &places, &mut out).plan(1, 1)?;
    let advice = format!("One `assert!` that limits `k`, right after line {},", plan.kept_checks()[0].line() - 1);
    let advised = Vec::from_iter(plan.kept_checks().iter().map(|check| check.to_string().contains(&advice)));
    assert_eq!(advised, [true, true, true, false], "{:?}", plan.kept_checks());
    assert_eq!(asserted(&a, &places, &mut out).plan(1, 1)?.kept_checks().len(), 1);
    Ok(())
}

#[test]
fn a_reason_names_the_variable_that_a_loop_changes() -> Result<()> {
    #[kernel]
    fn walk(a: &[u32]) {
        let (mut stack, mut top) = ([0u32; 8], 1);
        while top > 0 {
            top -= 1;
            if a[0] > stack[top] {
                stack[top] ^= 1;
                stack[top + 1] = 9;
                top += 2;
            }
        }
    }
    let plan = walk(&Device::simulator().default_stream().zeros(1)?).plan(1, 1)?;
    assert_ne!(plan.kept_checks(), []);
    for check in plan.kept_checks() {
        assert!(check.to_string().contains("it depends on `top`, which a loop changes"), "{check}");
    }
    Ok(())
}
