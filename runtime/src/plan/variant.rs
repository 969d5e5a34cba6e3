//! What the code for a launch is specialised on.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, PoisonError};

use super::liveness::all_live;
use crate::ir::{Body, Effect, Geometry, Kernel, Op, Operand, Site, SiteKind, StmtKind, Value, simplify, walk};
use crate::lean::{Map, Set};

/// The facts that emitted code may assume. Launches of one kernel with equal variants run the same machine code.
#[derive(Clone, Debug)]
pub struct Variant {
    block: [u32; 3],
    /// Follows from the kernel and `block`, so it takes no part in comparisons.
    liveness: Option<Arc<Liveness>>,
}

/// The answers to a kernel's `AllLive`s, worked out for each block shape when a back end first asks.
#[derive(Debug)]
pub struct Liveness {
    kernel: Arc<Kernel>,
    by_block: Mutex<Map<[u32; 3], Set<Value>>>,
}

impl Liveness {
    /// `None` if the kernel never asks.
    pub fn new(kernel: &Arc<Kernel>) -> Option<Arc<Self>> {
        asks_all_live(kernel).then(|| Arc::new(Self { kernel: Arc::clone(kernel), by_block: Mutex::default() }))
    }
}

impl Variant {
    /// One in which every `AllLive` gives `false`.
    #[inline]
    pub fn new(block: [u32; 3]) -> Self {
        Self { block, liveness: None }
    }

    #[inline]
    pub fn with_liveness(self, liveness: Option<Arc<Liveness>>) -> Self {
        Self { liveness, ..self }
    }

    /// The shape of every block.
    pub fn block(&self) -> [u32; 3] {
        self.block
    }

    /// The answer of the `AllLive` that defines `value`.
    pub fn is_all_live(&self, value: Value) -> bool {
        self.liveness.as_ref().is_some_and(|liveness| {
            let mut by_block = liveness.by_block.lock().unwrap_or_else(PoisonError::into_inner);
            by_block.get_or_insert_with(self.block, || all_live(&liveness.kernel, self.block)).contains(&value)
        })
    }

    /// Whether the GPU runs the `Check` of this site.
    pub fn keeps(&self, site: &Site) -> bool {
        site.kind != SiteKind::UncheckedBounds
    }

    /// The kernel with no `AllLive`, and without the paths that their answers and the block's shape rule out.
    pub fn specialise<'k>(&self, kernel: &'k Kernel) -> Cow<'k, Kernel> {
        if !asks_all_live(kernel) {
            return Cow::Borrowed(kernel);
        }
        let mut kernel = kernel.clone();
        self.substitute(&mut kernel.body, &mut Map::default());
        simplify(&mut kernel).expect("only a `Reserve` is refused, and a lowered kernel has none");
        Cow::Owned(kernel)
    }

    fn substitute(&self, body: &mut Body, known: &mut Map<Operand, Operand>) {
        body.retain_mut(|stmt| {
            let (value, constant) = match stmt.kind {
                StmtKind::Effect(None, Effect::AllLive(_) | Effect::Uniform(_)) => return false,
                StmtKind::Effect(Some(value), Effect::AllLive(_)) => (value, Operand::bool(self.is_all_live(value))),
                StmtKind::Let(value, Op::Geometry(Geometry::BlockDim, axis)) => {
                    (value, Operand::usize(self.block[axis as usize].into()))
                }
                StmtKind::Let(value, Op::Geometry(Geometry::ThreadIdx, axis)) if self.block[axis as usize] == 1 => {
                    (value, Operand::usize(0))
                }
                _ => {
                    stmt.kind.for_each_operand_mut(|operand| *operand = *known.get(operand).unwrap_or(operand));
                    stmt.kind.bodies_mut().for_each(|inner| self.substitute(inner, known));
                    return true;
                }
            };
            known.insert(value.into(), constant);
            false
        });
    }
}

impl PartialEq for Variant {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.block == other.block
    }
}

impl Eq for Variant {}

impl Hash for Variant {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.block.hash(state);
    }
}

fn asks_all_live(kernel: &Kernel) -> bool {
    let mut asks = false;
    walk(&kernel.body, &mut |stmt| asks |= matches!(stmt.kind, StmtKind::Effect(_, Effect::AllLive(_))));
    asks
}
