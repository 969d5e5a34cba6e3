//! What the tests and the benchmark run. An array of structs is made as one of words.

use warpsmith::{AsView, AsViewMut};

use super::{Palette, recolour_by_value, recolour_from_buffer, swap_channels};
use crate::gallery::workload::*;
use crate::plain::per_item;

pub const ALL: &[Case] = &[PIXELS, STRUCT_COPY, TABLE_ARGUMENT];

const PIXELS: Case = Case {
    name: "plain/pixels",
    title: "Swap the channels of pixels",
    size: [50_000_003, 0, 0],
    awkward: LENGTHS,
    arrays: |[n, ..]| vec![(Words, n), (PoisonedWords, n)],
    expected: |_, data| exactly(|at| (data[0].words()[at].swap_bytes().rotate_right(8) ^ 0xff00_0000).into()),
    samples: 1 << 20,
    scaled: BY_LENGTH,
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[1],
        indirect: 0,
        launch: |[n, ..], arrays, launch| {
            let [input, output] = each(arrays);
            let (input, mut output) = (input.view::<u32>(), output.view_mut::<u32>());
            launch(per_item("swap_channels", n, &[n]), swap_channels(&input.cast(), &mut output.cast_mut()))
        },
    },
};

const STRUCT_COPY: Case = Case {
    name: "plain/indirect_struct_copy",
    title: "Table in a struct that is copied from a buffer",
    size: [16_000_003, 0, 0],
    awkward: LENGTHS,
    arrays: |[n, ..]| vec![(Words, n), (Words, size_of::<Palette>() / 4), (PoisonedWords, n)],
    expected: |_, data| {
        exactly(|at| (data[1].words()[1 + data[0].words()[at] as usize % 256] ^ data[1].words()[0]).into())
    },
    samples: 1 << 20,
    scaled: BY_LENGTH,
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[2],
        indirect: 0,
        launch: |[n, ..], arrays, launch| {
            let [input, palettes, output] = each(arrays);
            launch(
                per_item("recolour_from_buffer", n, &[n]),
                recolour_from_buffer(&input.view(), &palettes.view::<u32>().cast(), &mut output.view_mut()),
            )
        },
    },
};

/// The palette that is passed by value has opaque greys.
const GREY_STEP: u32 = 0x01_0101;
const OPAQUE: u32 = 0xff00_0000;

const TABLE_ARGUMENT: Case = Case {
    name: "plain/indirect_table_argument",
    title: "Table in a struct that is passed by value",
    size: [16_000_003, 0, 0],
    awkward: LENGTHS,
    arrays: |[n, ..]| vec![(Words, n), (PoisonedWords, n)],
    expected: |_, data| exactly(|at| (data[0].words()[at] % 256 * GREY_STEP + OPAQUE).into()),
    samples: 1 << 20,
    scaled: BY_LENGTH,
    versus: Versus::CudaC {
        source: include_str!("baseline.cu"),
        extents: &[1],
        indirect: 0,
        launch: |[n, ..], arrays, launch| {
            let [input, output] = each(arrays);
            let palette = Palette { mask: OPAQUE, entries: std::array::from_fn(|i| i as u32 * GREY_STEP) };
            launch(
                per_item("recolour_by_value", n, &[n, OPAQUE as usize]),
                recolour_by_value(&input.view(), &mut output.view_mut(), palette),
            )
        },
    },
};
