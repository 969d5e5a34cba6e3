//! Timing several ways to do one job, to choose the fastest.
//!
//! Each candidate is captured as a graph. That ends its borrows, compiles it, and keeps the host out of its times.
//! Whatever the graphs may write is saved first, and put back after each run.

mod backup;
mod loads;

use std::fmt::{self, Debug, Write};
use std::time::Duration;

use self::backup::Backup;
use crate::host::{Event, Graph, Stream};
use crate::{Error, Result};

/// How many times of each candidate its median is taken from.
const ROUNDS: usize = 7;
/// Short work is repeated to last about this long, beside which the cost of starting and timing it is small.
const BATCH: Duration = Duration::from_millis(1);
const MOST_REPEATS: u32 = 200;

/// A time, or why there is none.
type Outcome = Result<Duration, String>;

/// What [`Stream::tune`] found. It prints as a table of the trials.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuning<C> {
    /// The fastest candidate. On the simulator, the first that ran.
    pub best: C,
    /// Every candidate, in the order given.
    pub trials: Vec<Trial<C>>,
    best_index: usize,
    simulated: bool,
}

/// How one candidate fared in a [`Tuning`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial<C> {
    /// The candidate.
    pub candidate: C,
    /// The median time of one run, or why the candidate was skipped.
    pub time: Result<Duration, String>,
}

impl Stream {
    /// Times the work that `run` queues for each of the `candidates`, and gives the fastest with all the times.
    ///
    /// A candidate is any value that tells `run` what to do, such as a block size. `run` is called once for each, inside
    /// a [capture](Self::capture), and the work that it queues then runs up to about 1,600 times. Each run starts from
    /// the data as it is now, and **every buffer and global is left as it was**, even after an error. So launch the best
    /// candidate afterwards. Meanwhile a copy is kept of all that the candidates may write. Results are not compared.
    ///
    /// The simulator runs each candidate once, with its checks. Its times say nothing of a GPU, so it chooses the first
    /// candidate that ran.
    ///
    /// ```
    /// # use warpsmith::prelude::*;
    /// #[kernel]
    /// fn count_up(out: &mut [usize]) {
    ///     for i in grid_stride(out.len()) {
    ///         out[i] = i;
    ///     }
    /// }
    ///
    /// let stream = Device::auto()?.default_stream();
    /// let mut out = stream.zeros(1000)?;
    /// let tuning = stream.tune([64, 256, 2048], |s, block| s.launch(4, block, count_up(&mut out)))?;
    /// assert!(tuning.trials[2].time.is_err(), "no device has blocks so large");
    /// stream.launch(4, tuning.best, count_up(&mut out))?;
    /// # Ok::<(), warpsmith::Error>(())
    /// ```
    ///
    /// # Errors
    /// A candidate that queues nothing, or that gives [`Error::InvalidLaunch`], is skipped, and with none left the error
    /// is [`Error::NoCandidate`]. Any other error from `run`, or a fault, ends the tuning. It first waits for this
    /// stream, as [`synchronize`](Self::synchronize) does. A capture cannot hold this.
    pub fn tune<C: Clone + Debug>(
        &self,
        candidates: impl IntoIterator<Item = C>,
        mut run: impl FnMut(&Self, C) -> Result<()>,
    ) -> Result<Tuning<C>> {
        let candidates: Vec<C> = candidates.into_iter().collect();
        let times = self.time_each(candidates.len(), &mut |stream, index| run(stream, candidates[index].clone()))?;
        let simulated = self.device().is_simulator();
        let best_index = choose(&times, simulated, &|index| &candidates[index])?;
        let best = candidates[best_index].clone();
        let trials = candidates.into_iter().zip(times).map(|(candidate, time)| Trial { candidate, time }).collect();
        Ok(Tuning { best, trials, best_index, simulated })
    }

