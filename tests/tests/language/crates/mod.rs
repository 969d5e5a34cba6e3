//! The types of glam and num-complex in kernels, against those crates on the host.

#[macro_use]
mod harness;

mod complex;
mod coverage;
mod fft;
mod matrices;
mod quaternions;
mod values;
mod vectors;
