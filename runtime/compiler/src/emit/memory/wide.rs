//! Loads and stores of several scalars in one instruction.
//!
//! Registers have 32 bits, so narrower numbers move as whole words, and shifts take those apart and put them together.
//! The CUDA compiler folds such shifts into the code around them. It cannot do that with an array of bytes or shorts.

use crate::emit::emitter::{Emitter, Term};
use crate::emit::expr::{Expr, Precedence, type_name};
use crate::emit::helpers::Helper;
use crate::emit::pointer::Pointer;
use crate::ir::{Operand, Scalar, Value};

const WORD_BYTES: u64 = 4;

fn is_packed(ty: Scalar, count: usize) -> bool {
    ty.is_integer() && ty.size() < WORD_BYTES && ty.size() * count as u64 >= WORD_BYTES
}

impl Emitter<'_> {
    /// Whether `count` scalars at `ptr` move in one instruction. A launch may have proven that, or `repr(align)` may say so.
    pub fn is_wide(&self, ptr: Operand, ty: Scalar, count: usize, is_proven: bool) -> bool {
        count > 1 && (is_proven || self.paths.of(ptr).align >= ty.size() * count as u64)
    }

    fn wide_type(&mut self, ty: Scalar, count: usize) -> String {
        let (helper, name) = if is_packed(ty, count) { (Helper::Packed, "Packed") } else { (Helper::Wide, "Wide") };
        self.helpers.insert(helper);
        format!("ws::{name}<{}, {count}>", type_name(ty))
    }

    /// `ptr`, which prints as `pointer`, is aligned for all of `values` together.
    pub fn wide_load(&mut self, values: &[Value], ty: Scalar, ptr: Operand, pointer: &Pointer) -> Vec<String> {
        let address = self.wide_address(ptr, ty.size() * values.len() as u64, pointer);
        let (wide, name) = (self.wide_type(ty, values.len()), self.names.temporary());
        let mut lines = vec![format!("const auto {name} = *(const {wide}*){};", address.at(Precedence::Prefix))];
        for (index, &value) in values.iter().enumerate() {
            let part = if is_packed(ty, values.len()) { format!("at({index})") } else { format!("at[{index}]") };
            let term = Term::Number(Expr::atom(format!("{name}.{part}")));
            match self.kernel[value].name {
                Some(_) => lines.extend(self.define_value(value, term)),
                None => drop(self.terms.insert(value, term)),
            }
        }
        lines
    }

    pub fn wide_store(&mut self, values: &[Operand], ty: Scalar, ptr: Operand) -> String {
        let address = self.wide_address(ptr, ty.size() * values.len() as u64, &self.pointer(ptr));
        let wide = self.wide_type(ty, values.len());
        let mut parts: Vec<_> = values.iter().map(|&value| self.number(value).with_type(ty).text).collect();
        if is_packed(ty, values.len()) {
            let words = parts.chunks((WORD_BYTES / ty.size()) as usize);
            parts = words.map(|word| format!("ws::pack({})", word.join(", "))).collect();
        }
        format!("*({wide}*){} = {{{{{}}}}};", address.at(Precedence::Prefix), parts.join(", "))
    }
}