    fn time_each(&self, count: usize, run: &mut dyn FnMut(&Self, usize) -> Result<()>) -> Result<Vec<Outcome>> {
        self.refuse_capture("tune")?;
        let (mut outcomes, mut graphs) = (Vec::new(), Vec::new());
        for index in 0..count {
            outcomes.push(match self.capture(|stream| run(stream, index)) {
                // It would win, as a grid that was rounded down to nothing does.
                Ok(graph) if graph.steps().is_empty() => Err("it queued no work on this stream".to_owned()),
                Ok(graph) => {
                    graphs.push(graph);
                    Ok(Duration::ZERO)
                }
                Err(Error::InvalidLaunch { message, .. }) => Err(message),
                Err(error) => return Err(error),
            });
        }
        self.synchronize()?;
        // On a stream of their own, every fault is one of the trials'.
        let stream = self.device().new_stream()?;
        let track = Track { stream: &stream, graphs: &graphs, backup: Backup::new(&stream, &graphs)? };
        // The first error stands for the trials' other faults, whose outputs have been overwritten.
        let times = track.times().inspect_err(|_| while matches!(stream.synchronize(), Err(Error::Fault(_))) {})?;
        stream.synchronize()?;
        outcomes.iter_mut().flatten().zip(times).for_each(|(outcome, time)| *outcome = time);
        Ok(outcomes)
    }
}

/// Where the candidates' graphs are run. Every run is followed by putting back what it wrote.
struct Track<'a> {
    stream: &'a Stream,
    graphs: &'a [Graph],
    backup: Backup<'a>,
}

/// The events on either side of some work.
struct Lap(Event, Event);

impl Lap {
    fn time(&self) -> Result<Duration> {
        self.1.elapsed_since(&self.0)
    }
}

/// Runs of one candidate in a row, with a rewind between each two.
struct Batch {
    runs: Graph,
    /// The rewinds alone, whose time is not the candidate's. Absent if there are none.
    rewinds: Option<Graph>,
    repeats: u32,
}

impl Track<'_> {
    fn times(&self) -> Result<Vec<Duration>> {
        let first = self
            .graphs
            .iter()
            .enumerate()
            .map(|(index, graph)| self.lap(index, graph)?.time())
            .collect::<Result<Vec<_>, _>>()?;
        if self.stream.device().is_simulator() { Ok(first) } else { self.medians() }
    }

    /// Queues `graph`, which writes only what candidate `index` does.
    fn lap(&self, index: usize, graph: &Graph) -> Result<Lap> {
        let start = self.stream.record()?;
        let end = self.stream.replay(graph).and_then(|()| self.stream.record());
        let restored = self.backup.restore(index);
        end.and_then(|end| restored.map(|()| Lap(start, end)))
    }

    fn batch(&self, index: usize) -> Result<Batch> {
        let (graph, rewind) = (&self.graphs[index], self.backup.rewind(index)?);
        let rewinding = if rewind.steps().is_empty() { Duration::ZERO } else { self.lap(index, &rewind)?.time()? };
        let repeats = repeats(self.lap(index, graph)?.time()? + rewinding);
        let runs = self.stream.capture(|stream| {
            stream.replay(graph)?;
            (1..repeats).try_for_each(|_| stream.replay(&rewind).and_then(|()| stream.replay(graph)))
        })?;
        let rewinds = self.stream.capture(|stream| (1..repeats).try_for_each(|_| stream.replay(&rewind)))?;
        Ok(Batch { runs, rewinds: (!rewinds.steps().is_empty()).then_some(rewinds), repeats })
    }

    /// The median time of each graph, all of which have run before.
    fn medians(&self) -> Result<Vec<Duration>> {
        let batches = (0..self.graphs.len()).map(|index| self.batch(index)).collect::<Result<Vec<_>, _>>()?;
        // Taking turns spreads a change of clock speed over all. Nothing waits, so the host stays ahead of the device.
        let mut laps: Vec<_> = batches.iter().map(|_| Vec::new()).collect();
        for _ in 0..=ROUNDS {
            for (index, Batch { runs, rewinds, .. }) in batches.iter().enumerate() {
                let rewinds = rewinds.as_ref().map(|rewinds| self.lap(index, rewinds)).transpose()?;
                laps[index].push((self.lap(index, runs)?, rewinds));
            }
        }
        let mut medians = Vec::new();
        for (batch, laps) in batches.iter().zip(laps) {
            let mut times = Vec::new();
            // The first round only warms up.
            for (runs, rewinds) in &laps[1..] {
                let rewinding = rewinds.as_ref().map_or(Ok(Duration::ZERO), Lap::time)?;
                times.push(runs.time()?.saturating_sub(rewinding) / batch.repeats);
            }
            times.sort_unstable();
            medians.push(times[ROUNDS / 2]);
        }
        Ok(medians)
    }
}

