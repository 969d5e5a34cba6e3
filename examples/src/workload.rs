//! What the tests and benchmarks need to know about a kernel: its arrays, its launches and its right result.
//!
//! [`cases`](crate::cases) has one [`Case`] for each kernel.

use std::error::Error;

use fastrand::Rng;
use warpsmith::Result;
use warpsmith::prelude::*;

/// Up to three numbers, which each case reads in its own way. Those that it does not use are 0.
pub type Size = [usize; 3];

/// The right value of an item of the output, and how far off it may be.
pub type Expected<'a> = Box<dyn Fn(usize) -> (f64, f64) + 'a>;

/// Takes each launch of a case, to run or to plan it.
pub type Launcher<'a> = &'a mut dyn FnMut(Step<'_>, Call<'_>) -> Result<()>;

/// What each word of an output holds before a launch. Floats hold NaN.
pub const POISON: u32 = 0x0bad_0000;

/// An algorithm with a twin in CUDA C.
pub struct Case {
    pub name: &'static str,
    /// The benchmark's sizes, each with a suffix for the name. Every number that is used exceeds 1,000.
    pub timed: &'static [(&'static str, Size)],
    /// Small sizes around the edges of a block. The last one has several blocks, and uses the end of every array.
    pub awkward: &'static [Size],
    /// The inputs, and then the output.
    pub arrays: fn(Size) -> Vec<(Fill, usize)>,
    /// The array whose length tells the kernel how much to do, if there is one.
    pub extent: Option<usize>,
    pub launch: fn(Size, &mut [Array], Launcher<'_>) -> Result<()>,
    pub expected: fn(Size, &[Host]) -> Expected<'_>,
    /// The most items of an output that are worth working out on the CPU.
    pub samples: usize,
    /// How many checks stay, because their indices depend on what the kernel loads.
    pub indirect: usize,
}

/// The shape of one launch, and what its twin needs: all the case's arrays, and then `ints`.
pub struct Step<'a> {
    pub twin: &'static str,
    pub grid: Dim3,
    pub block: Dim3,
    pub ints: &'a [usize],
}

/// What an array holds at first.
#[derive(Clone, Copy)]
pub enum Fill {
    /// Uniform in `0.0..1.0`.
    Floats,
    Words,
    Bytes,
    /// Indices into an array of this length. One of them is its last.
    Indices(usize),
    /// Rising from 0 to this number.
    Starts(usize),
    PoisonedFloats,
    PoisonedWords,
}

/// An array on the host.
pub enum Host {
    Floats(Vec<f32>),
    Words(Vec<u32>),
    Bytes(Vec<u8>),
}

enum Memory {
    Floats(Buffer<f32>),
    Words(Buffer<u32>),
    Bytes(Buffer<u8>),
}

/// An array on a device. Its methods panic if it has another type of item than they name.
pub struct Array {
    memory: Memory,
    /// How much of the allocation a kernel is given.
    pub len: usize,
}

impl Case {
    /// Random inputs, and a poisoned output.
    pub fn data(&self, size: Size, rng: &mut Rng) -> Vec<Host> {
        (self.arrays)(size).into_iter().map(|(fill, len)| Host::new(fill, len, rng)).collect()
    }

    /// Arrays that serve for planning, but not for running.
    pub fn blank_arrays(&self, size: Size, stream: &Stream) -> Result<Vec<Array>> {
        let blank = |(fill, len)| {
            let memory = match fill {
                Fill::Floats | Fill::PoisonedFloats => Memory::Floats(stream.zeros(len)?),
                Fill::Bytes => Memory::Bytes(stream.zeros(len)?),
                _ => Memory::Words(stream.zeros(len)?),
            };
            Ok(Array { memory, len })
        };
        (self.arrays)(size).into_iter().map(blank).collect()
    }

    /// Queues all the launches.
    pub fn run(&self, size: Size, arrays: &mut [Array], stream: &Stream) -> Result<()> {
        (self.launch)(size, arrays, &mut |step, call| stream.launch(step.grid, step.block, call))
    }

    /// Compares `output` with the CPU's result for `data`. Of a large one: both ends, a sample, and that none is NaN.
    pub fn check(&self, size: Size, data: &[Host], output: &Host, rng: &mut Rng) -> std::result::Result<(), String> {
        let (expected, len) = ((self.expected)(size, data), output.len());
        let compare = |at| {
            let (found, (value, tolerance)) = (output.item(at), expected(at));
            if (found - value).abs() <= tolerance {
                Ok(())
            } else {
                Err(format!("{} at size {size:?}: item {at} is {found}, expected {value}", self.name))
            }
        };
        if len <= self.samples {
            return (0..len).try_for_each(compare);
        }
        let ends = (0..self.samples / 4).flat_map(|i| [i, len - 1 - i]);
        let unwritten = (0..len).filter(|&at| output.item(at).is_nan());
        ends.chain((0..self.samples / 2).map(|_| rng.usize(..len))).chain(unwritten).try_for_each(compare)
    }

