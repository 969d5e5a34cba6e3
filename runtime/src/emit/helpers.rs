//! The C++ that emitted code may call. Each file goes into a program only if that program uses it.

/// In the order of the output, so that each follows those it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Helper {
    Types,
    Fault,
    ByValue,
    Offsets,
    Wrapping,
    Overflow,
    Saturate,
    Counting,
    LocalAtomics,
}

impl Helper {
    pub fn source(self) -> &'static str {
        match self {
            Self::Types => include_str!("helpers/types.cuh"),
            Self::Fault => include_str!("helpers/fault.cuh"),
            Self::ByValue => include_str!("helpers/by_value.cuh"),
            Self::Offsets => include_str!("helpers/offsets.cuh"),
            Self::Wrapping => include_str!("helpers/wrapping.cuh"),
            Self::Overflow => include_str!("helpers/overflow.cuh"),
            Self::Saturate => include_str!("helpers/saturate.cuh"),
            Self::Counting => include_str!("helpers/counting.cuh"),
            Self::LocalAtomics => include_str!("helpers/local_atomics.cuh"),
        }
    }

    /// The helper that this one calls.
    pub fn needs(self) -> Option<Self> {
        (self == Self::Overflow).then_some(Self::Wrapping)
    }
}
