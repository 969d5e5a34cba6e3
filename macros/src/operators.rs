//! The std traits that device code may implement, and where the twins of their methods go.

use quote::{format_ident, quote};
use syn::{BinOp, ExprPath, GenericArgument, Path, PathArguments, parse_quote};

use crate::spelling::last_name;

#[rustfmt::skip]
const OPERATORS: [&str; 22] = [
    "Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr",
    "AddAssign", "SubAssign", "MulAssign", "DivAssign", "RemAssign",
    "BitAndAssign", "BitOrAssign", "BitXorAssign", "ShlAssign", "ShrAssign",
    "Neg", "Not",
];

/// Where the twins from an impl of a std trait go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    /// Into an impl of warpsmith's mirror of the trait, whose name starts with `Device`.
    Mirror,
    /// Into an inherent impl, because every type has the mirror already, or because lowering calls them unasked. With
    /// the constant that leads lowering to the twin of the trait's first method.
    Type(Option<&'static str>),
    /// The trait has no methods.
    Nowhere,
}

pub struct StdTrait {
    module: &'static str,
    pub holder: Holder,
    /// The methods that an impl must write, and then those that it need not.
    pub required: &'static [&'static str],
    pub provided: &'static [&'static str],
}

/// The provided methods of `Iterator` that have twins. The first few are neither generic nor under bounds of their own.
#[rustfmt::skip]
const ITERATOR: &[&str] = &[
    "size_hint", "count", "last", "nth", "step_by", "enumerate", "peekable", "skip", "take", "fuse", "by_ref",
    "chain", "zip", "map", "for_each", "filter", "filter_map", "skip_while", "take_while", "map_while", "scan",
    "flat_map", "flatten", "inspect", "try_fold", "try_for_each", "fold", "reduce", "all", "any", "find", "find_map",
    "position", "rposition", "max", "min", "max_by_key", "max_by", "min_by_key", "min_by", "rev", "copied", "cloned",
    "cycle", "sum", "product", "cmp", "partial_cmp", "eq", "ne", "lt", "le", "gt", "ge", "is_sorted", "is_sorted_by",
    "is_sorted_by_key",
];
const PLAIN_ITERATOR_METHODS: usize = 11;

#[rustfmt::skip]
const HASHER: &[&str] = &[
    "write_u8", "write_u16", "write_u32", "write_u64", "write_u128", "write_usize",
    "write_i8", "write_i16", "write_i32", "write_i64", "write_i128", "write_isize",
];

/// Whether a path can name this provided method of a std trait, with no arguments or bounds.
pub fn is_plain(trait_path: &Path, method: &str) -> bool {
    match last_name(trait_path).as_str() {
        "Iterator" => ITERATOR[..PLAIN_ITERATOR_METHODS].contains(&method),
        "DoubleEndedIterator" => method == "nth_back",
        _ => true,
    }
}

impl StdTrait {
    /// The trait of std that has the last name of `path`, if `#[device] impl` accepts it.
    pub fn at(path: &Path) -> Option<Self> {
        Self::named(&last_name(path))
    }

