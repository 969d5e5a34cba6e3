use warpsmith::prelude::*;

#[kernel]
fn keep_multiples(input: &[u32], of: u32, kept: &mut [u32], count: &mut usize) {
    for i in grid_stride(input.len()) {
        if input[i].is_multiple_of(of) {
            let slot = atomic::add(count, 1);
            kept[slot] = input[i]; // no other thread has this slot, so a plain write will do
        }
    }
}

#[test]
fn each_multiple_is_kept_once() -> warpsmith::Result<()> {
    let stream = Device::auto()?.default_stream();
    let input = stream.upload(&Vec::from_iter(0..1000))?;
    let (mut kept, mut count) = (stream.zeros(1000)?, stream.zeros(1)?);
    stream.launch(4, 64, keep_multiples(&input, 7, &mut kept, &mut count))?;

    let count = stream.download(&count)?[0];
    let mut kept = stream.download(&kept.slice(..count))?;
    kept.sort(); // the slots were drawn in no fixed order
    assert_eq!(kept, Vec::from_iter((0..1000).step_by(7)));
    Ok(())
}
