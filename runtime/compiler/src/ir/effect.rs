//! The primitives that involve other threads or the host, and calls.
//!
//! An [`Effect`] is an opcode: its statement holds the operands and results. [`Effect::properties`] gives their types,
//! and all that an analysis may ask about it. Only the emitter and the simulator need to know each effect by name.
//!
//! A thread is *live* until it exits or has nothing left to do but exit. Barriers wait for the live threads of a block,
//! and warp operations for the live lanes of a warp, all of which must reach the same statement.

use super::{Assembly, FunctionId, Half, Scalar, SiteId, TileOp};

/// The most words that one `Print` carries.
pub const MAX_PRINT_WORDS: usize = 256;

/// No pass removes, repeats or moves an effect, though its results are dropped if none is used. A pointer may lead into
/// any region that allows the access, a local one too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "testing", derive(enum_iterator::Sequence))]
pub enum Effect {
    /// `(ptr, value)`: a relaxed read-modify-write, which gives the old value.
    Atomic(Atomic),
    /// `(ptr, expected, new)`: stores `new` if it finds `expected`. It is relaxed, and gives the old value.
    CompareSwap,
    /// `(ptr)`: an atomic load, which acquires if `ordered` and is otherwise relaxed.
    AtomicLoad {
        ty: Scalar,
        ordered: bool,
    },
    /// `(ptr, value)`: an atomic store, which releases if `ordered` and is otherwise relaxed.
    AtomicStore {
        ordered: bool,
    },
    /// Both acquires and releases.
    Fence(Scope),
    /// Waits for the block's live threads, and orders their memory accesses.
    Barrier,
    /// `(vote)`: a `Barrier` that gives how many of the threads voted `true`.
    BarrierCount,
    /// Waits for the warp's live lanes, and orders their memory accesses. Other warp operations order nothing.
    WarpSync,
    /// `(vote)`: gives a bit for each live lane that voted `true`.
    Ballot,
    /// `(value, lane)`: gives another lane's `value`. `lane` is below 32. A source before the first lane or after the
    /// last gives the caller's own value, and one that is not live gives any value.
    Shuffle(Shuffle),
    /// `(value)`: gives a bit for each live lane whose `value` has the same bits.
    MatchAny,
    /// `(value)`: combines the values of all 32 lanes, which must be live.
    WarpReduce(Reduction),
    /// Gives `true` only if every thread of the warp or block is live here, and the block is made of whole warps.
    /// Uniformity analysis gives the answer, so it is the same for all threads. `false` is always allowed.
    AllLive(Group),
    /// `(ptr, bytes)`: gives whether the address is a multiple of `bytes`, a constant power of two.
    IsAligned,
    /// States that its operands are the same in every thread of the block that gets here. It emits no code.
    Uniform,
    /// Records at most [`MAX_PRINT_WORDS`] operands, for the host to render by a site of kind `Print`.
    Print(SiteId),
    /// `(block, thread, args..)`: records the fault that a `Fail` would, and goes on. It stands only in a kernel with tiles or
    /// a coarsened one, and blames the user's thread with these two `U32` indices along x or the coarsened axis.
    Fault(SiteId),
    /// Gives whether the target runs inline PTX, which the simulator does not.
    RunsPtx,
    /// Runs the user's PTX on its operands. It is reached only if a `RunsPtx` gave `true`.
    Ptx(Assembly),
    /// May end the thread, but only once another thread of the launch has faulted.
    LeaveIfFaulted,
    /// May give `true`, but only once another thread of the launch has faulted.
    HasFaulted,
    Tile(TileOp),
    /// Runs a function on its operands, and gives that function's results. [`Kernel::call_of`](super::Kernel::call_of)
    /// makes one. The function may fault or print, by statements of its own.
    Call {
        function: FunctionId,
        touches_memory: bool,
    },
    /// Sets the results of the function that it is in.
    Results,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "testing", derive(enum_iterator::Sequence))]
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
#[cfg_attr(feature = "testing", derive(enum_iterator::Sequence))]
pub enum Scope {
    Block,
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "testing", derive(enum_iterator::Sequence))]
pub enum Group {
    Warp,
    Block,
}

/// How a shuffle's source follows from its `lane` operand and the caller's own lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "testing", derive(enum_iterator::Sequence))]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "testing", derive(enum_iterator::Sequence))]
pub enum Reduction {
    Add,
    Min,
    Max,
}

/// Lets tests list every form of every effect, with one example of each field that has too many values to list.
#[cfg(feature = "testing")]
macro_rules! one_example {
    ($($ty:ty = $example:expr),*) => {$(
        impl enum_iterator::Sequence for $ty {
            const CARDINALITY: usize = 1;
            fn first() -> Option<Self> { Some($example) }
            fn last() -> Option<Self> { Self::first() }
            fn next(&self) -> Option<Self> { None }
            fn previous(&self) -> Option<Self> { None }
        }
    )*};
}

#[cfg(feature = "testing")]
one_example!(SiteId = SiteId(0), FunctionId = FunctionId(0), Assembly = Assembly::default(), TileOp = TileOp::Sync);
