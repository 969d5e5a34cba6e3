//! What the tests and the benchmark run.

use warpsmith::{AsView, AsViewMut};

use super::{INVERSE, MODULUS, ROUNDS, powers, powers_by_carries};
use crate::gallery::workload::*;
use crate::plain::BLOCK;

pub const ALL: &[Case] = &[WIDE, BY_CARRIES];

const WIDE: Case = Case {
    name: "plain/montgomery",
    title: "Montgomery product, 256 bits",
    size: [1_048_579, 0, 0],
    awkward: &[[1, 0, 0], [259, 0, 0]],
    arrays: |[n, ..]| vec![(Words, 8 * n), (PoisonedWords, 8 * n)],
    expected: |_, data| exactly(|at| expected(data[0].words().as_chunks().0[at / 8])[at % 8].into()),
    samples: 600,
    scaled: Some(|threads| [threads.min(1 << 22) - 3, 0, 0]),
    versus: Versus::cuda_c(include_str!("baseline.cu"), |size @ [n, ..], arrays, launch| {
        let [input, output] = each(arrays);
        let step = Step::new("montgomery", n.div_ceil(BLOCK), BLOCK, &size[..1]);
        launch(step, powers(&input.view(), &mut output.view_mut(), n))
    }),
};

const BY_CARRIES: Case = Case {
    name: "plain/montgomery_carries",
    title: "The same, with `overflowing_add` for `u128`",
    versus: Versus::cuda_c(include_str!("baseline.cu"), |size @ [n, ..], arrays, launch| {
        let [input, output] = each(arrays);
        let step = Step::new("montgomery", n.div_ceil(BLOCK), BLOCK, &size[..1]);
        launch(step, powers_by_carries(&input.view::<u32>().cast(), &mut output.view_mut::<u32>().cast_mut(), n))
    }),
    ..WIDE
};

/// The same power on the CPU, with limbs of 32 bits.
fn expected(mut base: [u32; 8]) -> [u32; 8] {
    base[7] &= u32::MAX >> 3;
    let modulus: [u32; 8] = std::array::from_fn(|at| (MODULUS[at / 2] >> (at % 2 * 32)) as u32);
    (0..ROUNDS).fold(base, |power, _| {
        let mut wide = [0; 17];
        for (at, &limb) in base.iter().enumerate() {
            add_multiple(&mut wide[at..], power, limb);
            let clearing = wide[at].wrapping_mul(INVERSE as u32);
            add_multiple(&mut wide[at..], modulus, clearing);
        }
        let mut reduced: [u32; 8] = std::array::from_fn(|at| wide[8 + at]);
        if reduced.iter().rev().ge(modulus.iter().rev()) {
            // The modulus is odd, so this is its negation.
            let negated = std::array::from_fn(|at| !modulus[at] + u32::from(at == 0));
            add_multiple(&mut reduced, negated, 1);
        }
        reduced
    })
}

/// Adds `number * factor` to `sum`, and drops what does not fit.
fn add_multiple(sum: &mut [u32], number: [u32; 8], factor: u32) {
    let mut carry = 0;
    for (at, limb) in sum.iter_mut().enumerate() {
        carry += u64::from(*limb) + number.get(at).map_or(0, |&limb| u64::from(limb) * u64::from(factor));
        (*limb, carry) = (carry as u32, carry >> 32);
    }
}
