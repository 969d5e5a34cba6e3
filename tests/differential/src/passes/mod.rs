//! Launches random kernels at ragged sizes with the launch-time optimisations on and off, and compares every bit.
//!
//! A GPU runs both. The simulator makes the comparison itself, under `WARPSMITH_SELF_CHECK`.

pub mod generate;

use std::num::NonZero;
use std::process::ExitCode;
use std::sync::Mutex;
use std::{env, thread};

use warpsmith::Result;
use warpsmith::prelude::*;

use crate::random::Random;

pub struct Case {
    pub seed: u64,
    /// Of its grid.
    pub dimensions: usize,
    /// Takes the width and the height of the items, and one more number.
    pub kernel: for<'a> fn(&'a mut Memory<'_>, [usize; 3]) -> Call<'a>,
}

pub struct Memory<'a> {
    pub a: View<'a, u32>,
    pub bytes: View<'a, u8>,
    pub places: Buffer<u32>,
    pub out: ViewMut<'a, u32>,
    pub small: ViewMut<'a, u8>,
    pub bins: Buffer<u32>,
    pub sum: Buffer<u64>,
}

/// One launch and its data.
#[derive(Clone, Copy, Debug)]
struct Trial {
    numbers: [usize; 3],
    grid: (usize, usize),
    block: (usize, usize),
    factor: usize,
    /// Where each view starts in its buffer.
    offset: usize,
    data: u64,
    flaw: Flaw,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    None,
    /// This item of `places` is out of range, which at most one thread finds.
    BadPlace(usize),
    /// `bytes` is too short, which many may find.
    ShortInput,
}

#[derive(Debug, PartialEq)]
struct Outcome {
    fault: Option<String>,
    stored: (Vec<u32>, Vec<u8>),
    /// A thread that faults may lose its share of these.
    totals: Option<(Vec<u32>, Vec<u64>)>,
}

impl Trial {
    /// A kernel keeps to two blocks and two factors, since each pair is compiled.
    fn new(case: &Case, random: &mut Random) -> Self {
        let blocks: &[_] = if case.dimensions == 1 {
            &[(64, 1), (32, 1), (96, 1), (24, 1), (7, 1)]
        } else {
            &[(32, 4), (8, 8), (16, 1), (5, 3)]
        };
        let block = Random(2 * case.seed + random.word() % 2).pick(blocks);
        let factor = Random(!(2 * case.seed + random.word() % 2)).pick(&[2, 3, 4, 4, 8, 16]);
        let numbers @ [w, h, _] = [1 + random.below(48), 1 + random.below(20), 1 + random.below(40)];
        let (across, down) = if case.dimensions == 1 { (w * h, 1) } else { (w, h) };
        let spare = random.pick(&[0, 0, 0, 1, 5, -1]);
        let grid = (across.div_ceil(block.0).saturating_add_signed(spare).max(1), down.div_ceil(block.1));
        let flaws = [Flaw::BadPlace(random.below(w * h)), Flaw::BadPlace(w * h - 1), Flaw::ShortInput];
        let flaw = if random.percent(20) { random.pick(&flaws) } else { Flaw::None };
        Self { numbers, grid, block, factor, offset: random.pick(&[0, 0, 0, 1, 16]), data: random.word(), flaw }
    }

    /// Also gives whether the launch was coarsened, if `is_asked`.
    fn run(self, case: &Case, stream: &Stream, is_optimised: bool, is_asked: bool) -> Result<(Outcome, bool)> {
        let (mut random, len, start) = (Random(self.data), self.numbers[0] * self.numbers[1], self.offset);
        let words = Vec::from_iter((0..start + len).map(|_| random.word() as u32));
        let bytes = Vec::from_iter(words.iter().map(|word| (word >> 9) as u8));
        let place = |i| if self.flaw == Flaw::BadPlace(i) { u32::MAX } else { random.below(len) as u32 };
        let places = stream.upload(&Vec::from_iter((0..len).map(place)))?;
        let kept = start + if self.flaw == Flaw::ShortInput { len / 2 } else { len };
        let (a, short) = (stream.upload(&words)?, stream.upload(&bytes[..kept])?);
        let (mut out, mut small) = (stream.upload(&words)?, stream.upload(&bytes)?);
        let mut memory = Memory {
            a: a.slice(start..),
            bytes: short.slice(start..),
            places,
            out: out.slice_mut(start..),
            small: small.slice_mut(start..),
            bins: stream.zeros(8)?,
            sum: stream.zeros(1)?,
        };
        let call = (case.kernel)(&mut memory, self.numbers);
        let call = if is_optimised { call.coarsened(self.factor) } else { call.unoptimised() };
        let is_coarsened = is_asked && call.plan(self.grid, self.block)?.coarsening_factor() > 1;
        stream.launch(self.grid, self.block, call)?;
        let fault = match stream.synchronize() {
            Err(error) if error.fault().is_none() => return Err(error),
            Err(_) if self.flaw == Flaw::ShortInput => Some("some thread's".to_owned()),
            outcome => outcome.err().map(|error| error.to_string()),
        };
        let totals = Some((stream.download(&memory.bins)?, stream.download(&memory.sum)?)).filter(|_| fault.is_none());
        Ok((Outcome { fault, stored: (stream.download(&out)?, stream.download(&small)?), totals }, is_coarsened))
    }
}

