//! Whose function a call reaches, for the barrier lint, which knows only warpsmith's and std's.

use crate::front::description::Twin;
use crate::front::probe::Slot;

/// The author of a function that a user wrote.
pub enum Yours {}

/// The author of one of warpsmith's functions, and of the twins of std's.
pub enum Ours {}

/// The author of a user's function that returns `impl Trait`, so that its twin returns another type than it does.
pub enum YoursUnnamed {}

/// Makes the result of a function and that of its twin one type, if they can be.
pub trait Ties<Plain, Twin> {}

impl<R> Ties<R, R> for Yours {}
impl<R> Ties<R, R> for Ours {}
impl<Plain, Twin> Ties<Plain, Twin> for YoursUnnamed {}

/// A list of authors, in nested pairs, among which is a user.
pub trait AnyYours {}

impl<Rest> AnyYours for (Slot<Yours>, Rest) {}
impl<Rest> AnyYours for (Slot<YoursUnnamed>, Rest) {}
impl<Rest: AnyYours> AnyYours for (Slot<Ours>, Rest) {}

pub fn author<R, D, P: ?Sized, Author>(_: Slot<Author>, twin: Twin<R, D, P, Author>) -> Twin<R, D, P, Author> {
    twin
}
