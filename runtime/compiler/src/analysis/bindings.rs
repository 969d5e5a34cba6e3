//! Which of a launch's words and views each parameter of a kernel takes.

use crate::ir::{Kernel, Param, RegionId, Value};
use crate::request::Request;

/// `word` and `view` index the lists of a [`Request`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Scalar {
        value: Value,
        word: usize,
    },
    /// Takes one word for each scalar of the region, from `word` on.
    Array {
        region: RegionId,
        word: usize,
    },
    /// Reads one of the words that an array has taken.
    Entry {
        value: Value,
        word: usize,
    },
    /// A slice, or with no `len` a reference to one element.
    View {
        region: RegionId,
        len: Option<Value>,
        view: usize,
    },
}

pub struct Bindings {
    /// In the order of the parameters.
    pub list: Vec<Binding>,
    /// How many words a launch supplies.
    pub words: usize,
    /// The region of each view that a launch supplies.
    pub views: Vec<RegionId>,
}

impl Bindings {
    pub fn new(kernel: &Kernel) -> Self {
        let (mut list, mut word, mut views) = (Vec::new(), 0usize, Vec::new());
        let mut latest_array = 0usize;
        for &param in &kernel.params {
            let view = views.len();
            let (binding, words) = match param {
                Param::Scalar(value) => (Binding::Scalar { value, word }, 1),
                Param::Array(region) => {
                    latest_array = word;
                    (Binding::Array { region, word }, kernel[region].layout.scalar_count())
                }
                Param::Entry { value, word, .. } => {
                    (Binding::Entry { value, word: latest_array.saturating_add(word as usize) }, 0)
                }
                Param::Slice { region, len } => (Binding::View { region, len: Some(len), view }, 0),
                Param::Single(region) => (Binding::View { region, len: None, view }, 0),
            };
            if let Binding::View { region, .. } = binding {
                views.push(region);
            }
            list.push(binding);
            word = word.saturating_add(words as usize);
        }
        Self { list, words: word, views }
    }

    /// Each number that a launch supplies: the scalars, the entries of arrays and the slices' lengths.
    pub fn numbers(&self) -> impl Iterator<Item = (Value, Supplied)> {
        self.list.iter().filter_map(|binding| match *binding {
            Binding::Scalar { value, word } | Binding::Entry { value, word } => Some((value, Supplied::Word(word))),
            Binding::View { len, view, .. } => Some((len?, Supplied::Len(view))),
            Binding::Array { .. } => None,
        })
    }
}

/// Where a launch has a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supplied {
    Word(usize),
    /// The length of this view.
    Len(usize),
}

impl Supplied {
    #[inline]
    pub fn by(self, request: &Request<'_>) -> u64 {
        match self {
            Self::Word(word) => request.words[word],
            Self::Len(view) => request.views[view].len,
        }
    }
}
