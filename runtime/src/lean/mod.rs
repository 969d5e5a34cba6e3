//! Stand-ins for std's `collect`, sorts, maps and sets, which give up a little speed to compile faster.
//!
//! Each type that std's are used with adds thousands of lines for LLVM to optimise in every user's clean build.
//! The generic functions here are `#[inline]`, so that each copy is optimised once, inside its caller, and not also on
//! its own in another codegen unit.

mod each;
mod gather;
mod map;
mod sort;
mod table;

pub use each::Each;
pub use gather::{AddAll, Gather};
pub use map::{Map, Set};
pub use sort::Arrange;
pub use table::Table;
