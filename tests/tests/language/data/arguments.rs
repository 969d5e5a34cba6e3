//! Every kind of kernel parameter.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::stream;

#[derive(Clone, Copy, DeviceType)]
struct Settings {
    gain: u8,
    bias: Option<u64>,
    taps: [(bool, i16); 2],
}

#[kernel]
fn patterns(
    out: &mut [u64],
    &first: &u64,
    (a, mut b): (u8, u64),
    [c, _, d]: [u16; 3],
    Settings { gain, bias, taps }: Settings,
    _: f32,
    call: bool,
) {
    b += first;
    out[0] = u64::from(a) + b;
    out[1] = u64::from(c * d);
    out[2] = u64::from(gain) + bias.unwrap_or(0);
    out[3] = if call && taps[1].0 { taps[1].1 as u64 } else { 0 };
}

#[test]
fn parameters_may_be_patterns() -> Result<()> {
    let stream = stream();
    let (mut out, source) = (stream.zeros(5)?, stream.upload(&[0, 100])?);
    let settings = Settings { gain: 7, bias: Some(1 << 40), taps: [(false, 1), (true, 9)] };
    let (mut to, from) = (out.slice_mut(1..5), source.slice(1..2));
    stream.launch(1, 1, patterns(&mut to, &from, (1, 2), [3, 4, 5], settings, 0.0, true))?;
    assert_eq!(stream.download(&out)?, [0, 103, 15, (1 << 40) + 7, 9]);
    Ok(())
}

#[kernel]
fn scale(mut rows: &mut [[f32; 2]], scale: f32) {
    rows = &mut rows[thread_idx().x..];
    rows[0][1] *= scale;
}

fn scale_twice(stream: &Stream, rows: &mut impl AsViewMut<[f32; 2]>) -> Result<()> {
    stream.launch(1, rows.len(), scale(rows, 2.0))?;
    stream.launch(1, rows.len(), scale(rows, 3.0))
}

#[test]
fn wrappers_reborrow_and_a_parameter_may_share_the_kernels_name() -> Result<()> {
    let stream = stream();
    let mut rows = stream.upload(&[[1.0, 2.0], [3.0, 4.0]])?;
    scale_twice(&stream, &mut rows)?;
    scale_twice(&stream, &mut rows.slice_mut(1..2))?;
    assert_eq!(stream.download(&rows)?, [[1.0, 12.0], [3.0, 144.0]]);
    Ok(())
}

type Triple<T> = [T; 3];

#[kernel]
fn total<T: Number>(triple: Triple<T>, out: &mut [f64]) {
    out[0] = (triple[0] + triple[1] + triple[2]).cast();
}

#[test]
fn a_type_parameter_is_inferred_through_an_alias() -> Result<()> {
    let stream = stream();
    let mut out = stream.zeros(1)?;
    stream.launch(1, 1, total([1u8, 2, 4], &mut out))?;
    assert_eq!(stream.download(&out)?, [7.0]);
    Ok(())
}
