//! Host values as words: arguments for a launch, and constants for lowering.

use warpsmith_compiler::ir::Static;

use super::{Argument, DeviceType};

pub struct Encoder<'a> {
    words: &'a mut Vec<u64>,
    pointees: Vec<Pointee>,
    /// How many more numbers the slices and references of a constant may lead to. `None` once that was not enough.
    room: Option<usize>,
}

/// The most numbers in the constants of one kernel. Each is a number in the text that NVRTC reads.
pub(super) const MAX_CONSTANT_WORDS: usize = 1 << 22;

/// What a reference in a constant points to. The reference's word is its position in the list.
#[derive(PartialEq)]
pub enum Pointee {
    /// A slice's words start with its length.
    Words(Vec<u64>),
    Text(String),
    Global(GlobalRef),
}

pub struct GlobalRef(pub &'static Static);

impl PartialEq for GlobalRef {
    fn eq(&self, other: &Self) -> bool {
        self.0.id() == other.0.id()
    }
}

/// A constant.
#[derive(PartialEq)]
pub struct Encoded {
    pub(super) words: Vec<u64>,
    pub(super) pointees: Vec<Pointee>,
}

impl Encoded {
    /// `None`, without reading it all, if `value` has more than [`MAX_CONSTANT_WORDS`] numbers.
    pub(crate) fn of<T: DeviceType>(value: &T) -> Option<Self> {
        let mut words = Vec::new();
        let mut out = Encoder { words: &mut words, pointees: Vec::new(), room: Some(MAX_CONSTANT_WORDS) };
        if out.reserve(T::WORDS) {
            value.encode(&mut out);
        }
        let pointees = out.room.and(Some(out.pointees))?;
        Some(Self { words, pointees })
    }
}

/// Appends the words that the kernel's parameters take for `value`.
pub fn encode_argument<T: Argument>(value: &T, words: &mut Vec<u64>) {
    value.encode(&mut Encoder { words, pointees: Vec::new(), room: None });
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

    /// Whether a constant has room for `count` more numbers.
    pub(super) fn reserve(&mut self, count: usize) -> bool {
        self.room = self.room.and_then(|room| room.checked_sub(count));
        self.room.is_some()
    }

    pub(super) fn reference<T: DeviceType + ?Sized>(&mut self, to: &T) {
        let start = self.words.len();
        if self.reserve(T::WORDS) {
            to.encode(self);
        }
        let words = self.words.split_off(start);
        self.point_to(Pointee::Words(words));
    }

    pub(crate) fn global(&mut self, global: &'static Static) {
        self.point_to(Pointee::Global(GlobalRef(global)));
    }

    pub(super) fn point_to(&mut self, pointee: Pointee) {
        self.word(self.pointees.len() as u64);
        self.pointees.push(pointee);
    }
}
