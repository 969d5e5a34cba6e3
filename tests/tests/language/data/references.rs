//! References, subslices, coercions and tables.
#![allow(clippy::all, reason = "the inputs are odd on purpose")]

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::{agree, stream};

#[device]
fn larger<'a>(a: &'a mut u32, b: &'a mut u32) -> &'a mut u32 {
    if *a > *b { a } else { b }
}

#[device]
fn row(matrix: &mut [u32], width: usize, index: usize) -> &mut [u32] {
    &mut matrix[index * width..][..width]
}

#[test]
fn a_reference_may_be_chosen_at_run_time() {
    agree!((first: u32 = 3, second: u32 = 8) -> [u32; 2] {
        let (mut a, mut b) = (first, second);
        *larger(&mut a, &mut b) -= 6;
        let mut target = &mut a;
        for _ in 0..2 {
            let again = &mut *target;
            *again += 10;
            target = &mut b;
        }
        [a, b]
    } => [13, 12]);
    agree!((i: usize = 1) -> [u32; 3] {
        let (mut a, mut b, mut c) = (1, 2, 3);
        let all = [&mut a, &mut b, &mut c];
        *all[i] = 20;
        [a, b, c]
    } => [1, 20, 3]);
}

#[test]
fn subslices_alias_their_source() {
    agree!((index: usize = 1) -> [u32; 6] {
        let mut matrix = [0; 6];
        row(&mut matrix, 3, index)[2] = 5;
        let seen: &[u32] = row(&mut matrix, 2, 2);
        matrix[0] = seen[1] + seen.len() as u32;
        matrix[1..=2][index] = 9;
        matrix[..=3][3..][0] = 4;
        matrix
    } => [7, 0, 9, 4, 0, 5]);
}

#[test]
fn a_bad_range_is_a_fault() {
    agree!((start: usize = 3, end: usize = 2) -> usize { [0u8; 4][start..end].len() } => fault OutOfBounds);
    agree!((end: usize = 5) -> usize { [0u8; 4][..end].len() } => fault OutOfBounds);
    agree!((start: usize = 5) -> usize { [0u8; 4][start..].len() } => fault OutOfBounds);
    agree!((end: usize = usize::MAX) -> usize { [0u8; 4][..=end].len() } => fault OutOfBounds);
    agree!((start: usize = 4, end: usize = 3) -> usize { [0u8; 4][start..=end].len() } => 0);
    agree!((i: usize = 2) -> u8 { [[0u8; 2]; 4][1][i] } => fault OutOfBounds);
    agree!((i: usize = 0) -> u8 { let none: [u8; 0] = []; none[i] } => fault OutOfBounds);
}

#[device]
fn total(items: &[u32]) -> u32 {
    items.iter().sum()
}

#[test]
fn references_coerce_where_rust_coerces_them() {
    agree!((pick: u32 = 1) -> [u32; 6] {
        let (short, long) = ([1, 2], [3, 4, 5]);
        let branch: &[u32] = if pick == 0 { &short } else { &long };
        let arm = match pick { 0 => &short[..], 1 => &long, _ => &[] };
        let late: &[u32] = match pick { 0 => &short, 1 => &[7], _ => &long[1..] };
        let nested: [&[u32]; 2] = [&short, &long];
        let (inside, _): (&[u32], u8) = (&short, 0);
        let optional: Option<&[u32]> = Some(&long);
        let deep = &&&short[..];
        [total(branch), total(arm), total(late), total(nested[pick as usize]), total(inside) + total(deep), total(optional.unwrap())]
    } => [12, 12, 7, 12, 6, 12]);
}

#[derive(DeviceType)]
struct Matrix<'a> {
    items: &'a mut [u32],
    width: usize,
}

#[device]
impl Matrix<'_> {
    fn at(&mut self, row: usize, column: usize) -> &mut u32 {
        &mut self.items[row * self.width + column]
    }
}

#[kernel]
fn number_cells(items: &mut [u32], width: usize) {
    let Dim3 { x, y, .. } = thread_idx();
    *Matrix { items, width }.at(y, x) = (10 * y + x) as u32;
}

#[test]
fn a_struct_may_hold_a_buffer() -> Result<()> {
    let stream = stream();
    let mut items = stream.zeros(6)?;
    stream.launch(1, (3, 2), number_cells(&mut items, 3))?;
    assert_eq!(stream.download(&items)?, [0, 1, 2, 10, 11, 12]);
    Ok(())
}

#[kernel]
fn running_sums(values: &mut [u32]) {
    let (mut from, mut to) = (shared![u32; 8], shared![u32; 8]);
    let t = thread_idx().x;
    from[t] = values[t];
    for step in [1, 2, 4] {
        sync_threads();
        to[t] = from[t] + if t >= step { from[t - step] } else { 0 };
        std::mem::swap(&mut from, &mut to);
    }
    let source = if t == 0 { &*values } else { &*from };
    values[t] = source[t];
}

#[test]
fn a_reference_may_move_between_kinds_of_memory() -> Result<()> {
    let stream = stream();
    let mut values = stream.upload(&[1, 2, 3, 4, 5, 6, 7, 8])?;
    stream.launch(1, 8, running_sums(&mut values))?;
    assert_eq!(stream.download(&values)?, [1, 3, 6, 10, 15, 21, 28, 36]);
    Ok(())
}

const SQUARES: [u16; 100] = {
    let (mut table, mut i) = ([0; 100], 0);
    while i < 100 {
        table[i] = (i * i) as u16;
        i += 1;
    }
    table
};
const STEPS: &[(i8, bool)] = &[(-1, true), (2, false)];
const ROWS: [&[u8]; 3] = [b"a", &[], b"xyz"];
const MAYBE: [Option<&u32>; 2] = [None, Some(&7)];
static WEIGHTS: [[f32; 2]; 2] = [[0.25, 0.5], [1.0, 2.0]];

#[test]
fn constants_may_be_tables() {
    agree!((i: usize = 1) -> [f32; 6] {
        [
            SQUARES[i + 90] as f32,
            STEPS[i].0 as f32 + STEPS[i - 1].1 as u8 as f32,
            ROWS[i + 1][i] as f32,
            ROWS[i].len() as f32,
            *MAYBE[i].unwrap() as f32,
            WEIGHTS[i][0],
        ]
    } => [8281.0, 3.0, 121.0, 0.0, 7.0, 1.0]);
}

#[test]
#[allow(const_item_mutation)]
fn changing_a_copy_of_a_table_leaves_the_table() {
    agree!((i: usize = 3) -> [u16; 4] {
        let mut copy = SQUARES;
        copy[i] = 1;
        SQUARES[i] = 2;
        let temporary = &mut SQUARES[..];
        temporary[i] += 5;
        let frozen = copy;
        { frozen }.fill(0);
        [copy[i], SQUARES[i], temporary[i], frozen[i]]
    } => [1, 9, 14, 1]);
}

#[test]
fn a_value_read_in_a_loop_keeps_after_the_next_pass() {
    agree!((n: u32 = 3) -> [u32; 2] {
        let (mut previous, mut current) = ([0; 20], [0; 20]);
        for i in 1..=n {
            let next = if i % 2 == 0 { [i; 20] } else { [10 * i; 20] };
            (previous, current) = (current, next);
        }
        [previous[19], current[0]]
    } => [2, 30]);
}
