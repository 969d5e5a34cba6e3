//! The comparison reports a wrong value, a wrong kind of fault, and a fault on only one side.

use warpsmith::prelude::*;
use warpsmith_differential::compare::{Case, Input, Output, compare};

#[device]
fn quotient(input: Input) -> Output {
    [input[0] / (input[1] & 3); 6]
}

#[kernel]
fn k0(inputs: &[Input], outputs: &mut [Output]) {
    let i = global_idx().x;
    if i < inputs.len() {
        outputs[i] = quotient(inputs[i]);
    }
}

fn differences(native: fn(Input) -> Output) -> usize {
    let case = Case { seed: 0, types: ["u64"; 4], native, kernel: |inputs, outputs| k0(inputs, outputs) };
    compare(&[&case], &[Device::simulator()]).differences.len()
}

#[test]
#[ignore = "needs g++"]
fn each_back_end_reports_each_kind_of_difference() {
    assert_eq!(differences(quotient), 0);
    assert_eq!(differences(|input| quotient(input).map(|word| word | 1)), 2);
    assert_eq!(differences(|input| [input[0].checked_div(input[1] & 3).unwrap(); 6]), 2);
    assert_eq!(differences(|input| [input[0].checked_div(input[1] & 3).unwrap_or(0); 6]), 2);
    assert_eq!(differences(|input| quotient([input[0], if input[1] & 3 == 1 { 0 } else { input[1] }, 0, 0])), 2);
}
