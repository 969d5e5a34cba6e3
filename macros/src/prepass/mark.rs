//! `#[device]` on `macro_rules!`: one more rule, with which the macro hands its own rules to the pre-pass.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::ItemMacro;

use super::rules::quoted;
use crate::plain;

/// What a request starts with. An unmarked macro has no rule for it, so rustc prints it as the unexpected token.
const PASSWORD: &str = "device code can call this macro only if its macro_rules! is marked #[device]";

/// An unmarked macro may take the first few as its arguments.
const PASSWORDS: usize = 16;

pub fn expand(mut definition: ItemMacro) -> TokenStream {
    let rules = std::mem::take(&mut definition.mac.tokens);
    let (quoted, rules) = (quoted(rules.clone()), plain::without_unroll(rules));
    definition.mac.tokens = quote! {
        ($(#PASSWORD)+ { $($next:tt)* } $($rest:tt)*) => { $($next)* ! { $($rest)* { #quoted } } };
        #rules
    };
    definition.into_token_stream()
}

/// A call that gives `last! { state {rules}.. }`, with the rules of each macro at `paths`. Each calls the next.
pub fn request(paths: &[TokenStream], last: &TokenStream, state: &TokenStream) -> TokenStream {
    let callees: Vec<_> = paths.iter().chain([last]).collect();
    let headers = callees.windows(2).map(|pair| {
        let (mut password, next) = (Literal::string(PASSWORD), pair[1]);
        password.set_span(pair[0].clone().into_iter().last().map_or_else(Span::call_site, |name| name.span()));
        let passwords = vec![password; PASSWORDS];
        quote!(#(#passwords)* { #next })
    });
    let first = callees[0];
    quote!(#first! { #(#headers)* #state })
}
