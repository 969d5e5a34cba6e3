//! Sets each everyday kernel against itself without the launch-time optimisations, on a small, a middling and a large
//! grid. Both sides must give the same bits.

use std::cell::RefCell;

use warpsmith::prelude::*;
use warpsmith_examples::gallery::registry::{self, UNORDERED};
use warpsmith_examples::gallery::workload::{Array, Case, Host, Launch, Size, Versus};

use crate::Result;
use crate::harness::{Row, timing};
use crate::registry::{Entry, Measure};

pub const HEADING: &str = "Kernel | 2^10 threads | 2^18 threads | 2^26 threads";
const POWERS: [u32; 3] = [10, 18, 26];
const ROUNDS: usize = 11;

/// A case for each everyday kernel that can be scaled.
pub fn cases() -> Vec<Entry> {
    let entry = |case: &'static Case| {
        let (name, scaled) = (case.name.strip_prefix("plain/")?, case.scaled?);
        let Versus::CudaC { launch, .. } = case.versus else { return None };
        let measure = Measure::Passes(Box::new(move |stream| measure(stream, case, scaled, launch)));
        Some(Entry { name: format!("passes/{name}"), title: case.title, measure })
    };
    registry::cases().filter_map(entry).collect()
}

/// A cell has the time with the optimisations over the time without, and the threads if they are not the column's.
fn measure(stream: &Stream, case: &Case, scaled: fn(usize) -> Size, launch: Launch) -> Result<Row> {
    let (mut cells, mut worst) = (Vec::new(), 0.0f64);
    for power in POWERS {
        let size = scaled(1 << power);
        let trial = Trial { stream, case, launch, size };
        let (ratio, threads) = trial.compare().map_err(|error| format!("at size {size:?}, {error}"))?;
        let actual = (threads as f64).log2().round() as u32;
        cells.push(if actual == power { format!("{ratio:.3}") } else { format!("{ratio:.3} (2^{actual})") });
        worst = worst.max(ratio);
    }
    Ok(Row { ratio: Some(worst), ..Row::new(cells.join(" | ")) })
}

/// One case at one size.
struct Trial<'a> {
    stream: &'a Stream,
    case: &'a Case,
    launch: Launch,
    size: Size,
}

#[derive(Clone, Copy)]
enum Side {
    Optimised,
    Unoptimised,
}

impl Side {
    fn of(self, call: Call<'_>) -> Call<'_> {
        match self {
            Self::Optimised => call,
            Self::Unoptimised => call.unoptimised(),
        }
    }
}

impl Trial<'_> {
    /// The ratio of the times, and the threads of the largest launch.
    fn compare(&self) -> Result<(f64, usize)> {
        let data = self.case.data(self.size, &mut fastrand::Rng::new());
        let mut arrays = data.iter().map(|host| host.upload(self.stream)).collect::<warpsmith::Result<Vec<_>>>()?;
        let threads = self.prepare(Side::Optimised, &mut arrays)?;
        self.prepare(Side::Unoptimised, &mut arrays)?;
        self.check(&data, &mut arrays)?;

        let launches = timing::enough_launches(self.stream, || self.run(Side::Unoptimised, &mut arrays))?;
        let arrays = RefCell::new(arrays);
        let batch = |side| timing::batch_of(launches, self.stream, || self.run(side, &mut arrays.borrow_mut()));
        let times = timing::interleave_for(ROUNDS, || batch(Side::Optimised), || batch(Side::Unoptimised))?;
        // A kernel that faulted while being timed may have skipped its work.
        self.stream.synchronize()?;
        Ok((times.ratio(), threads))
    }

    /// Gives the threads of the largest launch.
    fn prepare(&self, side: Side, arrays: &mut [Array]) -> Result<usize> {
        let mut threads = 0;
        (self.launch)(self.size, arrays, &mut |step, call| {
            threads = threads.max([step.grid, step.block].iter().map(|dim| dim.x * dim.y * dim.z).product());
            self.stream.device().prepare(step.grid, step.block, &side.of(call))
        })?;
        Ok(threads)
    }

    fn run(&self, side: Side, arrays: &mut [Array]) -> Result<()> {
        Ok((self.launch)(self.size, arrays, &mut |step, call| {
            self.stream.launch(step.grid, step.block, side.of(call))
        })?)
    }

    /// Runs each side on a new output. Where the order of atomics decides the last bits, the CPU is the judge.
    fn check(&self, data: &[Host], arrays: &mut [Array]) -> Result<()> {
        let last = data.len() - 1;
        self.run(Side::Optimised, arrays)?;
        let optimised = arrays[last].download(self.stream)?;
        if UNORDERED.contains(&self.case.name) {
            return Ok(self.case.check(&(self.case.expected)(self.size, data), &optimised)?);
        }
        arrays[last] = data[last].upload(self.stream)?;
        self.run(Side::Unoptimised, arrays)?;
        let unoptimised = arrays[last].download(self.stream)?;
        let (with, without) = (optimised.bytes(), unoptimised.bytes());
        if with == without {
            return Ok(());
        }
        let first = with.iter().zip(without).take_while(|(a, b)| a == b).count();
        Err(format!("the optimisations change byte {first} of the output").into())
    }
}
