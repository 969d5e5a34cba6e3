//! Statements and structured control flow.

use super::{Cell, Const, Effect, Label, LocId, Op, Properties, RegionId, Scalar, SiteId, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operand {
    Value(Value),
    Const(Const),
}

impl Operand {
    #[inline]
    pub const fn bool(value: bool) -> Self {
        Self::integer(Scalar::Bool, value as i128)
    }

    #[inline]
    pub const fn usize(value: u64) -> Self {
        Self::Const(Const { ty: Scalar::U64, word: value })
    }

    #[inline]
    pub const fn integer(ty: Scalar, value: i128) -> Self {
        Self::Const(Const::integer(ty, value))
    }

    #[inline]
    pub const fn value(self) -> Option<Value> {
        match self {
            Self::Value(value) => Some(value),
            Self::Const(_) => None,
        }
    }

    /// The word of a constant.
    #[inline]
    pub const fn word(self) -> Option<u64> {
        match self {
            Self::Const(constant) => Some(constant.word),
            Self::Value(_) => None,
        }
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

#[derive(Clone, Debug)]
#[cfg_attr(test, derive(PartialEq))]
pub struct Stmt {
    pub kind: StmtKind,
    pub loc: LocId,
    /// What holds each time that this statement runs. A pass that changes its operands, or runs it where it did not run
    /// before, must drop this.
    pub fact: Option<Fact>,
}

impl Stmt {
    pub fn new(kind: StmtKind, loc: LocId) -> Self {
        Self { kind, loc, fact: None }
    }

    pub fn is(&self, fact: Fact) -> bool {
        self.fact == Some(fact)
    }
}

/// Something proven of a statement, which the emitter may rely on and the simulator checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    /// A `Check` always holds, or a `Fail` is never reached.
    NeverFails,
    /// An integer `Let` gives a number that fits in an `i32` and is not `i32::MIN`, without wrapping or shifting by 32 or more. On a `For`,
    /// the bounds, the step and the count after the last iteration all fit.
    Small,
    /// The pointer of a `Load` or `Store` is aligned for all of its scalars together, so this is one wide access.
    Aligned,
    /// A `Loop` ends.
    Ends,
}

/// A sequence of statements, and the scope of the values that they define. Only the last may be a jump.
pub type Body = Vec<Stmt>;

#[derive(Clone, Debug)]
#[cfg_attr(test, derive(PartialEq))]
pub enum StmtKind {
    Let(Value, Op),
    Set(Cell, Operand),
    /// Reads adjacent scalars of one type: one, or a power of two that fills at most 16 bytes. `ptr` is aligned for
    /// one of them; see [`Fact::Aligned`].
    Load {
        values: Vec<Value>,
        ptr: Operand,
    },
    /// The counterpart of `Load`.
    Store {
        ptr: Operand,
        values: Vec<Operand>,
    },
    /// `results` is empty, or has all that the effect gives.
    Effect {
        effect: Effect,
        operands: Vec<Operand>,
        results: Vec<Value>,
    },
    /// Fails, as `Fail` does, unless `ok` holds.
    Check {
        ok: Operand,
        site: SiteId,
        args: Vec<Operand>,
    },
    /// Records a fault with at most [`MAX_FAULT_WORDS`] numbers or `Bool`s, and ends the thread. A jump.
    Fail {
        site: SiteId,
        args: Vec<Operand>,
    },
    /// States that a shared region needs room for `len` elements. Simplifying turns each into a formula of the
    /// region, so later stages see none.
    Reserve {
        region: RegionId,
        len: Operand,
    },
    If {
        cond: Operand,
        then: Body,
        otherwise: Body,
    },
    /// Runs once. `Break` leaves it.
    Block {
        label: Label,
        body: Body,
    },
    /// Repeats until a jump leaves it.
    Loop {
        label: Label,
        body: Body,
    },
    For(Box<For>),
    /// Goes to just after the enclosing `Block`, `Loop` or `For` with this label.
    Break(Label),
    /// Goes to the next iteration of the enclosing `Loop` or `For` with this label.
    Continue(Label),
    /// Ends the thread, or in a function goes back to the caller.
    Return,
}

/// The most words that a fault carries.
pub const MAX_FAULT_WORDS: usize = 56;

/// A counted loop over the integers from `start` up to `end`. The counter never wraps, whatever the bounds and step.
#[derive(Clone, Debug)]
#[cfg_attr(test, derive(PartialEq))]
pub struct For {
    pub label: Label,
    /// Defined in `body`, with the type of the bounds.
    pub counter: Value,
    pub start: Operand,
    pub end: Operand,
    /// Whether `end` is one of the integers.
    pub inclusive: bool,
    pub direction: Direction,
    pub unroll: Unroll,
    pub body: Body,
}

impl For {
    pub fn has_constant_bounds(&self) -> bool {
        self.start.word().and(self.end.word()).is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    /// From `start`, by a step that is not zero: a `U64`, or a positive `I32` if the counter is one.
    Up { step: Operand },
    /// From the highest integer down to `start`, by one.
    Down,
}

/// A request to the CUDA compiler, with no effect on meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    Auto,
    Full,
    By(u32),
}

impl StmtKind {
    /// Whether this is one of the statements that never continue with the next.
    pub fn is_jump(&self) -> bool {
        matches!(self, Self::Break(_) | Self::Continue(_) | Self::Return | Self::Fail { .. })
    }

    /// Whether both are the same `Break`, `Continue` or `Return`.
    pub fn jumps_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Break(a), Self::Break(b)) | (Self::Continue(a), Self::Continue(b)) => a == b,
            (Self::Return, Self::Return) => true,
            _ => false,
        }
    }

    /// The values that this statement defines.
    pub fn results(&self) -> &[Value] {
        match self {
            Self::Let(value, _) => std::slice::from_ref(value),
            Self::Load { values, .. } | Self::Effect { results: values, .. } => values,
            Self::For(counted) => std::slice::from_ref(&counted.counter),
            _ => &[],
        }
    }

    /// Those of the effect, if this is one.
    pub fn properties(&self) -> Option<Properties> {
        if let Self::Effect { effect, .. } = self { Some(effect.properties()) } else { None }
    }

    /// The label and body of a `Loop` or `For`.
    pub fn as_loop(&self) -> Option<(Label, &Body)> {
        match self {
            Self::Loop { label, body } => Some((*label, body)),
            Self::For(counted) => Some((counted.label, &counted.body)),
            _ => None,
        }
    }

    /// The bodies directly inside this statement.
    pub fn bodies(&self) -> Bodies<&Body> {
        match self {
            Self::If { then, otherwise, .. } => Bodies(Some(then), Some(otherwise)),
            Self::Block { body, .. } | Self::Loop { body, .. } => Bodies(Some(body), None),
            Self::For(counted) => Bodies(Some(&counted.body), None),
            _ => Bodies(None, None),
        }
    }

    pub fn bodies_mut(&mut self) -> Bodies<&mut Body> {
        match self {
            Self::If { then, otherwise, .. } => Bodies(Some(then), Some(otherwise)),
            Self::Block { body, .. } | Self::Loop { body, .. } => Bodies(Some(body), None),
            Self::For(counted) => Bodies(Some(&mut counted.body), None),
            _ => Bodies(None, None),
        }
    }

    /// Visits the operands of this statement, but not those in its bodies.
    pub fn for_each_operand(&self, visit: &mut dyn FnMut(Operand)) {
        match self {
            Self::Let(_, op) => op.for_each_operand(visit),
            Self::Set(_, a) | Self::Load { ptr: a, .. } | Self::Reserve { len: a, .. } | Self::If { cond: a, .. } => {
                visit(*a);
            }
            Self::Store { ptr: first, values: rest } | Self::Check { ok: first, args: rest, .. } => {
                visit(*first);
                rest.iter().copied().for_each(visit);
            }
            Self::Fail { args, .. } | Self::Effect { operands: args, .. } => args.iter().copied().for_each(visit),
            Self::For(counted) => {
                visit(counted.start);
                visit(counted.end);
                if let Direction::Up { step } = counted.direction {
                    visit(step);
                }
            }
            Self::Block { .. } | Self::Loop { .. } | Self::Break(_) | Self::Continue(_) | Self::Return => {}
        }
    }

    pub fn push_operands(&self, operands: &mut Vec<Operand>) {
        self.for_each_operand(&mut |operand| operands.push(operand));
    }

    pub fn for_each_operand_mut(&mut self, visit: &mut dyn FnMut(&mut Operand)) {
        match self {
            Self::Let(_, op) => op.for_each_operand_mut(visit),
            Self::Set(_, a) | Self::Load { ptr: a, .. } | Self::Reserve { len: a, .. } | Self::If { cond: a, .. } => {
                visit(a);
            }
            Self::Store { ptr: first, values: rest } | Self::Check { ok: first, args: rest, .. } => {
                visit(first);
                rest.iter_mut().for_each(visit);
            }
            Self::Fail { args, .. } | Self::Effect { operands: args, .. } => args.iter_mut().for_each(visit),
            Self::For(counted) => {
                visit(&mut counted.start);
                visit(&mut counted.end);
                if let Direction::Up { step } = &mut counted.direction {
                    visit(step);
                }
            }
            Self::Block { .. } | Self::Loop { .. } | Self::Break(_) | Self::Continue(_) | Self::Return => {}
        }
    }
}