    /// Runs and checks each of the awkward sizes.
    pub fn test(&self, stream: &Stream, launch: Launcher<'_>) -> std::result::Result<(), Box<dyn Error>> {
        let mut rng = Rng::with_seed(1);
        for &size in self.awkward {
            let data = self.data(size, &mut rng);
            let mut arrays = data.iter().map(|host| host.upload(stream)).collect::<Result<Vec<_>>>()?;
            (self.launch)(size, &mut arrays, launch)?;
            self.check(size, &data, &arrays[data.len() - 1].download(stream)?, &mut rng)?;
        }
        Ok(())
    }
}

impl Host {
    fn new(fill: Fill, len: usize, rng: &mut Rng) -> Self {
        match fill {
            Fill::Floats => Self::Floats((0..len).map(|_| rng.f32()).collect()),
            Fill::Words => Self::Words((0..len).map(|_| rng.u32(..)).collect()),
            Fill::Bytes => {
                let mut bytes = vec![0; len];
                rng.fill(&mut bytes);
                Self::Bytes(bytes)
            }
            Fill::Indices(end) => {
                Self::Words((0..len).map(|i| if i == len / 2 { end - 1 } else { rng.usize(..end) } as u32).collect())
            }
            Fill::Starts(end) => {
                let mut starts: Vec<u32> = (2..len).map(|_| rng.u32(..=end as u32)).chain([0, end as u32]).collect();
                starts.sort_unstable();
                Self::Words(starts)
            }
            Fill::PoisonedFloats => Self::Floats(vec![f32::NAN; len]),
            Fill::PoisonedWords => Self::Words(vec![POISON; len]),
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Floats(items) => items.len(),
            Self::Words(items) => items.len(),
            Self::Bytes(items) => items.len(),
        }
    }

    pub fn item(&self, at: usize) -> f64 {
        match self {
            Self::Floats(items) => items[at].into(),
            Self::Words(items) => items[at].into(),
            Self::Bytes(items) => items[at].into(),
        }
    }

    pub fn upload(&self, stream: &Stream) -> Result<Array> {
        self.upload_first(self.len(), stream)
    }

    /// Copies the first `len` items to an allocation of just that size.
    pub fn upload_first(&self, len: usize, stream: &Stream) -> Result<Array> {
        let memory = match self {
            Self::Floats(items) => Memory::Floats(stream.upload(&items[..len])?),
            Self::Words(items) => Memory::Words(stream.upload(&items[..len])?),
            Self::Bytes(items) => Memory::Bytes(stream.upload(&items[..len])?),
        };
        Ok(Array { memory, len })
    }

    pub fn floats(&self) -> &[f32] {
        if let Self::Floats(items) = self { items } else { panic!("not floats") }
    }

    pub fn words(&self) -> &[u32] {
        if let Self::Words(items) = self { items } else { panic!("not words") }
    }

    pub fn bytes(&self) -> &[u8] {
        if let Self::Bytes(items) = self { items } else { panic!("not bytes") }
    }
}

impl Array {
    pub fn download(&self, stream: &Stream) -> Result<Host> {
        Ok(match self.memory {
            Memory::Floats(_) => Host::Floats(stream.download(&self.floats())?),
            Memory::Words(_) => Host::Words(stream.download(&self.words())?),
            Memory::Bytes(_) => Host::Bytes(stream.download(&self.bytes())?),
        })
    }

    pub fn floats(&self) -> View<'_, f32> {
        if let Memory::Floats(buffer) = &self.memory { buffer.slice(..self.len) } else { panic!("not floats") }
    }

    pub fn words(&self) -> View<'_, u32> {
        if let Memory::Words(buffer) = &self.memory { buffer.slice(..self.len) } else { panic!("not words") }
    }

    pub fn bytes(&self) -> View<'_, u8> {
        if let Memory::Bytes(buffer) = &self.memory { buffer.slice(..self.len) } else { panic!("not bytes") }
    }

    pub fn floats_mut(&mut self) -> ViewMut<'_, f32> {
        if let Memory::Floats(buffer) = &mut self.memory { buffer.slice_mut(..self.len) } else { panic!("not floats") }
    }

    pub fn words_mut(&mut self) -> ViewMut<'_, u32> {
        if let Memory::Words(buffer) = &mut self.memory { buffer.slice_mut(..self.len) } else { panic!("not words") }
    }
}
