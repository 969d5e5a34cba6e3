//! Takes glam's types apart, so that one twin can serve those of two, three and four lanes or columns.

use warpsmith_macros::library;

use crate::front::description::Intrinsic::{self, Every, Lanewise, Regroup};
use crate::front::syntax::Operator;
use crate::lang::crates::generic::regroup;
use crate::{Argument, Float};

/// A vector, mask or quaternion, whose parts are its lanes, or a matrix or transform, whose parts are its columns.
pub trait Compound: Argument + 'static {
    type Part: Argument;
    const PARTS: usize;
}

/// Those that `whole` lacks are zeros.
#[library(twins)]
pub fn parts<C: Compound>(whole: C) -> (C::Part, C::Part, C::Part, C::Part) {
    intrinsic!(Regroup)
}

/// Calls `change` once for each part, in order.
#[library(twins)]
pub fn map_parts<C: Compound, O: Compound>(whole: C, mut change: impl FnMut(C::Part) -> O::Part) -> O {
    let (x, y, z, w) = parts(whole);
    if C::PARTS == 2 {
        regroup((change(x), change(y)))
    } else if C::PARTS == 3 {
        regroup((change(x), change(y), change(z)))
    } else {
        regroup((change(x), change(y), change(z), change(w)))
    }
}

#[library(twins)]
pub fn zip_parts<A: Compound, B: Compound, O: Compound>(a: A, b: B, join: impl Fn(A::Part, B::Part) -> O::Part) -> O {
    let (a, b) = (parts(a), parts(b));
    let (x, y) = (join(a.0, b.0), join(a.1, b.1));
    regroup((x, y, if A::PARTS > 2 { join(a.2, b.2) } else { x }, if A::PARTS > 3 { join(a.3, b.3) } else { x }))
}

/// Joins the parts from left to right.
#[library(twins)]
pub fn reduce_parts<C: Compound>(whole: C, join: impl Fn(C::Part, C::Part) -> C::Part) -> C::Part {
    let (x, y, z, w) = parts(whole);
    let two = join(x, y);
    let three = if C::PARTS > 2 { join(two, z) } else { two };
    if C::PARTS > 3 { join(three, w) } else { three }
}

#[library(twins)]
fn field_at<R, W>(whole: W, index: usize) -> R {
    intrinsic!(Intrinsic::Part)
}

#[library(twins)]
fn check_index<C: Compound>(index: usize) {
    assert!(index < C::PARTS, "index out of bounds: the len is {} but the index is {index}", C::PARTS);
}

#[library(twins)]
pub fn part<C: Compound>(whole: &C, index: usize) -> &C::Part {
    check_index::<C>(index);
    field_at(whole, index)
}

#[library(twins)]
pub fn part_mut<C: Compound>(whole: &mut C, index: usize) -> &mut C::Part {
    check_index::<C>(index);
    field_at(whole, index)
}

/// A `C` of the first `N` items.
#[library(twins)]
pub fn read_lanes<C, T: Copy, const N: usize>(items: &[T]) -> C {
    regroup(items[..N].as_chunks::<N>().0[0])
}

#[library(twins)]
pub fn write_lanes<C, T, const N: usize>(whole: C, items: &mut [T]) {
    items[..N].as_chunks_mut::<N>().0[0] = regroup(whole);
}

macro_rules! lanewise {
    ($(fn $name:ident<$($generic:ident),*> $params:tt -> $result:ty = $intrinsic:expr;)*) => {$(
        #[library(twins)]
        pub fn $name<$($generic),*> $params -> $result {
            intrinsic!($intrinsic)
        }
    )*};
}

lanewise! {
    fn magnitudes<C>(whole: C) -> C = Lanewise(&Intrinsic::Unary(warpsmith_compiler::ir::Unary::Abs));
    fn differences<C>(a: C, b: C) -> C = Lanewise(&Intrinsic::Operator(Operator::Sub));
    fn products<C, X>(a: C, b: X) -> C = Lanewise(&Intrinsic::Operator(Operator::Mul));
    fn all_at_most<C, X>(whole: C, bound: X) -> bool = Every(&Intrinsic::Operator(Operator::Le));
}

#[library(twins)]
pub fn all_finite<T: Float, C>(whole: C) -> bool {
    all_at_most(magnitudes(whole), T::MAX)
}

#[library(twins)]
pub fn any_nan<T: Float, C>(whole: C) -> bool {
    !all_at_most(whole, T::INFINITY)
}

#[library(twins)]
pub fn all_close<T, C>(a: C, b: C, tolerance: T) -> bool {
    all_at_most(magnitudes(differences(a, b)), tolerance)
}

/// Implements a trait of twins for each of a list of types, with that type's arguments.
macro_rules! members {
    ($twins:ident: $($ty:ident $(<$($argument:tt),*>)?),* $(,)?) => {
        $(impl $twins $(<$($argument),*>)? for $ty {})*
    };
}

pub(super) use members;
