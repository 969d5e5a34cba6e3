//! num-complex's `Complex<T>` as a device type.

mod methods;
mod operators;

use std::mem::offset_of;

use num_complex::Complex;

use crate::front::lookup::HasInherent;
use crate::front::ty::Ty;
use crate::front::variant::{Matched, specimen};
use crate::front::{Decoder, Encoder, Printable, Types};
use crate::{Argument, DeviceType, Element};

pub mod anonymous {
    pub use super::methods::{
        ComplexTwins as _, FloatComplexTwins as _, NumberComplexTwins as _, SignedComplexTwins as _,
    };
}

impl<T: DeviceType> DeviceType for Complex<T> {
    const WORDS: usize = 2 * T::WORDS;

    fn describe(types: &mut Types) -> Ty {
        let offsets = [offset_of!(Self, re), offset_of!(Self, im)];
        types.structure::<Self>("Complex", &[("re", T::describe), ("im", T::describe)], &offsets, None)
    }

    #[inline]
    fn encode(&self, out: &mut Encoder<'_>) {
        self.re.encode(out);
        self.im.encode(out);
    }

    fn specimen(_: usize) -> Option<Box<Self>> {
        Some(Box::new(Self::new(*specimen(0)?, *specimen(0)?)))
    }
}

// SAFETY: it has only the bits of its two elements.
unsafe impl<T: Element> Element for Complex<T> {}
// SAFETY: it holds only what its two parts do.
unsafe impl<T: Argument> Argument for Complex<T> {}

impl<T: Printable> Printable for Complex<T> {
    type Owned = Complex<T::Owned>;

    fn decode(words: &mut Decoder<'_>) -> Self::Owned {
        Complex::new(T::decode(words), T::decode(words))
    }
}

impl<T> Matched for Complex<T> {}
impl<T> HasInherent for Complex<T> {}
