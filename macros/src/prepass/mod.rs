//! Expands marked macros and applies `#[cfg]`, so that the translation sees neither.
//!
//! A procedural macro can neither expand another macro nor test a predicate, so the pre-pass goes in rounds. Each walks
//! the item from the start, and ends in a question to rustc, whose answer starts the next round. A round counts against
//! rustc's recursion limit, so it asks for a macro's rules and not for one call's expansion: hundreds of calls then take
//! about twenty levels.
//!
//! The calls in a body are expanded inside its twin, so the plain function keeps them, and still exists if they fail.
//! Conditions, and calls that stand for methods, change what the item declares. They are done before all else.

mod conditions;
mod facts;
mod mark;
mod module;
mod rules;
mod scope;
mod tokens;
mod twin_job;
mod walk;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Item, ItemFn, Signature};

use crate::errors::Errors;
use crate::identity::Owner;
use crate::{limits, plain};
use facts::Facts;
pub use mark::expand as mark_macro;
pub use module::expand as mark_module;
pub use twin_job::TwinJob;
use walk::{Failure, Walk};

/// Whether `item` is a module or a `macro_rules!`, going by its words outside any brackets.
pub fn is_container(item: &TokenStream) -> bool {
    item.clone().into_iter().any(|tree| match &tree {
        proc_macro2::TokenTree::Group(inner) if inner.delimiter() == proc_macro2::Delimiter::None => {
            is_container(&inner.stream())
        }
        _ => tokens::is_word(Some(&tree), &["mod", "macro_rules"]),
    })
}

/// If `item` needs the pre-pass, a macro call that runs it and then puts `#[name(args)]` on the result.
pub fn defer_item(name: &str, args: &TokenStream, item: &Item) -> Option<TokenStream> {
    let is_code = matches!(item, Item::Fn(_) | Item::Impl(_) | Item::Trait(_));
    if !is_code || Walk::over(&mut item.clone(), &Facts::default(), false).found_nothing() {
        return None;
    }
    let name = syn::Ident::new(name, Span::call_site());
    Some(start(&quote!({ #item } { #[::warpsmith::#name(#args)] } {})))
}

/// If the function needs the pre-pass, a body for its `twin` that runs it and then becomes the real body.
pub fn defer_twin(
    twin: &Signature,
    sig: &Signature,
    body: &Block,
    owner: Owner<'_>,
    ptx: Option<&TokenStream>,
) -> Option<TokenStream> {
    let block = Box::new(body.clone());
    let function = ItemFn { attrs: Vec::new(), vis: syn::Visibility::Inherited, sig: sig.clone(), block };
    if Walk::over(&mut Item::Fn(function), &Facts::default(), true).found_nothing() {
        return None;
    }
    let job = TwinJob::write(twin, owner, ptx);
    let call = start(&quote!({ #sig #body } {} { #job }));
    Some(quote!({ let _ = #call; loop {} }))
}

/// `job` has three groups: the item, the attribute for a whole item, and the [`TwinJob`] for a twin.
fn start(job: &TokenStream) -> TokenStream {
    let state = Facts::default().write(job);
    quote!(::warpsmith::__private::resume! { #state })
}

/// Makes a twin, as a whole function.
pub type MakeTwin = fn(&TwinJob, &ItemFn, &mut Errors) -> TokenStream;

/// Runs one round. `answers` is the item that asked about predicates, if this round is its attribute.
pub fn resume(state: TokenStream, answers: Option<TokenStream>, make_twin: MakeTwin) -> TokenStream {
    round(state, answers, make_twin).unwrap_or_else(|| {
        syn::Error::new(Span::call_site(), "only `#[kernel]` and `#[device]` may call this macro").into_compile_error()
    })
}

fn round(state: TokenStream, answers: Option<TokenStream>, make_twin: MakeTwin) -> Option<TokenStream> {
    let ((job, mut facts), is_attribute) = (Facts::read(state)?, answers.is_some());
    facts.learn_from(answers.unwrap_or_default());
    let [item, attribute, twin] = tokens::unpack(job.clone()).try_into().ok()?;
    if twin.is_empty() {
        return Some(match advance(item, facts, &job, false) {
            Outcome::Question(output) | Outcome::Call(output) => output,
            Outcome::Contexts(definition, call) => quote!(#definition #call),
            Outcome::Done(item) => quote!(#attribute #item),
            Outcome::Failed(Failure::Error(error)) => error.into_compile_error(),
            Outcome::Failed(Failure::NoRule(call)) => {
                syn::Error::new_spanned(call, "no rule of this macro fits these arguments").into_compile_error()
            }
        });
    }
    // An unmarked macro that accepts any tokens gives some other value than `Expanded`, which `marked` refuses.
    let marked = |call: TokenStream| {
        let span = call.clone().into_iter().next().map_or_else(Span::call_site, |first| first.span());
        quote_spanned!(crate::hygiene::hidden(span)=> ::warpsmith::__private::marks::marked({ #call });)
    };
    let statements = match advance(item, facts, &job, true) {
        Outcome::Question(item) => item,
        Outcome::Call(call) => marked(call),
        Outcome::Contexts(definition, call) => quote!(#definition let _ = #call;),
        Outcome::Done(item) => {
            let (Item::Fn(function), job, mut errors) = (*item, TwinJob::read(twin)?, Errors::default()) else {
                return None;
            };
            let (body, errors) = (job.adopt(make_twin(&job, &function, &mut errors))?, errors.into_tokens());
            quote!(#errors #body)
        }
        Outcome::Failed(Failure::Error(error)) => {
            let error = error.into_compile_error();
            quote!(return { #error };)
        }
        // rustc prints this error and that of the plain function as one.
        Outcome::Failed(Failure::NoRule(call)) => marked(call.into_token_stream()),
    };
    let end = is_attribute.then(|| quote!(;));
    Some(quote!({ #statements ::warpsmith::__private::marks::Expanded } #end))
}

/// How a round ends.
enum Outcome {
    /// In an item that asks about predicates.
    Question(TokenStream),
    /// In a call that asks for rules.
    Call(TokenStream),
    /// In a macro and its call, which make more hygiene contexts.
    Contexts(TokenStream, TokenStream),
    Done(Box<Item>),
    Failed(Failure),
}

fn advance(item: TokenStream, mut facts: Facts, job: &TokenStream, expands_bodies: bool) -> Outcome {
    if facts.contexts.len() < facts.contexts_needed {
        let (definition, call) = facts.ask_for_contexts(job);
        return Outcome::Contexts(definition, call);
    }
    let mut item = match syn::parse2(item) {
        Ok(item) => item,
        Err(error) => return Outcome::Failed(Failure::Error(error)),
    };
    let Walk { conditions, unknown, contexts_taken, failure, .. } = Walk::over(&mut item, &facts, expands_bodies);
    if let Some(failure) = failure {
        Outcome::Failed(failure)
    } else if !conditions.undecided.is_empty() {
        Outcome::Question(facts.ask_about(conditions.undecided, job))
    } else if !unknown.is_empty() {
        Outcome::Call(facts.ask_for_rules(unknown, job))
    } else if contexts_taken > 0 && contexts_taken >= facts.contexts.len() {
        facts.contexts_needed = contexts_taken + 1;
        let (definition, call) = facts.ask_for_contexts(job);
        Outcome::Contexts(definition, call)
    } else {
        plain::keep_grouping(&mut item);
        match limits::check(&item.to_token_stream()) {
            Ok(()) => Outcome::Done(Box::new(item)),
            Err(error) => Outcome::Failed(Failure::Error(error)),
        }
    }
}
