//! What rustc has told the pre-pass so far, and how it is asked for more.
//!
//! Each question is code that rustc expands into another call of the pre-pass, with the answer and all earlier facts.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use super::mark;
use super::tokens::unpack;

#[derive(Default)]
pub struct Facts {
    /// The paths of the macros that have been asked for their rules.
    pub paths: Vec<TokenStream>,
    pub rules: Vec<TokenStream>,
    /// The `cfg` predicates that have been asked about.
    pub predicates: Vec<TokenStream>,
    /// The indices of those that hold.
    pub holding: Vec<usize>,
    /// Spans that each have a hygiene context of their own. The first is only a seed.
    pub contexts: Vec<Span>,
    /// How many of them the expansions take, once that is known.
    pub contexts_needed: usize,
}

impl Facts {
    /// Reads back the input of `resume!`, which starts with the work to do.
    pub fn read(input: TokenStream) -> Option<(TokenStream, Self)> {
        let parts = unpack(input);
        let [contexts, more, job, paths, predicates, holding, needed, rules @ ..] = parts.as_slice() else {
            return None;
        };
        let numbers =
            |list: &TokenStream| list.clone().into_iter().filter_map(|number| number.to_string().parse().ok());
        let facts = Self {
            paths: unpack(paths.clone()),
            rules: rules.to_vec(),
            predicates: unpack(predicates.clone()),
            holding: numbers(holding).collect(),
            contexts: contexts.clone().into_iter().chain(more.clone()).map(|tree| tree.span()).collect(),
            contexts_needed: numbers(needed).next()?,
        };
        Some((job.clone(), facts))
    }

    /// The input of `resume!`.
    pub fn write(&self, job: &TokenStream) -> TokenStream {
        let (contexts, rest) = (self.context_tokens(), self.after_contexts(job));
        quote!({ #contexts } {} #rest)
    }

    fn context_tokens(&self) -> TokenStream {
        self.contexts.iter().map(|&span| TokenTree::from(Ident::new("x", span))).collect()
    }

    fn after_contexts(&self, job: &TokenStream) -> TokenStream {
        let Self { paths, rules, predicates, .. } = self;
        let number = |&number: &usize| proc_macro2::Literal::usize_unsuffixed(number);
        let (holding, needed) = (self.holding.iter().map(number), number(&self.contexts_needed));
        quote!({ #job } { #({ #paths })* } { #({ #predicates })* } { #(#holding)* } { #needed } #({ #rules })*)
    }

    /// A macro call that adds the rules of the macros at `paths`.
    pub fn ask_for_rules(mut self, paths: Vec<TokenStream>, job: &TokenStream) -> TokenStream {
        self.paths.extend(paths.iter().cloned());
        mark::request(&paths, &quote!(::warpsmith::__private::resume), &self.write(job))
    }

    /// An item that decides all of `predicates` at once: rustc applies an item's `cfg_attr`s before its other attributes.
    pub fn ask_about(mut self, predicates: Vec<TokenStream>, job: &TokenStream) -> TokenStream {
        let indices = (self.predicates.len()..).map(|index| index.to_string());
        self.predicates.extend(predicates.iter().cloned());
        let state = self.write(job);
        quote!(#[::warpsmith::__private::resume_with_cfg(#state)] #(#[cfg_attr(#predicates, doc = #indices)])* fn f() {})
    }

    /// Takes in the item of [`Self::ask_about`], as rustc has left it.
    pub fn learn_from(&mut self, item: TokenStream) {
        let index = |attribute: TokenStream| {
            let text: syn::LitStr = syn::parse2(attribute.into_iter().last().to_token_stream()).ok()?;
            text.value().parse::<usize>().ok()
        };
        self.holding.extend(unpack(item).into_iter().filter_map(index));
    }

    /// A macro, and a call of it that doubles the contexts. Only rustc can make one, by expanding a macro, but it then
    /// makes one for each context in that macro's text.
    pub fn ask_for_contexts(mut self, job: &TokenStream) -> (TokenStream, TokenStream) {
        if self.contexts.is_empty() {
            self.contexts.push(Span::mixed_site());
        }
        let (contexts, rest) = (self.context_tokens(), self.after_contexts(job));
        let definition = quote! {
            macro_rules! __warpsmith_expansion {
                ($old:tt $($rest:tt)*) => { ::warpsmith::__private::resume! { $old { #contexts } $($rest)* } };
            }
        };
        (definition, quote!(__warpsmith_expansion! { { #contexts } #rest }))
    }
}
