//! What expansions name. None of it is stable: the macros and this crate are released together.

pub use crate::front::description::{Describe, Twin};
pub use crate::front::options::{block_sides, options};
pub use crate::front::{kernel, lookup, syntax};
pub use crate::host::CallBuilder;
pub use crate::host::inspection::{check_count, printed_accesses, printed_ir};
#[cfg(feature = "glam")]
pub use crate::lang::crates::vectors::constructors;
pub use crate::lang::mirror::{functions, host_function};
pub use crate::lang::{Never, only_on_device, shared_slice, shared_value};
pub use warpsmith_compiler::ir::Options;

pub use warpsmith_macros::rivals;

/// The macros that device code may call, for a probe to compare with those that the user's names mean.
pub mod macros {
    pub use std::{
        assert, assert_eq, assert_ne, debug_assert, debug_assert_eq, debug_assert_ne, matches, print, println, todo,
        unimplemented, unreachable,
    };

    pub use crate::shared;
}

/// What launchers and `bind!` pass arguments with.
pub mod arguments {
    pub use crate::host::bind::{Bindable, Binder, Field};
    pub use crate::host::parameter::*;
    pub use crate::host::{Arguments, Readable, Writable};
}

pub mod probe {
    pub use crate::front::probe::*;
    pub use crate::lang::mirror::iterator::iterable;
    pub use crate::lang::mirror::operators::readers as operators;
}

/// The traits that hold the twins of std's traits.
pub mod mirrors {
    pub use crate::lang::mirror::compare::{DeviceOrd, DevicePartialEq, DevicePartialOrd};
    pub use crate::lang::mirror::convert::{CloneTwin, DefaultTwin, DeviceFrom, DeviceInto};
    pub use crate::lang::mirror::iterator::{DeviceDoubleEndedIterator, DeviceIntoIterator, DeviceIterator};
    pub use crate::lang::mirror::operators::traits::*;
}

/// Every trait with twins of std's methods, for a probe to have in scope without hiding any of the user's names.
pub mod methods {
    pub use crate::front::lookup::{SeesInherent as _, SeesOnlyBounds as _, ThroughDeref as _, Unsized as _};
    pub use crate::front::probe::{KnownType as _, Matched as _, UnknownType as _};
    #[cfg(feature = "num-complex")]
    pub use crate::lang::crates::complex::anonymous::*;
    #[cfg(feature = "glam")]
    pub use crate::lang::crates::vectors::anonymous::*;
    #[cfg(feature = "half")]
    pub use crate::lang::halves::HalfTwins as _;
    pub use crate::lang::mirror::compare::{
        DeviceOrd as _, DevicePartialEq as _, DevicePartialOrd as _, FloatOrder as _,
    };
    pub use crate::lang::mirror::convert::{CloneTwin as _, DefaultTwin as _, DeviceFrom as _, DeviceInto as _};
    pub use crate::lang::mirror::float::FloatTwins as _;
    pub use crate::lang::mirror::host_function::SliceRefusals as _;
    pub use crate::lang::mirror::integer::{ByteTwins as _, IntegerTwins as _, SignedTwins as _, UnsignedTwins as _};
    pub use crate::lang::mirror::iterator::{DeviceIntoIterator as _, DeviceIterator as _};
    pub use crate::lang::mirror::number::NumberTwins as _;
    pub use crate::lang::mirror::operators::anonymous::*;
    pub use crate::lang::mirror::option::{BoolTwins as _, OptionRefTwins as _, OptionTwins as _, OrderingTwins as _};
    pub use crate::lang::mirror::range::{RangeInclusiveTwins as _, RangeTwins as _};
    pub use crate::lang::mirror::slice::{
        ArrayTwins as _, ChunksExactTwins as _, NestedSliceTwins as _, SliceTwins as _,
    };
}
