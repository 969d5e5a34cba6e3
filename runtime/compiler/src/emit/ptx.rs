//! Inline PTX, as an `asm volatile` statement.
//!
//! The text gets a PTX scope, so that its registers and labels may be declared again by another call. C has no way to
//! pass a predicate, so each `Bool` goes through a 32-bit register.

use super::emitter::Emitter;
use super::expr::type_name;
use crate::ir::{Assembly, Loc, Operand, Piece, Scalar};

/// The PTX of one of the user's functions.
#[derive(Clone, Debug)]
pub struct UserPtx {
    pub loc: Loc,
    /// The start of its statements in the source, up to the end of the string.
    opening: String,
}

impl UserPtx {
    /// `source` with no instruction left of this function.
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

impl Emitter<'_> {
    /// The statement without its `;`, after declarations of the variables that it leaves in `ptx_outputs`.
    pub fn ptx(&mut self, assembly: &Assembly, inputs: &[Operand]) -> String {
        let (mut line, mut written, mut read) = (String::new(), Vec::new(), Vec::new());
        let mut types = assembly.outputs.clone();
        self.ptx_outputs.clear();
        for &ty in &assembly.outputs {
            let ((letter, carrier), name) = (register(ty), self.names.temporary());
            line += &format!("{carrier} {name}; ");
            written.push(format!("\"={letter}\"({name})"));
            self.ptx_outputs.push(name);
        }
        for &input in inputs {
            let ty = self.kernel.type_of(input);
            let (letter, carrier) = register(ty);
            read.push(format!("\"{letter}\"({})", self.number(input).cast(carrier).text));
            types.push(ty);
        }
        let opening = format!("asm volatile(\"{}\" :", template(assembly, &types));
        // With no result, what it does to memory or to its order is all that it can be for.
        let touches_memory = types.contains(&Scalar::Ptr) || written.is_empty();
        let memory = if touches_memory || assembly.synchronisation.orders_memory { " : \"memory\"" } else { "" };
        line += &format!("{opening} {} : {}{memory})", written.join(", "), read.join(", "));
        if !self.user_ptx.iter().any(|known| known.opening == opening) {
            self.user_ptx.push(UserPtx { loc: assembly.loc, opening });
        }
        line
    }
}

/// What goes between the quotes. `types` are those of the outputs and then the inputs.
fn template(assembly: &Assembly, types: &[Scalar]) -> String {
    let (mut text, mut after) = (String::from("{ "), String::new());
    for (number, &ty) in types.iter().enumerate() {
        if ty == Scalar::Bool {
            text += &format!(".reg .pred ws_{number}; ");
            if number < assembly.outputs.len() {
                after += &format!("selp.u32 %{number}, 1, 0, ws_{number}; ");
            } else {
                text += &format!("setp.ne.u32 ws_{number}, %{number}, 0; ");
            }
        }
    }
    let mut follows_operand = false;
    for piece in assembly.pieces {
        let number = match *piece {
            Piece::Text(plain) => {
                // A digit would become part of the operand's number.
                if follows_operand && plain.starts_with(|c: char| c.is_ascii_digit()) {
                    text.push(' ');
                }
                plain.chars().for_each(|c| escape(c, &mut text));
                follows_operand = false;
                continue;
            }
            Piece::Output(index) => index,
            Piece::Input(index) => assembly.outputs.len() + index,
        };
        text += &format!("{}{number}", if types[number] == Scalar::Bool { "ws_" } else { "%" });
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
