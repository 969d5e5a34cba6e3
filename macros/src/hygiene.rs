//! The names, spans and lint attributes that keep generated code from clashing with the user's or drawing warnings.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;

/// The name of a method's twin.
pub fn method_name(method: &Ident) -> Ident {
    format_ident!("{}_on_device", method.unraw(), span = method.span())
}

/// A span that points at the user's token, but that resolves apart from the user's names and draws no lints.
pub fn hidden(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

/// The plain function draws every warning that the user should see.
pub fn quiet() -> TokenStream {
    quote! {
        #[allow(
            warnings, unused, nonstandard_style, deprecated, unreachable_pub, overflowing_literals, trivial_casts,
            trivial_numeric_casts, unused_results, unused_qualifications, unit_bindings, irrefutable_let_patterns,
            clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction
        )]
    }
}
