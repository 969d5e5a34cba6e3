//! The std traits that device code may implement. Each has a mirror trait in warpsmith that holds its twins.

use quote::{format_ident, quote};
use syn::{BinOp, ExprPath, GenericArgument, Path, PathArguments, parse_quote};

#[rustfmt::skip]
const MIRRORED: [&str; 26] = [
    "Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr",
    "AddAssign", "SubAssign", "MulAssign", "DivAssign", "RemAssign",
    "BitAndAssign", "BitOrAssign", "BitXorAssign", "ShlAssign", "ShrAssign",
    "Neg", "Not", "PartialEq", "PartialOrd", "Ord", "From",
];

/// The mirror of a std trait that `#[device] impl` accepts.
pub fn mirror(path: &Path) -> Option<Path> {
    let name = path.segments.last()?.ident.to_string();
    MIRRORED.contains(&name.as_str()).then(|| rename(path, &name))
}

/// The bound that a twin needs wherever the user's function has the bound `path`.
pub fn mirror_bound(path: &Path) -> Option<Path> {
    match path.segments.last()?.ident.to_string().as_str() {
        "ExactSizeIterator" => Some(rename(path, "Iterator")),
        "Eq" => Some(rename(path, "PartialEq")),
        name @ ("Into" | "Iterator" | "DoubleEndedIterator" | "IntoIterator") => Some(rename(path, name)),
        _ => mirror(path),
    }
}

