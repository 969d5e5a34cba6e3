//! What no device function's signature may have, and what its attributes ask for.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, GenericParam, Generics, ReturnType, Signature, Type};

use crate::errors::Errors;

pub fn check(sig: &Signature, errors: &mut Errors) {
    if let Some(word) = &sig.asyncness {
        errors.on(word, "device code cannot be `async`; a launch is already asynchronous, so remove the word");
    }
    if let Some(abi) = &sig.abi {
        errors.on(abi, "device code cannot be `extern`; remove it");
    }
    for input in &sig.inputs {
        let attrs = match input {
            FnArg::Receiver(receiver) => &receiver.attrs,
            FnArg::Typed(param) => {
                check_type(&param.ty, errors);
                &param.attrs
            }
        };
        check_attributes(attrs, errors);
    }
    if let ReturnType::Type(_, ty) = &sig.output {
        check_type(ty, errors);
    }
}

pub fn check_attributes(attrs: &[syn::Attribute], errors: &mut Errors) {
    for attr in attrs.iter().filter(|attr| attr.path().is_ident("cfg") || attr.path().is_ident("cfg_attr")) {
        errors.on(attr, "a condition cannot go here; put it on a whole statement, arm, field, element or parameter");
    }
}

pub fn check_type(ty: &Type, errors: &mut Errors) {
    Types(errors).visit_type_mut(&mut ty.clone());
}

struct Types<'a>(&'a mut Errors);

impl VisitMut for Types<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let message = match ty {
            Type::TraitObject(_) => "device code cannot use `dyn`; use a generic parameter, `impl Trait` or an enum",
            Type::BareFn(_) => "device code cannot use function pointers; take an `impl Fn(..)` instead",
            Type::Ptr(_) => "device code cannot use raw pointers; use a slice or a reference",
            _ => return visit_mut::visit_type_mut(self, ty),
        };
        self.0.on(ty, message);
    }
}

/// The turbofish that passes on a function's own type and const parameters.
pub fn generic_arguments(generics: &Generics) -> TokenStream {
    let arguments = generics.params.iter().filter_map(|param| match param {
        GenericParam::Type(param) => Some(&param.ident),
        GenericParam::Const(param) => Some(&param.ident),
        GenericParam::Lifetime(_) => None,
    });
    quote!(::<#(#arguments),*>)
}

/// The attributes that decide whether an item exists, for what is generated beside it.
pub fn conditions(attrs: &[syn::Attribute]) -> TokenStream {
    let is_condition = |attr: &&syn::Attribute| {
        let has_cfg = || crate::bounds::mentions(&attr.meta, &["cfg".to_owned()]);
        attr.path().is_ident("cfg") || (attr.path().is_ident("cfg_attr") && has_cfg())
    };
    let conditions = attrs.iter().filter(is_condition);
    quote!(#(#conditions)*)
}

/// The lints that a function's attributes allow or expect, allowed for the copies of its body.
pub fn allowances(attrs: &[syn::Attribute]) -> TokenStream {
    let lists = attrs.iter().filter_map(|attr| attr.meta.require_list().ok());
    let lints =
        lists.filter(|list| list.path.is_ident("allow") || list.path.is_ident("expect")).map(|list| &list.tokens);
    quote!(#(#[allow(#lints)])*)
}

/// The call that tells a function's description of its `#[inline(never)]`, if it has one.
pub fn inlining(attrs: &[syn::Attribute]) -> Option<TokenStream> {
    never_inlined(&mut attrs.iter().map(|attr| &attr.meta)).map(|holds| quote!(.never_inlined(::core::cfg!(#holds))))
}

/// The `cfg` predicate under which one of these is `inline(never)`. In an `impl`, `cfg_attr` is not yet expanded.
fn never_inlined(attrs: &mut dyn Iterator<Item = &syn::Meta>) -> Option<TokenStream> {
    let of_one = |attr: &syn::Meta| {
        let list = attr.require_list().ok()?;
        if list.path.is_ident("inline") {
            return (list.tokens.to_string() == "never").then(|| quote!(all()));
        }
        let parts = list.parse_args_with(Punctuated::<syn::Meta, syn::Token![,]>::parse_terminated).ok()?;
        let predicate = parts.first().filter(|_| list.path.is_ident("cfg_attr"))?;
        never_inlined(&mut parts.iter().skip(1)).map(|inner| quote!(all(#predicate, #inner)))
    };
    let conditions: Vec<_> = attrs.filter_map(of_one).collect();
    (!conditions.is_empty()).then(|| quote!(any(#(#conditions),*)))
}
