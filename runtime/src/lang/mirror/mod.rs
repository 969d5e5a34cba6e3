//! The twins of std's functions, methods and operators.
//!
//! A probe calls `x.sqrt_on_device()` where the user wrote `x.sqrt()`, so rustc itself decides whether that is std's
//! method or the user's. Each twin has the signature of its original, and a body with the same meaning. A twin
//! must exist for no type that lacks its original, or it would stand in for a method that the user's own trait adds.

pub mod access;
pub mod compare;
pub mod convert;
pub mod float;
pub mod functions;
pub mod hash;
pub mod host_function;
pub mod integer;
pub mod iter;
pub mod number;
pub mod operators;
pub mod primitives;
pub mod question;
mod quiet;
pub mod range;
pub mod scalars;
pub mod slice;
pub mod totals;
pub mod wrappers;
