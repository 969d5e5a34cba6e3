//! `Cell`, `MaybeUninit`, `Reverse`, and the free functions of `mem`, `hint`, `cmp` and `array`.

use std::cell::Cell;
use std::cmp::{self, Reverse};
use std::mem::{self, MaybeUninit};
use std::{array, hint};

use warpsmith::prelude::*;
use warpsmith_tests::agree;

use crate::refusals::refused;

#[derive(DeviceType)]
struct Counter {
    calls: Cell<u32>,
}

#[device]
impl Counter {
    fn count(&self) -> u32 {
        self.calls.replace(self.calls.get() + 1)
    }
}

#[test]
#[allow(clippy::declare_interior_mutable_const, clippy::borrow_interior_mutable_const, reason = "each use is a copy")]
fn a_cell_changes_behind_any_shared_reference() {
    const FRESH: [Cell<u32>; 20] = [const { Cell::new(1) }; 20];

    agree!((n: u32 = 3) -> [u32; 6] {
        let (counter, plain, cells) = (Counter { calls: Cell::new(n) }, Cell::new(0), FRESH);
        let (read, bump) = (|| plain.get(), || plain.update(|n| n + 5));
        bump();
        cells[n as usize].set(counter.count() + counter.count());
        cells[0].swap(&plain);
        let temporary = &Cell::new(n);
        temporary.set(temporary.take() * 2);
        [read(), cells[0].get(), cells[3].get(), FRESH[n as usize].get(), counter.calls.into_inner(), temporary.get()]
    } => [1, 5, 7, 1, 5, 6]);
}

#[test]
fn uninitialised_memory_can_be_filled() {
    agree!((n: u32 = 3) -> u32 {
        let mut slots = [const { MaybeUninit::<u32>::uninit() }; 4];
        for (slot, value) in slots.iter_mut().zip(n..) {
            *slot.write(value) += 1;
        }
        // SAFETY: every slot has been written.
        unsafe { slots[1].assume_init() * slots[3].assume_init_ref() + MaybeUninit::<u32>::zeroed().assume_init() }
    } => 35);

    const HIDDEN: MaybeUninit<u32> = MaybeUninit::new(5);
    refused!(|x| x + size_of_val(&HIDDEN) as u32, "a `MaybeUninit`");
}

#[test]
#[allow(clippy::drop_non_drop, reason = "`drop` is what is tested")]
fn mem_measures_and_moves() {
    agree!((n: u16 = 3) -> [usize; 7] {
        let (items, mut kept) = ([n; 5], Some(n));
        let same = mem::discriminant(&kept) == mem::discriminant(&Some(9));
        drop(Cell::new(n));
        [
            size_of::<(u8, u64)>(),
            align_of::<[u16; 3]>(),
            size_of_val(&items[..n as usize]) + mem::align_of_val(&n),
            size_of::<Option<&u8>>() + mem::needs_drop::<u8>() as usize,
            mem::take(&mut kept).unwrap_or(0) as usize + kept.is_none() as usize,
            same as usize + (mem::discriminant(&kept) == mem::discriminant(&Some(9))) as usize,
            // SAFETY: zero is a number.
            unsafe { mem::zeroed::<[usize; 2]>()[1] },
        ]
    } => [16, 2, 8, 8, 4, 1, 0]);
}

#[test]
fn arrays_are_made_in_order() {
    agree!((n: u32 = 3) -> [[u32; 3]; 3] {
        let mut last = n;
        let mut made: [u32; 3] = array::from_fn(|index| mem::replace(&mut last, index as u32 * 10));
        let [a, _, c] = made.each_mut();
        mem::swap(a, c);
        array::from_mut(&mut last)[0] += 1;
        std::slice::from_mut(&mut last)[0] += 1;
        [made, made.each_ref().map(|n| n + 1), [last, array::from_ref(&n)[0], std::convert::identity(n)]]
    } => [[10, 0, 3], [11, 1, 4], [22, 3, 3]]);
}

#[test]
fn orders_can_be_reversed_and_given() {
    agree!((n: i32 = 3) -> [i32; 6] {
        let by_size = |a: &i32, b: &i32| a.abs().cmp(&b.abs());
        [
            Reverse(n).max(Reverse(5)).0,
            [n, 9, -4].into_iter().min_by_key(|&n| Reverse(n)).unwrap(),
            cmp::min_by(n, -n, by_size),
            cmp::max_by(n, -n, by_size),
            cmp::min_by_key(n, -n, |n| n.abs()),
            cmp::max_by_key(n, -n, |n| n.abs()),
        ]
    } => [3, 9, 3, -3, 3, -3]);
}

#[test]
fn hints_change_no_result() {
    agree!((n: u32 = 3) -> u32 {
        hint::spin_loop();
        // SAFETY: the test passes 3.
        unsafe { hint::assert_unchecked(n > 0) };
        // SAFETY: as above.
        let kept = if n < 9 { hint::black_box(n) } else { unsafe { hint::unreachable_unchecked() } };
        hint::select_unpredictable(n > 1, kept, 0)
    } => 3);
}

#[test]
fn a_constant_text_has_bytes() {
    agree!((n: usize = 1) -> [u8; 3] { ["warp".as_bytes()[n], "é".len() as u8, "ab".bytes().sum()] } => [97, 2, 195]);
    refused!(|x| if x > 1 { "a" } else { "bc" }.len() as u32, "only if it is a constant");
}

#[test]
fn plain_data_is_transmuted() {
    #[derive(Clone, Copy, DeviceType)]
    #[repr(u8)]
    enum Side {
        Left = 2,
        Right = 5,
    }

    agree!((n: u8 = 5) -> [u32; 3] {
        let slots = [MaybeUninit::new(n as u16), MaybeUninit::new(1)];
        // SAFETY: the sizes agree, and 5 is a side.
        unsafe {
            let side = mem::transmute::<u8, Side>(n);
            [mem::transmute::<[MaybeUninit<u16>; 2], u32>(slots), mem::transmute_copy(&[n; 4]), matches!(side, Side::Right) as u32 + Side::Left as u32]
        }
    } => [0x1_0005, 0x0505_0505, 3]);
}
