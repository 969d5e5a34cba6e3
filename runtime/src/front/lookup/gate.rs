//! Silences a probe when the user's own function has a type error, which the probe would only repeat in other words.
//!
//! The twin has a copy of that function which returns an opaque type. The type is not `Send`, unless the copy fails to
//! compile: rustc then takes it to have every trait. That closes the *gate*, whose type is then left open, so rustc gives
//! it the error type and reports nothing about it. Each slot passes through the gate, and so has that type too.

use std::marker::PhantomData;

use crate::front::probe::{Slot, never};

/// The type behind the opaque one.
pub type Checked = PhantomData<*const ()>;

#[derive(Clone, Copy)]
pub struct Gate;

impl Gate {
    pub fn pass<T>(self, value: T) -> T {
        value
    }
}

/// With `OpensGate`, answers `(&slot).gate()`. Method lookup tries this one first.
pub trait ClosesGate {
    fn gate<Unknown>(&self) -> Unknown {
        never()
    }
}

pub trait OpensGate {
    fn gate(&self) -> Gate {
        Gate
    }
}

impl<T: Send> ClosesGate for Slot<T> {}
impl<T> OpensGate for &Slot<T> {}
