//! What barriers, collectives, loops and float options become in CUDA C.

mod barriers;
mod codegen;
mod liveness;
