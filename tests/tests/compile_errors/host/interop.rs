use std::sync::Arc;

use warpsmith::interop::cudarc::driver::{CudaSlice, CudaStream};
use warpsmith::interop::{borrow, lend};
use warpsmith::prelude::*;

fn drops_a_borrowed_slice(ours: &Stream, theirs: &CudaStream, slice: CudaSlice<u32>) {
    let _ = borrow(ours, theirs, |from| {
        let slice = slice;
        from.view(slice.as_view()).map(drop)
    });
}

fn keeps_a_borrowed_view(ours: &Stream, theirs: &CudaStream, slice: &CudaSlice<u32>) {
    let _ = borrow(ours, theirs, |from| from.view(slice.as_view()));
}

fn writes_a_lent_buffer(ours: &Stream, theirs: &Arc<CudaStream>, mut buffer: Buffer<u32>) {
    let _ = lend(ours, theirs, |to| {
        to.ptr(buffer.as_view())?;
        ours.fill(&mut buffer, 1)
    });
}

fn keeps_a_lent_pointer(ours: &Stream, theirs: &Arc<CudaStream>, buffer: &Buffer<u32>) {
    let _ = lend(ours, theirs, |to| to.ptr(buffer.as_view()));
}

fn main() {}
