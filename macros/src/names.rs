//! Has rustc confirm that a macro or a trait, which we can only recognise by its name, is the one that we take it for.
//!
//! Neither is a value, so their types cannot be compared as those of functions are. But where a glob import and an
//! outer scope both supply a name, rustc refuses the name as ambiguous, unless both lead to the same item.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Path;
use syn::spanned::Spanned;

use crate::hygiene::{hidden, quiet};

/// An item that fails to compile unless the user's `path` leads to `expected`. The error shows the alias, so that is
/// the advice.
pub fn same_item(path: &Path, expected: &impl ToTokens) -> TokenStream {
    let (span, quiet) = (hidden(path.span()), quiet());
    let name = path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
    let alias = format_ident!("device_code_needs_the_standard_{name}_so_rename_this_one", span = span);
    quote_spanned! {span=>
        #quiet
        const _: () = {
            use #path as #alias;
            {
                mod __expected { pub use #expected as #alias; }
                use __expected::*;
                use #alias as _;
            }
        };
    }
}

/// An item that fails to compile unless `path` is the macro of its name that device code may call.
pub fn known_macro(path: &Path) -> Option<TokenStream> {
    let (name, span) = (&path.segments.last()?.ident, hidden(path.span()));
    let arguments = match name.to_string().as_str() {
        // `core` and `std` each have one, so this asks only that it never gives a value.
        "panic" => return Some(quote_spanned!(span=> const _: fn() -> ! = || #path!("");)),
        "matches" => quote!((), _),
        "shared" => quote!(u8),
        "assert" | "debug_assert" => quote!(true),
        "assert_eq" | "assert_ne" | "debug_assert_eq" | "debug_assert_ne" => quote!((), ()),
        "print" | "println" | "todo" | "unimplemented" | "unreachable" => quote!(""),
        _ => return None,
    };
    let known = quote_spanned!(span=> ::warpsmith::__private::macros);
    Some(match path.get_ident() {
        // An import may not start with the name of a local, and a local may well be called `matches` or `shared`.
        Some(_) => quote_spanned!(span=> const _: fn() = || { use #known::*; #name!(#arguments); };),
        None => same_item(path, &quote!(#known::#name)),
    })
}
