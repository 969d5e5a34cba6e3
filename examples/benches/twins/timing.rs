//! One way of timing for both sides, in interleaved rounds: device events for kernels, the host's clock for the runtime.

use std::time::Instant;

use crate::Result;

const WARM_UP_ROUNDS: usize = 3;
const ROUNDS: usize = 21;
pub const LAUNCHES: usize = 10;

/// A stream that can time its own work.
pub trait Clock {
    type Event;
    fn now(&self) -> Result<Self::Event>;
    /// Waits for `end`.
    fn milliseconds(start: &Self::Event, end: &Self::Event) -> Result<f64>;
}

pub struct Time {
    pub median_ms: f64,
    /// The interquartile range over the median.
    pub spread: f64,
}

pub struct Comparison {
    pub ours: Time,
    pub twin: Time,
}

impl Comparison {
    pub fn ratio(&self) -> f64 {
        self.ours.median_ms / self.twin.median_ms
    }
}

pub fn method() -> String {
    format!(
        "Medians of {ROUNDS} interleaved rounds. Spread: interquartile range.\n\
         Kernels: one launch, from batches of {LAUNCHES}. launch/: queuing 1,000. pinned/, pipeline/: 256 MiB."
    )
}

/// The milliseconds per launch in one batch.
pub fn batch<C: Clock>(clock: &C, mut launch: impl FnMut() -> Result<()>) -> Result<f64> {
    // An untimed launch keeps the GPU busy while the timed ones are queued, so that host latency stays out.
    launch()?;
    let start = clock.now()?;
    for _ in 0..LAUNCHES {
        launch()?;
    }
    Ok(C::milliseconds(&start, &clock.now()?)? / LAUNCHES as f64)
}

/// The milliseconds that `work` takes by the host's clock.
pub fn on_host(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

/// Samples both sides in turn, swapping who goes first, so that drifting clocks treat them alike.
pub fn interleave(mut ours: impl FnMut() -> Result<f64>, mut twin: impl FnMut() -> Result<f64>) -> Result<Comparison> {
    let (mut our_samples, mut twin_samples) = (Vec::new(), Vec::new());
    for round in 0..WARM_UP_ROUNDS + ROUNDS {
        if round % 2 == 0 {
            our_samples.push(ours()?);
            twin_samples.push(twin()?);
        } else {
            twin_samples.push(twin()?);
            our_samples.push(ours()?);
        }
    }
    Ok(Comparison {
        ours: summarize(&mut our_samples[WARM_UP_ROUNDS..]),
        twin: summarize(&mut twin_samples[WARM_UP_ROUNDS..]),
    })
}

/// Samples something that has no other side.
pub fn alone(mut sample: impl FnMut() -> Result<f64>) -> Result<Time> {
    let mut samples = (0..WARM_UP_ROUNDS + ROUNDS).map(|_| sample()).collect::<Result<Vec<_>>>()?;
    Ok(summarize(&mut samples[WARM_UP_ROUNDS..]))
}

fn summarize(samples: &mut [f64]) -> Time {
    samples.sort_by(f64::total_cmp);
    let quartile = |q: usize| samples[(samples.len() - 1) * q / 4];
    Time { median_ms: quartile(2), spread: (quartile(3) - quartile(1)) / quartile(2) }
}
