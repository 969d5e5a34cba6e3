//! Kernels for one thread that do the same arithmetic, and differ in what the engine must do around them.

use std::cell::{Cell, RefCell};
use std::fmt;

use crate::{DeviceType, device, kernel};

thread_local! {
    static SHOWN: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
    static INTERRUPTION: Cell<Option<Box<dyn FnOnce()>>> = const { Cell::new(None) };
}

/// A line of output, which leaves its number with the thread that shows it and has no text.
#[derive(Clone, Copy, DeviceType)]
struct Line {
    number: u32,
}

impl fmt::Display for Line {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        SHOWN.with_borrow_mut(|shown| shown.push(self.number));
        Ok(())
    }
}

/// The numbers of the lines that this thread has shown since the last call.
pub fn take_shown() -> Vec<u32> {
    SHOWN.take()
}

/// A fault's message, which has no text either.
#[derive(Clone, Copy, DeviceType)]
struct Interrupting {}

impl fmt::Display for Interrupting {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        INTERRUPTION.take().into_iter().for_each(|work| work());
        Ok(())
    }
}

/// Has `work` run when this thread next words a fault, which the simulator does while it runs the launch.
pub fn interrupt_next_fault(work: impl FnOnce() + 'static) {
    INTERRUPTION.set(Some(Box::new(work)));
}

/// The result depends on the order in which several of these are applied.
#[device]
pub fn mixed(old: u32, input: u32, number: u32) -> u32 {
    old.wrapping_mul(31).wrapping_add(input).wrapping_add(number)
}

#[device]
fn mix_all(from: &[u32], to: &mut [u32], number: u32) {
    for i in 0..to.len() {
        to[i] = mixed(to[i], from[i], number);
    }
}

/// Needs no fault record.
#[kernel]
pub fn mix(from: &[u32], to: &mut [u32], number: u32) {
    mix_all(from, to, number);
}

#[kernel]
pub fn mix_and_assert(from: &[u32], to: &mut [u32], number: u32, holds: bool) {
    mix_all(from, to, number);
    assert!(holds, "{}", Interrupting {});
}

#[kernel]
pub fn mix_and_print(from: &[u32], to: &mut [u32], number: u32) {
    mix_all(from, to, number);
    print!("{}", Line { number });
}
