//! Whose function a call reaches, for the barrier lint, which knows only warpsmith's and std's.

use crate::front::description::Twin;
use crate::front::probe::Slot;

/// The author of a function that a user wrote.
pub enum Yours {}

/// The author of one of warpsmith's functions, and of the twins of std's.
pub enum Ours {}

/// A list of authors, in nested pairs, among which is a user.
pub trait AnyYours {}

impl<Rest> AnyYours for (Slot<Yours>, Rest) {}
impl<Rest: AnyYours> AnyYours for (Slot<Ours>, Rest) {}

pub fn author<R, D, P: ?Sized, Author>(_: Slot<Author>, twin: Twin<R, D, P, Author>) -> Twin<R, D, P, Author> {
    twin
}
