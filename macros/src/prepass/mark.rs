//! `#[device]` on `macro_rules!`: one more rule, with which the macro hands its own rules to the pre-pass.

use proc_macro2::{Ident, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ItemMacro;

use super::rules::DOLLAR;
use super::tokens::{group, is_punct, is_word};
use crate::{plain, rustc_args};

/// What a request starts with. An unmarked macro has no rule for it, so rustc prints it as the unexpected token.
const PASSWORD: &str = "device code can call this macro only if its macro_rules! is marked #[device]";

/// An unmarked macro may take the first few as its arguments.
const PASSWORDS: usize = 16;

pub fn expand(mut definition: ItemMacro) -> TokenStream {
    let rules = std::mem::take(&mut definition.mac.tokens);
    let (quoted, rules) = (quoted(rules.clone(), rustc_args::edition()), plain::without_unroll(rules));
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

/// `rules` as a macro can give them: with a word for each `$` but that of `$crate`, which rustc must resolve. Fragment
/// specifiers get the names that they have in the latest edition.
fn quoted(rules: TokenStream, edition: u32) -> TokenStream {
    let trees = Vec::from_iter(rules);
    let quote = |(index, tree): (usize, &TokenTree)| {
        let is_specifier = index >= 3 && is_punct(trees.get(index - 3), '$') && is_punct(trees.get(index - 1), ':');
        let word = match tree {
            TokenTree::Group(inner) => return group(inner.delimiter(), quoted(inner.stream(), edition), inner.span()),
            _ if is_punct(Some(tree), '$') && !is_word(trees.get(index + 1), &["crate"]) => DOLLAR,
            TokenTree::Ident(word) if is_specifier && word == "expr" && edition < 2024 => "expr_2021",
            TokenTree::Ident(word) if is_specifier && word == "pat" && edition < 2021 => "pat_param",
            _ => return tree.clone(),
        };
        Ident::new(word, tree.span()).into()
    };
    trees.iter().enumerate().map(quote).collect()
}
