//! The passes, each of which rewrites valid IR as valid IR with the same meaning. [`pipeline`](crate::pipeline) runs them.
//!
//! Each opens with its textbook name, and an example in a shortened form of the printed IR.

pub mod annotate;
pub mod batch;
pub mod carries;
pub mod coarsen;
pub mod dead_code;
pub mod divide;
pub mod fix_values;
pub mod hoist_checks;
mod iteration;
pub mod memory;
pub mod narrow;
pub mod powers;
pub mod remove_checks;
pub mod simplify;
pub mod specialise;
pub mod sum_atomics;
pub mod tiles;
pub mod tune_loops;
pub mod watch_faults;
