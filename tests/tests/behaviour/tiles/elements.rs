//! What is done to tiles in registers, and how stores are ordered.

use warpsmith::tile::Column;
use warpsmith_tests::stream;

use super::*;

#[kernel(block = THREADS)]
fn positions<const THREADS: usize, const R: usize>(x: Tensor<bf16, 2>, mut out: TensorMut<f32, 2>) {
    let mut sum = Tile::<f32, R, 128>::splat(1.0);
    sum.add_product(x.window::<R, 16>(0, 0).load(), x.window::<16, 128>(0, 0).load());
    let rows = Tile::<u16, R, 128>::splat(0).map_indexed(|row, _, _| row as u16);
    let columns = rows.map_indexed(|_, column, _| [column as u8, 2]);
    let both = rows.zip(columns, |row, [column, by]| f32::from(row) * 1000.0 + f32::from(column * by));
    out.store(0, 0, sum.zip(both, |sum, both| sum + both));
}

#[test]
fn each_element_knows_its_position() {
    let stream = stream();
    let (x, numbers) = (square(&stream).0, numbers(64 * 64, 7));
    let at = |i, j| if i < 64 && j < 64 { numbers[i * 64 + j] } else { 0.0 };
    let mut expected = reference([128, 128, 16], at, at);
    expected.iter_mut().enumerate().for_each(|(at, x)| *x += (1 + at / 128 * 1000 + at % 128 * 2) as f32);
    for lowering in LOWERINGS {
        let [mut one, mut two] = [(); 2].map(|()| stream.zeros(128 * 128).unwrap());
        stream.launch(1, 128, lowering(positions::<128, 128>(x.tensor([64, 64]), one.tensor_mut([128, 128])))).unwrap();
        stream.launch(1, 256, lowering(positions::<256, 128>(x.tensor([64, 64]), two.tensor_mut([128, 128])))).unwrap();
        [one, two].iter().for_each(|out| assert_same(&download(&stream, out), &expected, "positions"));
    }
}

#[kernel(block = 128)]
fn centre(x: Tensor<f32, 2>, mut out: TensorMut<f32, 2>) {
    let tile = Tile::<f32, 128, 48>::splat(0.0).map_indexed(|row, column, _| x[[row, column]]);
    let (sums, tops) = (tile.reduce_rows(|a, b| a + b), tile.reduce_rows(f32::max));
    let shift = sums.zip(tops, |sum, top| sum - 10.0 * top).zip(Column::splat(3.0), |a, b| a * b).map(|x| x + 1.0);
    out.store(0, 0, tile.map_rows(shift, |x, shift| x + shift));
}

#[test]
fn rows_are_reduced_and_spread() {
    let stream = stream();
    let x = Vec::from_iter(numbers(128 * 48, 1).into_iter().enumerate().map(|(at, x)| x * (at / 48) as f32));
    let shift =
        |row: &[f32]| (row.iter().sum::<f32>() - 10.0 * row.iter().fold(f32::MIN, |a, &b| a.max(b))) * 3.0 + 1.0;
    let expected = Vec::from_iter(x.chunks(48).flat_map(|row| row.iter().map(move |x| x + shift(row))));
    let buffer = upload::<f32>(&stream, &x);
    for lowering in LOWERINGS {
        let mut out = stream.zeros(x.len()).unwrap();
        stream.launch(1, 128, lowering(centre(buffer.tensor([128, 48]), out.tensor_mut([128, 48])))).unwrap();
        assert_same(&download(&stream, &out), &expected, "centre");
    }
}

#[device]
fn squared(x: Tensor<bf16, 2>) -> Tile<f32, 64, 64> {
    let (x, mut sum) = (x.window::<64, 64>(0, 0).load(), Tile::splat(0.0));
    sum.add_product(x, x);
    sum
}

#[device]
#[inline(never)]
fn clamped(x: f32) -> bf16 {
    bf16::from_f32(x.clamp(-8.0, 8.0))
}

#[kernel(block = 128)]
fn chained(x: Tensor<bf16, 2>, mut out: TensorMut<f32, 2>) {
    let (left, right) = (squared(x).map(clamped), x.window::<64, 64>(0, 0).load());
    let mut sums = [Tile::splat(0.0); 2];
    for (index, sum) in sums.iter_mut().enumerate() {
        (0..=index).for_each(|_| sum.add_product(left, right));
    }
    let before = sums[0];
    sums[0].add_product(left, right);
    out.store(0, 0, before.zip(sums[0], |a, b| a + b).zip(sums[1], |a, b| a + b));
}

