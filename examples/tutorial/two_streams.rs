//! Two streams: their work may overlap, except where one uses what the other writes.

use warpsmith::prelude::*;

const LEN: usize = 8;
static ITEMS: Global<[u32; LEN]> = Global::new([10, 20, 30, 40, 50, 60, 70, 80]);

/// For one block, with a thread for each item.
#[kernel]
fn bump_and_sum(sum: &mut u32) {
    let staged = shared![u32; block_dim().x]; // the launch works out how many bytes this is
    let (items, t) = (ITEMS.get(), thread_idx().x);
    items[t] += 1;
    staged[t] = items[t];
    sync_threads();
    if t == 0 {
        *sum = staged.iter().sum();
    }
}

#[kernel]
fn show() {
    let t = thread_idx().x;
    println!("item {t} is {}", ITEMS.get()[t]);
}

fn main() -> warpsmith::Result<()> {
    let device = Device::auto()?;
    let (first, second) = (device.new_stream()?, device.new_stream()?);
    let mut sum = first.zeros::<u32>(1)?;

    first.launch(1, LEN, bump_and_sum(&mut sum))?;
    // Both kernels use `ITEMS`, so this one runs afterwards. In CUDA C that takes an event, or a wait on the host.
    second.launch(1, LEN, show())?;
    second.synchronize()?;

    let sum = first.download(&sum)?[0];
    println!("The sum is {sum}.");
    assert_eq!(sum, 368);
    assert_eq!(second.read_global(&ITEMS)?, [11, 21, 31, 41, 51, 61, 71, 81]);
    Ok(())
}
