//! The checks in a kernel: which ones a launch proves away, and what happens when one fails.

mod checked_loops;
mod faults;
mod huge;
mod loops;
mod proofs;
