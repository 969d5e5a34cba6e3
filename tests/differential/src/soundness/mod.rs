//! Launches generated kernels at the lengths where a wrong proof shows: just long enough, and one too short.
//!
//! The simulator's self-check tests every proven fact, so a wrong one is a panic. The code that rests on the
//! claims is then run as C on the host, and must agree with the simulator. Where that finds a loop that never ends, the C
//! must stay in a loop that is held.

mod host_c;
mod trial;

use std::num::NonZero;
use std::process::ExitCode;
use std::sync::Mutex;
use std::{env, fmt, thread};

use warpsmith::{Buffer, Call, Device, FaultKind, View, ViewMut};

use self::host_c::Sample;
use self::trial::{Rig, Trial};
use crate::random::Random;

/// Kernels whose C is built together.
const BATCH: usize = 25;
/// How many of a kernel's rounds are also run as C.
const SAMPLED_ROUNDS: usize = 2;

/// One wrong proof can fail hundreds of kernels.
const MOST_SHOWN: usize = 5;

/// Takes `a`, `b`, `out`, `sum`, `table`, and the words of `room`, `n`, `m`, `c` and `d`.
pub type Launcher =
    for<'a> fn(&'a View<u32>, &'a View<u32>, &'a mut ViewMut<u32>, &'a mut Buffer<u64>, [u32; 8], [u64; 5]) -> Call<'a>;

pub struct Case {
    pub seed: u64,
    /// Of `c` and `d`.
    pub types: [&'static str; 2],
    /// Whether threads work together, so that they cannot run as C one after another.
    pub is_collective: bool,
    /// A kernel named `k{seed}`.
    pub kernel: Launcher,
}

#[derive(Default)]
struct Report {
    kernels: usize,
    launches: usize,
    faults: usize,
    /// Of those faults.
    endless: usize,
    /// Pairs of launches, of which one is just long enough and the other one too short.
    edges: usize,
    /// Summed over one launch of each round that can end without a fault.
    checks: usize,
    kept_checks: usize,
    run_as_c: usize,
    failures: Vec<String>,
}

impl Report {
    fn add(&mut self, other: Self) {
        self.kernels += other.kernels;
        self.launches += other.launches;
        self.faults += other.faults;
        self.endless += other.endless;
        self.edges += other.edges;
        self.checks += other.checks;
        self.kept_checks += other.kept_checks;
        self.run_as_c += other.run_as_c;
        self.failures.extend(other.failures);
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernels, launches, faults, endless, edges, checks, kept_checks, run_as_c, failures } = self;
        failures.iter().take(MOST_SHOWN).try_for_each(|failure| writeln!(f, "{failure}\n"))?;
        writeln!(
            f,
            "{kernels} kernels, {launches} launches, {faults} with a fault, {endless} of those an endless loop"
        )?;
        writeln!(f, "{edges} launches just long enough, and as many one too short")?;
        let proven = checks - kept_checks;
        let share = 100.0 * proven as f64 / *checks as f64;
        writeln!(f, "{proven} of {checks} checks proven ({share:.1}%), at the least lengths that give no fault")?;
        write!(f, "{run_as_c} launches run as C, {} failures", failures.len())
    }
}

/// The launches of one kernel. An `Err` describes a failure.
struct Search<'a> {
    case: &'a Case,
    rig: &'a mut Rig,
    report: &'a mut Report,
    /// The first trial that never ends.
    endless: Option<Trial>,
}

