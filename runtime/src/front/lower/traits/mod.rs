//! The traits of std that Rust calls unasked, or whose impls `#[derive]` writes.

mod clone;
mod compare;
mod deref;
