//! How the threads of a kernel work together.

mod atomics;
mod collectives;
mod shared;
mod threads;
