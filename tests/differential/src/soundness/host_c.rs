//! Runs the C of some launches on the host, under ASan and UBSan, with every buffer at its exact length.

use warpsmith::{Fault, FaultKind, Result};

use super::Case;
use super::trial::{Rig, TABLE, Trial, item};
use crate::gpp::{Executable, caller};

#[derive(Debug, PartialEq)]
enum Outcome {
    /// `out` and then `sum`.
    Results(Vec<u64>),
    Fault,
    Endless,
}

/// A launch, its code, and what the simulator gave.
pub struct Sample {
    seed: u64,
    trial: Trial,
    source: String,
    expected: Outcome,
}

impl Sample {
    pub fn take(rig: &mut Rig, case: &Case, trial: Trial) -> Result<Self> {
        let expected = match rig.results(case, &trial) {
            Err(error) if error.fault().map(Fault::kind) == Some(FaultKind::Deadlock) => Outcome::Endless,
            Err(error) if error.fault().is_some() => Outcome::Fault,
            results => Outcome::Results(results?),
        };
        Ok(Self { seed: case.seed, trial, source: rig.plan(case, &trial)?.cuda_source(), expected })
    }

    /// What `driver.h` reads.
    fn input(&self) -> Vec<u64> {
        let Trial { grid, block, lens, offsets, .. } = self.trial;
        let mut words: Vec<_> = grid.into_iter().chain(block).map(|side| side as u64).collect();
        for (offset, len) in offsets.into_iter().zip(lens) {
            words.extend([offset as u64, len as u64]);
            words.extend((offset..offset + len).map(|index| u64::from(item(index))));
        }
        words.push(lens[2] as u64);
        words.extend(TABLE.map(u64::from).into_iter().chain(self.trial.words()));
        words
    }
}

/// Describes each sample whose C does not do as the simulator did.
pub fn differences(samples: &[Sample]) -> Vec<String> {
    let Some(first) = samples.first() else { return Vec::new() };
    let (mut text, mut main) = (include_str!("driver.h").to_owned(), String::new());
    for (index, Sample { seed, source, .. }) in samples.iter().enumerate() {
        // Launches with the same code share one copy.
        let copy = samples.iter().position(|other| other.source == *source).unwrap_or(index);
        if copy == index {
            text += &format!("namespace n{index} {{\n{}}}\n", for_driver(source));
        }
        let caller = caller(&format!("n{copy}"), &format!("k{seed}_kernel"), source);
        main += &format!("if (!strcmp(words[1], \"{index}\")) return drive({caller});\n");
    }
    text += &format!("int main(int, char** words) {{\n{main}return 1;\n}}\n");
    let executable = Executable::build(first.seed, &text, &["-fsanitize=address"]);
    let difference = |(index, sample): (usize, &Sample)| {
        let outcome = executable.run(&index.to_string(), &sample.input()).map(|words| match words.split_first() {
            Some((0, results)) => Outcome::Results(results.to_vec()),
            Some((1, [])) => Outcome::Endless,
            _ => Outcome::Fault,
        });
        let problem = match outcome {
            Ok(outcome) if outcome == sample.expected => return None,
            Ok(outcome) => format!("the simulator gives {:?} but this gives {outcome:?}", sample.expected),
            Err(error) => error,
        };
        Some(format!("k{}, C on the host: {:?}\n{problem}", sample.seed, sample.trial))
    };
    samples.iter().enumerate().filter_map(difference).collect()
}

/// Lets a kernel's variants stand side by side, and leaves the shared memory and the holds of loops to the driver.
fn for_driver(source: &str) -> String {
    let kept: String = source.split_inclusive('\n').filter(|line| !line.contains("extern __shared__")).collect();
    kept.replace("extern \"C\" ", "").replace("== 0 && ws::never()", "== MOST_PASSES && ::give_up()")
}
