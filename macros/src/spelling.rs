//! What can be told from how an expression or a name is written, with no types.

use proc_macro2::Ident;
use syn::ext::IdentExt;
use syn::{Expr, Path, Type};

/// `expr` without parentheses.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expr,
    }
}

/// `ty` without parentheses.
pub fn bare_type(ty: &Type) -> &Type {
    match ty {
        Type::Paren(inner) => bare_type(&inner.elem),
        Type::Group(inner) => bare_type(&inner.elem),
        _ => ty,
    }
}

pub fn last_name(path: &Path) -> String {
    path.segments.last().map(|last| last.ident.unraw().to_string()).unwrap_or_default()
}

/// Rust's naming conventions are all that a macro has to tell types, variants and constants from functions and
/// bindings. Wherever this decides a translation, the probe fails to compile if the guess is wrong.
pub fn is_capitalised(name: &Ident) -> bool {
    name.unraw().to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Whether this is written as a struct or variant is, and not as a constant.
pub fn is_camel_case(name: &Ident) -> bool {
    is_capitalised(name) && name.unraw().to_string().contains(char::is_lowercase)
}

/// The primitive numbers that fit in a register.
pub const NUMBERS: [&str; 12] = ["u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "isize", "f32", "f64"];

pub fn is_primitive(name: &Ident) -> bool {
    NUMBERS.iter().chain(&["u128", "i128", "bool", "char", "str"]).any(|primitive| name == primitive)
}

/// The macros of std and of warpsmith that are translated or refused by name. The pre-pass expands every other.
#[rustfmt::skip]
const STANDARD_MACROS: &[&str] = &[
    "assert", "assert_eq", "assert_ne", "debug_assert", "debug_assert_eq", "debug_assert_ne", "matches", "shared",
    "panic", "todo", "unimplemented", "unreachable", "print", "println", "eprint", "eprintln", "dbg",
    "cfg", "column", "compile_error", "concat", "file", "include_bytes", "line", "stringify",
    "format", "format_args", "vec", "write", "writeln",
    "addr_of", "addr_of_mut", "asm", "env", "include", "include_str", "module_path", "offset_of", "option_env",
    "thread_local",
];

pub fn is_standard_macro(path: &Path) -> bool {
    let is_in_std = path.segments.len() > 1 && ["alloc", "core", "std"].iter().any(|std| path.segments[0].ident == std);
    is_in_std || STANDARD_MACROS.contains(&last_name(path).as_str())
}
