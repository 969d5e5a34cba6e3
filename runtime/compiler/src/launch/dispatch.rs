//! Turns the launch that the user asked for into the one that a kernel's final IR needs.

use smallvec::SmallVec;

use super::formula::Formulas;
use super::maps::{MapShape, Maps};
use crate::ir::{Coarsening, Kernel};
use crate::request::{Config, Request};

#[derive(Clone, Debug, Default)]
pub struct Dispatch {
    coarsening: Option<Coarsening>,
    formulas: Formulas,
    /// The step that gives each derived parameter.
    derived: Vec<usize>,
    /// The threads that are added to each block, as producers for its tiles.
    producers: u32,
    /// Where the stages of its tiles end in shared memory.
    stages_end: u32,
    maps: Maps,
}

impl Dispatch {
    pub fn new(code: &Kernel) -> Self {
        let mut formulas = Formulas::default();
        let derived = code.derived.iter().map(|formula| formulas.add(code, formula)).collect();
        let tiles = code.tiles.as_ref().and_then(|tiles| Some((tiles, tiles.staging?)));
        Self {
            coarsening: code.coarsening,
            formulas,
            derived,
            producers: code.producers(),
            stages_end: tiles.map_or(0, |(tiles, staging)| tiles.start(staging) + tiles.bytes(staging.stages) as u32),
            maps: Maps::new(code, code.tensor_maps(), &[]),
        }
    }

    /// The grid and block to run the code in.
    #[inline]
    pub fn config(&self, mut config: Config<u32>) -> Config<u32> {
        if let Some(Coarsening { axis, factor, .. }) = self.coarsening {
            config.grid[axis as usize] = config.grid[axis as usize].div_ceil(factor);
        }
        config.block[0] += self.producers;
        config
    }

    /// The shared memory of a block, of which the kernel's own arrays take `own`.
    #[inline]
    pub fn shared_bytes(&self, own: u32) -> u32 {
        own.max(self.stages_end)
    }

    /// What each tensor map among the parameters describes.
    #[inline]
    pub fn maps(&self, request: &Request<'_>) -> SmallVec<[MapShape; 4]> {
        self.maps.shapes(request)
    }

    /// The words that follow those of `request`. One that would take a division by zero is 0, since no thread uses it.
    #[inline]
    pub fn words(&self, request: &Request<'_>) -> SmallVec<[u64; 8]> {
        if self.derived.is_empty() {
            return SmallVec::new();
        }
        let word =
            |results: &[Option<super::formula::Outcome>], step: usize| results[step].map_or(0, |outcome| outcome.word);
        self.formulas.evaluate(request, |results| self.derived.iter().map(|&step| word(results, step)).collect())
    }
}
