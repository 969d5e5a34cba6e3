//! Host values as words: arguments for a launch, and constants for lowering.

use super::{Argument, DeviceType};
use crate::ir::Static;

pub struct Encoder<'a> {
    words: &'a mut Vec<u64>,
    pointees: Vec<Pointee>,
}

/// What a reference in a constant points to. The reference's word is its position in the list.
pub enum Pointee {
    /// A slice's words start with its length.
    Words(Vec<u64>),
    Text(String),
    Global(&'static Static),
}

/// A constant.
pub struct Encoded {
    pub(super) words: Vec<u64>,
    pub(super) pointees: Vec<Pointee>,
}

impl Encoded {
    pub(crate) fn of<T: DeviceType>(value: &T) -> Self {
        let mut words = Vec::new();
        let mut out = Encoder { words: &mut words, pointees: Vec::new() };
        value.encode(&mut out);
        let pointees = out.pointees;
        Self { words, pointees }
    }
}

/// Appends the words that the kernel's parameters take for `value`.
pub fn encode_argument<T: Argument>(value: &T, words: &mut Vec<u64>) {
    value.encode(&mut Encoder { words, pointees: Vec::new() });
}

impl Encoder<'_> {
    #[inline]
    pub fn word(&mut self, word: u64) {
        self.words.push(word);
    }

    /// The fields of an enum's inactive variants.
    #[inline]
    pub fn zeros(&mut self, count: usize) {
        self.words.resize(self.words.len() + count, 0);
    }

    pub(super) fn reference<T: DeviceType + ?Sized>(&mut self, to: &T) {
        let start = self.words.len();
        to.encode(self);
        let words = self.words.split_off(start);
        self.point_to(Pointee::Words(words));
    }

    pub(crate) fn global(&mut self, global: &'static Static) {
        self.point_to(Pointee::Global(global));
    }

    pub(super) fn point_to(&mut self, pointee: Pointee) {
        self.word(self.pointees.len() as u64);
        self.pointees.push(pointee);
    }
}
