use warpsmith::prelude::*;

// ANCHOR: refill
fn refill(stream: &Stream, host: &mut PinnedBuffer<u32>, values: &mut Buffer<u32>) -> warpsmith::Result<()> {
    let mut items = host.write(..)?;
    stream.copy(&*host, values)?;
    items.fill(2);
    Ok(())
}
// ANCHOR_END: refill

fn main() {}
