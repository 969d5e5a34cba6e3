//! Pipelines that are repeated, left early, steered by memory, or many.

use warpsmith_tests::stream;

use super::*;

/// `[X0 X1 ..]`, a row of 64 x 16 matrices, and for each of them `X * X^T`.
fn grams(stream: &Stream, count: usize) -> (Buffer<bf16>, Vec<Vec<f32>>) {
    let x = numbers(64 * 16 * count, 4);
    let at = |matrix: usize, row, column| x[(row * count + matrix) * 16 + column];
    (
        upload(stream, &x),
        (0..count).map(|one| reference([64, 64, 16], |i, j| at(one, i, j), |i, j| at(one, j, i))).collect(),
    )
}

fn total(grams: &[Vec<f32>], chosen: &[usize]) -> Vec<f32> {
    (0..64 * 64).map(|at| chosen.iter().map(|&one| grams[one][at]).sum()).collect()
}

/// Round `r` lists `lens[r]` steps from `order`, and takes no more than `most` of them.
#[kernel(block = 128)]
fn rounds(x: Tensor<bf16, 2>, order: &[u32], lens: &[u32], most: usize, mut out: TensorMut<f32, 3>) {
    let mut start = 0;
    for (round, &len) in lens.iter().enumerate() {
        let first = start;
        let mut steps = pipeline(len as usize, move |k| x.window::<64, 16>(0, order[first + k] as usize * 16));
        start += len as usize;
        let (mut sum, mut taken) = (Tile::splat(0.0), 0);
        while taken < most {
            let Some(x) = steps.next() else { break };
            sum.add_product(x, x.t());
            taken += 1;
        }
        if round == 2 {
            continue;
        }
        out.at_mut(round).store(0, 0, sum);
    }
}

#[test]
fn a_pipeline_may_be_reopened_and_left_early() {
    let (stream, lens) = (stream(), [3, 0, 2, 21, 1, 12]);
    let ((x, grams), order) = (grams(&stream, 5), Vec::from_iter((0..39).map(|at| at * 7 % 5)));
    let [order_buffer, lens_buffer] =
        [&order[..], &lens].map(|all| stream.upload(&Vec::from_iter(all.iter().map(|&x| x as u32))).unwrap());
    for most in [0, 2, 100] {
        let round = |round: usize| {
            let taken = if round == 2 { 0 } else { most.min(lens[round]) };
            total(&grams, &order[lens[..round].iter().sum()..][..taken])
        };
        for lowering in LOWERINGS {
            let mut out = stream.zeros(6 * 64 * 64).unwrap();
            let call = rounds(x.tensor([64, 80]), &order_buffer, &lens_buffer, most, out.tensor_mut([6, 64, 64]));
            stream.launch(1, 128, lowering(call)).unwrap();
            assert_same(&download(&stream, &out), &Vec::from_iter((0..6).flat_map(round)), &format!("at most {most}"));
        }
    }
}

#[kernel(block = 128)]
fn nested(x: Tensor<bf16, 2>, count: usize, mut out: TensorMut<f32, 2>) {
    let mut outer = pipeline(count, |i| x.window::<64, 16>(0, i * 16));
    let (mut sum, mut column) = (Tile::splat(0.0), 0);
    while let Some(a) = outer.next() {
        let again = x.window::<64, 16>(0, column).load();
        sum.add_product(a, again.t());
        let mut inner = pipeline(column / 16, |j| (x.window::<64, 16>(0, j * 16), x.window::<64, 16>(0, j * 16)));
        while let Some((a, b)) = inner.next() {
            sum.add_product(a, b.t());
        }
        column += 16;
    }
    assert!(outer.next().is_none());
    out.store(0, 0, sum);
}

#[test]
fn pipelines_and_loads_nest() {
    let stream = stream();
    let (x, grams) = grams(&stream, 10);
    let expected = total(&grams, &Vec::from_iter((0..10).flat_map(|last| 0..=last)));
    for (number, lowering) in LOWERINGS.into_iter().enumerate() {
        let mut out = stream.zeros(64 * 64).unwrap();
        let call = lowering(nested(x.tensor([64, 160]), 10, out.tensor_mut([64, 64])));
        assert_eq!(call.plan(1, 128).unwrap().cuda_source().contains("TensorMap"), number == 0);
        stream.launch(1, 128, call).unwrap();
        assert_same(&download(&stream, &out), &expected, "nested");
    }
}

