//! Interval arithmetic on integers.

use crate::ir::Scalar;

/// An inclusive range. The ends of `i128` stand for "unbounded", and lie outside every type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    /// What 32-bit arithmetic may work on. Without `i32::MIN`, no division of two such numbers overflows.
    pub const SMALL: Self = Self { low: -(i32::MAX as i128), high: i32::MAX as i128 };

    pub const fn only(value: i128) -> Self {
        Self { low: value, high: value }
    }

    pub const fn whole(ty: Scalar) -> Self {
        Self { low: ty.min(), high: ty.max() }
    }

    pub fn single(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn is_within(self, outer: Self) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    pub fn fits(self, ty: Scalar) -> bool {
        self.is_within(Self::whole(ty))
    }

    pub fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The intersection. Disjoint ranges describe code that never runs, so any answer will do for those.
    pub fn meet(self, other: Self) -> Self {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        if low <= high { Self { low, high } } else { other }
    }

    /// The range of a sum. As for `minus` and `times`, both operands must lie within an integer type.
    pub fn plus(self, other: Self) -> Self {
        Self { low: self.low + other.low, high: self.high + other.high }
    }

    pub fn minus(self, other: Self) -> Self {
        Self { low: self.low - other.high, high: self.high - other.low }
    }

    pub fn times(self, other: Self) -> Self {
        let (low, high) = (self.low.saturating_mul(other.low), self.high.saturating_mul(other.high));
        if self.low >= 0 && other.low >= 0 {
            return Self { low, high };
        }
        let crossed =
            Self::only(self.low.saturating_mul(other.high)).hull(Self::only(self.high.saturating_mul(other.low)));
        Self::only(low).hull(Self::only(high)).hull(crossed)
    }
}