#[derive(Default)]
struct Report {
    launches: usize,
    faults: usize,
    /// Of the launches whose plans were asked for, those that were coarsened.
    asked: usize,
    coarsened: usize,
    failures: Vec<String>,
}

/// Planning costs more than launching, so it is done for only this many of a kernel's launches.
const PLANNED: usize = 20;

fn try_kernel(case: &Case, device: &Device, rounds: usize, report: &Mutex<Report>) -> Result<()> {
    let (stream, mut random) = (device.new_stream()?, Random(case.seed));
    for round in 0..rounds {
        let trial = Trial::new(case, &mut random);
        let (outcome, is_coarsened) = trial.run(case, &stream, true, round < PLANNED)?;
        let plain = (!device.is_simulator()).then(|| trial.run(case, &stream, false, false)).transpose()?;
        let mut report = report.lock().unwrap();
        report.launches += 1;
        report.faults += usize::from(outcome.fault.is_some());
        report.asked += usize::from(round < PLANNED);
        report.coarsened += usize::from(is_coarsened);
        let is_unexpected = trial.flaw == Flaw::None && outcome.fault.is_some();
        if is_unexpected || plain.as_ref().is_some_and(|(plain, _)| *plain != outcome) {
            let expected = plain.map(|(plain, _)| plain.fault);
            report.failures.push(format!(
                "k{}, {trial:?}: faults with {:?}, and {expected:?} unoptimised",
                case.seed, outcome.fault
            ));
            break;
        }
    }
    Ok(())
}

/// The `main` of a generated program. `--gpu` runs it on GPU 0, `--rounds` sets the launches of each kernel, and any other
/// numbers pick kernels by their seeds.
pub fn main(libraries: &[&[Case]]) -> ExitCode {
    let (mut arguments, mut device, mut rounds, mut seeds) = (env::args().skip(1), Device::simulator(), 10, Vec::new());
    while let Some(argument) = arguments.next() {
        let understood = match argument.as_str() {
            "--gpu" => Device::cuda(0).map(|gpu| device = gpu).inspect_err(|error| eprintln!("{error}")).ok(),
            "--rounds" => arguments.next().unwrap_or_default().parse().map(|count| rounds = count).ok(),
            seed => seed.parse().map(|seed: u64| seeds.push(seed)).ok(),
        };
        if understood.is_none() {
            eprintln!("usage: [--gpu] [--rounds N] [SEED]...");
            return ExitCode::FAILURE;
        }
    }
    if device.is_simulator() && env::var_os("WARPSMITH_SELF_CHECK").is_none_or(|value| value != "1") {
        eprintln!("the simulator compares nothing unless WARPSMITH_SELF_CHECK is 1");
        return ExitCode::FAILURE;
    }
    let cases = libraries.iter().copied().flatten().filter(|case| seeds.is_empty() || seeds.contains(&case.seed));
    let (cases, report) = (Mutex::new(cases), Mutex::new(Report::default()));
    let next = || cases.lock().unwrap().next();
    let work = || {
        while let Some(case) = next() {
            let failure = try_kernel(case, &device, rounds, &report).err();
            report.lock().unwrap().failures.extend(failure.map(|error| format!("k{}: {error}", case.seed)));
        }
    };
    let workers = thread::available_parallelism().map_or(1, NonZero::get);
    thread::scope(|scope| (0..workers).for_each(|_| drop(scope.spawn(work))));
    let Report { launches, faults, asked, coarsened, failures } = report.into_inner().unwrap();
    failures.iter().for_each(|failure| println!("{failure}"));
    println!(
        "{launches} launches, {faults} with faults, {coarsened} of {asked} plans coarsened, {} differences",
        failures.len()
    );
    if failures.is_empty() && coarsened > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
