//! A kernel as it runs in blocks of one shape, and the variants of it that have been compiled.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use crate::analysis::uniformity::all_live;
use crate::ir::{Body, Effect, Geometry, Kernel, Op, Operand, StmtKind, Value, walk};
use crate::passes::simplify::simplify;
use crate::prove::{Prover, Verdict};

/// Each variant stalls a launch for a compilation, so past this many an existing one serves wherever it can.
const MOST_VARIANTS: usize = 8;

pub struct Shape {
    pub block: [u32; 3],
    /// The `AllLive`s that give `true`, by the value that each defines.
    pub live: BTreeSet<Value>,
    /// Its kernel has no `AllLive` or `OnGpu`, nor the paths that a GPU's answers rule out. Values and sites keep their
    /// numbers.
    pub prover: Arc<Prover>,
    always: OnceLock<Verdict>,
    /// What each compiled variant assumes.
    compiled: Mutex<Vec<Verdict>>,
}

impl Shape {
    pub fn new(general: &Arc<Prover>, block: [u32; 3]) -> Self {
        let (prover, always, compiled) = (Arc::clone(general), OnceLock::new(), Mutex::default());
        let mut shape = Self { block, live: BTreeSet::new(), prover, always, compiled };
        let mut asks = false;
        walk(&general.kernel.body, &mut |stmt| {
            asks |= matches!(stmt.kind, StmtKind::Effect(_, Effect::AllLive(_) | Effect::OnGpu))
        });
        if asks {
            shape.live = all_live(&general.kernel, block);
            let mut kernel = Kernel::clone(&general.kernel);
            shape.substitute(&mut kernel.body, &mut FxHashMap::default());
            simplify(&mut kernel).expect("only a `Reserve` is refused, and a lowered kernel has none");
            shape.prover = Arc::new(Prover::new(Arc::new(kernel)));
        }
        shape
    }

    fn substitute(&self, body: &mut Body, known: &mut FxHashMap<Operand, Operand>) {
        body.retain_mut(|stmt| {
            let (value, constant) = match stmt.kind {
                StmtKind::Effect(None, Effect::AllLive(_) | Effect::OnGpu | Effect::Uniform(_)) => return false,
                StmtKind::Effect(Some(value), Effect::OnGpu) => (value, Operand::bool(true)),
                StmtKind::Effect(Some(value), Effect::AllLive(_)) => (value, Operand::bool(self.live.contains(&value))),
                StmtKind::Let(value, Op::Geometry(Geometry::BlockDim, axis)) => {
                    (value, Operand::usize(self.block[axis as usize].into()))
                }
                StmtKind::Let(value, Op::Geometry(Geometry::ThreadIdx, axis)) if self.block[axis as usize] == 1 => {
                    (value, Operand::usize(0))
                }
                _ => {
                    stmt.kind.for_each_operand_mut(&mut |operand| *operand = *known.get(operand).unwrap_or(operand));
                    stmt.kind.bodies_mut().for_each(|inner| self.substitute(inner, known));
                    return true;
                }
            };
            known.insert(value.into(), constant);
            false
        });
    }

    /// What may be assumed of any launch with this block.
    pub fn always(&self) -> Verdict {
        self.always.get_or_init(|| self.prover.prove_always(self.block)).clone()
    }

    /// The number of the variant to compile for a launch that proves `proven`, and whether that one is new.
    pub fn choose(&self, proven: &Verdict) -> (usize, bool) {
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        let usable = compiled.iter().enumerate().filter(|(_, assumed)| proven.implies(assumed));
        let is_full = compiled.len() >= MOST_VARIANTS;
        if let Some((number, _)) =
            usable.max_by_key(|(_, assumed)| assumed.strength()).filter(|best| is_full || best.1 == proven)
        {
            return (number, false);
        }
        // Past the cap, a new variant assumes only what all launches so far had in common, and in the end nothing.
        let mut assumed = if compiled.len() >= 2 * MOST_VARIANTS { self.prover.claims.none() } else { proven.clone() };
        compiled.iter().filter(|_| is_full).for_each(|other| assumed.keep_common(other));
        compiled.push(assumed);
        (compiled.len() - 1, true)
    }

    /// What the variant with a number from [`choose`](Self::choose) assumes.
    pub fn assumed(&self, number: usize) -> Verdict {
        self.compiled.lock().unwrap_or_else(PoisonError::into_inner)[number].clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Builder, Loc, Options, SiteKind};

    #[test]
    fn variants_are_capped_and_never_assume_more_than_was_proven() {
        let loc = Loc { file: "", line: 1, column: 1, function: "", caller: None };
        let mut k = Builder::new("", loc, Options::default());
        let sites = [(); 8].map(|()| k.site(SiteKind::Bounds, Arc::new(|_| String::new())));
        sites.iter().for_each(|&site| k.push(StmtKind::Check { ok: Operand::bool(true), site, args: Vec::new() }));
        let shape = Shape::new(&Arc::new(Prover::new(Arc::new(k.kernel))), [1; 3]);
        for kept in 0..256 {
            let mut proven = shape.prover.claims.all(true);
            (0..8)
                .filter(|bit| kept >> bit & 1 == 1)
                .for_each(|bit| proven.refute(shape.prover.claims.of_site(sites[bit])));
            let (number, assumed) = (shape.choose(&proven).0, shape.assumed(shape.choose(&proven).0));
            assert!(number <= 2 * MOST_VARIANTS && proven.implies(&assumed));
            assert!(kept >= MOST_VARIANTS || assumed == proven);
        }
    }
}
