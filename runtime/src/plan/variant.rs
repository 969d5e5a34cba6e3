//! What the code for a launch may assume, and that code.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::batch::batch;
use super::narrow::narrow;
use super::proof::{Prover, Verdict};
use super::shape::Shape;
use crate::ir::{Body, Kernel, Operand, SiteId, SiteKind, Stmt, StmtKind, Value, prune};

/// A block shape, and the claims of [`proof`](super::proof) that hold.
pub struct Variant {
    shape: Arc<Shape>,
    verdict: Verdict,
    number: OnceLock<usize>,
}

impl Variant {
    pub(super) fn new(shape: Arc<Shape>, verdict: Verdict) -> Self {
        Self { shape, verdict, number: OnceLock::new() }
    }

    /// One that assumes nothing but the block's shape.
    #[cfg(test)]
    pub fn general(kernel: &Kernel, block: [u32; 3]) -> Self {
        let shape = Shape::new(&Arc::new(Prover::new(Arc::new(kernel.clone()))), block);
        let none = shape.prover.claims.none();
        Self::new(Arc::new(shape), none)
    }

    pub(super) fn prover(&self) -> &Prover {
        &self.shape.prover
    }

    /// The shape of every block.
    pub fn block(&self) -> [u32; 3] {
        self.shape.block
    }

    /// Tells apart the machine code that runs a kernel's launches with this block. Launches that prove different
    /// things share a number only once the kernel has many variants.
    #[inline]
    pub fn number(&self) -> usize {
        *self.number.get_or_init(|| self.shape.choose(&self.verdict))
    }

    /// The variant that is compiled for that number. It assumes no more than this one.
    pub fn to_compile(&self) -> Self {
        Self::new(Arc::clone(&self.shape), self.shape.assumed(self.number()))
    }

    /// The answer of the `AllLive` that defines `value`.
    pub fn is_all_live(&self, value: Value) -> bool {
        self.shape.live.contains(&value)
    }

    /// Whether this site's `Check` never fails, or its `Fail` is never reached.
    pub fn proves(&self, site: SiteId) -> bool {
        self.verdict.upholds(self.prover().claims.of_site(site))
    }

    /// Whether `value` fits in an `i32`, and its operation or loop works in that type without overflowing.
    pub fn is_small(&self, value: Value) -> bool {
        self.verdict.upholds(self.prover().claims.of_value(value))
    }

    /// Whether a `Load` or `Store` of several scalars through `ptr`, which fill `bytes`, is one wide access.
    pub fn is_aligned(&self, ptr: Operand, bytes: u64) -> bool {
        self.verdict.upholds(self.prover().claims.of_access(ptr, bytes))
    }

    /// The kernel as the GPU runs it: without the proven and the unchecked sites, narrowed and batched.
    pub fn code(&self) -> Kernel {
        let mut kernel = Kernel::clone(&self.prover().kernel);
        self.remove_checks(&mut kernel.body);
        prune(&mut kernel);
        narrow(&mut kernel, &|value| self.is_small(value));
        batch(kernel, &self.prover().kernel)
    }

    fn remove_checks(&self, body: &mut Body) {
        // A thread that entered such an arm would reach its `Fail`.
        let is_dead = |arm: &[Stmt]| match arm.split_last() {
            Some((Stmt { kind: StmtKind::Fail { site, .. }, .. }, before)) => {
                self.proves(*site)
                    && before.iter().all(|stmt| matches!(stmt.kind, StmtKind::Let(..) | StmtKind::Load { .. }))
            }
            _ => false,
        };
        for mut stmt in std::mem::take(body) {
            if body.last().is_some_and(|last| last.kind.is_jump()) {
                return;
            }
            match &mut stmt.kind {
                StmtKind::Check { site, .. }
                    if self.proves(*site) || self.prover().kernel[*site].kind == SiteKind::UncheckedBounds => {}
                StmtKind::Fail { site, .. } if self.proves(*site) => body.push(Stmt { kind: StmtKind::Return, ..stmt }),
                StmtKind::If { then, otherwise, .. } if is_dead(then) || is_dead(otherwise) => {
                    let live = if is_dead(then) { otherwise } else { then };
                    self.remove_checks(live);
                    body.append(live);
                }
                kind => {
                    kind.bodies_mut().for_each(|inner| self.remove_checks(inner));
                    body.push(stmt);
                }
            }
        }
    }
}

impl fmt::Debug for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Variant").field("block", &self.block()).field("verdict", &self.verdict).finish()
    }
}
