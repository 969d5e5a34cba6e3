//! The syntax tree that the macros emit as a constant for each function.
//!
//! It has no types. A [`Slot`] numbers a fact that rustc supplies, and lowering derives the rest. rustc has checked the
//! function, so lowering may rely on it being valid Rust.

// Expansions glob-import this module, and the user may have shadowed these.
pub use Option::{None, Some};

pub use warpsmith_compiler::ir::{Piece, Unroll};

/// An index into the facts of the function's description.
pub type Slot = u32;

/// An index into [`Function::locals`].
pub type LocalId = u32;

/// A line and a column in the function's file, both from 1. Line 0 stands for a token from another file.
#[derive(Clone, Copy)]
pub struct At(pub u32, pub u32);

pub struct Function {
    pub file: &'static str,
    pub at: At,
    /// The path of its module, which decides what fields it can name.
    pub module: &'static str,
    /// One of warpsmith's own functions, which takes its position and its overflow checks from its caller.
    pub is_library: bool,
    pub checks_overflow: bool,
    pub locals: &'static [Local],
    pub params: &'static [Pat],
    /// Whether the body has a `return`.
    pub returns: bool,
    pub body: Expr,
}

pub struct Local {
    pub name: &'static str,
    pub is_mutable: bool,
}

/// A number that is unique in the function, and the user's name for it.
#[derive(Clone, Copy)]
pub struct Label(pub u32, pub Option<&'static str>);

#[derive(Clone, Copy)]
pub enum Number {
    Integer(i128),
    /// As text, so that it is rounded once, to the type that it turns out to have.
    Float(&'static str),
}

/// The path of a struct or a variant. In a user's function rustc is asked what it names, since imports can rename.
#[derive(Clone, Copy)]
pub enum Path {
    /// With its last name, if that follows a type's and so cannot have been changed.
    Resolved(Slot, Option<&'static str>),
    /// Its last name.
    Named(&'static str),
}

pub type Node = &'static Expr;

pub enum Expr {
    Bool(bool),
    Number(Number, Slot),
    /// A literal whose type follows from the cast with this slot.
    NumberUnderCast(Number, Slot),
    /// With a name for the memory that it may need. It may turn out to be a constructor, as `Some` is.
    Constant(Slot, &'static str),
    Function(Slot, At),
    Closure(&'static Closure),
    Local(LocalId),

    Tuple(&'static [Expr]),
    /// Never empty.
    Array(&'static [Expr]),
    /// `[value; n]`, or `[]`, with the array's type.
    Repeat(Option<Node>, Slot),
    /// A struct, variant or range: its type, its path, its fields as written, and `..base`.
    Construct(Slot, Path, &'static [(&'static str, Expr)], Option<Node>),
    /// The element's type, and the length of a slice.
    Shared(Slot, Option<Node>, At),

    /// A place, with the type that rustc gives it. A coercion that lowering did not see may have led there.
    Typed(Node, Slot),
    Field(Node, &'static str),
    Index(Node, Node, Slot, At),
    Deref(Node),
    /// With whether it is mutable.
    Borrow(bool, Node),

    Cast(Node, Slot),
    /// `-` if true, else `!`, with the callee unless the operand is a literal.
    Unary(bool, Node, Option<Slot>, At),
    Binary(&'static Operation),
    Compare(&'static Operation),
    /// `+=` and the like. Where order can matter, the slot says whether the right side is evaluated first.
    Update(&'static Operation, Option<Slot>),
    Assign(Node, Node),
    And(Node, Node),
    Or(Node, Node),

    Call(Slot, &'static [Expr], At),
    Method(Slot, Node, &'static [Expr], At),
    /// A call of a closure or of another function value.
    Invoke(Node, &'static [Expr], At),

    Block(&'static [Stmt]),
    Labelled(Label, Node),
    If(Node, Node, Option<Node>, At),
    /// `let pattern = value`, in a condition.
    Matches(&'static Pat, Node),
    Match(Node, &'static [Arm]),
    /// With the condition of a `while`.
    Loop(Label, Option<Node>, Node),
    For(&'static For),
    Break(u32, Option<Node>),
    Continue(u32),
    Return(Option<Node>),
    /// `value?`, with the callee that turns a failure into what the function returns.
    Try(Node, Slot, At),
    Assert(Node, &'static Message),
    Panic(&'static Message),
    Print(&'static Message),
}

pub enum Stmt {
    Let(&'static Let, At),
    Expr(Expr, At),
    /// The block's value; always last.
    Value(Expr, At),
}

pub struct Let {
    pub pattern: Pat,
    /// The written type.
    pub ty: Option<Slot>,
    pub value: Option<Node>,
    pub otherwise: Option<Node>,
}

pub struct Operation {
    pub operator: Operator,
    pub left: Expr,
    pub right: Expr,
    pub callee: Slot,
    pub at: At,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

pub struct Closure {
    pub is_move: bool,
    /// Locals before this one belong to the enclosing function.
    pub first_local: LocalId,
    /// The locals that the body names, which include all that it captures.
    pub uses: &'static [LocalId],
    /// Each with its written type.
    pub params: &'static [(Pat, Option<Slot>)],
    pub result: Option<Slot>,
    /// Whether the body has a `return`.
    pub returns: bool,
    pub body: Expr,
    pub at: At,
}

pub struct Arm {
    pub pattern: Pat,
    pub guard: Option<Node>,
    pub body: Expr,
    pub at: At,
}

pub struct For {
    pub label: Label,
    pub pattern: Pat,
    pub items: Expr,
    /// How to iterate over them.
    pub iteration: Slot,
    pub unroll: Unroll,
    pub body: Expr,
}

pub struct Message {
    pub text: Slot,
    pub args: &'static [Expr],
    /// The positions of the arguments that are widths or precisions.
    pub counts: &'static [usize],
    pub at: At,
}

pub enum Pat {
    Wild,
    /// `..`, in a tuple or slice.
    Rest,
    /// With the pattern after `@`.
    Bind(LocalId, Mode, Option<&'static Pat>),
    /// A number or `bool`, of the matched type.
    Number(Number),
    Constant(Slot),
    /// The two ends, each a `Number` or `Constant`, and whether the upper one is included.
    Range(Option<&'static Pat>, Option<&'static Pat>, bool),
    Deref(&'static Pat),
    /// With the type that rustc gives the matched value.
    Typed(&'static Pat, Slot),
    /// A tuple, or with a path, a tuple struct or tuple variant.
    Tuple(Option<Path>, &'static [Pat]),
    Struct(Path, &'static [(&'static str, Pat)]),
    Slice(&'static [Pat]),
    Or(&'static [Pat]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Default,
    Ref,
    RefMut,
}

/// What a GPU runs in place of a function's body.
pub struct Ptx {
    pub pieces: &'static [Piece],
    pub params: &'static [PtxParam],
    /// How many scalars the macro took the function to have, from how its types are written.
    pub inputs: usize,
    pub outputs: usize,
}

/// How an argument gets to the PTX.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PtxParam {
    /// In registers, or as an address if it is a reference.
    Input,
    /// Its referent is read into registers, and written back from them.
    InOut,
    /// In the text. This is the parameter's name.
    Constant(&'static str),
}
