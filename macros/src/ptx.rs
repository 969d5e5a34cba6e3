//! `#[device(ptx = "..")]`: checks the signature, and splits the text at the operands that it names.

use std::ops::Range;

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, ExprLit, FnArg, GenericParam, Ident, Item, Lit, LitStr, Pat, ReturnType, Signature, Token, Type};

use crate::errors::Errors;
use crate::spelling::{NUMBERS, bare_type};

/// The most numbers in one tuple or array that is passed in registers.
const MOST_PARTS: usize = 64;

/// The expression for the pieces of the PTX, if the attribute's `args` give any and it suits `item`.
pub fn expand(args: TokenStream, item: &Item, errors: &mut Errors) -> Option<TokenStream> {
    let first = args.clone().into_iter().next()?.span();
    let text = (|input: ParseStream<'_>| parse(input, first)).parse2(args).map_err(|error| errors.push(error)).ok()?;
    let Item::Fn(function) = item else {
        errors.at(first, "`ptx` goes on a free function; call one from here");
        return None;
    };
    let errors_before = errors.count();
    let operands = operands(&function.sig, errors);
    if errors.count() > errors_before {
        return None;
    }
    let pieces = pieces(&text.value(), &operands).map_err(|message| errors.at(text.span(), message)).ok()?;
    Some(quote!({
        use ::warpsmith::__private::syntax::Piece;
        &[#(Piece::#pieces),*]
    }))
}

fn parse(input: ParseStream<'_>, first: Span) -> syn::Result<LitStr> {
    if !input.parse::<Ident>().is_ok_and(|name| name == "ptx") {
        let message = "`#[device]` takes only `ptx = \"..\"`; options such as `fast_math` go on the `#[kernel]`";
        return Err(syn::Error::new(first, message));
    }
    match (input.parse::<Token![=]>().and_then(|_| input.parse()), input.parse::<Option<Token![,]>>()) {
        (Ok(text), Ok(_)) if input.is_empty() => Ok(text),
        _ => Err(syn::Error::new(first, "`ptx` takes one string literal, as in `ptx = \"brev.b32 {return}, {x};\"`")),
    }
}

/// A parameter, or the result.
struct Operand {
    name: String,
    /// The numbers of its scalars, among those of all the parameters or of the result.
    scalars: Range<usize>,
    has_parts: bool,
    is_result: bool,
}

fn operands(sig: &Signature, errors: &mut Errors) -> Vec<Operand> {
    if sig.unsafety.is_none() {
        errors.on(sig.fn_token, "nothing can check PTX, so a function with `ptx` must be an `unsafe fn`");
    }
    if let Some(param) = sig.generics.params.iter().find(|param| !matches!(param, GenericParam::Lifetime(_))) {
        errors.on(param, "PTX names its types, so a function with `ptx` cannot be generic; write one for each type");
        return Vec::new();
    }
    let result = match &sig.output {
        ReturnType::Type(_, ty) => Some(("return".to_owned(), ty, true)),
        ReturnType::Default => None,
    };
    let params = sig.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(param) => match &*param.pat {
            Pat::Ident(binding) => Some((binding.ident.unraw().to_string(), &param.ty, false)),
            _ => Some((String::new(), &param.ty, false)),
        },
        FnArg::Receiver(_) => None,
    });
    let (mut all, mut inputs) = (Vec::new(), 0);
    for (name, ty, is_result) in result.into_iter().chain(params) {
        let parts = count_parts(ty);
        if parts.is_none() && !is_scalar(ty) && (is_result || !is_address(ty)) {
            let (verb, references) =
                if is_result { ("give", "") } else { ("take", ", or references to numbers or to arrays of numbers") };
            let message = format!(
                "PTX can only {verb} numbers, `bool`s, and tuples or arrays of up to {MOST_PARTS} of them{references}; \
                 write the type with no alias, and a length in digits"
            );
            errors.on(ty, message);
        }
        let (start, count) = (if is_result { 0 } else { inputs }, parts.unwrap_or(1));
        inputs += if is_result { 0 } else { count };
        all.push(Operand { name, scalars: start..start + count, has_parts: parts.is_some(), is_result });
    }
    all
}