/// For a path that names a method through its std trait, such as `Add::add` or `<T as Default>::default`, the same
/// path through the trait that has its twin.
pub fn through_mirror(path: &ExprPath) -> Option<ExprPath> {
    let mut segments = path.path.segments.iter().rev();
    let (method, owner) = (segments.next()?, segments.next()?);
    let (name, called) = (owner.ident.to_string(), method.ident.to_string());
    // A user's type may be called `Add` too, so the method must be one of the trait's.
    let mirror = match (name.as_str(), called.as_str()) {
        ("Default", "default") | ("Clone", "clone") => format_ident!("{name}Twin"),
        ("PartialEq", "eq" | "ne")
        | ("PartialOrd", "partial_cmp" | "lt" | "le" | "gt" | "ge")
        | ("Ord", "cmp" | "min" | "max" | "clamp")
        | ("Into", "into") => format_ident!("Device{name}"),
        _ if MIRRORED.contains(&name.as_str()) && name.eq_ignore_ascii_case(&called.replace('_', "")) => {
            format_ident!("Device{name}")
        }
        _ => return None,
    };
    let args = &owner.arguments;
    let mirror = quote!(::warpsmith::__private::mirrors::#mirror #args);
    Some(match path.qself.as_ref().map(|qself| &qself.ty) {
        Some(ty) => parse_quote!(<#ty as #mirror>::#method),
        None => parse_quote!(#mirror::#method),
    })
}

fn rename(path: &Path, name: &str) -> Path {
    let name = format_ident!("Device{name}");
    let args = path.segments.last().into_iter().flat_map(|last| match &last.arguments {
        PathArguments::AngleBracketed(list) => list.args.iter().collect(),
        _ => Vec::new(),
    });
    let args = args.filter(|arg| matches!(arg, GenericArgument::Type(_)));
    parse_quote!(::warpsmith::__private::mirrors::#name<#(#args),*>)
}

/// Whether this is the method of a trait in `std::ops`, and if so, how many arguments it has besides `self`.
pub fn operator_arity(method: &str) -> Option<usize> {
    let is_its_method = |name: &&str| name.replace("Assign", "_assign").to_lowercase() == method;
    let name = MIRRORED.into_iter().find(is_its_method)?;
    (module(name) == "ops").then_some(usize::from(!matches!(method, "neg" | "not")))
}

/// The module of std that has the trait `name`.
fn module(name: &str) -> &'static str {
    match name {
        "PartialEq" | "PartialOrd" | "Ord" => "cmp",
        "From" => "convert",
        "Default" => "default",
        _ => "ops",
    }
}

/// The trait of std that has the last name of `path`.
pub fn in_std(path: &Path) -> Option<Path> {
    let name = path.segments.last()?.ident.to_string();
    let (module, name) = (format_ident!("{}", module(&name)), format_ident!("{name}"));
    Some(parse_quote!(::core::#module::#name))
}

/// The methods of a mirrored trait that an impl need not write.
pub fn provided(path: &Path) -> &'static [&'static str] {
    match path.segments.last().map(|last| last.ident.to_string()).as_deref() {
        Some("PartialEq") => &["ne"],
        Some("PartialOrd") => &["lt", "le", "gt", "ge"],
        Some("Ord") => &["min", "max", "clamp"],
        _ => &[],
    }
}

pub fn is_named(path: &Path, name: &str) -> bool {
    path.segments.last().is_some_and(|last| last.ident == name)
}

/// Why device code cannot implement this std trait.
pub fn refusal(path: &Path) -> Option<&'static str> {
    Some(match path.segments.last()?.ident.to_string().as_str() {
        "Drop" => "device code never runs `Drop`; write a method and call it",
        "Deref" | "DerefMut" => "device code cannot use a `Deref` impl; write a method that returns the reference",
        "Index" | "IndexMut" => "device code cannot use an `Index` impl; write a method that returns the reference",
        "Iterator" | "IntoIterator" => {
            "device code cannot use its own iterators; write a method that returns an `Option`, and loop with `while let`"
        }
        "Into" => "implement `From` instead, which gives `into` too",
        "Clone" | "Copy" => "derive `Clone` and `Copy` instead; device code can clone any `Copy` type",
        _ => return None,
    })
}

pub enum Form {
    Value,
    Assign,
    Compare,
}

/// The variant of the syntax tree's `Operator`, the method that overloads it, and its form.
pub fn binary(op: BinOp) -> Option<(&'static str, &'static str, Form)> {
    use Form::*;
    Some(match op {
        BinOp::Add(_) => ("Add", "add", Value),
        BinOp::Sub(_) => ("Sub", "sub", Value),
        BinOp::Mul(_) => ("Mul", "mul", Value),
        BinOp::Div(_) => ("Div", "div", Value),
        BinOp::Rem(_) => ("Rem", "rem", Value),
        BinOp::BitAnd(_) => ("And", "bitand", Value),
        BinOp::BitOr(_) => ("Or", "bitor", Value),
        BinOp::BitXor(_) => ("Xor", "bitxor", Value),
        BinOp::Shl(_) => ("Shl", "shl", Value),
        BinOp::Shr(_) => ("Shr", "shr", Value),
        BinOp::AddAssign(_) => ("Add", "add_assign", Assign),
        BinOp::SubAssign(_) => ("Sub", "sub_assign", Assign),
        BinOp::MulAssign(_) => ("Mul", "mul_assign", Assign),
        BinOp::DivAssign(_) => ("Div", "div_assign", Assign),
        BinOp::RemAssign(_) => ("Rem", "rem_assign", Assign),
        BinOp::BitAndAssign(_) => ("And", "bitand_assign", Assign),
        BinOp::BitOrAssign(_) => ("Or", "bitor_assign", Assign),
        BinOp::BitXorAssign(_) => ("Xor", "bitxor_assign", Assign),
        BinOp::ShlAssign(_) => ("Shl", "shl_assign", Assign),
        BinOp::ShrAssign(_) => ("Shr", "shr_assign", Assign),
        BinOp::Eq(_) => ("Eq", "eq", Compare),
        BinOp::Ne(_) => ("Ne", "ne", Compare),
        BinOp::Lt(_) => ("Lt", "lt", Compare),
        BinOp::Le(_) => ("Le", "le", Compare),
        BinOp::Gt(_) => ("Gt", "gt", Compare),
        BinOp::Ge(_) => ("Ge", "ge", Compare),
        _ => return None,
    })
}
