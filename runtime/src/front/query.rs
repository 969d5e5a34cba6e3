//! What lowering asks the host to work out with the user's own tokens: a constant's value, whether a path matches a
//! variant, and a message's text.
//!
//! One closure, a *responder*, answers for many slots. rustc keeps every closure of a function in its list of things to
//! infer until the function's end, so a closure for each would take it quadratic time.

use super::description::conjure;
use super::encode::Encoded;
use super::probe::Slot;
use super::variant::Sampler;
use super::{Decoder, DeviceType, Printable, syntax};

pub struct Query<'a> {
    pub slot: syntax::Slot,
    /// For a path, the variant to try it on.
    pub(super) variant: Option<(Sampler, usize)>,
    /// For a message, the values that it shows.
    pub(super) words: Decoder<'a>,
}

pub enum Reply {
    /// `None` if it has more numbers than a constant may.
    Value(Option<Encoded>),
    Matches(bool),
    NoSpecimen,
    Text(String),
    /// The slot is another responder's.
    Unknown,
}

pub type Responder = fn(Query<'_>) -> Reply;

impl Query<'_> {
    pub(super) fn about(slot: syntax::Slot) -> Self {
        Self { slot, variant: None, words: Decoder { words: &[], texts: &[] } }
    }

    /// The reply of whichever of a function's responders knows the slot.
    pub(super) fn ask(&self, responders: &[Responder]) -> Reply {
        let mut replies =
            responders.iter().map(|responder| responder(Query { words: Decoder { ..self.words }, ..*self }));
        replies.find(|reply| !matches!(reply, Reply::Unknown)).unwrap_or(Reply::Unknown)
    }

    pub fn value<T: DeviceType>(self, _: Slot<T>, value: &T) -> Reply {
        Reply::Value(Encoded::of(value))
    }

    pub fn specimen<T>(self, _: Slot<T>) -> Option<Box<T>> {
        self.variant.and_then(|(sampler, variant)| sampler.sample(variant))
    }

    pub fn values<A: Printable>(mut self, _: Slot<A>) -> A::Owned {
        A::decode(&mut self.words)
    }
}

/// Puts a responder's type into a slot.
pub fn respond<F: FnOnce(Query<'_>) -> Reply>(_: Slot<F>, _: F) {}

pub fn responder<F: FnOnce(Query<'_>) -> Reply>(_: Slot<F>) -> Responder {
    |query| conjure::<F>()(query)
}
