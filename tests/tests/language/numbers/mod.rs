//! Numbers and their operators.

mod floats;
mod halves;
mod integers;
mod operators;
mod traps;
