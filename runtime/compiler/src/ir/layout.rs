//! The shape of a type in memory.

use std::sync::Arc;

use super::Scalar;

/// No access is wider than this, so no C type or parameter is aligned to more. A larger `repr(align)`, which only inline
/// PTX can see, goes on the declaration of the memory.
pub const MAX_ALIGN: u64 = 16;

/// How scalars are arranged in memory. Any layout may have size zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    Scalar(Scalar),
    Array(Arc<Layout>, u64),
    Record(Arc<Record>),
}

/// A struct, tuple or enum. Fields never overlap, not even those of an enum's variants.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Record {
    /// The Rust name, without generic arguments: neither unique nor a valid C name.
    pub name: &'static str,
    pub size: u64,
    pub align: u64,
    /// In declaration order, which need not be the order of the offsets.
    pub fields: Vec<Field>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// The Rust name, which is a number in a tuple.
    pub name: String,
    /// A multiple of the field's alignment.
    pub offset: u64,
    pub layout: Layout,
}

impl Layout {
    pub fn size(&self) -> u64 {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Array(element, len) => element.size().saturating_mul(*len),
            Self::Record(record) => record.size,
        }
    }

    pub fn align(&self) -> u64 {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Array(element, _) => element.align(),
            Self::Record(record) => record.align,
        }
    }

    /// How many scalars [`Self::for_each_scalar`] visits.
    pub fn scalar_count(&self) -> u64 {
        match self {
            Self::Scalar(_) => 1,
            Self::Array(element, len) => element.scalar_count().saturating_mul(*len),
            Self::Record(record) => {
                record.fields.iter().fold(0, |count, field| count.saturating_add(field.layout.scalar_count()))
            }
        }
    }

    /// The size of the smallest scalar in it, or of the largest there is if it has none.
    pub fn smallest_scalar(&self) -> u64 {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Array(element, _) => element.smallest_scalar(),
            Self::Record(record) => record.fields.iter().map(|field| field.layout.smallest_scalar()).min().unwrap_or(8),
        }
    }

    /// The scalar or record within all the arrays around it.
    pub fn without_arrays(&self) -> &Self {
        if let Self::Array(element, _) = self { element.without_arrays() } else { self }
    }

    /// Whether some byte belongs to no scalar.
    pub fn has_padding(&self) -> bool {
        match self {
            Self::Scalar(_) => false,
            Self::Array(element, len) => *len > 0 && element.has_padding(),
            Self::Record(record) => {
                let layouts = || record.fields.iter().map(|field| &field.layout);
                layouts().map(Self::size).sum::<u64>() < record.size || layouts().any(Self::has_padding)
            }
        }
    }

    /// Visits each scalar with its offset from `base`, in declaration order: the order of a value's words.
    pub fn for_each_scalar(&self, base: u64, visit: &mut dyn FnMut(u64, Scalar)) {
        match self {
            Self::Scalar(scalar) => visit(base, *scalar),
            Self::Array(element, _) if element.size() == 0 => {}
            Self::Array(element, len) => {
                (0..*len).for_each(|index| element.for_each_scalar(base + index * element.size(), visit));
            }
            Self::Record(record) => {
                record.fields.iter().for_each(|field| field.layout.for_each_scalar(base + field.offset, visit));
            }
        }
    }

    /// Writes a value's `words` into its `bytes`, leaving padding as it is.
    pub fn pack(&self, words: &[u64], bytes: &mut [u8]) {
        let mut words = words.iter();
        self.for_each_scalar(0, &mut |offset, scalar| {
            let word = words.next().map_or([0; 8], |word| word.to_le_bytes());
            let (offset, size) = (offset as usize, scalar.size() as usize);
            bytes[offset..offset + size].copy_from_slice(&word[..size]);
        });
    }
}
