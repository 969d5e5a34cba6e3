//! Memory as users hold it: buffers, views of them, and the copies and fills that a stream makes.

pub mod arguments;
pub mod buffer;
pub mod constant;
mod crossing;
pub mod globals;
pub mod guard;
pub mod host_buffer;
mod pattern;
pub mod tensor;
mod transfer;
pub mod view;
