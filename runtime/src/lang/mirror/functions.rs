//! The free functions of std, in modules of the same names. The macros list them, and fall back to them.

use warpsmith_macros::library;

/// Makes each function a twin.
macro_rules! twins {
    ($($function:item)*) => { $(#[library(twins)] $function)* };
}

#[rustfmt::skip]
pub mod array {
    use super::library;
    use crate::lang::mirror::primitives::zeroed;
    use crate::lang::mirror::slice::{as_array, as_slice};

    twins! {
        pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(mut item: F) -> [T; N] {
            let mut items = zeroed::<[T; N]>();
            for index in 0..N {
                *items.get_unchecked_mut(index) = item(index);
            }
            items
        }

        pub fn from_ref<T>(item: &T) -> &[T; 1] { as_array(as_slice(item)) }
        pub fn from_mut<T>(item: &mut T) -> &mut [T; 1] { as_array(as_slice(item)) }
        pub fn repeat<T: Clone, const N: usize>(item: T) -> [T; N] { from_fn(|index| if index.wrapping_add(1) < N { item.clone() } else { item }) }
    }
}

#[rustfmt::skip]
pub mod cmp {
    use std::cmp::Ordering;

    use super::library;
    use crate::lang::mirror::compare::DeviceOrd;

    twins! {
        pub fn min<T: DeviceOrd>(a: T, b: T) -> T { a.min(b) }
        pub fn max<T: DeviceOrd>(a: T, b: T) -> T { a.max(b) }
        pub fn min_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, order: F) -> T { if order(&a, &b).is_le() { a } else { b } }
        pub fn max_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, order: F) -> T { if order(&a, &b).is_gt() { a } else { b } }
        pub fn min_by_key<T, F: FnMut(&T) -> K, K: DeviceOrd>(a: T, b: T, mut key: F) -> T { if key(&b) < key(&a) { b } else { a } }
        pub fn max_by_key<T, F: FnMut(&T) -> K, K: DeviceOrd>(a: T, b: T, mut key: F) -> T { if key(&b) < key(&a) { a } else { b } }
    }
}

#[rustfmt::skip]
pub mod convert {
    use super::library;
    use crate::lang::mirror::primitives::AnyType;

    twins! {
        pub fn identity<T: AnyType>(value: T) -> T { value }
    }
}

/// What Rust leaves undefined is checked here, on a GPU too.
#[rustfmt::skip]
pub mod hint {
    use super::library;
    use crate::lang::mirror::primitives::AnyType;

    twins! {
        pub fn assert_unchecked(holds: bool) { assert!(holds, "`assert_unchecked` was given a false condition"); }
        pub fn black_box<T: AnyType>(value: T) -> T { value }
        pub fn cold_path() {}
        pub fn select_unpredictable<T>(condition: bool, a: T, b: T) -> T { if condition { a } else { b } }
        pub fn spin_loop() {}
        pub fn unreachable_unchecked() -> ! { panic!("`unreachable_unchecked` was reached") }
    }
}

#[rustfmt::skip]
pub mod iter {
    use std::iter::{Chain, Empty, FromFn, Once, OnceWith, Repeat, RepeatN, RepeatWith, Successors, Zip};

    use super::library;
    use crate::lang::mirror::iter::{DeviceIntoIterator, stepped};
    use crate::lang::mirror::primitives::disguise;

