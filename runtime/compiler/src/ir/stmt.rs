//! Statements and structured control flow.

use super::{Cell, Const, Effect, Label, LocId, Op, RegionId, Scalar, SiteId, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operand {
    Value(Value),
    Const(Const),
}

impl Operand {
    pub const fn bool(value: bool) -> Self {
        Self::integer(Scalar::Bool, value as i128)
    }

    pub const fn usize(value: u64) -> Self {
        Self::Const(Const { ty: Scalar::U64, word: value })
    }

    pub const fn integer(ty: Scalar, value: i128) -> Self {
        Self::Const(Const::integer(ty, value))
    }

    /// The word of a constant.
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
}

/// A sequence of statements, and the scope of the values that they define. Only the last may be a jump.
pub type Body = Vec<Stmt>;

#[derive(Clone, Debug)]
#[cfg_attr(test, derive(PartialEq))]
pub enum StmtKind {
    Let(Value, Op),
    Set(Cell, Operand),
    /// Reads adjacent scalars of one type: one, or a power of two that fills at most 16 bytes. `ptr` is aligned for
    /// one of them; where it is known to be aligned for all, this may be a single wide access.
    Load {
        values: Vec<Value>,
        ptr: Operand,
    },
    /// The counterpart of `Load`.
    Store {
        ptr: Operand,
        values: Vec<Operand>,
    },
    Effect(Option<Value>, Effect),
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
    /// Goes to the next pass of the enclosing `Loop` or `For` with this label.
    Continue(Label),
    /// Ends the thread.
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    /// From `start`, by a `U64` step that is not zero.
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
            Self::Effect(_, effect) => effect.for_each_operand(visit),
            Self::Set(_, a) | Self::Load { ptr: a, .. } | Self::Reserve { len: a, .. } | Self::If { cond: a, .. } => {
                visit(*a);
            }
            Self::Store { ptr: first, values: rest } | Self::Check { ok: first, args: rest, .. } => {
                visit(*first);
                rest.iter().copied().for_each(visit);
            }
            Self::Fail { args, .. } => args.iter().copied().for_each(visit),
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
            Self::Effect(_, effect) => effect.for_each_operand_mut(visit),
            Self::Set(_, a) | Self::Load { ptr: a, .. } | Self::Reserve { len: a, .. } | Self::If { cond: a, .. } => {
                visit(a);
            }
            Self::Store { ptr: first, values: rest } | Self::Check { ok: first, args: rest, .. } => {
                visit(first);
                rest.iter_mut().for_each(visit);
            }
            Self::Fail { args, .. } => args.iter_mut().for_each(visit),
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
