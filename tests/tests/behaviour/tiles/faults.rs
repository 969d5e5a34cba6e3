//! A fault in a kernel with tiles is an error, and never a hang or a stray write.

use warpsmith_tests::stream;

use super::*;

const FAR: u32 = 1 << 30;

/// One place of each kind that can fault. `PLACE` picks the one that uses `index`.
#[kernel(block = 128)]
fn faulty<const PLACE: u8>(
    x: Tensor<bf16, 3>,
    index: &[u32],
    steps: usize,
    mut out: TensorMut<f32, 2>,
    own: &mut [u32],
) {
    let t = thread_idx().x;
    if PLACE == 0 {
        own[index[t] as usize + t] = 1;
    }
    let mut stages = pipeline(steps, |k| x.at(if PLACE == 1 { index[k] as usize } else { 0 }).window::<64, 64>(0, 0));
    let (mut sum, mut step) = (Tile::splat(0.0), 0);
    while let Some(x) = stages.next() {
        sum.add_product(x, x);
        match PLACE {
            2 => own[index[(t + step) % 128] as usize + t] += 1,
            3 => assert!(index[step] == 0, "step {step} is bad"),
            4 => own[t] = 7 / (FAR - index[t]),
            _ => {}
        }
        step += 1;
    }
    if PLACE == 5 {
        // Only the fault ends this loop.
        for round in 0usize.. {
            own[round * 128 + t] = 1;
        }
    }
    let sum = sum.map_indexed(|row, _, sum| if PLACE == 6 { sum + [0.0, 1.0][index[row] as usize] } else { sum });
    out.store(0, 0, sum);
}

fn check<const PLACE: u8>(message: &str) {
    let stream = stream();
    let (x, square) = square(&stream);
    for (lowering, is_bad) in LOWERINGS.into_iter().flat_map(|lowering| [(lowering, true), (lowering, PLACE == 5)]) {
        let index = stream.upload(&Vec::from_iter((0..128).map(|at| if at == 5 && is_bad { FAR } else { 0 }))).unwrap();
        let (mut out, mut own) = (stream.zeros(64 * 64).unwrap(), stream.zeros(128).unwrap());
        let call = faulty::<PLACE>(x.tensor([1, 64, 64]), &index, 12, out.tensor_mut([64, 64]), &mut own);
        stream.launch(1, 128, lowering(call)).unwrap();
        match stream.synchronize() {
            Err(error) => {
                assert!(is_bad && error.to_string().contains(message) && error.to_string().contains(file!()), "{error}")
            }
            Ok(()) if is_bad => panic!("the fault was lost"),
            Ok(()) => {
                assert_same(&download(&stream, &out), &Vec::from_iter(square.iter().map(|x| 12.0 * x)), "no fault")
            }
        }
    }
}

#[test]
fn in_one_thread_before_the_pipeline() {
    check::<0>("the len is 128 but the index is 1073741829");
}

#[test]
fn in_the_closure() {
    check::<1>("axis 0 has length 1 but the index is 1073741824");
}

#[test]
fn in_one_thread_between_products() {
    check::<2>("the len is 128 but the index is 10737418");
    check::<4>("divide by zero");
}

#[test]
fn in_the_whole_block_between_products() {
    check::<3>("step 5 is bad");
}

#[test]
fn in_a_loop_that_nothing_else_ends() {
    check::<5>("the len is 128");
}

#[test]
fn in_a_map() {
    check::<6>("the len is 2 but the index is 1073741824");
}

#[test]
fn too_many_steps() {
    let stream = stream();
    let (x, index) = (square(&stream).0, stream.zeros(128).unwrap());
    let (mut out, mut own) = (stream.zeros(64 * 64).unwrap(), stream.zeros(128).unwrap());
    stream
        .launch(1, 128, faulty::<9>(x.tensor([1, 64, 64]), &index, usize::MAX, out.tensor_mut([64, 64]), &mut own))
        .unwrap();
    let error = stream.synchronize().unwrap_err().to_string();
    assert!(error.contains("a pipeline has at most 4194304 steps, and this one has 18446744073709551615"), "{error}");
}

/// The first check would prove the second, if a thread that failed it went no further.
#[kernel(block = 128)]
fn implied(x: Tensor<bf16, 2>, rows: &[u32], at: &u32, mut out: TensorMut<f32, 2>) {
    let at = *at as usize;
    assert!(at + thread_idx().x < rows.len());
    let (x, mut sum) = (x.window::<64, 64>(rows[at] as usize, 0).load(), Tile::splat(0.0));
    sum.add_product(x, x);
    out.store(0, 0, sum);
}

#[test]
fn a_threads_own_check_proves_nothing_for_the_block() {
    let stream = stream();
    let (x, rows, at) = (square(&stream).0, stream.zeros(128).unwrap(), stream.upload(&[FAR]).unwrap());
    let mut out = stream.zeros(64 * 64).unwrap();
    let call = implied(x.tensor([64, 64]), &rows, &at, out.tensor_mut([64, 64]));
    assert_eq!(call.plan(1, 128).unwrap().kept_checks().len(), 2);
    stream.launch(1, 128, call).unwrap();
    assert!(stream.synchronize().unwrap_err().fault().is_some());
}

/// In each case a thread goes on after a check, or past its place, and the block must not rely on that check.
#[kernel(block = 128)]
fn outlived<const CASE: u8>(x: Tensor<bf16, 3>, far: &[u32], n: usize, mut out: TensorMut<f32, 3>) {
    let (t, mut sum) = (thread_idx().x, Tile::<f32, 64, 64>::splat(0.0));
    let at = if CASE == 1 { (far[0] as usize) << 2 } else { far[0] as usize };
    match CASE {
        0 => assert!(at < out.shape()[0], "thread {t} is lost"),
        1 => assert!(at <= t + 200, "it is lost"),
        2 if at >= out.shape()[0] => {
            if t < 3 {
                panic!("one is lost")
            } else {
                panic!("another is lost")
            }
        }
        // Only the closure's fault ends this loop.
        3 => {
            for round in 0..n.wrapping_sub(5) {
                let mut steps = pipeline(1, |_| x.at(round).window::<64, 64>(0, 0));
                while let Some(x) = steps.next() {
                    sum.add_product(x, x);
                }
            }
        }
        // The step at fault is never taken.
        4 => {
            let mut steps = pipeline(200, |k| x.at(k / 150).window::<64, 64>(0, 0));
            if let Some(x) = steps.next() {
                sum.add_product(x, x);
            }
        }
        _ => {}
    }
    out.at_mut(if CASE < 3 { at } else { 0 }).store(0, 0, sum);
}

#[test]
fn the_block_does_not_go_on_as_if_a_failed_check_had_held() {
    fn check<const CASE: u8>(message: &str) {
        let stream = stream();
        let (x, far, mut out) = (square(&stream).0, stream.upload(&[FAR]).unwrap(), stream.zeros(64 * 64).unwrap());
        for lowering in LOWERINGS {
            let call = outlived::<CASE>(x.tensor([1, 64, 64]), &far, 2, out.tensor_mut([1, 64, 64]));
            stream.launch(1, 128, lowering(call)).unwrap();
            let error = stream.synchronize().unwrap_err();
            assert!(error.fault().is_some() && error.to_string().contains(message), "{error}");
        }
    }
    check::<0>("is lost");
    // On a GPU another warp may get to the next check first.
    check::<1>("");
    check::<2>("is lost");
    check::<3>("axis 0 has length 1 but the index is 1");
    check::<4>("axis 0 has length 1 but the index is 1");
}
