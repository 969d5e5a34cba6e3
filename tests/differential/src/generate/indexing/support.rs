// The start of every crate of kernels that index.
#![allow(warnings, arithmetic_overflow, unconditional_panic, overflowing_literals)]

use warpsmith::prelude::*;
use warpsmith_differential::soundness::Case;

/// Adds to a sum that does not depend on the order of the threads.
#[device]
fn see(sum: &mut u64, word: u64) {
    atomic::add(sum, word.wrapping_mul(word | 1));
}

#[device]
fn bump(x: &mut usize, by: usize) {
    *x += by;
}

#[device]
fn flat(row: usize, column: usize, width: usize) -> usize {
    row * width + column
}

#[device]
fn inside(x: usize, end: usize) -> Option<usize> {
    if x >= end {
        return None;
    }
    Some(x)
}

#[device]
fn item_or_last(items: &[u32], x: usize) -> u32 {
    if x < items.len() { items[x] } else { items[items.len() - 1] }
}

#[device]
fn either<'a, T>(first: bool, a: &'a mut T, b: &'a mut T) -> &'a mut T {
    if first { a } else { b }
}