fn is_named(ty: &Type, names: &[&str]) -> bool {
    matches!(bare_type(ty), Type::Path(path) if names.iter().any(|name| path.path.is_ident(name)))
}

fn is_scalar(ty: &Type) -> bool {
    is_named(ty, &NUMBERS) || is_named(ty, &["bool"])
}

/// A `bool` behind a reference is left out, since PTX could store any byte in it.
fn is_address(ty: &Type) -> bool {
    let Type::Reference(reference) = bare_type(ty) else { return false };
    match bare_type(&reference.elem) {
        Type::Array(array) => is_named(&array.elem, &NUMBERS),
        other => is_named(other, &NUMBERS),
    }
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

/// Each is a variant of warpsmith's `Piece`.
fn pieces(mut rest: &str, operands: &[Operand]) -> Result<Vec<TokenStream>, String> {
    const OWN_BRACES: &str = "write `{{` and `}}` for PTX's own braces";
    let (mut pieces, mut text, mut written) = (Vec::new(), String::new(), Vec::new());
    while let Some(at) = rest.find(['{', '}']) {
        let (brace, after) = rest[at..].split_at(1);
        text += &rest[..at];
        if let Some(after) = after.strip_prefix(brace) {
            text += brace;
            rest = after;
            continue;
        }
        let Some((name, after)) = after.split_once('}').filter(|_| brace == "{") else {
            return Err(format!("the PTX has an unmatched `{brace}`; {OWN_BRACES}"));
        };
        rest = after;
        let Some((operand, part)) = find(name, operands) else {
            return Err(format!("`{{{name}}}` is not an operand; {}{OWN_BRACES}", choices(operands)));
        };
        let (scalars, is_vector) = (part.map_or(operand.scalars.clone(), |one| one..one + 1), part.is_none());
        let (open, close) = if is_vector && operand.has_parts { ("{", "}") } else { ("", "") };
        text += open;
        for scalar in scalars.clone() {
            text += if scalar == scalars.start { "" } else { ", " };
            let before = std::mem::take(&mut text);
            pieces.push(quote!(Text(#before)));
            pieces.push(if operand.is_result { quote!(Output(#scalar)) } else { quote!(Input(#scalar)) });
        }
        text += close;
        written.extend(scalars.filter(|_| operand.is_result));
    }
    text += rest;
    pieces.push(quote!(Text(#text)));
    let result = operands.iter().find(|operand| operand.is_result);
    match result.and_then(|result| Some((result, result.scalars.clone().find(|scalar| !written.contains(scalar))?))) {
        Some((result, part)) if result.has_parts => Err(format!("the PTX never sets `{{return.{part}}}`")),
        Some(_) => Err("the PTX never sets `{return}`".to_owned()),
        None => Ok(pieces),
    }
}

/// The operand that `name` or `name.2` stands for, with the number of that part's scalar.
fn find<'a>(name: &str, operands: &'a [Operand]) -> Option<(&'a Operand, Option<usize>)> {
    let (name, part) = name.split_once('.').map_or((name, None), |(name, part)| (name, Some(part)));
    let operand = operands.iter().find(|operand| operand.name == name && !name.is_empty())?;
    let Some(part) = part else { return Some((operand, None)) };
    let scalar = operand.scalars.clone().nth(part.parse().ok()?).filter(|_| operand.has_parts)?;
    Some((operand, Some(scalar)))
}

fn choices(operands: &[Operand]) -> String {
    let named = operands.iter().filter(|operand| !operand.name.is_empty() && !operand.scalars.is_empty());
    let describe = |Operand { name, scalars, has_parts, .. }: &Operand| match has_parts {
        true => format!("`{{{name}}}` or its parts up to `{{{name}.{}}}`", scalars.len() - 1),
        false => format!("`{{{name}}}`"),
    };
    let list = named.map(describe).collect::<Vec<_>>().join(", ");
    if list.is_empty() { list } else { format!("use {list}, or ") }
}
