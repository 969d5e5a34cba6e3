//! Every atomic operation, for every type and kind of memory, against a sequential model.

mod protocols;

use std::fmt::Debug;

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::stream;

/// Tests operations on every pair of `$edges`, in a buffer, in shared memory and in a local variable. Each `$device`
/// changes `$place` and gives its old value, and `$model` is what it should leave there.
macro_rules! against_model {
    ($name:ident: $ty:ty = $edges:expr, |$place:ident, $old:ident, $v:ident| {
        $($op:literal: $device:expr => $model:expr,)*
    }) => {
        #[test]
        fn $name() -> Result<()> {
            #[device]
            fn apply(op: usize, $place: &mut $ty, $v: $ty) -> [$ty; 2] {
                let old = match op {
                    $($op => $device,)*
                    _ => unreachable!(),
                };
                [old, *$place]
            }

            #[kernel]
            fn everywhere(op: usize, places: &mut [$ty], operands: &[$ty], out: &mut [[[$ty; 2]; 3]]) {
                let (t, staged) = (thread_idx().x, shared![$ty; block_dim().x]);
                let mut local = places[t];
                staged[t] = local;
                let v = operands[t];
                out[t] = [apply(op, &mut places[t], v), apply(op, &mut staged[t], v), apply(op, &mut local, v)];
            }

            let (stream, edges): (_, &[$ty]) = (stream(), &$edges);
            let (olds, operands): (Vec<_>, Vec<_>) =
                edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b))).unzip();
            $(
                let (mut places, mut out) = (stream.upload(&olds)?, stream.zeros(olds.len())?);
                stream.launch(1, olds.len(), everywhere($op, &mut places, &stream.upload(&operands)?, &mut out))?;
                for ((&$old, &$v), results) in olds.iter().zip(&operands).zip(stream.download(&out)?) {
                    let (operation, expected) = (stringify!($device), [[$old, $model]; 3]);
                    assert_eq!(text(results), text(expected), "{operation} of {:?} and {:?}", $old, $v);
                }
            )*
            Ok(())
        }
    };
}

/// Tells the zeros apart, and makes all NaNs alike.
fn text(value: impl Debug) -> String {
    format!("{value:?}")
}

macro_rules! integers {
    ($($name:ident: $ty:ty,)*) => {$(
        against_model!($name: $ty = [
            0, 1, 6, !0, !5, <$ty>::MIN, <$ty>::MAX, <$ty>::MAX / 2 + 1, 6 << (<$ty>::BITS / 2),
        ], |place, old, v| {
            0: atomic::add(place, v) => old.wrapping_add(v),
            1: atomic::sub(place, v) => old.wrapping_sub(v),
            2: atomic::exchange(place, v) => v,
            3: atomic::min(place, v) => old.min(v),
            4: atomic::max(place, v) => old.max(v),
            5: atomic::and(place, v) => old & v,
            6: atomic::or(place, v) => old | v,
            7: atomic::xor(place, v) => old ^ v,
            8: atomic::compare_and_swap(place, v, !v) => if old == v { !v } else { old },
        });
    )*};
}
integers!(updates_of_u32: u32, updates_of_i32: i32, updates_of_u64: u64, updates_of_i64: i64,);
integers!(updates_of_usize: usize, updates_of_isize: isize,);

against_model!(inc_and_dec_wrap: u32 = [0, 1, 2, 5, 6, 1 << 31, u32::MAX - 1, u32::MAX], |place, old, v| {
    0: atomic::inc(place, v) => if old >= v { 0 } else { old + 1 },
    1: atomic::dec(place, v) => if old == 0 || old > v { v } else { old - 1 },
});

/// Rust leaves open which of two zeros `min` and `max` give. A kernel takes -0 as the smaller.
macro_rules! floats {
    ($($name:ident: $ty:ident,)*) => {$(
        against_model!($name: $ty = [
            0.0, -0.0, 0.1, -1.5, -2.5, $ty::MAX, $ty::INFINITY, $ty::NEG_INFINITY, $ty::NAN, -$ty::NAN,
        ], |place, old, v| {
            0: atomic::add(place, v) => old + v,
            1: atomic::sub(place, v) => old - v,
            2: atomic::exchange(place, v) => v,
            3: atomic::min(place, v) => if old == v { $ty::from_bits(old.to_bits() | v.to_bits()) } else { old.min(v) },
            4: atomic::max(place, v) => if old == v { $ty::from_bits(old.to_bits() & v.to_bits()) } else { old.max(v) },
        });
    )*};
}
floats!(updates_of_f32: f32, updates_of_f64: f64,);

