use warpsmith::prelude::*;

#[kernel]
fn convert(values: &mut [f32], scale: f32, offset: f32) {
    let i = global_idx().x;
    if i < values.len() {
        values[i] = values[i] * scale + offset;
    }
}

#[test]
fn celsius_becomes_fahrenheit() -> warpsmith::Result<()> {
    let stream = Device::auto()?.default_stream();
    let mut values = stream.upload(&[-40.0, 0.0, 100.0])?;
    stream.launch_over(values.len(), convert(&mut values, 1.8, 32.0))?;
    assert_eq!(stream.download(&values)?, [-40.0, 32.0, 212.0]);
    Ok(())
}
