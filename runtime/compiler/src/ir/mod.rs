//! The typed intermediate representation: what the emitter prints and the simulator runs.
//!
//! A [`Kernel`] is one body, and a [`Function`] for each device function that is not inlined. Structs, tuples and enums
//! are split into scalars, so every computation is on a [`Scalar`]. State lives in three places:
//!
//! - a [`Value`] is assigned once, and is visible from its statement to the end of the enclosing body;
//! - a [`Cell`] is a mutable scalar, set on every path that leads to a read of it;
//! - a [`Region`] is memory, reached through pointers.
//!
//! Control flow is structured, and every run-time check is an explicit statement. What a launch has proven of a statement is
//! a [`Fact`] on that statement, so it goes wherever a pass takes the statement.

mod assembly;
mod builder;
mod effect;
pub mod eval;
mod function;
mod half;
mod kernel;
mod layout;
mod op;
mod packed;
mod print;
mod properties;
mod scalar;
pub mod special;
mod stmt;
mod tile;

pub use assembly::{Assembly, Piece, Synchronisation};
pub use builder::{Builder, fold};
pub use effect::*;
pub use function::Function;
pub use half::Half;
pub use kernel::*;
pub use layout::{Field, Layout, MAX_ALIGN, Record};
pub use op::*;
pub use packed::{Packed, Pairwise};
pub use print::Head;
pub use properties::{Feature, Memory, Properties, Signature, Type, Uniformity};
pub use scalar::{Const, Scalar};
pub use stmt::*;
pub use tile::*;
