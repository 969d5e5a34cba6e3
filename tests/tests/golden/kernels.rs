//! The kernels of the golden tests. Each is launched on 2 blocks of 64 threads, with slices of 256 elements.

#![allow(clippy::needless_range_loop, reason = "some passes are about indices")]

use warpsmith::half::bf16;
use warpsmith::prelude::*;
use warpsmith::tile;

#[derive(Clone, Copy, DeviceType)]
struct Span {
    low: u32,
    high: u32,
}

#[device]
fn width(span: Span) -> Option<u32> {
    if span.low <= span.high { Some(span.high.wrapping_sub(span.low)) } else { None }
}

/// The call, the struct and the `Option` all disappear.
#[kernel]
pub fn inlined(a: &[u32], out: &mut [u32]) {
    if let Some(width) = width(Span { low: a[0], high: 9 }) {
        out[0] = width;
    }
}

/// Two loads become one, and so do two stores.
#[kernel]
pub fn swapped(a: &[u32], out: &mut [u32]) {
    let (from, to) = (&a.as_chunks::<2>().0[thread_idx().x], &mut out.as_chunks_mut::<2>().0[thread_idx().x]);
    to[0] = from[1];
    to[1] = from[0];
}

/// The table is read where it lies, and the power is a product.
#[kernel]
pub fn squared_entry(a: &[u32], out: &mut [u32]) {
    let table = a.as_chunks::<64>().0[0];
    out[0] = (table[thread_idx().x] as f32).powf(2.0) as u32;
}

#[device]
#[inline(never)]
fn widen(span: &mut Span, by: &[u32]) -> bool {
    span.high |= by[span.low as usize];
    span.low < span.high
}

/// The struct is copied in and out, and the slice is a pointer and a length.
#[kernel]
pub fn called(a: &[u32], out: &mut [u32]) {
    let mut span = Span { low: 1, high: 9 };
    if widen(&mut span, a) & widen(&mut span, out) {
        out[0] = span.high;
    }
}

#[kernel]
pub fn by_shape(out: &mut [u32]) {
    let half = block_dim().x / 2;
    if thread_idx().y == 0 {
        out[thread_idx().x % half] = 1;
    }
}

/// The launch proves the first access to `a`, but not the second.
#[kernel]
pub fn pairs(a: &[u32], out: &mut [u32], limit: usize) {
    let i = thread_idx().x;
    if i < limit {
        let first = a[i.wrapping_add(1)];
        out.as_chunks_mut::<2>().0[i] = [first, a[first as usize]];
    }
}

/// The loop is unrolled, the local array becomes two values, and the argument's entries become parameters.
#[kernel]
pub fn over_axes(a: &[u32], out: &mut [u32], strides: [usize; 2]) {
    let (position, mut at) = ([thread_idx().x, block_idx().x], 0usize);
    for axis in 0..2 {
        at = at.wrapping_add(position[axis].wrapping_mul(strides[axis]));
    }
    out[0] = a[at];
}

/// The second check joins the first. The third needs a load that only those make safe.
#[kernel]
pub fn neighbours(a: &[u32], out: &mut [u32]) {
    let i = a[0] as usize;
    out[0] = a[(a[i] ^ a[i.wrapping_add(1)]) as usize];
}

#[kernel]
pub fn gather(places: &[u32], values: &[u32], out: &mut [u32]) {
    let mut all = 0;
    for &place in places {
        all ^= values[place as usize];
    }
    out[0] = all;
}

#[kernel]
pub fn unchecked(a: &[u32], out: &mut [u32]) {
    // SAFETY: the kernel is never run.
    out[0] = unsafe { *a.get_unchecked(a[0] as usize) };
}

#[kernel]
pub fn spin(a: &[u32], flags: &mut [u32]) {
    let flag = &mut flags[a[0] as usize];
    while atomic::exchange(flag, 1) != 0 {}
}

/// The last access of an iteration shares an interval with the first of the next.
#[kernel]
pub fn phases(a: &[u32], out: &mut [u32], width: usize) {
    let (tile, t) = (shared![u32; 64], thread_idx().x);
    for step in 0..2usize {
        tile[t] = a[t.wrapping_mul(width).wrapping_add(step)];
        sync_threads();
        if t < 32 {
            tile[t] ^= tile[t.wrapping_add(32)];
        }
        sync_threads();
        atomic::add(&mut out[block_idx().x], tile[0]);
    }
}

#[kernel(coarsen = 2)]
pub fn doubled(a: &[u32], out: &mut [u32]) {
    let i = global_idx().x;
    if i < 100 {
        out[i] = a[a[i] as usize] << 1;
    }
}

#[kernel(coarsen = 1)]
pub fn rows(a: &[u32], out: &mut [u32], width: usize) {
    for column in 0..width {
        atomic::add(&mut out[0], a[column]);
    }
}

#[kernel(coarsen = 1)]
pub fn wrapped(a: &[u32], out: &mut [u32], width: usize) {
    out[global_idx().x] = a[global_idx().x % width];
}

#[kernel]
pub fn carried(a: &[u32], out: &mut [u32]) {
    let (high, carry) = (math::mul_high(u64::from(a[0]) << 32, u64::MAX), u64::from(a[1]).overflowing_add(!7).1);
    out[0] = high.wrapping_add(carry as u64) as u32;
}

#[kernel]
pub fn between(a: &[u32], out: &mut [u32]) {
    for i in a[0] as usize..a[1] as usize {
        out[i] = 1;
    }
}

#[kernel(coarsen = 1)]
pub fn folded(a: &[u32], out: &mut [u32], width: usize) {
    out[0] = (0..width).fold(0, |all, column| all ^ a[column]);
}

#[kernel(block = 128)]
pub fn gram(x: Tensor<bf16, 2>, rows: &[u32], mut out: TensorMut<f32, 2>) {
    let mut steps = tile::pipeline(x.shape()[1] / 16, |k| x.window::<64, 16>(0, k * 16));
    let mut sum = tile::Tile::splat(1.0);
    while let Some(x) = steps.next() {
        sum.add_product(x, x.t());
    }
    assert!(rows[thread_idx().x] == 0);
    out.store(block_idx().x * 64, 0, sum);
}
