//! The types of glam and num-complex as device types, each behind its feature.
//!
//! The rules of [`mirror`](super::mirror) hold here too. Every twin is expanded at length, so each is written once, in
//! a trait for all the types that have its original. Its operations come in the order of the crate's portable code,
//! which gives the same bits.

#[cfg(feature = "num-complex")]
pub mod complex;
mod generic;
#[cfg(feature = "glam")]
pub mod vectors;
