//! The mutants that are still correct, each with the reason, and the rule that decides the test.

use crate::child::Outcome;
use crate::run::Mutant;

const ONE_THREAD: &str = "the launch has one thread, so nothing can come between the read and the write";

/// Each mutant that the simulator rightly passes, and why.
pub const EXPLAINED: &[(&str, &str)] = &[
    ("tutorial/atomics.rs apply_all atomic::add 1", ONE_THREAD),
    ("tutorial/atomics.rs apply_all atomic::sub 1", ONE_THREAD),
    ("tutorial/atomics.rs apply_all atomic::exchange 1", ONE_THREAD),
    ("tutorial/atomics.rs apply_all atomic::min 1", ONE_THREAD),
    ("tutorial/atomics.rs apply_all atomic::max 1", ONE_THREAD),
    ("tutorial/atomics.rs apply_all atomic::inc 1", ONE_THREAD),
    ("tutorial/atomics.rs apply_all atomic::dec 1", ONE_THREAD),
    ("tutorial/atomics.rs apply_all atomic::and 1", ONE_THREAD),
    ("tutorial/atomics.rs apply_all atomic::or 1", ONE_THREAD),
    ("tutorial/atomics.rs apply_all atomic::xor 1", ONE_THREAD),
    ("tutorial/atomics.rs apply_all atomic::compare_and_swap 1", ONE_THREAD),
];

/// An unchanged example or an explained mutant must pass, any other must be reported, and no explanation is spare.
pub fn problems(results: &[(&Mutant, Outcome)], explained: &[(&str, &str)]) -> Vec<String> {
    let judge = |(mutant, outcome): &(&Mutant, Outcome)| {
        let reason = explained.iter().find(|(name, _)| *name == mutant.name).map(|(_, reason)| *reason);
        let problem = match (reason.or(mutant.is_unchanged().then_some("it has no mutation")), outcome) {
            (Some(_), Outcome::Passed) | (None, Outcome::Reported(_)) => return None,
            (Some(reason), _) => format!("should pass ({reason}), but ended as: {outcome}"),
            (None, Outcome::Passed) => {
                format!("survived; give it input that shows the bug, or explain it in {}", file!())
            }
            (None, _) => format!("was not reported, and ended as: {outcome}"),
        };
        Some(format!("`{}` {problem}", mutant.name))
    };
    let spare = explained.iter().filter(|(name, _)| results.iter().all(|(mutant, _)| mutant.name != *name));
    let spare = spare.map(|(name, _)| format!("`{name}` is explained in {}, but is no mutant", file!()));
    results.iter().filter_map(judge).chain(spare).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_report_or_an_explained_pass_will_do() {
        let race = Outcome::Reported("DataRace".to_owned());
        for outcome in [Outcome::Passed, race.clone(), Outcome::Wrong, Outcome::Unfinished] {
            let accepts = |name, explained: &[_]| {
                problems(&[(&Mutant { name, run: || Ok(()) }, outcome.clone())], explained).is_empty()
            };
            assert_eq!(accepts("a", &[]), outcome == race);
            assert_eq!(accepts("a", &[("a", "why")]), outcome == Outcome::Passed);
            assert_eq!(accepts("a unchanged", &[]), outcome == Outcome::Passed);
            assert!(!accepts("a", &[("gone", "why")]));
        }
    }
}
