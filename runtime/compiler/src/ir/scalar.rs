//! Scalar types and constants.

/// The type of a value or cell. `usize` and `isize` are `U64` and `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "testing", derive(enum_iterator::Sequence))]
pub enum Scalar {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    /// An address in any region. It has no pointee type: each access states its own.
    Ptr,
}

impl Scalar {
    /// Size in bytes, which is also the alignment.
    #[inline]
    pub const fn size(self) -> u64 {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 | Self::Ptr => 8,
        }
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        self.size() as u32 * 8
    }

    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    #[inline]
    pub const fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    #[inline]
    pub const fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The unsigned integer type of the same size.
    #[inline]
    pub const fn unsigned(self) -> Self {
        match self.size() {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            _ => Self::U64,
        }
    }

    /// The bits that a word of this type may have set.
    #[inline]
    pub const fn mask(self) -> u64 {
        match self {
            Self::Bool => 1,
            _ => u64::MAX >> (64 - self.bits()),
        }
    }

    /// The lowest value of an integer type or of `Bool`.
    #[inline]
    pub const fn min(self) -> i128 {
        if self.is_signed() { -self.max() - 1 } else { 0 }
    }

    /// The highest value of an integer type or of `Bool`.
    #[inline]
    pub const fn max(self) -> i128 {
        (self.mask() >> self.is_signed() as u32) as i128
    }

    /// The number that `word` stands for in an integer type or in `Bool`.
    #[inline]
    pub const fn integer(self, word: u64) -> i128 {
        if self.is_signed() {
            let spare = 64 - self.bits();
            ((word << spare) as i64 >> spare) as i128
        } else {
            word as i128
        }
    }
}

/// A scalar known at compile time. The only constant pointer is null, which is never dereferenced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Const {
    pub ty: Scalar,
    /// The value's bits, zero-extended. Every `u64` "word" in this crate holds a scalar in this form.
    pub word: u64,
}

impl Const {
    /// `value`, wrapped into an integer type or `Bool`.
    #[inline]
    pub const fn integer(ty: Scalar, value: i128) -> Self {
        Self { ty, word: value as u64 & ty.mask() }
    }

    #[inline]
    pub const fn zero(ty: Scalar) -> Self {
        Self { ty, word: 0 }
    }
}
