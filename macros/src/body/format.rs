//! Format strings. A thread only records the arguments; a responder in the probe formats them on the host, so
//! the text is exactly Rust's.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Expr, LitStr, Token, parse_quote};

use super::{Pair, Slot, Translator, slots};
use crate::hygiene::hidden;

pub(super) enum Format {
    /// Arguments to `format!` that need no values from the device.
    Fixed(TokenStream),
    /// Captured names have been made explicit arguments.
    Template { text: String, args: Vec<(Option<Ident>, Expr)> },
}

impl Parse for Format {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let literal: LitStr = input.parse().map_err(|error| {
            syn::Error::new(error.span(), "in device code, a format string must be a plain literal")
        })?;
        let mut args = Vec::new();
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let is_named = input.peek(Ident::peek_any) && input.peek2(Token![=]) && !input.peek2(Token![==]);
            let name = is_named.then(|| input.call(Ident::parse_any)).transpose()?;
            name.as_ref().map(|_| input.parse::<Token![=]>()).transpose()?;
            args.push((name, input.parse()?));
        }
        let text = literal.value();
        let References { shown, counts } = references(&text);
        for name in shown.iter().chain(&counts) {
            // rustc reports a bad name against the plain function.
            let Some(mut name) = identifier(name) else { continue };
            name.set_span(literal.span());
            if !args.iter().any(|(given, _)| given.as_ref().is_some_and(|given| given.unraw() == name.unraw())) {
                args.push((Some(name.clone()), parse_quote!(#name)));
            }
        }
        Ok(Self::Template { text, args })
    }
}

impl Format {
    /// The optional message at the end of an assertion.
    pub(super) fn parse_after_comma(input: ParseStream) -> syn::Result<Option<Self>> {
        input.parse::<Option<Token![,]>>()?;
        (!input.is_empty()).then(|| input.parse()).transpose()
    }

    pub(super) fn after(self, prefix: &str) -> Self {
        match self {
            Self::Template { text, args } => Self::Template { text: format!("{prefix}{text}"), args },
            fixed => fixed,
        }
    }

    pub(super) fn before(self, suffix: &str) -> Self {
        match self {
            Self::Template { text, args } => Self::Template { text: text + suffix, args },
            fixed => fixed,
        }
    }

    /// The format string, and its arguments, each followed by a comma.
    pub(super) fn into_parts(self) -> (String, TokenStream) {
        match self {
            Self::Fixed(arguments) => ("{}".to_owned(), quote!(::std::format!(#arguments),)),
            Self::Template { text, args } => {
                let args = args.into_iter().map(|(name, value)| (name.into_iter(), value));
                (text, args.map(|(name, value)| quote!(#(#name =)* #value,)).collect())
            }
        }
    }
}

/// The variable that a placeholder names. A keyword there stands for its raw identifier.
fn identifier(name: &str) -> Option<Ident> {
    // rustc's lexer reports its own error for text that it cannot read.
    let is_position = name.starts_with(|first: char| first.is_ascii_digit());
    if is_position
        || ["_", "Self", "crate", "super"].contains(&name)
        || !name.chars().all(|c| c.is_alphanumeric() || c == '_')
    {
        return None;
    }
    let plain = syn::parse::Parser::parse_str(Ident::parse_any, name).ok()?;
    let is_keyword = name != "self" && syn::parse_str::<Ident>(name).is_err();
    Some(if is_keyword { Ident::new_raw(name, plain.span()) } else { plain })
}

/// The arguments that a format string refers to, each by its name or its position.
#[derive(Default)]
struct References {
    shown: Vec<String>,
    /// Widths and precisions, as in `{:width$.*}`.
    counts: Vec<String>,
}

fn references(text: &str) -> References {
    let mut found = References::default();
    let mut positions = (0usize..).map(|position| position.to_string());
    let mut rest = text;
    while let Some((_, after)) = rest.split_once('{') {
        if let Some(escaped) = after.strip_prefix('{') {
            rest = escaped;
            continue;
        }
        let (placeholder, after) = after.split_once('}').unwrap_or((after, ""));
        let (argument, spec) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        let counts = spec.split_inclusive('$').filter_map(|part| part.strip_suffix('$'));
        let counts = counts.filter_map(|part| part.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
        // A leading zero is the flag for padding, unless it is the whole position.
        found.counts.extend(counts.filter(|word| !word.is_empty()).map(|word| match word.trim_start_matches('0') {
            "" => "0".to_owned(),
            word => word.to_owned(),
        }));
        if spec.contains(".*") {
            found.counts.extend(positions.next());
        }
        found.shown.extend(match argument.trim() {
            "" => positions.next(),
            argument => Some(argument.to_owned()),
        });
        rest = after;
    }
    found
}

impl Translator<'_> {
    /// The tree is a `&Message`.
    pub(super) fn message(&mut self, format: &Format, span: Span) -> Pair {
        let (mut values, mut pattern, mut trees, mut count_positions) =
            (quote!(()), quote!(()), Vec::new(), Vec::new());
        let arguments = match format {
            Format::Fixed(arguments) => arguments.clone(),
            Format::Template { text, args } => {
                let probes;
                (probes, trees) = super::unzip(args.iter().map(|(_, value)| self.typed(value, span)));
                let locals: Vec<_> = (0..args.len()).map(|n| format_ident!("value{n}", span = hidden(span))).collect();
                let counts = references(text).counts;
                for (position, (probe, local)) in probes.iter().zip(&locals).enumerate().rev() {
                    let name = args[position].0.as_ref().map(|name| name.unraw().to_string());
                    // Being a width is all that makes some literals `usize`.
                    let is_count = counts.contains(&position.to_string()) || name.is_some_and(|n| counts.contains(&n));
                    count_positions.extend(is_count.then_some(position));
                    let value =
                        if is_count { quote!(::core::convert::identity::<&usize>(&#probe)) } else { quote!(&#probe) };
                    (values, pattern) = (quote!((#value, #values)), quote!((#local, #pattern)));
                }
                let named = args.iter().zip(&locals).map(|((name, _), local)| (name.iter(), local));
                let named = named.map(|(name, local)| quote!(#(#name =)* #local));
                quote!(#text #(, #named)*)
            }
        };
        let (slot, at, query) = (self.slot(quote!(no_fact), span), self.at(span), slots::query(span));
        let Slot { name, number } = &slot;
        let text = quote_spanned! {hidden(span)=> {
            let #pattern = #query.values(#name);
            __p::Reply::Text(::std::format!(#arguments))
        }};
        self.slots.reply(&slot, text);
        Pair {
            probe: quote_spanned!(hidden(span)=> __p::shown(#name, #values)),
            tree: quote!(&Message { text: #number, args: &[#(#trees),*], counts: &[#(#count_positions),*], at: #at }),
        }
    }
}
