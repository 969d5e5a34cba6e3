//! Control flow, from branches and patterns to closures, iterators and panics.

mod adapters;
mod closures;
mod control;
mod iterators;
mod messages;
mod patterns;
