//! Gives a call of a method without a twin our own error, in place of "no method named `sort_on_device`".
//!
//! The probe declares a trait with every twin that it calls, and implements it under a bound that no type meets. Such
//! an impl never competes with a real twin, but when there is none, rustc prints the message of the unmet bound.
//! If the receiver is a reference, it prints only the name of the bound, so that name gives the advice too.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;

use crate::hygiene::{hidden, method_name};

/// The traits of warpsmith's `host_function` module that have advice for particular methods of std.
#[rustfmt::skip]
const ADVICE: [(&str, &[&str]); 1] =
    [("WithoutHeap", &["collect", "to_owned", "to_string", "into_boxed_slice", "concat", "join", "partition", "unzip"])];

/// The names of the methods and associated functions that one function calls.
#[derive(Default)]
pub(super) struct Called(BTreeSet<String>);

impl Called {
    /// The name of `method`'s twin.
    pub(super) fn twin(&mut self, method: &Ident) -> Ident {
        self.0.insert(method.unraw().to_string());
        // With the span of the call around it, an unmet bound is reported once.
        let mut twin = method_name(method);
        twin.set_span(hidden(method.span()));
        twin
    }

    /// The items to put in scope of the probe.
    pub(super) fn fallbacks(&self) -> TokenStream {
        let mut by_bound = BTreeMap::<_, Vec<_>>::new();
        for name in &self.0 {
            let advice = ADVICE.iter().find(|(_, names)| names.contains(&name.as_str()));
            let bound = advice.map_or("HasDeviceAttributeOnItsImpl", |(bound, _)| bound);
            by_bound.entry(bound).or_default().push(format_ident!("{name}_on_device"));
        }
        let fallback = |(bound, twins): (&str, Vec<Ident>)| {
            let (name, bound) = (format_ident!("__{bound}"), format_ident!("{bound}"));
            quote! {
                trait #name { #(fn #twins(&self) {})* }
                impl<__T: ::warpsmith::__private::host_function::#bound + ?::core::marker::Sized> #name for __T {}
            }
        };
        by_bound.into_iter().map(fallback).collect()
    }
}
