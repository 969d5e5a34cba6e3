//! The intrinsics that depend on how data is laid out: a tensor's axes, tiles, and reading bytes as another type.

mod axes;
mod bytes;
mod tiles;
