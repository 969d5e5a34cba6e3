//! Tensors: their views on the host, and their indexing in kernels.

use warpsmith::prelude::*;
use warpsmith::{Error, Result};
use warpsmith_tests::stream;

use super::{fault, invalid_view};

// ANCHOR: blur
#[kernel]
fn blur(image: Tensor<'_, f32, 2>, mut out: TensorMut<'_, f32, 2>) {
    let Dim3 { x, y, .. } = global_idx();
    let [height, width] = image.shape();
    if 0 < y && y + 1 < height && 0 < x && x + 1 < width {
        out[[y, x]] = (image[[y - 1, x]] + image[[y, x - 1]] + image[[y, x + 1]] + image[[y + 1, x]]) / 4.0;
    }
}
// ANCHOR_END: blur

#[test]
fn a_stencil_has_every_check_proven() -> Result<()> {
    let (stream, height, width) = (stream(), 11, 37);
    let pixels = Vec::from_iter((0..height * width).map(|i| (i * i % 101) as f32));
    let (image, mut out) = (stream.upload(&pixels)?, stream.zeros(pixels.len())?);
    // ANCHOR: blur_launch
    let call = blur(image.tensor([height, width]), out.tensor_mut([height, width]));
    assert!(call.plan_over((width, height))?.kept_checks().is_empty());
    stream.launch_over((width, height), call)?;
    // ANCHOR_END: blur_launch
    for (i, value) in stream.download(&out)?.into_iter().enumerate() {
        let is_inside = (1..height - 1).contains(&(i / width)) && (1..width - 1).contains(&(i % width));
        let around = || (pixels[i - width] + pixels[i - 1] + pixels[i + 1] + pixels[i + width]) / 4.0;
        assert_eq!(value, if is_inside { around() } else { 0.0 });
    }
    Ok(())
}

#[test]
fn unit_and_shared_strides_are_in_the_code_but_not_in_an_export() -> Result<()> {
    let stream = stream();
    let (image, mut out) = (stream.zeros(12)?, stream.zeros(12)?);
    let used = |source: &str| {
        ["image_stride0", "image_stride1", "out_stride0", "out_stride1"].map(|name| source.matches(name).count() > 1)
    };
    let transposed = blur(image.tensor([4, 3]).permute([1, 0]), out.tensor_mut([3, 4]));
    assert_eq!(used(&transposed.plan_over((4, 3))?.cuda_source()), [false, true, true, false]);
    drop(transposed);
    let alike = blur(image.tensor([3, 4]), out.tensor_mut([3, 4]));
    assert_eq!(used(&alike.plan_over((4, 3))?.cuda_source()), [true, false, false, false]);

    let export = alike.export((32, 8))?;
    let names = Vec::from_iter(export.parameters()[..6].iter().map(|parameter| parameter.name.as_str()));
    assert_eq!(names, ["image", "image_len", "image_shape0", "image_shape1", "image_stride0", "image_stride1"]);
    assert!(used(export.cuda_source()) == [true; 4]);
    Ok(())
}

#[kernel]
fn copy<T: Element>(from: Tensor<T, 3>, mut to: TensorMut<T, 3>) {
    let Dim3 { x, y, z } = global_idx();
    if let Some(value) = from.get([z, y, x]) {
        to.at_mut(z).at_mut(y)[[x]] = *value;
    }
}

/// Random views of random layouts, against a list of the positions that each should reach.
#[test]
fn views_reach_the_elements_that_they_name() -> Result<()> {
    let (stream, mut random) = (stream(), fastrand::Rng::with_seed(16));
    let source = stream.upload(&Vec::from_iter(0..200))?;
    for _ in 0..40 {
        let shape = [(); 3].map(|()| random.usize(1..5));
        let (strides, mut order) = ([random.usize(..20), random.usize(2..20), 1], [0, 1, 2]);
        random.shuffle(&mut order);
        let (axis, start) = (random.usize(..3), random.usize(..2));
        let tensor = source.tensor_strided(shape, strides).narrow(axis, start..).permute(order);
        let [depth, height, width] = tensor.shape();
        let mut out = stream.zeros(depth * height * width)?;
        stream.launch(1, (4, 4, 4), copy(tensor, out.tensor_mut(tensor.shape())))?;
        let position = |i: usize| {
            let index = [i / (height * width), i / width % height, i % width];
            start * strides[axis] + (0..3).map(|new| index[new] * strides[order[new]]).sum::<usize>()
        };
        assert_eq!(stream.download(&out)?, Vec::from_iter((0..out.len()).map(position)));
    }

    let mut out = stream.zeros(2 * 2 * 4)?;
    let column = source.tensor([2, 1]).broadcast([2, 2, 2]);
    let mut middle = out.tensor_mut([2, 2, 4]).narrow(2, 1..3);
    stream.launch(1, (4, 4, 4), copy(column, middle.reborrow()))?;
    assert_eq!(middle.as_tensor().strides(), [8, 4, 1]);
    assert_eq!(stream.download(&out)?, [0, 0, 0, 0, 0, 1, 1, 0].repeat(2));
    Ok(())
}

