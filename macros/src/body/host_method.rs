//! Gives a call of a method without a twin our own error, in place of "no method named `sort_on_device`".
//!
//! For each twin that it calls, the probe declares a trait with that method, and implements it under a bound that no type
//! meets. Such an impl never competes with a real twin, but when there is none, rustc prints the trait's message. It does
//! so only if the bound is on the very type of the receiver, lifetimes included, which is why the method takes `&mut self`.

use std::collections::BTreeSet;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;

use crate::hygiene::{hidden, method_name};

/// Advice for particular methods of std.
#[rustfmt::skip]
const ADVICE: [(&str, &[&str]); 2] = [
    (
        "std's needs a heap, which device code lacks; fill an array or a buffer in a `for` loop",
        &["collect", "to_owned", "to_string", "to_vec", "into_boxed_slice", "concat", "join", "partition", "unzip"],
    ),
    (
        "std's stable sorts need a heap, which device code lacks; use `sort_unstable`, `sort_unstable_by` or `sort_unstable_by_key`",
        &["sort", "sort_by", "sort_by_key", "sort_by_cached_key"],
    ),
];

const YOURS: &str = "if it is yours, add `#[device]` to the `impl` and to any `trait` that declares it";
const THEIRS: &str =
    "if it is std's or another crate's, call it on the host and pass the result to the kernel, or write your own";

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
        let fallback = |name: &String| {
            let advice = ADVICE.iter().find(|(_, names)| names.contains(&name.as_str()));
            let advice = advice.map_or(THEIRS, |(advice, _)| advice);
            let message = format!("device code cannot call the method `{name}` of `{{Self}}`");
            let (bound, twin) = (format_ident!("__device_attribute_on_{name}"), format_ident!("{name}_on_device"));
            quote! {
                #[diagnostic::on_unimplemented(
                    message = #message, label = "not a `#[device]` method", note = #YOURS, note = #advice
                )]
                trait #bound<__Marker = ()> { fn #twin(&mut self) {} }
                impl<__T: #bound + ?::core::marker::Sized> #bound<[(); 0]> for __T {}
            }
        };
        self.0.iter().map(fallback).collect()
    }
}