/// Up to two bodies, in order.
pub struct Bodies<B>(Option<B>, Option<B>);

impl<B> Iterator for Bodies<B> {
    type Item = B;

    fn next(&mut self) -> Option<B> {
        std::mem::replace(&mut self.0, self.1.take())
    }
}

/// Visits every statement of `body` at any depth, each before those inside it.
pub fn walk<'a>(body: &'a [Stmt], visit: &mut dyn FnMut(&'a Stmt)) {
    for stmt in body {
        visit(stmt);
        stmt.kind.bodies().for_each(|inner| walk(inner, visit));
    }
}

/// As [`walk`]. It goes on into the bodies that `visit` leaves.
pub fn walk_mut(body: &mut [Stmt], visit: &mut dyn FnMut(&mut Stmt)) {
    for stmt in body {
        visit(stmt);
        stmt.kind.bodies_mut().for_each(|inner| walk_mut(inner, visit));
    }
}

/// Removes the statements at any depth that `keep` rejects, asking in the order of [`walk`].
pub fn retain(body: &mut Body, keep: &mut dyn FnMut(&mut Stmt) -> bool) {
    body.retain_mut(|stmt| {
        let stays = keep(stmt);
        stmt.kind.bodies_mut().for_each(|inner| retain(inner, keep));
        stays
    });
}

/// Whether any statement of `body`, at any depth, is `wanted`.
pub fn contains(body: &[Stmt], wanted: &dyn Fn(&StmtKind) -> bool) -> bool {
    body.iter().any(|stmt| wanted(&stmt.kind) || stmt.kind.bodies().any(|inner| contains(inner, wanted)))
}
