//! The methods of std's small enums, and of its types that wrap one value.

mod cell;
mod option;
mod result;

/// The traits here, for a probe to have in scope.
pub mod anonymous {
    pub use super::cell::{CellTwins as _, MaybeUninitTwins as _};
    pub use super::option::{
        BoolTwins as _, NestedOptionTwins as _, OptionPairTwins as _, OptionRefTwins as _, OptionResultTwins as _,
        OptionTwins as _, OrderingTwins as _,
    };
    pub use super::result::{
        ControlFlowTwins as _, NestedResultTwins as _, ResultOptionTwins as _, ResultRefTwins as _, ResultTwins as _,
    };
}
