//! The arguments of `#[kernel(..)]`, checked while the user's crate compiles.

use std::mem::offset_of;

use warpsmith_compiler::ir::Options;

/// What `block = ..` takes. Constants cannot call a trait's functions, so this says where the sides are instead.
///
/// # Safety
/// There must be a `usize` at each offset.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the shape of a block",
    label = "expected a `usize`, a tuple of two or three, or a `Dim3`"
)]
pub unsafe trait BlockShape: Copy {
    const OFFSETS: &[usize];
}

macro_rules! shapes {
    ($($ty:ty: $offsets:expr;)*) => {$(
        // SAFETY: each offset is that of a `usize`.
        unsafe impl BlockShape for $ty {
            const OFFSETS: &[usize] = &$offsets;
        }
    )*};
}

shapes! {
    usize: [0];
    (usize, usize): [offset_of!(Self, 0), offset_of!(Self, 1)];
    (usize, usize, usize): [offset_of!(Self, 0), offset_of!(Self, 1), offset_of!(Self, 2)];
}

pub const fn block_sides<S: BlockShape>(shape: S) -> [usize; 3] {
    let (mut sides, mut axis) = ([1; 3], 0);
    while axis < S::OFFSETS.len() {
        // SAFETY: the trait's promise.
        sides[axis] = unsafe { (&raw const shape).byte_add(S::OFFSETS[axis]).cast::<usize>().read() };
        axis += 1;
    }
    sides
}

/// Fails with the cause and the fix if no GPU could meet these.
pub const fn options(
    fast_math: bool,
    fma: bool,
    block: Option<[usize; 3]>,
    min_blocks: Option<usize>,
    coarsen: Option<usize>,
) -> Result<Options, &'static str> {
    let [x, y, z] = if let Some(sides) = block { sides } else { [1; 3] };
    let threads = x.saturating_mul(y).saturating_mul(z);
    let blocks = if let Some(blocks) = min_blocks { blocks } else { 1 };
    Err(match (threads, z, blocks) {
        (0, ..) => "this `block` has no threads; make each dimension at least 1",
        (1025.., ..) => "a `block` has at most 1024 threads; use a smaller one, and more blocks",
        (_, 65.., _) => "a `block` has at most 64 threads along z; put its long side along x or y",
        (.., 0 | 33..) => "`min_blocks` counts the blocks on one multiprocessor; make it from 1 to 32",
        _ if threads * blocks > 2048 => "a multiprocessor holds at most 2048 threads; lower `min_blocks` or `block`",
        _ if matches!(coarsen, Some(0 | 33..)) => {
            "`coarsen` counts the threads that one GPU thread runs; make it from 1 to 32"
        }
        _ => return Ok(Options { fast_math, fma, block, min_blocks, coarsen }),
    })
}
