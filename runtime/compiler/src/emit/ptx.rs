//! Inline PTX, as an `asm volatile` statement.
//!
//! The text gets a PTX scope, so that its registers and labels may be declared again by another call. C has no way to
//! pass a predicate, so each `Bool` goes through a 32-bit register.
//!
//! NVRTC gives an input the register of an in-out operand that has the same value, so the text would change both. Its
//! older versions refuse the constraint `&` that forbids this, so such an input is copied ahead of the text.

use super::emitter::{Emitter, Term};
use super::expr::{Expr, type_name};
use super::folding::Fate;
use crate::ir::{Assembly, Const, Loc, LocId, Operand, Piece, Scalar, Value};

/// The PTX of one of the user's functions.
#[derive(Clone, Debug)]
pub struct UserPtx {
    pub loc: Loc,
    /// The start of its statements in the source, up to the end of the string.
    opening: String,
}

impl UserPtx {
    /// `source` with this function's PTX replaced by an empty string.
    pub fn removed_from(&self, source: &str) -> String {
        source.replace(&self.opening, "asm volatile(\"\" :")
    }
}

/// The letter and the C type of the register that carries a `ty`.
fn register(ty: Scalar) -> (char, &'static str) {
    match ty {
        Scalar::Bool => ('r', "u32"),
        Scalar::U8 | Scalar::U16 => ('h', "u16"),
        Scalar::I8 | Scalar::I16 => ('h', "i16"),
        Scalar::U32 | Scalar::I32 => ('r', type_name(ty)),
        Scalar::U64 | Scalar::Ptr => ('l', "u64"),
        Scalar::I64 => ('l', "i64"),
        Scalar::F32 => ('f', "float"),
        Scalar::F64 => ('d', "double"),
    }
}

/// The bits of that register.
fn width(ty: Scalar) -> u32 {
    if ty == Scalar::Bool { 32 } else { ty.bits().max(16) }
}

impl Emitter<'_> {
    /// The statement, after declarations of the variables that it writes, and then the definitions of its `results`.
    pub fn ptx(&mut self, assembly: &Assembly, inputs: &[Operand], results: &[Value], loc: LocId) -> Vec<String> {
        let (mut line, mut written, mut read) = (String::new(), Vec::new(), Vec::new());
        let (mut types, mut outputs) =
            (results.iter().map(|&value| self.kernel[value].ty).collect::<Vec<_>>(), Vec::new());
        for (index, &ty) in types.iter().enumerate() {
            let ((letter, carrier), name) = (register(ty), self.names.temporary());
            if index < assembly.in_out {
                line += &format!("{carrier} {name} = {}; ", self.number(inputs[index]).cast(carrier).text);
                written.push(format!("\"+{letter}\"({name})"));
            } else {
                line += &format!("{carrier} {name}; ");
                written.push(format!("\"={letter}\"({name})"));
            }
            outputs.push(Expr::atom(name).cast(type_name(ty)));
        }
        let mut spellings = Vec::new();
        for (index, &input) in inputs.iter().enumerate() {
            spellings.push(match input {
                _ if index < assembly.in_out => Spelling::Register(index),
                Operand::Const(constant) if assembly.pieces.contains(&Piece::Immediate(index)) => {
                    Spelling::Literal(literal(constant))
                }
                _ => {
                    let ty = self.kernel.type_of(input);
                    let (letter, carrier) = register(ty);
                    read.push(format!("\"{letter}\"({})", self.number(input).cast(carrier).text));
                    types.push(ty);
                    Spelling::Register(types.len() - 1)
                }
            });
        }
        let opening = format!("asm volatile(\"{}\" :", template(assembly, &types, results.len(), &spellings));
        // PTX with no result can only be there for its effect on memory or on the order of accesses. An in-out operand
        // counts as the reference that it is in Rust.
        let touches_memory = types.contains(&Scalar::Ptr) || written.is_empty() || assembly.in_out > 0;
        let memory = if touches_memory || assembly.synchronisation.orders_memory { " : \"memory\"" } else { "" };
        line += &format!("{opening} {} : {}{memory});", written.join(", "), read.join(", "));
        if !self.user_ptx.iter().any(|known| known.opening == opening) {
            self.user_ptx.push(UserPtx { loc: self.kernel[loc], opening });
        }
        let mut lines = vec![line];
        for (&value, output) in results.iter().zip(outputs) {
            if self.folding.fate(value) != Fate::Unused {
                lines.extend(self.define_value(value, Term::Number(output)));
            }
        }
        lines
    }
}

/// How the text names an input.
enum Spelling {
    /// By its number among the statement's operands.
    Register(usize),
    Literal(String),
}

/// A float is written as its bits, which is exact.
fn literal(Const { ty, word }: Const) -> String {
    match ty {
        Scalar::F32 => format!("0f{word:08X}"),
        Scalar::F64 => format!("0d{word:016X}"),
        _ => ty.integer(word).to_string(),
    }
}

/// What goes between the quotes. `types` are those of the statement's operands, of which the first are its `outputs`.
fn template(assembly: &Assembly, types: &[Scalar], outputs: usize, inputs: &[Spelling]) -> String {
    let (mut text, mut after) = (String::from("{ "), String::new());
    let is_copied = |number: usize| {
        number >= outputs && types[..assembly.in_out].iter().any(|&ty| width(ty) == width(types[number]))
    };
    for (number, &ty) in types.iter().enumerate() {
        if ty == Scalar::Bool {
            text += &format!(".reg .pred ws_{number}; ");
            if number < outputs {
                after += &format!("selp.u32 %{number}, 1, 0, ws_{number}; ");
            }
            if !(assembly.in_out..outputs).contains(&number) {
                text += &format!("setp.ne.u32 ws_{number}, %{number}, 0; ");
            }
        } else if is_copied(number) {
            text += &format!(".reg .b{bits} ws_{number}; mov.b{bits} ws_{number}, %{number}; ", bits = width(ty));
        }
    }
    let mut follows_operand = false;
    for piece in assembly.pieces {
        let mut write = |plain: &str| {
            // A digit would become part of the operand's number.
            if follows_operand && plain.starts_with(|c: char| c.is_ascii_digit()) {
                text.push(' ');
            }
            plain.chars().for_each(|c| escape(c, &mut text));
            follows_operand &= plain.is_empty();
        };
        let number = match *piece {
            Piece::Text(plain) => {
                write(plain);
                continue;
            }
            Piece::Output(index) => index,
            Piece::Input(index) | Piece::Immediate(index) => match &inputs[index] {
                Spelling::Register(number) => *number,
                Spelling::Literal(literal) => {
                    write(literal);
                    continue;
                }
            },
        };
        text += &format!("{}{number}", if types[number] == Scalar::Bool || is_copied(number) { "ws_" } else { "%" });
        follows_operand = true;
    }
    // The line break ends any comment.
    format!("{text}\\n{after}}}")
}

fn escape(c: char, text: &mut String) {
    match c {
        '%' => *text += "%%",
        '\n' | '\t' | '\r' | '"' | '\\' => text.extend(c.escape_default()),
        ' '..='~' => text.push(c),
        // ptxas refuses these even in a comment. Spelt out, they are harmless there and still an error elsewhere.
        _ => *text += &format!("<U+{:04X}>", u32::from(c)),
    }
}
