//! The mutation test: each barrier and atomic in the examples is taken out in turn, and the simulator must notice.
//!
//! The `mutation` binary finds the [`sites`] and builds one program, `mutants`, whose `main` is [`run::main`].

mod child;
mod racecheck;
pub mod run;
pub mod sites;
mod survivors;
