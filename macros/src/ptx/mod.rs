//! `#[device(ptx = "..")]`: reads the attribute, and describes the text and its operands for lowering.

mod operands;
mod text;

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Ident, Item, LitStr, Token};

use self::operands::{Operands, Role};
use crate::errors::Errors;

struct Attribute {
    text: LitStr,
    /// The parameters that `in_out(..)` and `constant(..)` name.
    roles: Vec<(Ident, Role)>,
}

/// The arguments of `with_ptx`, if the attribute's `args` give any PTX and it suits `item`.
pub fn expand(args: TokenStream, item: &Item, errors: &mut Errors) -> Option<TokenStream> {
    let first = args.clone().into_iter().next()?.span();
    let Attribute { text, roles } =
        (|input: ParseStream<'_>| parse(input, first)).parse2(args).map_err(|error| errors.push(error)).ok()?;
    let Item::Fn(function) = item else {
        errors.at(first, "`ptx` goes on a free function; call one from here");
        return None;
    };
    let errors_before = errors.count();
    let Operands { all, inputs, outputs } = operands::of(&function.sig, &roles, errors);
    if errors.count() > errors_before {
        return None;
    }
    let pieces = text::pieces(&text.value(), &all).map_err(|message| errors.at(text.span(), message)).ok()?;
    let params = all.iter().filter_map(|operand| match (operand.role, &operand.name) {
        (Role::Input, _) => Some(quote!(Input)),
        (Role::InOut, _) => Some(quote!(InOut)),
        (Role::Constant, name) => Some(quote!(Constant(#name))),
        (Role::Result | Role::Generic, _) => None,
    });
    let generics = function.sig.generics.const_params().map(|param| &param.ident);
    Some(quote! {
        {
            use ::warpsmith::__private::syntax as __s;
            &__s::Ptx {
                pieces: &[#(__s::Piece::#pieces),*],
                params: &[#(__s::PtxParam::#params),*],
                inputs: #inputs,
                outputs: #outputs,
            }
        },
        &[#(#generics as ::core::primitive::i128),*]
    })
}

fn parse(input: ParseStream<'_>, first: Span) -> syn::Result<Attribute> {
    const UNKNOWN: &str = "`#[device]` takes only `ptx = \"..\"`; options such as `fast_math` go on the `#[kernel]`";
    const ONE_TEXT: &str = "`ptx` takes one string literal, as in `ptx = \"brev.b32 {return}, {x};\"`";
    let (mut text, mut roles) = (None, Vec::new());
    while !input.is_empty() {
        let at = input.span();
        match input.parse::<Ident>().map(|name| name.to_string()).unwrap_or_default().as_str() {
            "ptx" => match (input.parse::<Token![=]>().and_then(|_| input.parse()), &text) {
                (Ok(literal), None) if input.is_empty() || input.peek(Token![,]) => text = Some(literal),
                _ => return Err(syn::Error::new(at, ONE_TEXT)),
            },
            option @ ("in_out" | "constant") => {
                let role = if option == "in_out" { Role::InOut } else { Role::Constant };
                let message = format!("`{option}` takes the names of parameters, as in `{option}(a, b)`");
                let names = names(input).map_err(|_| syn::Error::new(at, message))?;
                roles.extend(names.into_iter().map(|name| (name, role)));
            }
            _ if text.is_some() => {
                return Err(syn::Error::new(at, "only `in_out(..)` and `constant(..)` go with `ptx = \"..\"`"));
            }
            _ => return Err(syn::Error::new(at, UNKNOWN)),
        }
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
    }
    let lacks_text = || syn::Error::new(first, "this describes the operands of inline PTX; add `ptx = \"..\"`");
    Ok(Attribute { text: text.ok_or_else(lacks_text)?, roles })
}

fn names(input: ParseStream<'_>) -> syn::Result<Vec<Ident>> {
    let list;
    syn::parenthesized!(list in input);
    Ok(list.parse_terminated(Ident::parse_any, Token![,])?.iter().map(IdentExt::unraw).collect())
}
