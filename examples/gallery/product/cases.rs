//! What the tests and the benchmark run. A size is `m`, `n` and `k`.

use super::product;
use crate::gallery::workload::*;
use crate::plain::product::expected;

const SIDE: usize = 4096;

pub const ALL: &[Case] = &[Case {
    name: "gallery/product",
    title: "Matrix product, 4096³ f32",
    size: [SIDE; 3],
    awkward: &[[5, 7, 9]],
    arrays: |[m, n, k]| vec![(Signed(1.0), m * k), (Signed(1.0), k * n), (PoisonedFloats, m * n)],
    // TF32 would be off by about 5e-3.
    expected: |[_, n, k], data| within(1e-3, move |at| expected(data[0].floats(), data[1].floats(), n, k, at)),
    samples: 4 * SIDE,
    scaled: None,
    versus: Versus::Peer {
        peer: Peer::CublasProduct,
        work: Work::Flops(2 * SIDE * SIDE * SIDE),
        target: Some(1.15),
        queue: |[m, n, k], arrays, stream| {
            let [a, b, c] = each(arrays);
            product(stream, &a.view(), &b.view(), &mut c.view_mut(), (m, n, k))
        },
    },
}];
