//! Confirms that no host method comes before a method call's twin in rustc's lookup.
//!
//! The probe declares *decoys* with the names of the methods that it calls, and calls them on each form of the receiver
//! that lookup tried before it found the twin. warpsmith's `front::lookup` lists those forms.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use crate::hygiene::hidden;

/// The names of the methods that one function calls, by their number of arguments.
#[derive(Default)]
pub(super) struct Decoys(BTreeMap<usize, BTreeMap<String, Ident>>);

impl Decoys {
    /// Statements for a call of `method`, whose receiver has its type in the slot `receiver`, and whose twin gave
    /// `twin`.
    pub(super) fn confirm(&mut self, method: &Ident, arity: usize, receiver: &Ident, twin: &Ident) -> TokenStream {
        self.0
            .entry(arity)
            .or_default()
            .insert(syn::ext::IdentExt::unraw(method).to_string(), relocated(method, Span::mixed_site()));
        let (module, call) = (module(arity), call(method, arity));
        quote_spanned! {hidden(method.span())=>
            let route = #twin.walk(#module::Absent, #receiver).follow_at_most_three_references();
            {
                use #module::AddTheDeviceAttributeToTheOtherCandidate as _;
                __l::unhidden(route.0.#call);
                __l::unhidden(route.1.#call);
                __l::unhidden(route.2.#call);
            }
            {
                use #module::TheOtherCandidateNeedsTheDeviceAttribute as _;
                __l::unhidden(route.3.#call);
                __l::unhidden(route.4.#call);
            }
        }
    }

    /// After `confirm`, an expression whose type says whether the operator with this `method` is in scope.
    pub(super) fn try_operator(method: &Ident, arity: usize) -> TokenStream {
        let (module, call) = (module(arity), call(method, arity));
        quote_spanned!(hidden(method.span())=> __l::Operand(#module::Absent).#call)
    }

    /// The items to put in scope of the probe. Where a host trait's method ties with a decoy, rustc reports both as
    /// candidates, so the names of the traits give the advice.
    pub(super) fn items(&self) -> TokenStream {
        let items = self.0.iter().map(|(&arity, names)| {
            let (module, params) = (module(arity), vec![quote!(_: ()); arity]);
            let decoys = |visibility: TokenStream, receiver: TokenStream| {
                let decoy = |name| quote!(#visibility fn #name(#receiver #(, #params)*) -> Decoy { Decoy });
                names.values().map(decoy).collect::<TokenStream>()
            };
            let inherent = decoys(quote!(pub), quote!(self));
            let (by_mutable_reference, by_value) =
                (decoys(quote!(), quote!(&mut self)), decoys(quote!(), quote!(self)));
            quote! {
                mod #module {
                    use ::warpsmith::__private::lookup::{Decoy, DeviceDeref};
                    pub struct Absent;
                    impl Absent { #inherent }
                    impl DeviceDeref for Absent {}
                    pub trait AddTheDeviceAttributeToTheOtherCandidate { #by_mutable_reference }
                    impl<T: DeviceDeref> AddTheDeviceAttributeToTheOtherCandidate for T {}
                    pub trait TheOtherCandidateNeedsTheDeviceAttribute: ::core::marker::Sized { #by_value }
                    impl<T> TheOtherCandidateNeedsTheDeviceAttribute for T {}
                }
            }
        });
        items.collect()
    }
}

fn module(arity: usize) -> Ident {
    format_ident!("__decoys{arity}")
}

fn relocated(method: &Ident, span: Span) -> Ident {
    let mut method = method.clone();
    method.set_span(span);
    method
}

fn call(method: &Ident, arity: usize) -> TokenStream {
    let span = hidden(method.span());
    let (method, arguments) = (relocated(method, span), vec![quote_spanned!(span=> __p::never()); arity]);
    quote_spanned!(span=> #method(#(#arguments),*))
}
