//! Stand-ins for std's `collect`, sorts, maps and sets, for code in which speed does not matter.
//!
//! Each type that std's are used with adds thousands of lines for LLVM to optimise in every user's clean build.

mod gather;
mod map;
mod sort;
mod table;

pub use gather::Gather;
pub use map::{Map, Set};
pub use sort::Arrange;
pub use table::Table;
