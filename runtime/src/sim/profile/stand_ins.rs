//! Finds the code that stands in for inline PTX. A GPU never runs it, so what it would cost is not counted.
//!
//! Lowering inlines every call in such a body, so each of its statements is in that copy of the function, or has a
//! caller that is.

use std::iter::successors;

use warpsmith_compiler::ir::{Effect, Kernel, Loc, StmtKind};

/// A place in each copy of a function with PTX.
pub struct StandIns(Vec<Loc>);

impl StandIns {
    /// `source` is the source IR, which still has both the PTX and the body.
    pub fn of(source: &Kernel) -> Self {
        let mut copies = Vec::new();
        source.walk_all(&mut |stmt| {
            if let StmtKind::Effect { effect: Effect::Ptx(_), .. } = stmt.kind {
                copies.push(source[stmt.loc]);
            }
        });
        Self(copies)
    }

    /// Whether `loc` is in one of the bodies. `kernel` is any IR that was made from the source IR.
    pub fn contains(&self, kernel: &Kernel, loc: Loc) -> bool {
        let copy = |loc: &Loc| (loc.caller, loc.function, loc.file);
        successors(Some(loc), |loc| loc.caller.map(|caller| kernel[caller]))
            .any(|loc| self.0.iter().any(|known| copy(known) == copy(&loc)))
    }

    /// The names of the functions, sorted.
    pub fn functions(&self) -> Vec<&'static str> {
        let mut names: Vec<_> = self.0.iter().map(|loc| loc.function).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}