/// Subnormal numbers, those whose differences are subnormal, and those around 2^-100, where a GPU's own addition takes
/// over.
fn tiny_numbers() -> Vec<f32> {
    let (least, limit) = (f32::MIN_POSITIVE, 2.0f32.powi(-100));
    let subnormal = [0.0, f32::from_bits(1), least.next_down()];
    let normal =
        [least, 1.25 * least, limit / 8.0, limit / 4.0, limit / 2.0, limit.next_down(), limit, limit.next_up()];
    subnormal.into_iter().chain(normal).flat_map(|x| [x, -x]).collect()
}

against_model!(f32_additions_keep_subnormal_numbers: f32 = tiny_numbers(), |place, old, v| {
    0: atomic::add(place, v) => old + v,
    1: atomic::sub(place, v) => old - v,
});

#[kernel]
fn loads_and_stores<T: Number>(items: &mut [T]) {
    let (t, staged, mut local) = (thread_idx().x, shared![T; 4], [T::ZERO; 2]);
    atomic::store(&mut staged[t], atomic::load(&items[t]));
    atomic::store_relaxed(&mut local[0], atomic::load_relaxed(&staged[t]));
    let value = atomic::load(&local[0]);
    atomic::store(&mut local[1], value);
    atomic::store_relaxed(&mut items[t + 4], atomic::load_relaxed(&local[1]));
    atomic::store_relaxed(&mut staged[t], atomic::load_relaxed(&items[t + 4]));
    atomic::store(&mut items[t + 8], atomic::load(&staged[t]));
}

#[test]
fn loads_and_stores_carry_numbers_of_every_width() -> Result<()> {
    fn carry<T: Number + Debug>() -> Result<()> {
        let (stream, values) = (stream(), [T::LOWEST, T::HIGHEST, T::ONE, (-0.0f32).cast()]);
        let mut items = stream.upload(&[values, [77.cast(); 4], [77.cast(); 4], [77.cast(); 4]].concat())?;
        stream.launch(1, 4, loads_and_stores(&mut items))?;
        assert_eq!(text(stream.download(&items)?), text([values, values, values, [77.cast(); 4]].concat()));
        Ok(())
    }
    let unsigned = [carry::<u8>, carry::<u16>, carry::<u32>, carry::<u64>, carry::<usize>];
    let signed = [carry::<i8>, carry::<i16>, carry::<i32>, carry::<i64>, carry::<f32>, carry::<f64>];
    unsigned.iter().chain(&signed).try_for_each(|carry| carry())
}

#[kernel]
fn add_each(values: &[f32], total: &mut f32) {
    atomic::add(total, values[global_idx().x]);
}

#[test]
fn no_subnormal_addend_is_lost_among_many_threads() -> Result<()> {
    let stream = stream();
    // The bits of a subnormal number count its steps from zero, so these sums are exact in any order.
    let values: Vec<_> = (0..1024).map(|i| if i % 4 == 3 { -0.0 } else { f32::from_bits(i % 4) }).collect();
    let mut total = stream.upload(&[f32::from_bits(5)])?;
    stream.launch(8, 128, add_each(&stream.upload(&values)?, &mut total))?;
    assert_eq!(stream.download(&total)?[0].to_bits(), 5 + 256 * 3);
    Ok(())
}

#[kernel]
fn contend<T: atomic::AtomicNumber>(totals: &mut [T], tickets: &mut [T], displaced: &mut [T]) {
    let (i, in_block) = (global_idx().x, shared![T]);
    if thread_idx().x == 0 {
        *in_block = T::ZERO;
    }
    sync_threads();
    tickets[i] = atomic::add(&mut totals[0], T::ONE);
    displaced[i] = atomic::exchange(&mut totals[1], (i + 1).cast());
    atomic::max(in_block, i.cast());
    sync_threads();
    atomic::min(&mut totals[2], *in_block);
    atomic::sub(&mut totals[3], T::ONE);
}

#[test]
fn no_update_is_lost_when_all_threads_share_one_place() -> Result<()> {
    fn contest<T: atomic::AtomicNumber>() -> Result<()> {
        let stream = stream();
        let mut totals = stream.upload(&[T::ZERO, T::ZERO, T::HIGHEST, 1000.cast()])?;
        let (mut tickets, mut displaced) = (stream.zeros(700)?, stream.zeros(700)?);
        stream.launch(10, 70, contend(&mut totals, &mut tickets, &mut displaced))?;
        let totals = stream.download(&totals)?;
        assert_eq!([0, 2, 3].map(|index| totals[index].cast::<u32>()), [700, 69, 300]);
        let sorted = |values: Vec<T>| {
            let mut values: Vec<u32> = values.into_iter().map(|value| value.cast()).collect();
            values.sort_unstable();
            values.into_iter()
        };
        assert!(sorted(stream.download(&tickets)?).eq(0..700));
        assert!(sorted([stream.download(&displaced)?, vec![totals[1]]].concat()).eq(0..=700));
        Ok(())
    }
    [contest::<u32>, contest::<i64>, contest::<f32>, contest::<f64>].iter().try_for_each(|contest| contest())
}