#[test]
fn tiles_are_values_and_may_be_factors() {
    let stream = stream();
    let ((x, square), numbers) = (square(&stream), numbers(64 * 64, 7));
    let expected = reference([64; 3], |i, j| 5.0 * square[i * 64 + j].clamp(-8.0, 8.0), |i, j| numbers[i * 64 + j]);
    for lowering in LOWERINGS {
        let mut out = stream.zeros(64 * 64).unwrap();
        stream.launch(1, 128, lowering(chained(x.tensor([64, 64]), out.tensor_mut([64, 64])))).unwrap();
        assert_same(&download(&stream, &out), &expected, "chained");
    }
}

#[kernel(block = 128)]
fn in_place(x: Tensor<bf16, 2>, mut out: TensorMut<f32, 2>, totals: &mut [f32]) {
    let sum = squared(x).map_indexed(|row, column, sum| sum + out[[column, row]]);
    out.store(0, 0, sum);
    let staged = shared![f32; 64 * 64];
    TensorMut::new(staged, [64, 64]).store(0, 0, sum);
    let t = thread_idx().x;
    let total = block::sum(staged[t * 32]);
    if t < 64 {
        totals[t] = total + out[[t, 63 - t]];
    }
}

#[test]
fn a_store_acts_at_once() {
    let (stream, old) = (stream(), numbers(64 * 64, 2));
    let (x, square) = square(&stream);
    let expected = Vec::from_iter((0..64 * 64).map(|at| square[at] + old[at % 64 * 64 + at / 64]));
    let total: f32 = expected.iter().step_by(32).sum();
    for lowering in LOWERINGS {
        let (mut out, mut totals) = (upload(&stream, &old), stream.zeros(64).unwrap());
        stream.launch(1, 128, lowering(in_place(x.tensor([64, 64]), out.tensor_mut([64, 64]), &mut totals))).unwrap();
        assert_same(&download(&stream, &out), &expected, "in place");
        assert_same(
            &download(&stream, &totals),
            &Vec::from_iter((0..64).map(|t| total + expected[t * 63 + 63])),
            "totals",
        );
    }
}

#[test]
fn blocks_that_store_to_one_place_race() {
    let stream = Device::simulator().default_stream();
    let (x, mut out, mut totals) = (square(&stream).0, stream.zeros(64 * 64).unwrap(), stream.zeros(64).unwrap());
    stream.launch(2, 128, in_place(x.tensor([64, 64]), out.tensor_mut([64, 64]), &mut totals)).unwrap();
    assert_eq!(stream.synchronize().unwrap_err().fault().unwrap().kind(), FaultKind::DataRace);
}

/// Each block takes a part of the depth, and adds its share to the result.
#[kernel(block = 128)]
fn split(x: Tensor<bf16, 2>, extra: Option<Tensor<bf16, 2>>, mut out: TensorMut<f32, 2>) {
    let (start, mut sum) = (block_idx().x * 32, Tile::splat(0.0));
    sum.add_product(x.window::<64, 32>(0, start).load(), x.window::<32, 64>(start, 0).load());
    if let Some(extra) = extra {
        sum.add_product(extra.window::<64, 64>(0, 0).load(), extra.window::<64, 64>(0, 0).load());
    }
    sum.for_each(|row, column, share| {
        if let Some(total) = out.get_mut([row, column]) {
            atomic::add(total, share);
        }
    });
}

#[test]
fn a_closure_may_write_and_an_absent_factor_costs_nothing() {
    let stream = stream();
    let (x, square) = square(&stream);
    for (number, lowering) in LOWERINGS.into_iter().enumerate() {
        let mut out = stream.zeros(40 * 64).unwrap();
        let call = lowering(split(x.tensor([64, 64]), None, out.tensor_mut([40, 64])));
        assert_eq!(call.plan(2, 128).unwrap().cuda_source().contains("TensorMap"), number == 0);
        stream.launch(2, 128, call).unwrap();
        assert_same(&download(&stream, &out), &square[..40 * 64], "split");
    }
}
