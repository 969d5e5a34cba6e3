//! The C++ that emitted code may call. Each file goes into a program only if that program uses it.

/// One file of C++. They are emitted in this order, so each must come after those that it calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Helper {
    Types,
    Fault,
    Print,
    ByValue,
    Cached,
    Offsets,
    Wide,
    Packed,
    Wrapping,
    Opaque,
    Untyped,
    Sign,
    Fast,
    Overflow,
    Int128,
    Saturate,
    DotBytes,
    Counting,
    LocalAtomics,
    Bits,
    FloatAtomics,
    Half,
    HalfPairs,
    HalfAtomics,
    Ordered,
    WarpReduce,
    Exit,
    Watch,
    Never,
    TileLayout,
    TileStore,
    Mma,
    Wgmma,
    Copies,
    Tma,
}

impl Helper {
    pub fn source(self) -> &'static str {
        match self {
            Self::Types => include_str!("types.cuh"),
            Self::Fault => include_str!("fault.cuh"),
            Self::Print => include_str!("print.cuh"),
            Self::ByValue => include_str!("by_value.cuh"),
            Self::Cached => include_str!("cached.cuh"),
            Self::Offsets => include_str!("offsets.cuh"),
            Self::Wide => include_str!("wide.cuh"),
            Self::Packed => include_str!("packed.cuh"),
            Self::Wrapping => include_str!("numbers/wrapping.cuh"),
            Self::Opaque => include_str!("../workarounds/opaque.cuh"),
            Self::Untyped => include_str!("../workarounds/untyped.cuh"),
            Self::Sign => include_str!("../workarounds/sign.cuh"),
            Self::Fast => include_str!("numbers/fast.cuh"),
            Self::Overflow => include_str!("numbers/overflow.cuh"),
            Self::Int128 => include_str!("numbers/int128.cuh"),
            Self::Saturate => include_str!("numbers/saturate.cuh"),
            Self::DotBytes => include_str!("numbers/dot_bytes.cuh"),
            Self::Counting => include_str!("numbers/counting.cuh"),
            Self::LocalAtomics => include_str!("local_atomics.cuh"),
            Self::Bits => include_str!("numbers/bits.cuh"),
            Self::FloatAtomics => include_str!("float_atomics.cuh"),
            Self::Half => include_str!("numbers/half.cuh"),
            Self::HalfPairs => include_str!("numbers/half_pairs.cuh"),
            Self::HalfAtomics => include_str!("half_atomics.cuh"),
            Self::Ordered => include_str!("ordered.cuh"),
            Self::WarpReduce => include_str!("warp_reduce.cuh"),
            Self::Exit => include_str!("../workarounds/exit.cuh"),
            Self::Watch => include_str!("watch.cuh"),
            Self::Never => include_str!("../workarounds/never.cuh"),
            Self::TileLayout => include_str!("tiles/layout.cuh"),
            Self::TileStore => include_str!("tiles/store.cuh"),
            Self::Mma => include_str!("tiles/mma.cuh"),
            Self::Wgmma => include_str!("tiles/wgmma.cuh"),
            Self::Copies => include_str!("tiles/copies.cuh"),
            Self::Tma => include_str!("tiles/tma.cuh"),
        }
    }

    /// The helper that this one calls.
    pub fn needs(self) -> Option<Self> {
        match self {
            Self::Sign | Self::Untyped => Some(Self::Opaque),
            Self::Overflow => Some(Self::Wrapping),
            Self::FloatAtomics | Self::Ordered => Some(Self::Bits),
            Self::HalfPairs | Self::HalfAtomics => Some(Self::Half),
            Self::Print | Self::Watch => Some(Self::Fault),
            _ => None,
        }
    }
}
