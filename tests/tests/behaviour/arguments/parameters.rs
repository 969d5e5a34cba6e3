//! Aliases, inference, optional slices and arrays of slices.

use warpsmith::Result;
use warpsmith::half::{bf16, f16};
use warpsmith::prelude::*;
use warpsmith_tests::stream;

type Input<'a, T> = &'a [T];
type Output<'a> = &'a mut [f32];
type Row = [f32];
type Maybe<'a> = Option<&'a [f32]>;
type Both<'a> = [&'a [f32]; 2];
type Factor = f32;

#[derive(Clone, Copy, DeviceType)]
struct Pair<T>(T, T);

#[kernel]
fn aliased<T: Number>(a: Input<T>, b: &Row, c: Maybe<'_>, d: Both, out: Output<'_>, by: Factor, pair: Pair<T>) {
    let i = thread_idx().x;
    out[i] = (a[i] + pair.1).cast::<f32>() * by + b[i] + c.map_or(0.0, |c| c[i]) + d[0][i] * d[1][i];
}

#[test]
fn aliases_take_what_their_types_do_and_infer_the_same() -> Result<()> {
    let stream = stream();
    let (a, b) = (stream.upload(&[1u8, 2])?, stream.upload(&[10.0, 20.0, 30.0])?);
    let mut out = stream.zeros(2)?;
    stream.launch(1, 2, aliased(&a, &stream.zeros(2)?, Some(&b), [&b, &b.slice(1..)], &mut out, 0.5, Pair(0, 1)))?;
    assert_eq!(stream.download(&out)?, [211.0, 621.5]);
    Ok(())
}

// ANCHOR: optional
#[kernel]
fn affine(values: &mut [f32], bias: Option<&[f32]>, before: Option<&mut [f32]>) {
    let i = global_idx().x;
    if let Some(before) = before {
        before[i] = values[i];
    }
    values[i] = 2.0 * values[i] + bias.map_or(0.0, |bias| bias[i]);
}
// ANCHOR_END: optional

#[test]
fn optional_slices_are_given_or_not() -> Result<()> {
    let stream = stream();
    let (mut values, bias, mut before) = (stream.upload(&[1.0, 2.0])?, stream.upload(&[0.5, 0.25])?, stream.zeros(2)?);
    // ANCHOR: optional_launch
    stream.launch(1, 2, affine(&mut values, None, None))?;
    stream.launch(1, 2, affine(&mut values, Some(&bias), Some(&mut before)))?;
    // ANCHOR_END: optional_launch
    assert_eq!((stream.download(&values)?, stream.download(&before)?), (vec![4.5, 8.25], vec![2.0, 4.0]));

    let graph = stream.capture(|s| s.launch(1, 2, affine(&mut values, None, None)))?;
    stream.replay(&graph)?;
    assert_eq!(stream.download(&values)?, [9.0, 16.5]);

    let tuning = stream.tune([false, true], |s, biased| {
        s.launch(1, 2, affine(&mut values, if biased { Some(&bias) } else { None }, None))
    })?;
    assert!(tuning.trials.iter().all(|trial| trial.time.is_ok()));
    assert_eq!(stream.download(&values)?, [9.0, 16.5]);

    let short = Some(stream.zeros::<f32>(0)?);
    let fault = super::fault(&stream, affine(&mut values, short.as_ref().map(|bias| bias as _), None));
    assert_eq!(fault.kind(), FaultKind::OutOfBounds);
    Ok(())
}

#[test]
fn an_absent_slice_leaves_nothing_in_the_code() -> Result<()> {
    let stream = stream();
    let (mut values, bias) = (stream.zeros(64)?, stream.zeros(64)?);
    let plan = affine(&mut values, Some(&bias), None).plan(1, 64)?;
    assert!(plan.kept_checks().is_empty());
    let names = |export: warpsmith::Export| Vec::from_iter(export.parameters().iter().map(|p| p.name.clone()));
    let export = affine(&mut values, Some(&bias), None).export(64)?;
    assert_eq!(names(export), ["values", "values_len", "bias", "bias_len", "fault"]);
    let source = plan.cuda_source();
    let code = Vec::from_iter(source.lines().map(|line| line.split("//").next().unwrap())).concat();
    assert!(!code.contains("if (") && !code.contains("before"), "{source}");
    Ok(())
}

#[kernel]
fn rotate<T: Number, const N: usize>(from: [&[T]; N], to: [&mut [T]; N], extra: [Option<&T>; 2]) {
    let i = thread_idx().x;
    for q in 0..N {
        to[(q + 1) % N][i] = from[q][i] + extra[q % 2].map_or(T::ZERO, |extra| *extra);
    }
}

#[test]
fn arrays_of_slices_come_from_arrays_of_buffers() -> Result<()> {
    let stream = stream();
    let from = [stream.upload(&[1, 2])?, stream.upload(&[3, 4])?, stream.upload(&[5, 6])?];
    let mut to = [stream.zeros(2)?, stream.zeros(2)?, stream.zeros(2)?];
    stream.launch(1, 2, rotate(from.each_ref(), to.each_mut(), [None, Some(&stream.upload(&[10])?)]))?;
    assert_eq!(to.map(|buffer| stream.download(&buffer).unwrap()), [[5, 6], [1, 2], [13, 14]]);
    Ok(())
}

// ANCHOR: storage
#[kernel]
fn scale<T: Storage>(values: &mut [T], factor: f32) {
    let i = global_idx().x;
    values[i] = T::from_f32(values[i].to_f32() * factor);
}
// ANCHOR_END: storage

#[test]
fn one_kernel_serves_each_precision() -> Result<()> {
    fn scaled<T: Storage>() -> Result<f32> {
        let stream = stream();
        let mut values = stream.upload(&[T::from_f32(3.0)])?;
        stream.launch(1, 1, scale(&mut values, 0.1))?;
        Ok(stream.download(&values)?[0].to_f32())
    }
    let exact = 3.0f32 * 0.1;
    assert_eq!(scaled::<f32>()?, exact);
    assert_eq!(scaled::<f16>()?, f16::from_f32(exact).to_f32());
    assert_eq!(scaled::<bf16>()?, bf16::from_f32(exact).to_f32());
    Ok(())
}
