//! Stand-ins for std's sorts, maps and sets, for code in which speed does not matter.
//!
//! Each type that std's are used with adds thousands of lines for LLVM to optimise in every user's clean build.

mod map;
mod sort;

pub use map::{Map, Set};
pub use sort::Arrange;
