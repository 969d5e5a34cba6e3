use warpsmith::prelude::*;

#[kernel]
fn square(input: &[u32], output: &mut [u32]) {
    let i = global_idx().x;
    if i < input.len() {
        output[i] = input[i] * input[i];
    }
}

fn main() -> warpsmith::Result<()> {
    let stream = Device::auto()?.default_stream();
    let input = stream.upload(&[1, 2, 3, 4, 5])?;
    let mut output = stream.zeros::<u32>(5)?;
    stream.launch_over(input.len(), square(&input, &mut output))?;
    println!("{:?}", stream.download(&output)?);

    // A mistake: this output has no room for the last square.
    let mut short = stream.zeros::<u32>(4)?;
    stream.launch_over(input.len(), square(&input, &mut short))?;
    println!("{}", stream.download(&short).unwrap_err());
    Ok(())
}
