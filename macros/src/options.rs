//! The arguments of `#[kernel(..)]`. Their values are constant expressions, which rustc evaluates and warpsmith checks.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::meta::ParseNestedMeta;
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Expr, Generics, Token};

use crate::errors::Errors;
use crate::{bounds, hygiene, plain};

#[derive(Default)]
pub struct Options {
    fast_math: bool,
    fma: bool,
    block: Option<Expr>,
    min_blocks: Option<Expr>,
    coarsen: Option<Expr>,
}

impl Options {
    pub fn parse(args: TokenStream, errors: &mut Errors) -> Self {
        let mut options = Self::default();
        if let Err(error) = syn::meta::parser(|meta| options.add(&meta)).parse2(plain::parseable(args)) {
            errors.push(error);
        }
        options
    }

    fn add(&mut self, meta: &ParseNestedMeta<'_>) -> syn::Result<()> {
        let name = meta.path.get_ident().map(ToString::to_string).unwrap_or_default();
        let value = |example: &str| match meta.value() {
            Ok(value) if !value.is_empty() && !value.peek(Token![,]) => value.parse().map(plain::grouped),
            _ => Err(meta.error(format!("`{name}` needs a value, as in `{name} = {example}`"))),
        };
        let is_repeated = match name.as_str() {
            "block" => self.block.replace(value("256")?).is_some(),
            "min_blocks" => self.min_blocks.replace(value("2")?).is_some(),
            "coarsen" => self.coarsen.replace(value("4")?).is_some(),
            "fast_math" | "fma" if !meta.input.is_empty() && !meta.input.peek(Token![,]) => {
                return Err(meta.error(format!("`{name}` takes no value; write it alone, or leave it out")));
            }
            "fast_math" => std::mem::replace(&mut self.fast_math, true),
            "fma" => std::mem::replace(&mut self.fma, true),
            _ => {
                return Err(meta.error(
                    "unknown option; `#[kernel]` takes `block = ..`, `min_blocks = ..`, `coarsen = ..`, `fma` and `fast_math`",
                ));
            }
        };
        if is_repeated { Err(meta.error(format!("`{name}` is given twice; remove one"))) } else { Ok(()) }
    }

    /// A constant of warpsmith's `Options`, for a kernel with these `generics`.
    pub fn expand(&self, generics: &Generics) -> TokenStream {
        let Self { fast_math, fma, block, min_blocks, coarsen } = self;
        let span = hygiene::hidden(
            coarsen.as_ref().or(min_blocks.as_ref()).or(block.as_ref()).map_or(Span::call_site(), Spanned::span),
        );
        let optional = |value: Option<TokenStream>| {
            value.map_or(quote!(::core::option::Option::None), |value| quote!(::core::option::Option::Some(#value)))
        };
        let block = optional(block.as_ref().map(|block| quote!(::warpsmith::__private::block_sides(#block))));
        let [min_blocks, coarsen] =
            [min_blocks, coarsen].map(|count| optional(count.as_ref().map(|count| quote!(#count))));
        let value = quote_spanned! {span=>
            match ::warpsmith::__private::options(#fast_math, #fma, #block, #min_blocks, #coarsen) {
                ::core::result::Result::Ok(__options) => __options,
                ::core::result::Result::Err(__why) => ::core::panic!("{}", __why),
            }
        };
        let names = generics.type_params().map(|param| &param.ident);
        let names: Vec<_> =
            names.chain(generics.const_params().map(|param| &param.ident)).map(|name| name.to_string()).collect();
        // An item is evaluated even by `cargo check`, but cannot see generic parameters.
        if bounds::mentions(&quote!(#block #min_blocks #coarsen), &names) {
            quote!(const { #value })
        } else {
            quote!({ const __OPTIONS: ::warpsmith::__private::Options = #value; __OPTIONS })
        }
    }
}
