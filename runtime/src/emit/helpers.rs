//! The C++ that emitted code may call. Each file goes into a program only if that program uses it.

/// In the order of the output, so that each follows those it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Helper {
    Types,
    Fault,
    Print,
    ByValue,
    Offsets,
    Wide,
    Wrapping,
    Opaque,
    Sign,
    Fast,
    Overflow,
    Saturate,
    Counting,
    LocalAtomics,
    Bits,
    FloatAtomics,
    Half,
    HalfAtomics,
    Ordered,
    WarpReduce,
    Exit,
    Watch,
    Never,
}

impl Helper {
    pub fn source(self) -> &'static str {
        match self {
            Self::Types => include_str!("helpers/types.cuh"),
            Self::Fault => include_str!("helpers/fault.cuh"),
            Self::Print => include_str!("helpers/print.cuh"),
            Self::ByValue => include_str!("helpers/by_value.cuh"),
            Self::Offsets => include_str!("helpers/offsets.cuh"),
            Self::Wide => include_str!("helpers/wide.cuh"),
            Self::Wrapping => include_str!("helpers/wrapping.cuh"),
            Self::Opaque => include_str!("helpers/opaque.cuh"),
            Self::Sign => include_str!("helpers/sign.cuh"),
            Self::Fast => include_str!("helpers/fast.cuh"),
            Self::Overflow => include_str!("helpers/overflow.cuh"),
            Self::Saturate => include_str!("helpers/saturate.cuh"),
            Self::Counting => include_str!("helpers/counting.cuh"),
            Self::LocalAtomics => include_str!("helpers/local_atomics.cuh"),
            Self::Bits => include_str!("helpers/bits.cuh"),
            Self::FloatAtomics => include_str!("helpers/float_atomics.cuh"),
            Self::Half => include_str!("helpers/half.cuh"),
            Self::HalfAtomics => include_str!("helpers/half_atomics.cuh"),
            Self::Ordered => include_str!("helpers/ordered.cuh"),
            Self::WarpReduce => include_str!("helpers/warp_reduce.cuh"),
            Self::Exit => include_str!("helpers/exit.cuh"),
            Self::Watch => include_str!("helpers/watch.cuh"),
            Self::Never => include_str!("helpers/never.cuh"),
        }
    }

    /// The helper that this one calls.
    pub fn needs(self) -> Option<Self> {
        match self {
            Self::Sign => Some(Self::Opaque),
            Self::Overflow => Some(Self::Wrapping),
            Self::FloatAtomics | Self::Ordered => Some(Self::Bits),
            Self::HalfAtomics => Some(Self::Half),
            Self::Print | Self::Watch => Some(Self::Fault),
            _ => None,
        }
    }
}
