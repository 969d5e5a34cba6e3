//! What a probe uses to ask rustc how it looked up a name, where the answer is not a function that has a type of its own.
//!
//! Nothing here runs, except the methods that answer a question about a type.

mod authors;
mod gate;
mod inherent;
mod locals;
mod operators;
mod steps;

pub use authors::*;
pub use gate::*;
pub use inherent::*;
pub use locals::*;
pub use operators::*;
pub use steps::*;
