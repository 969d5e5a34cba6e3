//! `gallery::softmax` and `gallery::layer_norm`, against sums in `f64`.

use fastrand::Rng;
use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_examples::gallery::layer_norm::{layer_norm, normalise_rows};
use warpsmith_examples::gallery::softmax::{softmax, softmax_rows};
use warpsmith_tests::stream;

/// Around the edges of a chunk and a warp, and past what a block holds in registers.
const SHAPES: [(usize, usize); 10] =
    [(0, 5), (3, 0), (2, 1), (3, 4), (3, 33), (2, 512), (2, 516), (2, 1027), (2, 20_484), (1, 17_411)];
const EPSILON: f32 = 1e-5;

/// Uniform in `middle - 4.0..middle + 4.0`.
fn random<T: Float>(len: usize, middle: f64) -> Vec<T> {
    let mut rng = Rng::with_seed(len as u64 ^ middle.to_bits());
    (0..len).map(|_| (middle + 8.0 * rng.f64() - 4.0).cast()).collect()
}

fn widened<T: Float>(items: &[T]) -> Vec<f64> {
    items.iter().map(|item| item.cast()).collect()
}

/// What `launch` writes, given views that start `offset` items into their buffers. It must write nothing else.
fn run<T: Float, const N: usize>(
    inputs: [&[T]; N],
    offset: usize,
    launch: impl Fn(&Stream, [View<'_, T>; N], &mut ViewMut<'_, T>) -> Result<()>,
) -> Result<Vec<f64>> {
    let (stream, end) = (stream(), offset + inputs[0].len());
    let padded = |items: &&[T]| stream.upload(&[&vec![T::HIGHEST; offset], *items].concat());
    let buffers = inputs.iter().map(padded).collect::<Result<Vec<_>>>()?;
    let mut output = stream.upload(&vec![T::HIGHEST; end + 4])?;
    launch(&stream, std::array::from_fn(|i| buffers[i].slice(offset..)), &mut output.slice_mut(offset..end))?;
    let found = stream.download(&output)?;
    assert!(found[..offset].iter().chain(&found[end..]).all(|&item| item == T::HIGHEST));
    Ok(widened(&found[offset..end]))
}

/// `tolerance` is relative.
fn check_softmax<T: Float>(input: &[T], shape: (usize, usize), offset: usize, tolerance: f64) -> Result<()> {
    let found = run([input], offset, |stream, [input], output| softmax(stream, &input, output, shape))?;
    for (row, found) in widened(input).chunks(shape.1.max(1)).zip(found.chunks(shape.1.max(1))) {
        let greatest = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let sum: f64 = row.iter().map(|x| (x - greatest).exp()).sum();
        for (x, found) in row.iter().zip(found) {
            let exact = (x - greatest).exp() / sum;
            let right = if exact.is_nan() { found.is_nan() } else { (found - exact).abs() <= tolerance * exact };
            assert!(right, "{shape:?} from {offset}: {found}, expected {exact}");
        }
    }
    Ok(())
}

/// `tolerance` is absolute.
fn check_layer_norm<T: Float>(input: &[T], shape: (usize, usize), offset: usize, tolerance: f64) -> Result<()> {
    let (weight, bias) = (random::<T>(shape.1, 0.0), random::<T>(shape.1, 1.0));
    let found = run([input, &weight, &bias], offset, |stream, [input, weight, bias], output| {
        layer_norm(stream, &input, (&weight, &bias), output, shape, EPSILON.cast())
    })?;
    let (weight, bias) = (widened(&weight), widened(&bias));
    for (row, found) in widened(input).chunks(shape.1.max(1)).zip(found.chunks(shape.1.max(1))) {
        let mean = row.iter().sum::<f64>() / row.len() as f64;
        let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / row.len() as f64;
        for (i, found) in found.iter().enumerate() {
            let exact = (row[i] - mean) / (variance + f64::from(EPSILON)).sqrt() * weight[i] + bias[i];
            assert!((found - exact).abs() <= tolerance, "{shape:?} from {offset}: {found}, expected {exact}");
        }
    }
    Ok(())
}

#[test]
fn softmax_takes_any_shape_at_any_offset() -> Result<()> {
    for shape in SHAPES {
        check_softmax(&random::<f32>(shape.0 * shape.1, 0.0), shape, 0, 2e-6)?;
    }
    check_softmax(&random::<f32>(2 * 516, 0.0), (2, 516), 1, 2e-6)?;
    check_softmax(&random::<f64>(2 * 516, 0.0), (2, 516), 0, 1e-14)
}

#[test]
fn softmax_takes_extreme_items() -> Result<()> {
    for middle in [-1e4, 1e4] {
        check_softmax(&random::<f32>(2 * 33, middle), (2, 33), 0, 2e-6)?;
    }
    // A causal mask, whose first row hides everything.
    let mut masked = random::<f32>(5 * 516, 0.0);
    masked.chunks_mut(516).enumerate().for_each(|(i, row)| row[i * i * i..].fill(f32::NEG_INFINITY));
    check_softmax(&masked, (5, 516), 0, 2e-6)?;
    check_softmax(&[1.0, f32::NAN, f32::INFINITY, 1.0, f32::MAX, f32::MIN], (3, 2), 0, 0.0)
}

#[test]
fn layer_norm_takes_any_shape_at_any_offset() -> Result<()> {
    for shape in SHAPES {
        check_layer_norm(&random::<f32>(shape.0 * shape.1, 0.0), shape, 0, 5e-6)?;
    }
    check_layer_norm(&random::<f32>(2 * 516, 0.0), (2, 516), 1, 5e-6)?;
    check_layer_norm(&random::<f64>(2 * 516, 0.0), (2, 516), 0, 1e-13)
}

#[test]
fn layer_norm_loses_nothing_to_a_large_mean() -> Result<()> {
    check_layer_norm(&random::<f32>(3 * 1027, 1e6), (3, 1027), 0, 5e-6)?;
    check_layer_norm(&[12_345.678_f32; 516], (1, 516), 0, 5e-6)
}

#[test]
fn keeps_no_checks() -> Result<()> {
    let stream = stream();
    for columns in [516, 20_484] {
        let (input, mut output) = (stream.zeros::<f32>(3 * columns)?, stream.zeros(3 * columns)?);
        let line = stream.zeros(columns)?;
        assert_eq!(softmax_rows::<f32, 4, 4>(&input, &mut output, columns).plan(3, 64)?.kept_checks(), []);
        let call = normalise_rows::<f32, 4, 4>(&input, &line, &line, &mut output, columns, EPSILON);
        assert_eq!(call.plan(3, 64)?.kept_checks(), []);
    }
    Ok(())
}

#[test]
#[should_panic = "`output` needs 2 rows of 3 items"]
fn softmax_refuses_an_output_of_another_shape() {
    let stream = stream();
    softmax(&stream, &stream.zeros::<f32>(6).unwrap(), &mut stream.zeros(5).unwrap(), (2, 3)).unwrap();
}

#[test]
#[should_panic = "`bias` needs an item for each column"]
fn layer_norm_refuses_a_bias_of_another_length() {
    let stream = stream();
    let zeros = |len| stream.zeros(len).unwrap();
    layer_norm(&stream, &zeros(6), (&zeros(3), &zeros(2)), &mut zeros(6), (2, 3), EPSILON).unwrap();
}
