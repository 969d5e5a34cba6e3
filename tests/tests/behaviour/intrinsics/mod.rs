//! What a kernel asks of the GPU directly: mathematical functions, inline PTX and printing.

mod fast_math;
mod math;
mod powers;
mod printing;
mod ptx;
