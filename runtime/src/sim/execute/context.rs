//! What all the blocks of one launch share: the code, the arguments and the memory.

use std::collections::BTreeMap;

use warpsmith_compiler::ir::{Kernel, Param, Value};
use warpsmith_compiler::launch::Launch;

use crate::fault::Fault;
use crate::log::Log;
use crate::sim::check::races::Shadow;
use crate::sim::code::{Code, Uniform};
use crate::sim::lanes::{Row, WARP_SIZE};
use crate::sim::memory::Memory;
use crate::sim::{RawView, report};

pub struct Context<'a> {
    pub kernel: &'a Kernel,
    pub code: &'a Code,
    pub launch: &'a Launch,
    /// In one block.
    pub threads: usize,
    /// A row for each of [`Code::uniforms`].
    pub uniforms: Vec<Row>,
    /// For each warp of a block, a row for each axis.
    pub thread_idx: Vec<[Row; 3]>,
    pub memory: Memory<'a>,
    pub shadow: Shadow<'a>,
    pub progress: Progress,
    /// Holds a result until the active lanes' words are copied to its register.
    pub scratch: Row,
    pub log: Log,
    pub profiler: Option<&'a mut crate::sim::Profiler>,
}

/// Running counts, from which the grid tells whether its resident blocks are getting anywhere.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// Stores that may have changed memory, and atomics that did.
    pub writes: u64,
    /// The times that some lanes ended.
    pub exits: u64,
}

impl<'a> Context<'a> {
    /// # Safety
    ///
    /// `views` must be as [`crate::sim::Program::run`] requires, for as long as this is used.
    pub unsafe fn new(
        kernel: &'a Kernel,
        code: &'a Code,
        launch: &'a Launch,
        words: &[u64],
        views: &[RawView],
    ) -> Result<Self, Fault> {
        let mut memory = Memory::new(kernel, &code.regions, &launch.shared);
        // SAFETY: the caller makes the same promise.
        let params = unsafe { bind(kernel, &mut memory, words, views) }
            .ok_or_else(|| report::internal(kernel, kernel.loc, None, "the arguments do not match the parameters"))?;
        let word = |uniform: &Uniform| match *uniform {
            Uniform::Word(word) => word,
            Uniform::Param(value) => params[&value],
            Uniform::BlockDim(axis) => launch.block[axis as usize].into(),
            Uniform::AllLive(value) => launch.variant.is_all_live(value).into(),
            Uniform::GridDim(axis) => launch.grid[axis as usize].into(),
        };
        let uniforms: Vec<_> = code.uniforms.iter().map(|uniform| [word(uniform); WARP_SIZE]).collect();

        let threads: usize = launch.block.iter().map(|&side| side as usize).product();
        let mut thread_idx = vec![[[0; WARP_SIZE]; 3]; threads.div_ceil(WARP_SIZE)];
        for thread in 0..threads {
            for (row, index) in thread_idx[thread / WARP_SIZE].iter_mut().zip(position(thread as u64, launch.block)) {
                row[thread % WARP_SIZE] = index.into();
            }
        }
        let (progress, scratch) = (Progress::default(), [0; WARP_SIZE]);
        Ok(Self {
            kernel,
            code,
            launch,
            threads,
            uniforms,
            thread_idx,
            memory,
            shadow: Shadow::new(kernel, code, launch),
            progress,
            scratch,
            log: Log::default(),
            profiler: None,
        })
    }
}

/// The index of the thread or block with this number, counting along x first.
pub fn position(number: u64, shape: [u32; 3]) -> [u32; 3] {
    let (width, height) = (u64::from(shape[0]), u64::from(shape[1]));
    [(number % width) as u32, (number / width % height) as u32, (number / width / height) as u32]
}

/// Hands each parameter its arguments, and gives the words of the scalars and lengths. Gives `None` on a mismatch.
///
/// # Safety
///
/// `views` must be as [`crate::sim::Program::run`] requires, for as long as `memory` is used.
unsafe fn bind(
    kernel: &Kernel,
    memory: &mut Memory<'_>,
    mut words: &[u64],
    mut views: &[RawView],
) -> Option<BTreeMap<Value, u64>> {
    let mut params = BTreeMap::new();
    for param in &kernel.params {
        match *param {
            Param::Scalar(value) => {
                params.insert(value, words.split_off_first()? & kernel[value].ty.mask());
            }
            Param::Array(region) => {
                memory.bind_constant(region, words.split_off(..kernel[region].layout.scalar_count() as usize)?);
            }
            Param::Slice { region, .. } | Param::Single(region) => {
                let view = *views.split_off_first()?;
                if let Param::Slice { len, .. } = *param {
                    params.insert(len, view.len);
                }
                // SAFETY: this is the view of that parameter.
                unsafe { memory.bind_buffer(region, view) };
            }
        }
    }
    (words.is_empty() && views.is_empty()).then_some(params)
}
