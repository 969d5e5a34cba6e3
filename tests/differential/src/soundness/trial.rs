//! The arguments of one launch, and what the simulator makes of them.

use warpsmith::{AsView, AsViewMut, Buffer, Plan, Result, Stream};

use super::Case;
use crate::random::Random;
use crate::scalar::Scalar;

/// A length that suffices for most kernels, given low arguments.
pub const LONG: usize = 256;
/// The most elements by which a view starts into its buffer.
const MOST_OFFSET: usize = 4;
pub const TABLE: [u32; 8] = [3, 0, 7, 1, 8, 2, 5, 9];

#[derive(Clone, Copy, Debug)]
pub struct Trial {
    pub grid: [usize; 3],
    pub block: [usize; 3],
    /// Of `a`, `b`, `out` and the shared `tile`.
    pub lens: [usize; 4],
    /// Of `a` and `b` in their buffer, in elements.
    pub offsets: [usize; 2],
    /// `n`, `m`, `c` and `d`.
    pub numbers: [u64; 4],
}

impl Trial {
    /// One whose lengths are all `LONG`.
    pub fn new(case: &Case, random: &mut Random) -> Self {
        let wild = random.pick(&[0, 0, 25, 60]);
        let number = |name| match Scalar(name) {
            scalar if random.percent(wild) => scalar.limit(random),
            _ if random.percent(15) => random.pick(&[0, 16, 17]),
            scalar => scalar.tame(random),
        };
        let numbers = ["usize", "usize", case.types[0], case.types[1]].map(number);
        Self {
            grid: random.pick(&[[1, 1, 1], [1, 1, 1], [2, 1, 1], [3, 1, 1], [2, 2, 1], [1, 2, 2]]),
            block: random.pick(&[
                [1, 1, 1],
                [2, 1, 1],
                [4, 1, 1],
                [5, 1, 1],
                [8, 1, 1],
                [3, 2, 1],
                [2, 2, 2],
                [33, 1, 1],
            ]),
            lens: [LONG; 4],
            offsets: [(); 2].map(|()| random.pick(&[0, 0, 1, 2, MOST_OFFSET])),
            numbers,
        }
    }

    /// The kernel's last five arguments.
    pub fn words(&self) -> [u64; 5] {
        let [n, m, c, d] = self.numbers;
        [self.lens[3] as u64, n, m, c, d]
    }
}

/// What `a` and `b` are views of. The items are low enough to serve as indices.
pub fn item(index: usize) -> u32 {
    (index * 7 % 23) as u32
}

/// A simulator, with the buffers for any trial.
pub struct Rig {
    stream: Stream,
    input: Buffer<u32>,
    out: Buffer<u32>,
    sum: Buffer<u64>,
}

impl Rig {
    pub fn new(stream: Stream) -> Result<Self> {
        let input = stream.upload(&(0..LONG + MOST_OFFSET).map(item).collect::<Vec<_>>())?;
        Ok(Self { input, out: stream.zeros(LONG)?, sum: stream.zeros(1)?, stream })
    }

    pub fn launch(&mut self, case: &Case, trial: &Trial) -> Result<()> {
        let stream = self.stream.clone();
        self.with_call(case, trial, |grid, block, call| stream.launch(grid, block, call))?;
        stream.synchronize()
    }

    pub fn plan(&mut self, case: &Case, trial: &Trial) -> Result<Plan> {
        self.with_call(case, trial, |grid, block, call| call.unoptimised().plan(grid, block))
    }

    pub fn check_count(&mut self, case: &Case, trial: &Trial) -> Result<usize> {
        self.with_call(case, trial, |_, _, call| warpsmith::__private::check_count(&call))
    }

    /// What a launch leaves in `out` and then `sum`, if they start as zeros.
    pub fn results(&mut self, case: &Case, trial: &Trial) -> Result<Vec<u64>> {
        self.stream.fill(&mut self.out, 0)?;
        self.stream.fill(&mut self.sum, 0)?;
        self.launch(case, trial)?;
        let out = self.stream.download(&self.out.slice(0..trial.lens[2]))?;
        Ok(out.into_iter().map(u64::from).chain(self.stream.download(&self.sum)?).collect())
    }

    fn with_call<R>(
        &mut self,
        case: &Case,
        trial: &Trial,
        then: impl FnOnce(Shape, Shape, warpsmith::Call<'_>) -> R,
    ) -> R {
        let [a, b] = [0, 1].map(|k| self.input.slice(trial.offsets[k]..trial.offsets[k] + trial.lens[k]));
        let mut out = self.out.slice_mut(0..trial.lens[2]);
        then(
            trial.grid.into(),
            trial.block.into(),
            (case.kernel)(&a, &b, &mut out, &mut self.sum, TABLE, trial.words()),
        )
    }
}

type Shape = (usize, usize, usize);
