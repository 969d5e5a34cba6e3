use warpsmith::prelude::*;

#[kernel]
fn from_cuda(bins: &mut [u32]) {
    let i = blockIdx.x * blockDim.x + threadIdx.x;
    __syncthreads();
    atomicAdd(&mut bins[i], 1);
    bins[thread_idx.x] = __popc(bins[0]);
    assert!(gridDim.x > 0, "no blocks");
}

#[kernel]
#[allow(non_snake_case)]
fn own_names_are_left_alone(out: &mut [usize]) {
    let (blockDim, thread_idx) = (block_dim(), thread_idx());
    out[thread_idx.x] = blockDim.x;
}

fn on_host(x: u32) -> u32 {
    x
}

#[device] macro_rules! twice {
    ($x:expr) => {
        $x * 2
    };
}

#[kernel]
fn from_rust(out: &mut [u32]) {
    let mut seen = Vec::new();
    seen.push(out[0]);
    let zeros = vec![0; 4];
    let text = format!("{}", zeros[0]);
    eprintln!("{text}");
    dbg!(out[0]);
    out[0] = twice!(out[1]);
    out[1] = on_host(out[2]);
}

fn main() -> warpsmith::Result<()> {
    let stream = Device::simulator().default_stream();
    let mut out = stream.zeros(1)?;
    stream.launch(1, 1, from_cuda(&mut out))?;
    stream.launch(1, 1, from_rust(&mut out))
}