#[test]
fn a_tensor_that_does_not_fit_is_an_error_from_the_launch() -> Result<()> {
    let stream = stream();
    let (source, mut out) = (stream.zeros::<usize>(24)?, stream.zeros(24)?);
    let whole = source.tensor([2, 3, 4]);
    for (tensor, reason) in [
        (source.tensor([2, 3, 5]).narrow(0, 1..), "a tensor of shape [2, 3, 5] does not fit in 24 elements"),
        (source.tensor([usize::MAX, 2, 2]), "does not fit"),
        (source.tensor_strided([2, 3, 4], [13, 4, 1]), "and strides [13, 4, 1] does not fit"),
        (source.tensor_strided([3, 1, 1], [usize::MAX, 1, 1]).narrow(0, 2..), "does not fit"),
        (whole.permute([0, 1, 1]), "permuted by [0, 1, 1]"),
        (whole.permute([0, 1, 3]), "permuted by [0, 1, 3]"),
        (whole.narrow(3, ..), "along axis 3, and has only 0..3"),
        (whole.narrow(1, 2..4), "narrowed to 2..4 along axis 1, which is not a range within 0..3"),
        (whole.broadcast([2, 6, 4]), "shape [2, 3, 4] cannot be broadcast to [2, 6, 4]"),
    ] {
        let given = invalid_view(&stream, copy(tensor, out.tensor_mut([2, 3, 4])));
        assert!(given.contains(reason), "{given}");
    }
    for strides in [[0, 4, 1], [11, 4, 1], [4, 4, 1]] {
        let given = invalid_view(&stream, copy(whole, out.tensor_strided_mut([2, 3, 4], strides)));
        assert!(given.contains("may overlap itself"), "{given}");
    }
    stream.launch(1, (4, 4, 4), copy(whole, out.tensor_strided_mut([2, 3, 4], [1, 2, 6])))?;
    let cut = stream.launch(1, 1, copy(source.slice(..25).tensor([1, 1, 1]), out.tensor_mut([1, 1, 1])));
    assert!(matches!(cut, Err(Error::InvalidRange { .. })), "{cut:?}");
    stream.synchronize()
}

#[derive(DeviceType)]
struct Layers<'a> {
    weights: Tensor<'a, u32, 5>,
    bias: Option<Tensor<'a, u32, 1>>,
}

#[kernel]
fn look_up(layers: Layers<'_>, index: [usize; 5], out: Option<TensorMut<u32, 1>>) {
    let [first, rest @ ..] = index;
    let value = layers.weights.at(first)[rest] + layers.bias.map_or(0, |bias| bias[[first]]);
    if let Some(mut out) = out {
        out[[0]] += value;
    }
}

#[test]
fn each_axis_is_checked_by_itself() -> Result<()> {
    let stream = stream();
    let (source, mut out) = (stream.upload(&Vec::from_iter(0..48))?, stream.zeros(1)?);
    let layers = || bind!(Layers { weights: source.tensor([2, 2, 3, 2, 2]), bias: Some(source.tensor([2])) });
    stream.launch(1, 1, look_up(layers(), [1, 0, 2, 1, 1], Some(out.tensor_mut([1]))))?;
    assert_eq!(stream.download(&out)?, [35 + 1]);
    for (index, text) in
        [([2, 0, 0, 0, 0], "axis 0 has length 2 but the index is 2"), ([0, 0, 3, 0, 0], "axis 1 has length 3")]
    {
        let fault = fault(&stream, look_up(layers(), index, None));
        assert_eq!(fault.kind(), FaultKind::OutOfBounds);
        assert!(fault.to_string().contains(text) && fault.to_string().contains(file!()), "{fault}");
    }
    Ok(())
}

#[derive(DeviceType)]
struct Held<'a>(Tensor<'a, u32, 1>);

#[kernel]
fn seconds(a: Tensor<u32, 1>, b: Held, c: Tensor<u32, 1>, out: &mut [u32; 3]) {
    *out = [a[[1]], b.0[[1]], c[[1]]];
}

#[test]
fn strides_are_shared_only_where_they_are_equal() -> Result<()> {
    let stream = stream();
    let (source, mut out) = (stream.upload(&[0, 1, 2, 3])?, stream.zeros(1)?);
    for strides in [[2, 3, 2], [2, 3, 3]] {
        let [a, b, c] = strides.map(|stride| source.tensor_strided([2], [stride as usize]));
        stream.launch(1, 1, seconds(a, bind!(Held(b)), c, &mut out))?;
        assert_eq!(stream.download(&out)?, [strides]);
    }
    Ok(())
}

// ANCHOR: trace
#[device]
fn trace(matrix: Tensor<'_, f32, 2>) -> f32 {
    (0..matrix.shape()[0]).map(|i| matrix[[i, i]]).sum()
}

#[kernel]
fn products(out: &mut f32, side: usize) {
    let Dim3 { x, y, .. } = thread_idx();
    let mut tile = TensorMut::new(shared![f32; 16], [side, side]);
    tile[[y, x]] = (x * y) as f32;
    sync_threads();
    if x + y == 0 {
        *out = trace(tile.as_tensor());
    }
}

#[test]
fn a_device_function_takes_a_host_slice() {
    assert_eq!(trace(Tensor::new(&[1.0, 2.0, 3.0, 4.0], [2, 2])), 5.0);
}
// ANCHOR_END: trace

#[test]
fn a_tensor_wraps_shared_memory() -> Result<()> {
    let stream = stream();
    let mut out = stream.zeros(1)?;
    assert!(products(&mut out, 4).plan(1, (4, 4))?.kept_checks().is_empty());
    stream.launch(1, (4, 4), products(&mut out, 4))?;
    assert_eq!(stream.download(&out)?, [14.0]);
    assert!(fault(&stream, products(&mut out, 5)).to_string().contains("a tensor of 25 elements does not fit in 16"));
    assert!(fault(&stream, products(&mut out, 1 << 32)).to_string().contains("overflows"));
    Ok(())
}

#[test]
#[should_panic = "axis 1 has length 2 but the index is 2"]
fn the_host_checks_each_axis_too() {
    trace(Tensor::new(&[0.0; 6], [3, 2]));
}
