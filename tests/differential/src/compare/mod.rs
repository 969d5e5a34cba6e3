//! Runs generated functions every way, and reports where a result differs from plain Rust's.

mod device;
mod host_c;
mod native;

use std::num::NonZero;
use std::process::ExitCode;
use std::sync::Mutex;
use std::{array, env, fmt, thread};

use warpsmith::{Buffer, Call, Device, FaultKind};

use crate::random::Random;
use crate::scalar::Scalar;

pub const INPUT_WORDS: usize = 4;
pub const OUTPUT_WORDS: usize = 6;
const INPUTS_PER_CASE: usize = 64;
/// Enough to spread the cost of starting g++, and few enough to keep every core busy.
const MOST_CASES_PER_BATCH: usize = 50;

pub type Input = [u64; INPUT_WORDS];
pub type Output = [u64; OUTPUT_WORDS];
type Outcome = Result<Output, FaultKind>;
/// One outcome for each input, or why there are none.
type Outcomes = Result<Vec<Outcome>, String>;

pub struct Case {
    pub seed: u64,
    /// The type that each input word holds.
    pub types: [&'static str; INPUT_WORDS],
    pub native: fn(Input) -> Output,
    /// A kernel named `k{seed}`, each of whose threads runs the function on one input.
    pub kernel: for<'a> fn(&'a Buffer<Input>, &'a mut Buffer<Output>) -> Call<'a>,
}

impl Case {
    fn inputs(&self) -> Vec<Input> {
        let mut random = Random(!self.seed);
        let input = |index: usize| {
            array::from_fn(|word| match Scalar(self.types[word]) {
                scalar if random.percent([10, 50, 80, 100][index % 4]) => scalar.edge(&mut random),
                scalar => scalar.tame(&mut random),
            })
        };
        (0..INPUTS_PER_CASE).map(input).collect()
    }
}

#[derive(Default)]
pub struct Report {
    pub functions: usize,
    pub inputs: usize,
    /// The kind of each panic of plain Rust.
    pub panics: Vec<FaultKind>,
    /// The first difference of each function on each back end.
    pub differences: Vec<String>,
}

impl Report {
    fn check(&mut self, case: &Case, expected: &[Outcome], back_end: &str, actual: Outcomes) {
        let difference = match actual {
            Err(error) => Some(error),
            Ok(actual) if actual.len() != expected.len() => Some(format!("only {} results", actual.len())),
            Ok(actual) => (0..expected.len()).find(|&i| actual[i] != expected[i]).map(|i| {
                format!("on {:x?}, Rust gives {:x?} but this gives {:x?}", case.inputs()[i], expected[i], actual[i])
            }),
        };
        self.differences.extend(difference.map(|text| format!("f_{}, {back_end}: {text}", case.seed)));
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.differences.iter().try_for_each(|difference| writeln!(f, "{difference}"))?;
        write!(f, "{} functions, {} inputs, {} panics (", self.functions, self.inputs, self.panics.len())?;
        let kinds = [FaultKind::OutOfBounds, FaultKind::DivideByZero, FaultKind::Overflow, FaultKind::Panic];
        let counts = kinds.map(|kind| format!("{} {kind:?}", self.panics.iter().filter(|&&each| each == kind).count()));
        write!(f, "{}), {} differences", counts.join(", "), self.differences.len())
    }
}

/// Compares each case's plain Rust with its C on the host, and with its kernel on each of `devices`.
pub fn compare(cases: &[&Case], devices: &[Device]) -> Report {
    let workers = thread::available_parallelism().map_or(1, NonZero::get);
    let batches = Mutex::new(cases.chunks(cases.len().div_ceil(workers).clamp(1, MOST_CASES_PER_BATCH)));
    let next = || batches.lock().unwrap().next();
    let report = Mutex::new(Report::default());
    let work = || {
        while let Some(batch) = next() {
            let program = host_c::Program::build(batch);
            for case in batch {
                let inputs = case.inputs();
                let expected: Vec<_> = inputs.iter().map(|&input| native::run(case, input)).collect();
                let mut results = vec![("C on the host", program.run(case, &inputs))];
                for device in devices {
                    let name = if device.is_simulator() { "simulator" } else { "GPU" };
                    results.push((name, device::run(device, case, &inputs, &expected).map_err(|e| e.to_string())));
                }
                let mut report = report.lock().unwrap();
                report.functions += 1;
                report.inputs += inputs.len();
                report.panics.extend(expected.iter().filter_map(|outcome| outcome.err()));
                results.into_iter().for_each(|(name, actual)| report.check(case, &expected, name, actual));
            }
        }
    };
    thread::scope(|scope| (0..workers).for_each(|_| drop(scope.spawn(work))));
    let mut report = report.into_inner().unwrap();
    report.differences.sort();
    report
}

/// The `main` of a generated program. `--gpu` adds GPU 0, and any numbers pick functions by their seeds.
pub fn main(libraries: &[&[Case]]) -> ExitCode {
    let (mut devices, mut seeds) = (vec![Device::simulator()], Vec::new());
    for argument in env::args().skip(1) {
        let understood = match argument.as_str() {
            "--gpu" => Device::cuda(0).map(|gpu| devices.push(gpu)).map_err(|error| error.to_string()),
            seed => seed.parse().map(|seed: u64| seeds.push(seed)).map_err(|_| "usage: [--gpu] [SEED]...".to_owned()),
        };
        if let Err(error) = understood {
            eprintln!("{error}");
            return ExitCode::FAILURE;
        }
    }
    let all = libraries.iter().copied().flatten();
    let cases: Vec<_> = all.filter(|case| seeds.is_empty() || seeds.contains(&case.seed)).collect();
    let report = compare(&cases, &devices);
    println!("{report}");
    let mostly_values = report.panics.len() * 2 < report.inputs;
    if !mostly_values {
        eprintln!("too few inputs end in a value for this to show much");
    }
    if report.differences.is_empty() && mostly_values { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
