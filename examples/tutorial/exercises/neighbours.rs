use warpsmith::prelude::*;

const BLOCK: usize = 64;

#[device]
fn item_or_zero(input: &[u32], i: usize) -> u32 {
    if i < input.len() { input[i] } else { 0 }
}

#[kernel(block = BLOCK)]
fn add_neighbours(input: &[u32], output: &mut [u32]) {
    let window = shared![u32; BLOCK + 2]; // the block's items, and one more at each end
    let (t, i) = (thread_idx().x, global_idx().x);
    window[t + 1] = item_or_zero(input, i);
    if t == 0 {
        window[0] = if i > 0 { item_or_zero(input, i - 1) } else { 0 };
        window[BLOCK + 1] = item_or_zero(input, i + BLOCK);
    }
    sync_threads();
    if i < output.len() {
        output[i] = window[t] + window[t + 1] + window[t + 2];
    }
}

#[test]
fn sums_cross_the_edges_of_blocks() -> warpsmith::Result<()> {
    let stream = Device::auto()?.default_stream();
    let values: Vec<u32> = (1..=150).collect();
    let (input, mut output) = (stream.upload(&values)?, stream.zeros(150)?);
    stream.launch_over(150, add_neighbours(&input, &mut output))?;

    let padded = [&[0], &values[..], &[0]].concat();
    let expected: Vec<u32> = padded.windows(3).map(|three| three.iter().sum()).collect();
    assert_eq!(stream.download(&output)?, expected);
    Ok(())
}
