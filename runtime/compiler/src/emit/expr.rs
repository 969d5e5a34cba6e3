//! C expressions as text that knows its precedence and how far its C type can be relied on.

use std::rc::Rc;

use crate::ir::{Const, Scalar};

/// From the loosest to the tightest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Select,
    LogicalOr,
    LogicalAnd,
    Comparison,
    Bitwise,
    Sum,
    Product,
    Prefix,
    Postfix,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub text: String,
    pub precedence: Precedence,
    /// Whether the C type is the IR's. If not, the value is still right, but its C type is `int` or narrower than the
    /// IR's, so C's implicit conversion to the IR's type preserves it.
    pub typed: bool,
    other: Option<Rc<Other>>,
}

/// Another way to write an expression, for one use of it.
#[derive(Debug)]
enum Other {
    /// The opposite condition, where that is shorter than a `!`.
    Opposite(String, Precedence),
    /// For `a + b` and its like: `a`, and `+= b`.
    Update(String, String),
}

pub fn type_name(ty: Scalar) -> &'static str {
    match ty {
        Scalar::Bool => "bool",
        Scalar::U8 => "u8",
        Scalar::U16 => "u16",
        Scalar::U32 => "u32",
        Scalar::U64 => "u64",
        Scalar::I8 => "i8",
        Scalar::I16 => "i16",
        Scalar::I32 => "i32",
        Scalar::I64 => "i64",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        Scalar::Ptr => "void*",
    }
}

impl Expr {
    pub fn new(text: String, precedence: Precedence) -> Self {
        Self { text, precedence, typed: true, other: None }
    }

    pub fn atom(text: impl Into<String>) -> Self {
        Self::new(text.into(), Precedence::Postfix)
    }

    pub fn call(function: &str, args: impl IntoIterator<Item = Self>) -> Self {
        let args: Vec<_> = args.into_iter().map(|arg| arg.text).collect();
        Self::atom(format!("{function}({})", args.join(", ")))
    }

    pub fn constant(Const { ty, word }: Const) -> Self {
        let signed = |text: String| {
            let precedence = if text.starts_with('-') { Precedence::Prefix } else { Precedence::Postfix };
            Self::new(text, precedence)
        };
        // Rust prints the shortest decimal that reads back as the same float.
        match ty {
            Scalar::Bool => Self::atom((word != 0).to_string()),
            Scalar::Ptr => Self::atom("nullptr"),
            Scalar::F32 if is_literal(ty, word) => signed(format!("{:?}f", f32::from_bits(word as u32))),
            Scalar::F64 if is_literal(ty, word) => signed(format!("{:?}", f64::from_bits(word))),
            Scalar::F32 => Self::atom(format!("__uint_as_float({word:#x}u /* {:?} */)", f32::from_bits(word as u32))),
            Scalar::F64 => Self::atom(format!("__longlong_as_double({word:#x}ull /* {:?} */)", f64::from_bits(word))),
            _ => match ty.integer(word) {
                // C reads a negative literal as a negated positive one, which would not fit.
                n if ty.is_signed() && ty.size() >= 4 && n == ty.min() => {
                    Self::atom(format!("({}{} - 1)", n + 1, suffix(ty)))
                }
                n if n.abs() <= i32::MAX.into() => signed(n.to_string()).typed_if(ty == Scalar::I32),
                n if ty.is_signed() => signed(format!("{n}{}", suffix(ty))),
                n => Self::atom(format!("{n:#x}{}", suffix(ty))),
            },
        }
    }

    pub fn typed_if(self, typed: bool) -> Self {
        Self { typed, ..self }
    }

    /// The same number, with exactly the C type of `ty`.
    pub fn with_type(self, ty: Scalar) -> Self {
        if self.typed {
            self
        } else if ty.size() >= 4 && self.text.parse::<i32>().is_ok() {
            Self::new(self.text + suffix(ty), self.precedence)
        } else {
            self.cast(type_name(ty))
        }
    }

    /// The text, in parentheses if it binds less tightly than `precedence`.
    pub fn at(&self, precedence: Precedence) -> String {
        if self.precedence < precedence { format!("({})", self.text) } else { self.text.clone() }
    }

