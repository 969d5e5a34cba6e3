//! What the tests and the benchmark run.

use warpsmith::{AsView, AsViewMut};

use super::{digest, sha256};
use crate::gallery::workload::*;
use crate::plain::per_item;

pub const ALL: &[Case] = &[SHA256];

const SHA256: Case = Case {
    name: "plain/sha256",
    title: "SHA-256 of 64 bytes",
    size: [4_000_003, 0, 0],
    awkward: &[[1, 0, 0], [259, 0, 0]],
    arrays: |[n, ..]| vec![(Bytes, 64 * n), (PoisonedWords, 8 * n)],
    expected: |_, data| exactly(|at| digest(&data[0].bytes().as_chunks().0[at / 8])[at % 8].into()),
    samples: 1 << 14,
    scaled: Some(|threads| [threads.min(1 << 23) - 3, 0, 0]),
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[1],
        indirect: 0,
        launch: |[n, ..], arrays, launch| {
            let [messages, digests] = each(arrays);
            let (messages, mut digests) = (messages.view::<u8>(), digests.view_mut::<u32>());
            launch(per_item("sha256", n, &[n]), sha256(&messages.cast(), &mut digests.cast_mut()))
        },
    },
};