    fn named(name: &str) -> Option<Self> {
        use Holder::*;
        let (module, holder, required, provided): (_, _, &[&str], &[&str]) = match name {
            "PartialEq" => ("cmp", Mirror, &["eq"], &["ne"]),
            "PartialOrd" => ("cmp", Mirror, &["partial_cmp"], &["lt", "le", "gt", "ge"]),
            "Ord" => ("cmp", Mirror, &["cmp"], &["min", "max", "clamp"]),
            "From" => ("convert", Mirror, &["from"], &[]),
            "TryFrom" => ("convert", Mirror, &["try_from"], &[]),
            "AsRef" => ("convert", Mirror, &["as_ref"], &[]),
            "AsMut" => ("convert", Mirror, &["as_mut"], &[]),
            "Index" => ("ops", Mirror, &["index"], &[]),
            "IndexMut" => ("ops", Mirror, &["index_mut"], &[]),
            "Iterator" => ("iter", Mirror, &["next"], ITERATOR),
            "DoubleEndedIterator" => ("iter", Mirror, &["next_back"], &["nth_back", "rfold", "try_rfold", "rfind"]),
            "IntoIterator" => ("iter", Mirror, &["into_iter"], &[]),
            "Sum" => ("iter", Mirror, &["sum"], &[]),
            "Product" => ("iter", Mirror, &["product"], &[]),
            "Hasher" => ("hash", Mirror, &["write", "finish"], HASHER),
            "Default" => ("default", Type(Some("__DEVICE_DEFAULT")), &["default"], &[]),
            "Clone" => ("clone", Type(Some("__DEVICE_CLONE")), &["clone"], &["clone_from"]),
            "Deref" => ("ops", Type(Some("__DEVICE_DEREF")), &["deref"], &[]),
            "DerefMut" => ("ops", Type(Some("__DEVICE_DEREF_MUT")), &["deref_mut"], &[]),
            "ExactSizeIterator" => ("iter", Type(None), &[], &["len"]),
            "Eq" => ("cmp", Nowhere, &[], &[]),
            "Copy" => ("marker", Nowhere, &[], &[]),
            "FusedIterator" => ("iter", Nowhere, &[], &[]),
            _ if OPERATORS.contains(&name) => ("ops", Mirror, &[], &[]),
            _ => return None,
        };
        Some(Self { module, holder, required, provided })
    }

    /// Its path in std, given the user's.
    pub fn in_std(&self, path: &Path) -> Path {
        let (module, name) = (format_ident!("{}", self.module), format_ident!("{}", last_name(path)));
        parse_quote!(::core::#module::#name)
    }
}

/// The mirror of the std trait at `path`, with the same type arguments.
pub fn mirror(path: &Path) -> Path {
    rename(path, &last_name(path))
}

/// The bound that a twin needs wherever the user's function has the bound `path`.
pub fn mirror_bound(path: &Path) -> Option<Path> {
    match last_name(path).as_str() {
        "ExactSizeIterator" => Some(rename(path, "Iterator")),
        "Eq" => Some(rename(path, "PartialEq")),
        "Deref" | "DerefMut" => Some(rename(path, "Deref")),
        "Into" | "TryInto" => Some(mirror(path)),
        _ => StdTrait::at(path).filter(|known| known.holder == Holder::Mirror).map(|_| mirror(path)),
    }
}

/// For a path that names a method through its std trait, such as `Add::add` or `<T as Default>::default`, the same
/// path through the trait that has its twin.
pub fn through_mirror(path: &ExprPath) -> Option<ExprPath> {
    let mut segments = path.path.segments.iter().rev();
    let (method, owner) = (segments.next()?, segments.next()?);
    let (name, called) = (owner.ident.to_string(), method.ident.to_string());
    // A user's type may be called `Add` too, so the method must be one of the trait's.
    let has_it = |known: StdTrait| {
        let is_listed = known.required.iter().chain(known.provided).any(|listed| *listed == called);
        known.holder == Holder::Mirror && (is_listed || name.eq_ignore_ascii_case(&called.replace('_', "")))
    };
    let mirror = match (name.as_str(), called.as_str()) {
        ("Default", "default") | ("Clone", "clone") => format_ident!("{name}Twin"),
        ("Into", "into") | ("TryInto", "try_into") => format_ident!("Device{name}"),
        _ if StdTrait::named(&name).is_some_and(has_it) => format_ident!("Device{name}"),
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

/// Whether this is the method of an operator's trait, and if so, how many arguments it has besides `self`.
pub fn operator_arity(method: &str) -> Option<usize> {
    let is_its_method = |name: &str| name.replace("Assign", "_assign").to_lowercase() == method;
    let is_operator = OPERATORS.into_iter().any(is_its_method) || matches!(method, "index" | "index_mut");
    is_operator.then_some(usize::from(!matches!(method, "neg" | "not")))
}

pub fn is_named(path: &Path, name: &str) -> bool {
    last_name(path) == name
}

/// Why device code cannot implement this std trait.
pub fn refusal(path: &Path) -> Option<&'static str> {
    Some(match last_name(path).as_str() {
        "Drop" => "device code never runs `Drop`; write a method and call it",
        "Into" => "implement `From` instead, which gives `into` too",
        "TryInto" => "implement `TryFrom` instead, which gives `try_into` too",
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
