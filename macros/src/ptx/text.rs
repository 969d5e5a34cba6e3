//! Splits PTX at the operands that it names.

use proc_macro2::TokenStream;
use quote::quote;

use super::operands::{Operand, Role};

/// Each is a variant of warpsmith's `Piece`.
pub fn pieces(mut rest: &str, operands: &[Operand]) -> Result<Vec<TokenStream>, String> {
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
            pieces.push(match operand.role {
                Role::Result | Role::InOut => quote!(Output(#scalar)),
                Role::Input => quote!(Input(#scalar)),
                Role::Constant | Role::Generic => quote!(Immediate(#scalar)),
            });
        }
        text += close;
        written.extend(scalars.filter(|_| operand.role == Role::Result));
    }
    text += rest;
    pieces.push(quote!(Text(#text)));
    let result = operands.iter().find(|operand| operand.role == Role::Result);
    match result.and_then(|result| Some((result, result.scalars.clone().find(|scalar| !written.contains(scalar))?))) {
        Some((result, scalar)) if result.has_parts => {
            Err(format!("the PTX never sets `{{return.{}}}`", scalar - result.scalars.start))
        }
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
