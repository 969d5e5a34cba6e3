//! `FpCategory`, which a float's `classify` gives.

use std::num::FpCategory::{self, Infinite, Nan, Normal, Subnormal, Zero};

use warpsmith_macros::library;

use crate::front::ty::Ty;
use crate::front::variant::Matched;
use crate::front::{Decoder, Encoder, Printable, Types};
use crate::lang::mirror::compare::DevicePartialEq;
use crate::{Argument, DeviceType};

/// In the order of their discriminants.
const VARIANTS: [(&str, FpCategory); 5] =
    [("Nan", Nan), ("Infinite", Infinite), ("Zero", Zero), ("Subnormal", Subnormal), ("Normal", Normal)];

impl DeviceType for FpCategory {
    const WORDS: usize = 1;

    fn describe(types: &mut Types) -> Ty {
        let variants = VARIANTS.map(|(name, variant)| (name, variant as i128, &[][..]));
        types.enumeration::<Self>("FpCategory", &variants, None)
    }

    fn encode(&self, out: &mut Encoder<'_>) {
        out.word(*self as u64);
    }

    fn specimen(variant: usize) -> Option<Box<Self>> {
        VARIANTS.get(variant).map(|&(_, variant)| Box::new(variant))
    }
}

// SAFETY: it holds no reference.
unsafe impl Argument for FpCategory {}

impl Matched for FpCategory {}

impl Printable for FpCategory {
    type Owned = Self;

    fn decode(words: &mut Decoder<'_>) -> Self {
        VARIANTS.get(words.word() as usize).map_or(Nan, |&(_, variant)| variant)
    }
}

#[library(twins)]
#[diagnostic::do_not_recommend]
impl DevicePartialEq for FpCategory {
    fn eq(&self, other: &Self) -> bool {
        *self as u32 == *other as u32
    }
}
