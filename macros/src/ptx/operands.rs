//! Checks the signature of a function with PTX, and numbers its operands as warpsmith's `Assembly` does.

use std::ops::Range;

use syn::ext::IdentExt;
use syn::{Expr, ExprLit, FnArg, Ident, Lit, Pat, ReturnType, Signature, Type};

use crate::errors::Errors;
use crate::spelling::{NUMBERS, bare_type, last_name};

/// The most numbers in one tuple or array that is passed in registers. The widest `wgmma` has this many.
const MOST_PARTS: usize = 128;

/// The types that fit in a register but are not primitive, so that a path may lead to them.
const HALVES: [&str; 4] = ["f16", "bf16", "F16x2", "Bf16x2"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Result,
    /// A parameter in registers, or the address that a reference holds.
    Input,
    /// A `&mut` parameter whose referent is in registers, which the text may change.
    InOut,
    /// A parameter that is written into the text.
    Constant,
    /// A const generic parameter, which is written into the text too.
    Generic,
}

pub struct Operand {
    pub name: String,
    pub role: Role,
    /// The numbers of its scalars: among the outputs for the result, and else among the inputs.
    pub scalars: Range<usize>,
    pub has_parts: bool,
}

#[derive(Default)]
pub struct Operands {
    /// The result, the parameters in their order, and then the const generics.
    pub all: Vec<Operand>,
    /// How many scalars go in, and how many come out.
    pub inputs: usize,
    pub outputs: usize,
}

/// `roles` are those that the attribute gives to parameters.
pub fn of(sig: &Signature, roles: &[(Ident, Role)], errors: &mut Errors) -> Operands {
    if sig.unsafety.is_none() {
        errors.on(sig.fn_token, "nothing can check PTX, so a function with `ptx` must be an `unsafe fn`");
    }
    if let Some(param) = sig.generics.type_params().next() {
        let message =
            "PTX names its types, so a function with `ptx` cannot be generic over one; write one for each type";
        errors.on(param, message);
        return Operands::default();
    }
    let mut all = Vec::new();
    if let ReturnType::Type(_, ty) = &sig.output {
        all.push(operand("return".to_owned(), Role::Result, ty, errors));
    }
    for input in &sig.inputs {
        let FnArg::Typed(param) = input else { continue };
        let name =
            if let Pat::Ident(binding) = &*param.pat { binding.ident.unraw().to_string() } else { String::new() };
        let role = roles.iter().find(|(named, _)| *named == name).map_or(Role::Input, |&(_, role)| role);
        all.push(operand(name, role, &param.ty, errors));
    }
    for (index, (name, _)) in roles.iter().enumerate() {
        if roles[..index].iter().any(|(earlier, _)| earlier == name) {
            errors.at(name.span(), format!("`{name}` is named twice; keep it in one of `in_out` and `constant`"));
        } else if !all.iter().any(|operand| operand.role != Role::Result && *name == operand.name) {
            errors.at(name.span(), format!("`{name}` is not a parameter of `{}`; name one that is", sig.ident));
        }
    }
    all.extend(sig.generics.const_params().map(|param| Operand {
        name: param.ident.unraw().to_string(),
        role: Role::Generic,
        scalars: 0..1,
        has_parts: false,
    }));
    numbered(all)
}

/// The in-out scalars come first, among both the inputs and the outputs.
fn numbered(mut all: Vec<Operand>) -> Operands {
    let mut number = |start: usize, roles: &[Role]| {
        all.iter_mut().filter(|operand| roles.contains(&operand.role)).fold(start, |next, operand| {
            operand.scalars = next..next + operand.scalars.len();
            operand.scalars.end
        })
    };
    let in_out = number(0, &[Role::InOut]);
    let (inputs, outputs) =
        (number(in_out, &[Role::Input, Role::Constant, Role::Generic]), number(in_out, &[Role::Result]));
    Operands { all, inputs, outputs }
}

/// An operand whose scalars are numbered from 0.
fn operand(name: String, role: Role, ty: &Type, errors: &mut Errors) -> Operand {
    let held = match (role, bare_type(ty)) {
        (Role::InOut, Type::Reference(reference)) if reference.mutability.is_some() => &reference.elem,
        (Role::InOut, _) => {
            errors.on(ty, format!("the PTX changes the `in_out` parameter `{name}`, so make its type a `&mut`"));
            return Operand { name, role, scalars: 0..0, has_parts: false };
        }
        _ => ty,
    };
    let parts = count_parts(held);
    if parts.is_none() && !is_scalar(held) && !(role == Role::Input && is_address(held)) {
        let (subject, references) = match role {
            Role::Result => ("PTX can only give", ""),
            Role::InOut => ("`in_out` can only refer to", ""),
            Role::Constant | Role::Generic => ("`constant` can only take", ""),
            Role::Input => ("PTX can only take", ", or references to numbers or to arrays of numbers"),
        };
        let message = format!(
            "{subject} numbers, `bool`s, and tuples or arrays of up to {MOST_PARTS} of them{references}; \
             write the type with no alias, and a length in digits"
        );
        errors.on(held, message);
    }
    Operand { name, role, scalars: 0..parts.unwrap_or(1), has_parts: parts.is_some() }
}

fn is_number(ty: &Type) -> bool {
    let Type::Path(path) = bare_type(ty) else { return false };
    NUMBERS.iter().any(|name| path.path.is_ident(name)) || HALVES.contains(&last_name(&path.path).as_str())
}

fn is_scalar(ty: &Type) -> bool {
    is_number(ty) || matches!(bare_type(ty), Type::Path(path) if path.path.is_ident("bool"))
}

/// A `bool` behind a reference is left out, since PTX could store any byte in it.
fn is_address(ty: &Type) -> bool {
    fn holds_numbers(ty: &Type) -> bool {
        if let Type::Array(array) = bare_type(ty) { holds_numbers(&array.elem) } else { is_number(ty) }
    }
    matches!(bare_type(ty), Type::Reference(reference) if holds_numbers(&reference.elem))
}

/// The length of a short tuple or array of scalars.
fn count_parts(ty: &Type) -> Option<usize> {
    fn literal(len: &Expr) -> Option<usize> {
        match len {
            Expr::Lit(ExprLit { lit: Lit::Int(len), .. }) => len.base10_parse().ok(),
            Expr::Group(inner) => literal(&inner.expr),
            _ => None,
        }
    }
    let count = match bare_type(ty) {
        Type::Tuple(tuple) if tuple.elems.iter().all(is_scalar) => tuple.elems.len(),
        Type::Array(array) if is_scalar(&array.elem) => literal(&array.len)?,
        _ => return None,
    };
    (count <= MOST_PARTS).then_some(count)
}
