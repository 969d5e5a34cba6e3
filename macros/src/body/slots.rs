//! A probe's slots, and the facts that are read from them.
//!
//! After each expression, rustc goes through all the types that it has yet to infer. Declaring every slot at the top
//! would therefore take quadratic time. So a long block declares them a *group* of statements at a time, and ends each
//! group with a closure that reads its slots. Only the type of that closure needs a slot at the top.
//!
//! What the host works out from the user's tokens, such as a constant, is an arm of a *responder*: one closure for each
//! group, and one for each block that has items, which those tokens may name.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use super::Gate;
use crate::hygiene::hidden;

/// The first group ends with the statement that brings it to this many slots.
const FIRST_GROUP: usize = 64;

/// Each later group is larger by this, since rustc also goes through the closures of all the groups before it.
const GROWTH: usize = 8;

/// A slot's name in the probe, and its number in the tree.
pub struct Slot {
    pub name: Ident,
    pub number: Literal,
}

#[derive(Default)]
pub struct Slots {
    gate: Option<Gate>,
    /// The slots that belong to no group yet, and likewise their facts, each with its number.
    names: Vec<Ident>,
    facts: Vec<TokenStream>,
    /// Statements that tell rustc early what it would infer at the end.
    hints: Vec<TokenStream>,
    /// The arms that belong to no responder yet.
    replies: Vec<TokenStream>,
    /// The slots of the groups' closures, and of the responders.
    groups: Vec<Ident>,
    responders: Vec<Ident>,
    /// Other slots that are declared at the top.
    lasting: Vec<Ident>,
    name_count: usize,
    fact_count: usize,
}

/// Where a group starts.
#[derive(Clone, Copy)]
pub struct Mark {
    names: usize,
    facts: usize,
    hints: usize,
    replies: usize,
}

impl Slots {
    pub fn behind(gate: Option<Gate>) -> Self {
        Self { gate, ..Self::default() }
    }

    fn name(&mut self, span: Span) -> Ident {
        self.name_count += 1;
        format_ident!("slot{}", self.name_count, span = hidden(span))
    }

    /// A slot for the current statement and its facts.
    pub fn declare(&mut self, span: Span) -> Ident {
        let name = self.name(span);
        self.names.push(name.clone());
        name
    }

    /// A slot that can still be read after the body.
    pub fn declare_lasting(&mut self, span: Span) -> Ident {
        let name = self.name(span);
        self.lasting.push(name.clone());
        name
    }

    /// Gives the number by which the tree refers to the fact that `read` evaluates to.
    pub fn fact(&mut self, read: TokenStream) -> Literal {
        let number = Literal::usize_unsuffixed(self.fact_count);
        self.fact_count += 1;
        let typed = Literal::u32_suffixed(self.fact_count as u32 - 1);
        self.facts.push(quote!((#typed, #read)));
        number
    }

    /// `reply` is an expression that answers [`query`], when it is about `slot`.
    pub fn reply(&mut self, slot: &Slot, reply: TokenStream) {
        let number = &slot.number;
        self.replies.push(quote!(#number => #reply,));
    }

    /// A statement that makes a responder of the replies since `start`.
    pub fn responder(&mut self, start: Mark) -> Option<TokenStream> {
        let replies = Some(self.replies.split_off(start.replies)).filter(|replies| !replies.is_empty())?;
        let (responder, query) = (self.name(Span::call_site()), query(Span::call_site()));
        self.responders.push(responder.clone());
        // The user's tokens have also been checked where they stand, inside or outside an `unsafe` block.
        Some(quote! {
            #[allow(static_mut_refs)]
            __p::respond(#responder, move |#query| unsafe { match #query.slot { #(#replies)* _ => __p::Reply::Unknown } });
        })
    }

    pub fn hint(&mut self, statement: TokenStream) {
        self.hints.push(statement);
    }

    pub fn mark(&self) -> Mark {
        Mark { names: self.names.len(), facts: self.facts.len(), hints: self.hints.len(), replies: self.replies.len() }
    }

    /// If enough slots have been declared since `start`, the statements to put before and after those that use them.
    pub fn end_group(&mut self, start: Mark) -> Option<(TokenStream, TokenStream)> {
        if self.names.len() - start.names < FIRST_GROUP + GROWTH * self.groups.len() {
            return None;
        }
        let group = self.name(Span::call_site());
        self.groups.push(group.clone());
        let (facts, hints) = (self.facts.split_off(start.facts), self.hints.split_off(start.hints));
        let responder = self.responder(start);
        let after = quote!(#(#hints)* #responder __p::group(#group, move || __p::facts(&[#(#facts),*])););
        Some((declaration(&self.names.split_off(start.names), self.gate.as_ref()), after))
    }

    /// The statement to put before the body, and the arguments that give all its facts and responders.
    pub fn finish(self) -> (TokenStream, TokenStream) {
        let Self { names, facts, groups, responders, lasting, gate, .. } = self;
        let facts =
            quote!(&[__p::facts(&[#(#facts),*]) #(, __p::facts_of(#groups))*], &[#(__p::responder(#responders)),*]);
        (declaration(&[names, groups, responders, lasting].concat(), gate.as_ref()), facts)
    }
}

/// The variable that holds a responder's `Query`.
pub fn query(span: Span) -> Ident {
    Ident::new("query", hidden(span))
}

/// One `let` for all: rustc nests a scope for each, and would overflow its stack.
fn declaration(names: &[Ident], gate: Option<&Gate>) -> TokenStream {
    let fresh = names.iter().map(|name| quote_spanned!(name.span()=> __p::slot()));
    let fresh = Gate::pass(gate, quote!((#(#fresh,)*)));
    quote!(let (#(#names,)*) = #fresh;)
}
