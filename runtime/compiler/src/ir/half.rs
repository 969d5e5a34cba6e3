//! The 16-bit float formats. Such a number is held as a `U16`, and only its conversions and atomic add know better.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "testing", derive(enum_iterator::Sequence))]
pub enum Half {
    F16,
    Bf16,
}

/// The difference between the exponent biases of `f32` and `f16`, in the place of an `f32`'s exponent.
const REBIAS: u32 = (127 - 15) << 23;
/// How many of the least positive `f16` make 1.
const STEPS: f32 = (1 << 24) as f32;

impl Half {
    pub const fn infinity(self) -> u16 {
        match self {
            Self::F16 => 0x7C00,
            Self::Bf16 => 0x7F80,
        }
    }

    /// The same number, exactly.
    #[inline]
    pub fn widen(self, bits: u16) -> f32 {
        let (sign, rest) = (u32::from(bits & 0x8000) << 16, u32::from(bits & 0x7FFF));
        let magnitude = match (self, rest) {
            (Self::Bf16, _) => rest << 16,
            (Self::F16, ..0x0400) => (rest as f32 / STEPS).to_bits(),
            (Self::F16, ..0x7C00) => (rest << 13) + REBIAS,
            (Self::F16, _) => rest << 13 | f32::INFINITY.to_bits(),
        };
        f32::from_bits(sign | magnitude)
    }

    /// The nearest number, with ties to even.
    #[inline]
    pub fn narrow(self, value: f32) -> u16 {
        let rounded = |bits: u32, lost: u32| (bits + (1 << (lost - 1)) - 1 + (bits >> lost & 1)) >> lost;
        let size = value.abs();
        let magnitude = match self {
            _ if value.is_nan() => return 0x7FFF,
            Self::Bf16 => rounded(size.to_bits(), 16),
            Self::F16 if size < 1024.0 / STEPS => (size * STEPS).round_ties_even() as u32,
            Self::F16 => rounded(size.to_bits() - REBIAS, 13).min(self.infinity().into()),
        };
        (value.to_bits() >> 16 & 0x8000 | magnitude) as u16
    }
}