    pub fn cast(&self, ty: &str) -> Self {
        // `threadIdx` and `blockIdx` are unsigned to begin with, so `(u32)(i32)threadIdx.x` needs neither cast.
        let inner = self.text.strip_prefix("(i32)").filter(|_| ty == "u32" && self.precedence == Precedence::Prefix);
        match inner {
            Some(index) if index.starts_with("threadIdx.") || index.starts_with("blockIdx.") => Self::atom(index),
            _ => self.prefix(&format!("({ty})")),
        }
    }

    pub fn prefix(&self, operator: &str) -> Self {
        let doubled = operator == "-" && self.text.starts_with('-');
        let operand = self.at(if doubled { Precedence::Postfix } else { Precedence::Prefix });
        Self::new(format!("{operator}{operand}"), Precedence::Prefix)
    }

    pub fn postfix(&self, rest: &str) -> Self {
        Self::atom(self.at(Precedence::Postfix) + rest)
    }

    /// Adds the parentheses that C needs, and those that a reader needs around bitwise and logical operators.
    pub fn infix(&self, operator: &str, right: &Self) -> Self {
        use Precedence::*;
        let (precedence, left_needs, right_needs) = match operator {
            "*" | "/" | "%" => (Product, Product, Prefix),
            "+" | "-" => (Sum, Sum, Product),
            "&" | "|" | "^" | "<<" | ">>" => (Bitwise, Prefix, Prefix),
            "&&" => (LogicalAnd, LogicalAnd, LogicalAnd),
            "||" if self.precedence == LogicalOr => (LogicalOr, LogicalOr, Comparison),
            "||" => (LogicalOr, Comparison, Comparison),
            _ => (Comparison, Sum, Sum),
        };
        let update =
            (precedence >= Bitwise).then(|| Other::Update(self.text.clone(), format!("{operator}= {}", right.text)));
        let text = format!("{} {operator} {}", self.at(left_needs), right.at(right_needs));
        Self { other: update.map(Rc::new), ..Self::new(text, precedence) }
    }

    /// A comparison whose opposite is the same comparison with the operator `opposite`.
    pub fn compare(&self, operator: &str, opposite: &str, right: &Self) -> Self {
        let opposite = self.infix(opposite, right);
        self.infix(operator, right).opposite_of(&opposite)
    }

    pub fn negated(&self) -> Self {
        let opposite = match self.other.as_deref() {
            Some(Other::Opposite(text, precedence)) => Self::new(text.clone(), *precedence),
            _ => self.prefix("!"),
        };
        opposite.opposite_of(self)
    }

    fn opposite_of(self, condition: &Self) -> Self {
        Self { other: Some(Rc::new(Other::Opposite(condition.text.clone(), condition.precedence))), ..self }
    }

    pub fn select(&self, a: &Self, b: &Self) -> Self {
        let [cond, a] = [self, a].map(|part| part.at(Precedence::LogicalOr));
        Self::new(format!("{cond} ? {a} : {}", b.text), Precedence::Select)
    }

    /// The statement that stores `value` in this place.
    pub fn assign(&self, value: &Self) -> String {
        match value.other.as_deref() {
            Some(Other::Update(place, update)) if *place == self.text => format!("{place} {update};"),
            _ => format!("{} = {};", self.text, value.text),
        }
    }
}

/// Whether [`Expr::constant`] gives a constant expression. Compilers may refuse or flush a subnormal literal.
pub fn is_literal(ty: Scalar, word: u64) -> bool {
    let class = match ty {
        Scalar::F32 => f32::from_bits(word as u32).classify(),
        Scalar::F64 => f64::from_bits(word).classify(),
        _ => return true,
    };
    matches!(class, std::num::FpCategory::Normal | std::num::FpCategory::Zero)
}

fn suffix(ty: Scalar) -> &'static str {
    match ty {
        Scalar::U32 => "u",
        Scalar::U64 => "ull",
        Scalar::I64 => "ll",
        _ => "",
    }
}
