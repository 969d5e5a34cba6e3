//! The start of a decode step.

use warpsmith::half::bf16;
use warpsmith::prelude::*;

use super::{THREADS, mail};

/// What a step works on. It lives in device memory, so one captured graph serves every step.
#[derive(Clone, Copy, DeviceType)]
pub struct Cursor {
    pub token: u32,
    pub position: u32,
}

/// Sends the first layer its input, empties every other slot, and resets the tickets. A thread for each slot.
#[kernel(block = THREADS)]
pub fn embed(cursor: &Cursor, tokens: Tensor<bf16, 2>, positions: Tensor<f32, 2>, mail: &mut [u32], tickets: &mut u32) {
    let slot = global_idx().x;
    if slot == 0 {
        *tickets = 0;
    }
    if slot < tokens.shape()[1] {
        let sum = tokens[[cursor.token as usize, slot]].to_f32() + positions[[cursor.position as usize, slot]];
        mail::send(mail, slot, sum);
    } else if slot < mail.len() {
        mail[slot] = mail::EMPTY;
    }
}