impl Search<'_> {
    /// Whether the launch ends without a fault.
    fn passes(&mut self, trial: &Trial) -> Result<bool, String> {
        self.report.launches += 1;
        match self.rig.launch(self.case, trial) {
            Ok(()) => Ok(true),
            Err(error) if error.fault().is_some() && !error.to_string().contains("internal error") => {
                self.report.faults += 1;
                if error.fault().is_some_and(|fault| fault.kind() == FaultKind::Deadlock) {
                    self.report.endless += 1;
                    self.endless.get_or_insert(*trial);
                }
                Ok(false)
            }
            Err(error) => Err(format!("{trial:?}\n{error}")),
        }
    }

    /// Shortens each length of `trial` for as long as it passes. Gives a trial that faults, if it met one.
    fn tighten(&mut self, trial: &mut Trial) -> Result<Option<Trial>, String> {
        let mut faulting = None;
        for index in 0..trial.lens.len() {
            // `short` is too short, and the trial's own length is enough. Most lengths are low or not needed.
            let mut short = None;
            while trial.lens[index] > short.map_or(0, |short| short + 1) {
                let mut probe = *trial;
                probe.lens[index] =
                    short.map_or(0, |short: usize| (short * 2 + 8).min(short.midpoint(trial.lens[index])));
                if self.passes(&probe)? {
                    *trial = probe;
                } else {
                    (short, faulting) = (Some(probe.lens[index]), Some(probe));
                }
            }
            self.report.edges += usize::from(short.is_some());
        }
        Ok(faulting)
    }

    fn run(&mut self, rounds: usize, samples: &mut Vec<Sample>) -> Result<(), String> {
        let (mut random, mut sampled) = (Random(!self.case.seed), 0);
        for _ in 0..rounds {
            let mut trial = Trial::new(self.case, &mut random);
            // A guard that is one out lets a bad index by only when the length is among the indices.
            self.passes(&Trial { lens: trial.lens.map(|_| random.below(12)), ..trial })?;
            if !self.passes(&trial)? {
                continue;
            }
            let faulting = self.tighten(&mut trial)?;
            let plan = self.rig.plan(self.case, &trial).map_err(|error| error.to_string())?;
            self.report.checks += self.rig.check_count(self.case, &trial).map_err(|error| error.to_string())?;
            self.report.kept_checks += plan.kept_checks().len();
            if sampled < SAMPLED_ROUNDS && !self.case.is_collective {
                for trial in [Some(trial), faulting.filter(|_| sampled == 0)].into_iter().flatten() {
                    samples.push(Sample::take(self.rig, self.case, trial).map_err(|error| error.to_string())?);
                }
                sampled += 1;
            }
        }
        if let Some(trial) = self.endless.filter(|_| !self.case.is_collective) {
            samples.push(Sample::take(self.rig, self.case, trial).map_err(|error| error.to_string())?);
        }
        Ok(())
    }
}

fn try_batch(cases: &[&Case], rounds: usize) -> Report {
    let mut rig = Rig::new(Device::simulator().default_stream()).expect("room for three small buffers");
    let (mut report, mut samples) = (Report { kernels: cases.len(), ..Report::default() }, Vec::new());
    for case in cases {
        if let Err(failure) =
            (Search { case, rig: &mut rig, report: &mut report, endless: None }).run(rounds, &mut samples)
        {
            report.failures.push(format!("k{}, simulator: {failure}", case.seed));
        }
    }
    report.run_as_c = samples.len();
    report.failures.extend(host_c::differences(&samples));
    report
}

/// The `main` of a generated program. `--rounds` sets the sets of arguments for each kernel, and any other numbers
/// pick kernels by their seeds.
pub fn main(libraries: &[&[Case]]) -> ExitCode {
    let (mut arguments, mut rounds, mut seeds) = (env::args().skip(1), 10, Vec::new());
    while let Some(argument) = arguments.next() {
        let understood = match argument.as_str() {
            "--rounds" => arguments.next().unwrap_or_default().parse().map(|count| rounds = count),
            seed => seed.parse().map(|seed: u64| seeds.push(seed)),
        };
        if understood.is_err() {
            eprintln!("usage: [--rounds N] [SEED]...");
            return ExitCode::FAILURE;
        }
    }
    let all = libraries.iter().copied().flatten();
    let cases: Vec<_> = all.filter(|case| seeds.is_empty() || seeds.contains(&case.seed)).collect();
    let (batches, report) = (Mutex::new(cases.chunks(BATCH)), Mutex::new(Report::default()));
    let next = || batches.lock().unwrap().next();
    let work = || {
        while let Some(batch) = next() {
            let part = try_batch(batch, rounds);
            report.lock().unwrap().add(part);
        }
    };
    let workers = thread::available_parallelism().map_or(1, NonZero::get);
    thread::scope(|scope| (0..workers).for_each(|_| drop(scope.spawn(work))));
    let mut report = report.into_inner().unwrap();
    report.failures.sort();
    println!("{report}");
    let shows_much = report.edges > 0 && report.kept_checks < report.checks;
    if !shows_much {
        eprintln!("no length was just enough, or no check was proven, so this shows little");
    }
    if report.failures.is_empty() && shows_much { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