fn repeats(once: Duration) -> u32 {
    (BATCH.div_duration_f64(once) as u32).clamp(1, MOST_REPEATS)
}

fn choose<'a>(outcomes: &[Outcome], simulated: bool, name: &dyn Fn(usize) -> &'a dyn Debug) -> Result<usize> {
    let (mut best, mut skipped) = (None, Vec::new());
    for (index, outcome) in outcomes.iter().enumerate() {
        match outcome {
            Ok(time) if best.is_none_or(|(_, least)| !simulated && time < least) => best = Some((index, time)),
            Ok(_) => {}
            Err(reason) => skipped.push(format!("{:?}: {reason}", name(index))),
        }
    }
    best.map(|(index, _)| index).ok_or(Error::NoCandidate { skipped })
}

impl<C: Debug> fmt::Display for Tuning<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows: Vec<_> = self.trials.iter().map(|trial| (format!("{:?}", trial.candidate), &trial.time)).collect();
        table(f, &rows, self.best_index, self.simulated)
    }
}

fn table(f: &mut fmt::Formatter<'_>, rows: &[(String, &Outcome)], best: usize, simulated: bool) -> fmt::Result {
    let width = rows.iter().fold(0, |width, (name, _)| name.chars().count().max(width));
    for (index, (name, outcome)) in rows.iter().enumerate() {
        if index > 0 {
            f.write_char('\n')?;
        }
        match outcome {
            Ok(time) => write!(f, "{name:width$}  {:10.2} us", time.as_secs_f64() * 1e6)?,
            Err(reason) => write!(f, "{name:width$}  skipped: {reason}")?,
        }
        if index == best {
            f.write_str(if simulated { "  first; the simulator's times say nothing of a GPU" } else { "  best" })?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Device;

    #[test]
    fn a_gpu_chooses_the_least_time_and_the_simulator_the_first() {
        let micros = |count| Ok(Duration::from_micros(count));
        let outcomes = [Err("refused".to_owned()), micros(5), micros(2), micros(2), micros(3)];
        assert_eq!(choose(&outcomes, false, &|_| &()).unwrap(), 2);
        assert_eq!(choose(&outcomes, true, &|_| &()).unwrap(), 1);
    }

    #[test]
    fn only_short_work_is_repeated() {
        assert_eq!([0, 1, 300, 999, 50_000].map(|micros| repeats(Duration::from_micros(micros))), [200, 200, 3, 1, 1]);
    }

    #[test]
    fn every_graph_gets_a_median_and_only_one_that_reads_its_output_is_rewound() -> Result<()> {
        let stream = &Device::simulator().default_stream();
        let (mut a, mut b) = (stream.upload(&[1u32])?, stream.upload(&[2])?);
        let graphs =
            &[stream.capture(|s| s.fill(&mut a, 3))?, stream.capture(|s| s.copy(&a, &mut b).and(s.fill(&mut a, 4)))?];
        let track = Track { stream, graphs, backup: Backup::new(stream, graphs)? };
        assert_eq!([track.backup.rewind(0)?.steps().len(), track.backup.rewind(1)?.steps().len()], [0, 1]);
        assert_eq!(track.medians()?.len(), 2);
        assert_eq!([stream.download(&a)?, stream.download(&b)?], [[1], [2]]);

        stream.replay(&track.batch(1)?.runs)?;
        assert_eq!(stream.download(&b)?, [1], "a later run of the batch saw what an earlier one wrote");
        Ok(())
    }
}
