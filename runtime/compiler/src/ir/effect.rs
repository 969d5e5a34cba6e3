//! The table of primitives that involve other threads or the host. Each is implemented in `emit` and in `sim`.
//!
//! A thread is *live* until it exits or has nothing left to do but exit. Barriers wait for the live threads of a block,
//! and warp operations for the live lanes of a warp, all of which must reach the same statement.

use std::sync::Arc;

use super::{Assembly, Binary, Half, Kernel, Operand, Scalar, SiteId, StmtKind, walk};

/// The most words that one `Print` carries.
pub const MAX_PRINT_WORDS: usize = 256;

/// It is never removed, repeated or moved, though an unused result is dropped. A pointer may lead into any region that
/// allows the access, a local one too.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// A relaxed read-modify-write of a 32- or 64-bit number, or a half; gives the old value.
    Atomic { op: Atomic, ptr: Operand, value: Operand },
    /// Stores `new` if the 32- or 64-bit integer there is `expected`. Relaxed; gives the old value.
    CompareSwap { ptr: Operand, expected: Operand, new: Operand },
    /// An atomic load of a number of any width: acquiring if `ordered`, else relaxed.
    AtomicLoad { ty: Scalar, ptr: Operand, ordered: bool },
    /// An atomic store of a number of any width: releasing if `ordered`, else relaxed.
    AtomicStore { ptr: Operand, value: Operand, ordered: bool },
    /// Both acquires and releases.
    Fence(Scope),
    /// Waits for the block's live threads, and orders their memory accesses.
    Barrier,
    /// A `Barrier` that gives, as a `U32`, how many of the threads brought `true`.
    BarrierCount(Operand),
    /// Waits for the warp's live lanes, and orders their memory accesses. Other warp operations order nothing.
    WarpSync,
    /// Gives a `U32` with a bit for each live lane that brought `true`.
    Ballot(Operand),
    /// Gives another lane's `value`, a number of any width. `lane` is a `U32` below 32. A source before the first lane
    /// or after the last gives the caller's own value, and one that is not live gives any value.
    Shuffle { from: Shuffle, value: Operand, lane: Operand },
    /// Gives a `U32` with a bit for each live lane whose number, of any width, has the same bits.
    MatchAny(Operand),
    /// `Add`, `Min` or `Max` over a 32-bit integer from each of 32 live lanes.
    WarpReduce(Binary, Operand),
    /// Gives `true` only if every thread of the warp or block is live here, and the block is made of whole warps. The
    /// answer is the variant's, so it is the same for all threads, and `false` is always allowed.
    AllLive(Group),
    /// States that these numbers are the same in every thread of the block that gets here. It emits no code.
    Uniform(Vec<Operand>),
    /// Records at most [`MAX_PRINT_WORDS`] numbers or `Bool`s, for the host to render by a site of kind `Print`.
    Print { site: SiteId, args: Vec<Operand> },
    /// Gives `true` on a GPU and `false` on the simulator.
    OnGpu,
    /// Runs the user's PTX on numbers, `Bool`s and pointers. It is reached only if an `OnGpu` gave `true`.
    Ptx { assembly: Arc<Assembly>, inputs: Vec<Operand> },
    /// Gives an output of the `Ptx` that it follows, in the same body.
    PtxOutput { index: usize, ty: Scalar },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    // Numbers. `Add` wraps on integers; `Min` and `Max` are those of `Binary`.
    Add,
    Exchange,
    Min,
    Max,
    // Integers.
    And,
    Or,
    Xor,
    /// `U32`: stores 0 if old >= value, else old + 1.
    Inc,
    /// `U32`: stores value if old == 0 or old > value, else old - 1.
    Dec,
    /// `U16`: adds the floats that the two stand for.
    AddHalf(Half),
}

/// The threads for which a fence orders memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    Block,
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Group {
    Warp,
    Block,
}

/// How a shuffle's source follows from its `lane` operand and the caller's own lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shuffle {
    /// `lane`.
    Lane,
    /// `own - lane`.
    Up,
    /// `own + lane`.
    Down,
    /// `own ^ lane`.
    Xor,
}

impl Effect {
    pub fn for_each_operand(&self, visit: &mut dyn FnMut(Operand)) {
        self.clone().for_each_operand_mut(&mut |operand| visit(*operand));
    }

    pub fn for_each_operand_mut(&mut self, visit: &mut dyn FnMut(&mut Operand)) {
        match self {
            Self::Fence(_) | Self::Barrier | Self::WarpSync | Self::AllLive(_) => {}
            Self::OnGpu | Self::PtxOutput { .. } => {}
            Self::AtomicLoad { ptr: a, .. }
            | Self::BarrierCount(a)
            | Self::Ballot(a)
            | Self::MatchAny(a)
            | Self::WarpReduce(_, a) => visit(a),
            Self::Atomic { ptr: a, value: b, .. }
            | Self::AtomicStore { ptr: a, value: b, .. }
            | Self::Shuffle { value: a, lane: b, .. } => [a, b].into_iter().for_each(visit),
            Self::CompareSwap { ptr, expected, new } => [ptr, expected, new].into_iter().for_each(visit),
            Self::Uniform(all) | Self::Print { args: all, .. } | Self::Ptx { inputs: all, .. } => {
                all.iter_mut().for_each(visit)
            }
        }
    }
}

impl Kernel {
    /// Whether any statement is a `Print`.
    pub fn prints(&self) -> bool {
        let mut prints = false;
        walk(&self.body, &mut |stmt| prints |= matches!(stmt.kind, StmtKind::Effect(_, Effect::Print { .. })));
        prints
    }
}
