//! What a kernel asks of the GPU directly: mathematical functions, inline PTX and printing.

mod fast_math;
mod machine_code;
mod math;
mod packed;
mod powers;
mod printing;
mod ptx;
mod ptx_operands;
mod ptx_profile;
mod wgmma;
