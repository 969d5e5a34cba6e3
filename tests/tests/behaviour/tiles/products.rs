//! Products with every size of tile, and every shape, stride and alignment of tensor.

use warpsmith::half::f16;

use warpsmith_tests::stream;

use super::*;

/// How a matrix lies in its buffer. What is around it is NaN, so a read past an edge spoils the result.
#[derive(Clone, Copy, Debug)]
struct Placing {
    start: usize,
    /// The distance between rows is a multiple of this.
    pitch: usize,
    /// Between neighbours.
    step: usize,
    is_column_major: bool,
}

const ALIGNED: Placing = Placing { start: 8, pitch: 8, step: 1, is_column_major: false };
const TRANSPOSED: Placing = Placing { is_column_major: true, ..ALIGNED };
const ODD_START: Placing = Placing { start: 3, ..ALIGNED };
const ODD_PITCH: Placing = Placing { pitch: 7, ..ALIGNED };
const SPREAD: Placing = Placing { step: 2, ..ALIGNED };

impl Placing {
    fn strides(self, [rows, columns]: [usize; 2]) -> [usize; 2] {
        let pitch = |len: usize| (len * self.step + 1).next_multiple_of(self.pitch);
        if self.is_column_major { [self.step, pitch(rows)] } else { [pitch(columns), self.step] }
    }

    fn lay_out(self, shape @ [rows, columns]: [usize; 2], items: &[f32], around: f32) -> Vec<f32> {
        let [down, across] = self.strides(shape);
        let mut all = vec![around; self.start + rows * down + columns * across];
        (0..rows * columns).for_each(|at| all[self.start + at / columns * down + at % columns * across] = items[at]);
        all
    }
}

fn check<T: Factor, Out: Storage, const THREADS: usize, const R: usize, const C: usize, const K: usize>(
    size @ [m, n, k]: [usize; 3],
    placings @ [at_a, at_b, at_c]: [Placing; 3],
) {
    const UNTOUCHED: f32 = 0.5;
    let (stream, a, b) = (stream(), numbers(m * k, 1), numbers(k * n, 2));
    let sums = reference(size, |i, j| a[i * k + j], |i, j| b[i * n + j]);
    let expected =
        at_c.lay_out([m, n], &Vec::from_iter(sums.into_iter().map(|x| Out::from_f32(x).to_f32())), UNTOUCHED);
    let [a, b] =
        [at_a.lay_out([m, k], &a, f32::NAN), at_b.lay_out([k, n], &b, f32::NAN)].map(|x| upload::<T>(&stream, &x));
    for (number, lowering) in LOWERINGS.into_iter().enumerate() {
        let mut c = upload::<Out>(&stream, &vec![UNTOUCHED; expected.len()]);
        let (a, b, mut to) = (a.slice(at_a.start..), b.slice(at_b.start..), c.slice_mut(at_c.start..));
        let call = product::<T, Out, THREADS, R, C, K>(
            a.tensor_strided([m, k], at_a.strides([m, k])),
            b.tensor_strided([k, n], at_b.strides([k, n])),
            to.tensor_strided_mut([m, n], at_c.strides([m, n])),
        );
        stream.launch((m.div_ceil(R), n.div_ceil(C)), THREADS, lowering(call)).unwrap();
        let case = format!("lowering {number}, tile {R} x {C} x {K}, size {size:?}, {placings:?}");
        assert_same(&download(&stream, &c), &expected, &case);
    }
}

#[test]
fn the_largest_tile() {
    check::<bf16, bf16, 256, 128, 256, 64>([130, 267, 72], [ALIGNED; 3]);
}

#[test]
fn each_swizzle_in_each_orientation() {
    for placing in [ALIGNED, TRANSPOSED] {
        check::<bf16, f32, 128, 64, 16, 16>([70, 20, 200], [placing; 3]);
        check::<f16, f16, 128, 64, 96, 32>([64, 104, 70], [placing, placing, ALIGNED]);
        check::<bf16, bf16, 128, 64, 80, 48>([33, 88, 100], [placing, placing, ALIGNED]);
        check::<f16, f32, 128, 64, 128, 128>([40, 130, 140], [placing, placing, ALIGNED]);
    }
}

#[test]
fn several_strips_and_warpgroups() {
    for placing in [ALIGNED, TRANSPOSED] {
        check::<bf16, bf16, 128, 128, 32, 16>([140, 32, 40], [placing, ALIGNED, ALIGNED]);
        check::<bf16, bf16, 384, 192, 64, 32>([200, 40, 40], [placing, ALIGNED, ALIGNED]);
        check::<bf16, f32, 512, 256, 32, 64>([260, 32, 70], [placing, ALIGNED, ALIGNED]);
    }
}

/// With `mma.sync`, the two warpgroups are a step apart in their copies.
#[test]
fn staggered_copies_with_fewer_and_more_steps_than_stages() {
    for (steps, placing) in [(0, ALIGNED), (1, ALIGNED), (7, ALIGNED), (8, ALIGNED), (27, ALIGNED), (11, ODD_START)] {
        check::<bf16, f32, 256, 128, 128, 16>([128, 128, 16 * steps], [placing; 3]);
    }
}

#[test]
fn stores_through_tma_are_clipped() {
    check::<f16, f16, 128, 128, 192, 16>([141, 200, 16], [ALIGNED; 3]);
    check::<bf16, bf16, 128, 64, 64, 16>([3, 72, 9], [ALIGNED; 3]);
    check::<bf16, bf16, 128, 64, 64, 16>([3, 65, 9], [ALIGNED; 3]);
}

