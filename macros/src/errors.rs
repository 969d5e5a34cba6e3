//! Collects errors, so that one build reports them all.

use std::fmt::Display;

use proc_macro2::{Delimiter, Group, Span, TokenStream};
use quote::{ToTokens, quote_spanned};

#[derive(Default)]
pub struct Errors {
    fatal: Vec<syn::Error>,
    /// Those that leave the function whole, so that rustc can go on to find the rest of its mistakes.
    in_place: Vec<syn::Error>,
}

impl Errors {
    pub fn push(&mut self, error: syn::Error) {
        self.fatal.push(error);
    }

    pub fn at(&mut self, span: Span, message: impl Display) {
        self.push(syn::Error::new(span, message));
    }

    /// Underlines all of `tokens`.
    pub fn on(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.push(syn::Error::new_spanned(tokens, message));
    }

    /// Underlines all of `tokens`, and gives an expression to stand for them. It is the same error again, which rustc
    /// prints once, and whose type draws no further complaint.
    pub fn in_place(&mut self, tokens: impl ToTokens, message: impl Display) -> syn::Expr {
        let (tokens, message) = (tokens.into_token_stream(), message.to_string());
        let mut spans = tokens.clone().into_iter().map(|token| token.span());
        let start = spans.next().unwrap_or_else(Span::call_site);
        let mut arguments = Group::new(Delimiter::Parenthesis, message.to_token_stream());
        arguments.set_span(spans.last().unwrap_or(start));
        self.in_place.push(syn::Error::new_spanned(tokens, message));
        let call = quote_spanned!(start=> ::core::compile_error! #arguments);
        syn::parse2(call.clone()).unwrap_or(syn::Expr::Verbatim(call))
    }

    /// How many errors have left a function without a probe.
    pub fn count(&self) -> usize {
        self.fatal.len()
    }

    pub fn into_tokens(self) -> TokenStream {
        self.in_place.into_iter().chain(self.fatal).map(syn::Error::into_compile_error).collect()
    }
}