    twins! {
        pub fn chain<A: DeviceIntoIterator, B: DeviceIntoIterator<Item = A::Item>>(a: A, b: B) -> Chain<A::IntoIter, B::IntoIter> { a.into_iter().chain(b) }
        pub fn zip<A: DeviceIntoIterator, B: DeviceIntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> { a.into_iter().zip(b) }
        pub fn empty<T>() -> Empty<T> { disguise(None::<T>.into_iter()) }
        pub fn once<T>(item: T) -> Once<T> { disguise([item].into_iter()) }
        pub fn once_with<T, F: FnOnce() -> T>(item: F) -> OnceWith<F> { disguise((0..1u32).map(move |_| item())) }
        pub fn repeat<T: Clone>(item: T) -> Repeat<T> { stepped(item, |item, _| Some(T::clone(item))) }
        pub fn repeat_with<T, F: FnMut() -> T>(item: F) -> RepeatWith<F> { stepped(item, |item, _| Some(item())) }
        pub fn from_fn<T, F: FnMut() -> Option<T>>(next: F) -> FromFn<F> { stepped(next, |next, _| next()) }

        pub fn repeat_n<T: Clone>(item: T, count: usize) -> RepeatN<T> {
            disguise((0..count).map(move |index| if index.wrapping_add(1) < count { item.clone() } else { item }))
        }

        pub fn successors<T, F: FnMut(&T) -> Option<T>>(first: Option<T>, next: F) -> Successors<T, F> {
            stepped((first, next), |(upcoming, next), _| {
                let item = upcoming.take()?;
                *upcoming = next(&item);
                Some(item)
            })
        }
    }
}

#[rustfmt::skip]
pub mod mem {
    use std::mem::Discriminant;

    use super::library;
    use crate::DeviceType;
    use crate::front::Encoded;
    use crate::front::description::Intrinsic;
    use crate::lang::mirror::primitives::{AnyType, wrap};

    /// A type whose size in bytes follows from a reference to it.
    #[library(twins)]
    pub trait Measured: DeviceType {
        type Unit: DeviceType;

        fn units(value: &Self) -> usize;
    }

    #[library(twins)]
    impl<T: DeviceType> Measured for T {
        type Unit = T;

        fn units(_value: &Self) -> usize { 1 }
    }

    #[library(twins)]
    impl<T: DeviceType> Measured for [T] {
        type Unit = T;

        fn units(value: &Self) -> usize { value.len() }
    }

    twins! {
        fn variant<T>(value: &T) -> u32 { intrinsic!(Intrinsic::Variant) }

        pub fn size_of<T: AnyType>() -> usize { intrinsic!(Intrinsic::Constant(|| Encoded::of(&std::mem::size_of::<T>()))) }
        pub fn align_of<T: AnyType>() -> usize { intrinsic!(Intrinsic::Constant(|| Encoded::of(&std::mem::align_of::<T>()))) }
        pub fn needs_drop<T: AnyType>() -> bool { intrinsic!(Intrinsic::Constant(|| Encoded::of(&std::mem::needs_drop::<T>()))) }
        pub fn size_of_val<T: Measured + ?Sized>(value: &T) -> usize { T::units(value).wrapping_mul(size_of::<T::Unit>()) }
        pub fn align_of_val<T: Measured + ?Sized>(_value: &T) -> usize { align_of::<T::Unit>() }
        pub fn discriminant<T>(value: &T) -> Discriminant<T> { wrap(variant(value)) }
        pub fn drop<T: AnyType>(_value: T) {}
        pub fn forget<T: AnyType>(_value: T) {}
        pub fn swap<T>(a: &mut T, b: &mut T) { (*a, *b) = (*b, *a); }
        pub fn take<T: Default>(target: &mut T) -> T { replace(target, T::default()) }
        pub fn transmute<T, U>(value: T) -> U { intrinsic!(Intrinsic::Transmute) }
        pub fn transmute_copy<T, U>(value: &T) -> U { transmute(*value) }
        pub fn zeroed<T: crate::Element>() -> T { intrinsic!(Intrinsic::Zeroed) }

        pub fn replace<T>(target: &mut T, value: T) -> T {
            let old = *target;
            *target = value;
            old
        }
    }
}

#[rustfmt::skip]
pub mod slice {
    use super::library;
    use crate::lang::mirror::slice::as_slice;

    twins! {
        pub fn from_ref<T>(item: &T) -> &[T] { as_slice(item) }
        pub fn from_mut<T>(item: &mut T) -> &mut [T] { as_slice(item) }
    }
}
