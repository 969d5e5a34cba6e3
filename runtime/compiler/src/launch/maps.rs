//! Tensor maps, which tell the tensor memory accelerator (TMA) of the matrices that windows lie in.
//!
//! Each has three axes: columns, rows, and where in the buffer a matrix starts, in units of 16 bytes. So any `at(..)` that
//! keeps the alignment is one coordinate, an edge never leads into the next matrix, and no copy can leave the buffer.

use std::sync::Arc;

use smallvec::SmallVec;

use super::formula::{Formulas, Outcome};
use crate::analysis::bindings::Bindings;
use crate::ir::{Extent, Formula, Kernel, TensorMap};
use crate::request::Request;

/// TMA takes addresses and strides in multiples of this.
const GRAIN: u64 = 16;

/// A coordinate is an `i32`. The helper in `emit` sends a window that starts past an edge to this one.
const LONGEST_AXIS: u64 = 1 << 30;

/// What the driver makes an [`EncodedMap`] from. Its elements have 16 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MapShape {
    pub address: u64,
    pub lengths: [u64; 3],
    /// Of the second and third axes, in bytes.
    pub strides: [u64; 2],
    /// The columns and rows of one copy. Its rows are swizzled across their whole width.
    pub panel: [u32; 2],
}

/// A `CUtensorMap`.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(128))]
pub struct EncodedMap(pub [u64; 16]);

#[derive(Clone, Debug, Default)]
pub(super) struct Maps {
    formulas: Formulas,
    maps: Vec<Map>,
    /// The steps whose results must be multiples of [`GRAIN`].
    offsets: Vec<usize>,
}

#[derive(Clone, Debug)]
struct Map {
    view: usize,
    element_bytes: u64,
    /// The steps that give the rows, the columns and the stride.
    steps: [usize; 3],
    window: Extent,
}

impl Maps {
    pub fn new(code: &Kernel, maps: &[TensorMap], offsets: &[Arc<Formula>]) -> Self {
        let (mut formulas, views) = (Formulas::default(), Bindings::new(code).views);
        let map = |map: &TensorMap| Map {
            view: views.iter().position(|&region| region == map.region).expect("a map is of a parameter"),
            element_bytes: code[map.region].layout.size(),
            steps: [&map.rows, &map.columns, &map.stride].map(|formula| formulas.add(code, formula)),
            window: map.window,
        };
        let maps = maps.iter().map(map).collect();
        Self { maps, offsets: offsets.iter().map(|offset| formulas.add(code, offset)).collect(), formulas }
    }

    /// Whether TMA can copy every window of this launch.
    pub fn suit(&self, request: &Request<'_>) -> bool {
        self.formulas.evaluate(request, |results| {
            self.offsets.iter().all(|&step| results[step].is_some_and(|offset| offset.word.is_multiple_of(GRAIN)))
                && self.maps.iter().all(|map| map.shape(request, results).is_some())
        })
    }

    /// For a launch that they [`suit`](Self::suit).
    #[inline]
    pub fn shapes(&self, request: &Request<'_>) -> SmallVec<[MapShape; 4]> {
        if self.maps.is_empty() {
            return SmallVec::new();
        }
        self.formulas
            .evaluate(request, |results| self.maps.iter().filter_map(|map| map.shape(request, results)).collect())
    }
}

impl Map {
    fn shape(&self, request: &Request<'_>, results: &[Option<Outcome>]) -> Option<MapShape> {
        let [Some(rows), Some(columns), Some(stride)] = self.steps.map(|step| Some(results[step]?.word)) else {
            return None;
        };
        let view = request.views[self.view];
        if ![rows, columns, stride].iter().all(|len| (1..=LONGEST_AXIS).contains(len)) {
            return None;
        }
        let slack = (view.len * self.element_bytes).checked_sub(((rows - 1) * stride + columns) * 2)?;
        let (starts, stride) = (slack / GRAIN + 1, stride * 2);
        ((view.address | stride).is_multiple_of(GRAIN) && starts <= i32::MAX as u64).then_some(MapShape {
            address: view.address,
            lengths: [columns, rows, starts],
            strides: [stride, GRAIN],
            panel: [self.window.panel(), self.window.rows],
        })
    }
}