/// Its own shared memory leaves room for few stages.
#[kernel(block = 128)]
fn crowded(x: Tensor<bf16, 2>, words: usize, mut out: TensorMut<f32, 2>) {
    let (own, t) = (shared![u32; words], thread_idx().x);
    if let Some(word) = own.get_mut(words.wrapping_sub(1 + t)) {
        *word = 1;
    }
    let (mut steps, mut sum) = (pipeline(x.shape()[1] / 16, |k| x.window::<64, 16>(0, k * 16)), Tile::splat(0.0));
    while let Some(x) = steps.next() {
        sum.add_product(x, x.t());
    }
    sync_threads();
    let kept = own.last().map_or(0, |&word| word) as f32;
    out.store(0, 0, sum.map(|sum| sum * kept));
}

#[test]
fn any_number_of_stages_will_do() {
    let stream = stream();
    let (x, grams) = grams(&stream, 7);
    for stages in 1..=3 {
        let words = (stream.device().info().limits.shared_bytes - stages * 2048 - 1024) / 4;
        for lowering in LOWERINGS {
            let mut out = stream.zeros(64 * 64).unwrap();
            let call = lowering(crowded(x.tensor([64, 112]), words, out.tensor_mut([64, 64])));
            if stream.device().info().limits.shared_bytes == 227 * 1024 {
                let said = call.plan(1, 128).unwrap().optimisations().join(" ");
                assert!(said.contains(&format!("has {stages} stage")), "{said}");
            }
            stream.launch(1, 128, call).unwrap();
            assert_same(&download(&stream, &out), &total(&grams, &[0, 1, 2, 3, 4, 5, 6]), &format!("{stages} stages"));
        }
    }
}

#[kernel(block = 128)]
fn leaving(x: Tensor<bf16, 2>, mut out: TensorMut<f32, 3>, marks: &mut [u32]) {
    let (block, t) = (block_idx().x, thread_idx().x);
    let (mut steps, mut sum) = (pipeline(20, |k| x.window::<64, 16>(0, k % 2 * 16)), Tile::splat(0.0));
    for step in 0..2 {
        let Some(x) = steps.next() else { return };
        sum.add_product(x, x.t());
        if step + 1 == block {
            return;
        }
    }
    if block < 3 {
        out.at_mut(block).store(0, 0, sum);
        if t % 2 == 1 {
            return;
        }
    }
    sync_threads();
    atomic::add(&mut marks[block], 1);
}

#[test]
fn a_block_may_return_at_any_time_and_a_thread_after_the_last_tile() {
    let stream = stream();
    let (x, grams) = grams(&stream, 2);
    for lowering in LOWERINGS {
        let (mut out, mut marks) = (stream.zeros(3 * 64 * 64).unwrap(), stream.zeros(4).unwrap());
        stream.launch(4, 128, lowering(leaving(x.tensor([64, 32]), out.tensor_mut([3, 64, 64]), &mut marks))).unwrap();
        assert_same(&download(&stream, &out), &[total(&grams, &[0, 1]), vec![0.0; 2 * 64 * 64]].concat(), "leaving");
        assert_eq!(stream.download(&marks).unwrap(), [64, 0, 0, 128]);
    }
}

#[kernel(block = 128)]
fn oddities(x: Tensor<bf16, 2>, rounds: usize, mut out: TensorMut<f32, 2>, marks: &mut [u32]) {
    let (t, mut sum) = (thread_idx().x, Tile::splat(0.0));
    let mut none = pipeline(block_dim().x / 256, |k| x.window::<64, 16>(0, k * 16));
    while let Some(x) = none.next() {
        sum.add_product(x, x.t());
    }
    for _ in 0..rounds {
        // The launch proves this, but not the sum in its message.
        assert!(t < marks.len(), "{} is too far", t + marks[0] as usize);
        let x = x.window::<64, 16>(0, 0).load();
        sum.add_product(x, x.t());
    }
    out.store(0, 0, sum);
    let x = x.window::<64, 16>(0, 0).load();
    if rounds > 1 {
        sum.add_product(x, x.t());
    } else if t > 3 {
        return;
    }
    marks[t] = 1;
}

#[test]
fn an_empty_pipeline_a_proven_panic_and_a_late_return() {
    let stream = stream();
    let (x, grams) = grams(&stream, 1);
    for (lowering, rounds) in LOWERINGS.into_iter().flat_map(|lowering| [(lowering, 1), (lowering, 2)]) {
        let (mut out, mut marks) = (stream.zeros(64 * 64).unwrap(), stream.zeros(128).unwrap());
        stream
            .launch(1, 128, lowering(oddities(x.tensor([64, 16]), rounds, out.tensor_mut([64, 64]), &mut marks)))
            .unwrap();
        assert_same(&download(&stream, &out), &total(&grams, &vec![0; rounds]), "oddities");
        assert_eq!(stream.download(&marks).unwrap().iter().sum::<u32>(), if rounds > 1 { 128 } else { 4 });
    }
}
