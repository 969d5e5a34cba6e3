//! Numbers and their operators.

mod characters;
mod floats;
mod halves;
mod integers;
mod operators;
mod samples;
mod traps;
mod uncommon;
mod wide;
mod wrappers;
