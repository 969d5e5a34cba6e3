//! What the tests and the benchmark run.

use fastrand::Rng;

use super::{bilateral, nv12_to_rgb, skin};
use crate::gallery::workload::*;
use crate::plain::per_item;

const SOURCE: &str = include_str!("baseline.cu");
const SPACE: f32 = 0.125;
const RANGE: f32 = 12.5;

pub const ALL: &[Case] = &[NV12_TO_RGB, BILATERAL, SKINNING];

/// A launch of `kernel` with a thread for each pixel.
fn per_pixel<'a>(kernel: &'static str, height: usize, width: usize, ints: &'a [usize]) -> Step<'a> {
    Step::new(kernel, (width.div_ceil(32), height.div_ceil(8)), (32usize, 8usize), ints)
}

/// Draws weights in groups of four, each of which adds up to 1.
fn blend_weights(len: usize, rng: &mut Rng) -> Host {
    let groups = (0..len / 4).flat_map(|_| {
        let (a, b) = (rng.f32(), rng.f32());
        [a * b, a * (1.0 - b), (1.0 - a) * b, (1.0 - a) * (1.0 - b)]
    });
    Host::Floats(groups.collect())
}

const NV12_TO_RGB: Case = Case {
    name: "plain/nv12_to_rgb",
    title: "Video frame from NV12 to RGB",
    size: [4318, 7682, 0],
    awkward: IMAGES,
    arrays: |[height, width, _]| {
        let pairs = height.div_ceil(2) * width.div_ceil(2);
        vec![(Bytes, height * width), (Bytes, 2 * pairs), (PoisonedBytes, 3 * height * width)]
    },
    expected: |[_, width, _], data| {
        exactly(move |at| {
            let pixel = at / 3;
            let pair = pixel / width / 2 * width.div_ceil(2) + pixel % width / 2;
            let (u, v) = (data[1].item(2 * pair) - 128.0, data[1].item(2 * pair + 1) - 128.0);
            let colour = [409.0 * v, -100.0 * u - 208.0 * v, 516.0 * u][at % 3];
            ((298.0 * (data[0].item(pixel) - 16.0) + colour) / 256.0).round().clamp(0.0, 255.0)
        })
    },
    samples: 200_000,
    scaled: BY_AREA,
    versus: Versus::CudaC {
        source: SOURCE,
        extents: &[],
        indirect: 0,
        launch: |size @ [height, width, _], arrays, launch| {
            let [luma, chroma, rgb] = each(arrays);
            let step = per_pixel("nv12_to_rgb", height, width, &size[..2]);
            launch(step, nv12_to_rgb(&luma.view(), &chroma.view(), &mut rgb.view_mut(), height, width))
        },
    },
};

const BILATERAL: Case = Case {
    name: "plain/bilateral",
    title: "7 × 7 bilateral filter",
    size: [2161, 3843, 3],
    awkward: &[[1, 1, 3], [1, 40, 3], [9, 2, 0], [8, 32, 1], [11, 35, 3]],
    arrays: |[height, width, _]| vec![(Floats, height * width), (PoisonedFloats, height * width)],
    expected: |[height, width, radius], data| {
        within(1e-5, move |at| {
            let (row, column) = (at / width, at % width);
            let (mut sum, mut weights) = (0.0, 0.0);
            for y in row.saturating_sub(radius)..height.min(row + radius + 1) {
                for x in column.saturating_sub(radius)..width.min(column + radius + 1) {
                    let value = data[0].item(y * width + x);
                    let distance = (y.abs_diff(row).pow(2) + x.abs_diff(column).pow(2)) as f64;
                    let difference = (value - data[0].item(at)).powi(2);
                    let weight = (-f64::from(SPACE) * distance - f64::from(RANGE) * difference).exp();
                    sum += weight * value;
                    weights += weight;
                }
            }
            sum / weights
        })
    },
    samples: 20_000,
    scaled: Some(|threads| square(threads.min(1 << 24), 3)),
    versus: Versus::CudaC {
        source: SOURCE,
        extents: &[],
        indirect: 0,
        launch: |size @ [height, width, radius], arrays, launch| {
            let [input, output] = each(arrays);
            let ints = [height, width, radius, SPACE.to_bits() as usize, RANGE.to_bits() as usize];
            let step = per_pixel("bilateral", height, width, &ints);
            let [height, width, radius] = size.map(|side| side as i32);
            launch(step, bilateral(&input.view(), &mut output.view_mut(), height, width, radius, SPACE, RANGE))
        },
    },
};

const SKINNING: Case = Case {
    name: "plain/indirect_skinning",
    title: "Skinning of vertices by four joints",
    size: [4_000_037, 67, 0],
    awkward: &[[1, 1, 0], [255, 2, 0], [256, 67, 0], [257, 5, 0], [700, 67, 0]],
    arrays: |[n, joints, _]| {
        let poses = (Signed(1.0), 12 * joints);
        vec![
            (Signed(1.0), 3 * n),
            (Indices(joints), 4 * n),
            (Made(blend_weights), 4 * n),
            poses,
            (PoisonedFloats, 3 * n),
        ]
    },
    expected: |_, data| {
        within(1e-5, move |at| {
            let vertex = at / 3;
            let pulls = (4 * vertex..4 * vertex + 4).map(|k| {
                let row = 12 * data[1].words()[k] as usize + 4 * (at % 3);
                let turned: f64 = (0..3).map(|axis| data[3].item(row + axis) * data[0].item(3 * vertex + axis)).sum();
                data[2].item(k) * (turned + data[3].item(row + 3))
            });
            pulls.sum()
        })
    },
    samples: 100_000,
    scaled: Some(|threads| [threads.min(1 << 23) - 3, 67, 0]),
    versus: Versus::CudaC {
        source: SOURCE,
        extents: &[4],
        indirect: 1,
        launch: |size @ [n, ..], arrays, launch| {
            let [rest, joints, weights, poses, moved] = each(arrays);
            let step = per_item("skin", n, &size[..1]);
            launch(step, skin(&rest.view(), &joints.view(), &weights.view(), &poses.view(), &mut moved.view_mut()))
        },
    },
};