#[test]
fn any_stride_and_alignment() {
    for placing in [ODD_START, ODD_PITCH, SPREAD] {
        check::<bf16, bf16, 128, 64, 32, 32>([65, 40, 45], [placing; 3]);
        check::<bf16, f32, 128, 64, 32, 32>([65, 40, 45], [ALIGNED, placing, placing]);
    }
}

#[test]
fn any_shape() {
    let mut rng = fastrand::Rng::with_seed(3);
    let random = std::iter::repeat_with(|| [rng.usize(1..140), rng.usize(1..70), rng.usize(1..100)]).take(4);
    for size in [[1, 1, 1], [5, 3, 0], [0, 4, 4], [64, 32, 32 * 19]].into_iter().chain(random) {
        check::<bf16, bf16, 128, 64, 32, 32>(size, [ALIGNED; 3]);
    }
}

#[kernel(block = 128)]
fn shifted(x: Tensor<bf16, 2>, mut out: TensorMut<f32, 2>, row: usize, column: usize) {
    let mut sum = Tile::splat(0.0);
    sum.add_product(x.window::<64, 64>(row, column).load(), x.window::<64, 64>(0, 0).load().t());
    out.store(0, 0, sum);
    out.store(usize::MAX - 3, usize::MAX - 3, sum);
}

#[test]
fn a_window_may_start_anywhere() {
    let (stream, x) = (stream(), numbers(64 * 64, 5));
    let buffer = upload(&stream, &x);
    for (row, column) in [(0, 0), (9, 8), (3, 5), (64, 0), (0, 1 << 32), (usize::MAX, 8), (8, usize::MAX - 7)] {
        let within = |start: usize, index| start.checked_add(index).filter(|&at| at < 64);
        let a = |i, j| within(row, i).zip(within(column, j)).map_or(0.0, |(i, j)| x[i * 64 + j]);
        for lowering in LOWERINGS {
            let mut out = upload::<f32>(&stream, &[0.5; 64 * 64]);
            stream
                .launch(1, 128, lowering(shifted(buffer.tensor([64, 64]), out.tensor_mut([64, 64]), row, column)))
                .unwrap();
            assert_same(
                &download(&stream, &out),
                &reference([64; 3], a, |i, j| x[j * 64 + i]),
                &format!("{row}, {column}"),
            );
        }
    }
}

#[kernel(block = 128)]
fn grams(x: Tensor<bf16, 4>, mut out: TensorMut<f32, 4>) {
    let x = x.at(block_idx().x).at(block_idx().y).window::<64, 32>(0, 0).load();
    let mut sum = Tile::splat(0.0);
    sum.add_product(x, x.t());
    out.at_mut(block_idx().x).at_mut(block_idx().y).store(0, 0, sum);
}

#[test]
fn the_edge_of_one_matrix_does_not_lead_into_the_next() {
    // Batches, tokens, heads and features, as a projection leaves them.
    let (stream, x) = (stream(), numbers(2 * 10 * 3 * 24, 6));
    let at = |matrix: usize, token, feature| x[((matrix / 3 * 10 + token) * 3 + matrix % 3) * 24 + feature];
    let expected = Vec::from_iter(
        (0..6).flat_map(|matrix| reference([10, 10, 24], |i, j| at(matrix, i, j), |i, j| at(matrix, j, i))),
    );
    let (buffer, mut out) = (upload(&stream, &x), stream.zeros(600).unwrap());
    for (number, lowering) in LOWERINGS.into_iter().enumerate() {
        let call = lowering(grams(buffer.tensor([2, 10, 3, 24]).permute([0, 2, 1, 3]), out.tensor_mut([2, 3, 10, 10])));
        assert_eq!(call.plan((2, 3), 128).unwrap().cuda_source().contains("TensorMap"), number == 0);
        stream.launch((2, 3), 128, call).unwrap();
        assert_same(&download(&stream, &out), &expected, "grams");
    }
}

#[test]
fn a_broadcast_factor() {
    let (stream, x) = (stream(), numbers(64, 8));
    let buffer = upload::<bf16>(&stream, &x);
    for lowering in LOWERINGS {
        let (rows, mut out) = (buffer.tensor([64]).broadcast([64, 64]), stream.zeros::<f32>(64 * 64).unwrap());
        stream
            .launch(1, 128, lowering(product::<_, _, 128, 64, 64, 32>(rows, rows, out.tensor_mut([64, 64]))))
            .unwrap();
        assert_same(&download(&stream, &out), &reference([64; 3], |_, j| x[j], |_, j| x[j]), "broadcast");
    }
}

#[test]
fn real_numbers_are_within_the_stated_tolerance() {
    let (stream, mut rng, k) = (stream(), fastrand::Rng::with_seed(9), 200);
    let x = Vec::from_iter((0..64 * k).map(|_| f16::from_f32(rng.f32() * 2.0 - 1.0).to_f32()));
    let buffer = upload::<f16>(&stream, &x);
    for lowering in LOWERINGS {
        let (a, mut out) = (buffer.tensor([64, k]), stream.zeros::<f32>(64 * 64).unwrap());
        stream
            .launch(1, 128, lowering(product::<_, _, 128, 64, 64, 64>(a, a.permute([1, 0]), out.tensor_mut([64, 64]))))
            .unwrap();
        for (at, found) in download(&stream, &out).into_iter().enumerate() {
            let terms = || (0..k).map(|i| f64::from(x[at / 64 * k + i]) * f64::from(x[at % 64 * k + i]));
            let allowed = k as f64 * 2f64.powi(-22) * terms().map(f64::abs).sum::<f64>();
            assert!((f64::from(found) - terms().sum::<f64>()).abs() <= allowed, "item {at}");
        }
    }
}
