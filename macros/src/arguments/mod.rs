//! What the host passes for a kernel's parameter, or for a field of one.
//!
//! The trait `Parameter` decides that, so an alias needs no help from here. This module only adds what an impl cannot
//! say: that a type parameter is inferred from its argument, and that any `Option` or array of memory is passed part by
//! part.

pub mod bind;

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, Generics, Lifetime, PathArguments, Type, TypeReference, parse_quote};

use crate::spelling::bare_type;
use crate::{bounds, hygiene, spelling};

/// The launcher's type for the parameter `name`, and the statement that adds it to `call`. The launcher's `generics`
/// get the bounds that this needs.
pub fn launcher_param(call: &Ident, name: &Ident, ty: &Type, generics: &mut Generics) -> (TokenStream, TokenStream) {
    let (span, mut ty) = (hygiene::hidden(ty.span()), ty.clone());
    CallLifetime.visit_type_mut(&mut ty);
    let names = type_names(generics);
    let private = quote_spanned!(span=> ::warpsmith::__private::arguments);
    let mut require = |ty: &Type, bound: TokenStream| {
        if bounds::mentions(ty, &names) {
            generics.make_where_clause().predicates.push(parse_quote!(#ty: #bound));
        }
    };
    // These take the buffer's own type and not a `dyn`, so that `buffers.each_ref()` is an argument as it stands.
    let mut memory = |reference: &TypeReference, name: &Ident| {
        let item: Type = match bare_type(&reference.elem) {
            Type::Slice(slice) => (*slice.elem).clone(),
            single if is_plain(single, &names) => single.clone(),
            other => syn::parse_quote_spanned!(span=> <#other as #private::Referent>::Item),
        };
        if reference.mutability.is_some() {
            require(&item, quote!(#private::WritableItem));
            let ty = quote_spanned!(span=> &'call mut (impl #private::Writable<#item> + ?Sized));
            (ty, quote_spanned!(span=> #call.view_mut::<#item, _>(#name);))
        } else {
            require(&item, quote!(#private::ReadableItem));
            let ty = quote_spanned!(span=> &'call (impl #private::Readable<#item> + ?Sized));
            (ty, quote_spanned!(span=> #call.view::<#item, _>(#name);))
        }
    };
    if let Type::Reference(reference) = bare_type(&ty) {
        return memory(reference, name);
    }
    if let Type::Array(array) = bare_type(&ty)
        && let Type::Reference(reference) = bare_type(&array.elem)
    {
        let ((item, pass), len) = (memory(reference, name), &array.len);
        return (quote!([#item; #len]), quote!(for #name in #name { #pass }));
    }
    if is_plain(&ty, &names) {
        require(&ty, quote!(::warpsmith::Argument));
        return (quote!(#ty), quote_spanned!(span=> #call.value::<#ty>(&#name);));
    }
    // A bound cannot name `ty`, whose lifetime may be left out, so its type parameters get one.
    let mentioned = generics
        .type_params()
        .map(|param| param.ident.clone())
        .filter(|param| bounds::mentions(&ty, &[param.to_string()]));
    for param in mentioned.collect::<Vec<_>>() {
        generics.make_where_clause().predicates.push(parse_quote!(#param: ::warpsmith::Argument + 'call));
    }
    let parameter = parameter(&ty, &names);
    let infers = bounds::mentions(&ty, &names) && !borrows(&ty);
    let host = quote_spanned!(span=> <#parameter as #private::Parameter<'call, #infers>>::Host);
    (host, quote_spanned!(span=> #call.parameter::<#parameter, #infers>(#name);))
}

fn type_names(generics: &Generics) -> Vec<String> {
    generics.type_params().map(|param| param.ident.to_string()).collect()
}

/// The type whose `Parameter` impl passes a `ty`. `names` are the type parameters in scope.
fn parameter(ty: &Type, names: &[String]) -> TokenStream {
    let private = quote_spanned!(hygiene::hidden(ty.span())=> ::warpsmith::__private::arguments);
    match (bare_type(ty), optional(ty)) {
        _ if is_plain(ty, names) => quote!(#private::Value<#ty>),
        (Type::Reference(TypeReference { mutability, elem, .. }), _) => {
            let kind = if mutability.is_some() { quote!(Exclusive) } else { quote!(Shared) };
            // A slice of one item is passed as the item is, and lets rustc infer the item's type.
            if is_plain(elem, names) { quote!(#private::#kind<[#elem]>) } else { quote!(#private::#kind<#elem>) }
        }
        (Type::Array(array), _) if borrows(ty) => {
            let (item, len) = (parameter(&array.elem, names), &array.len);
            quote!(#private::Each<[#item; #len]>)
        }
        (_, Some(payload)) if borrows(ty) => {
            let payload = parameter(payload, names);
            quote!(#private::Optional<#payload>)
        }
        _ => quote!(#ty),
    }
}

/// Whether `ty` is seen to be passed by value: a number, a type parameter, or what std builds of those.
fn is_plain(ty: &Type, names: &[String]) -> bool {
    match (bare_type(ty), optional(ty)) {
        (_, Some(payload)) => is_plain(payload, names),
        (Type::Array(array), _) => is_plain(&array.elem, names),
        (Type::Tuple(tuple), _) => tuple.elems.iter().all(|part| is_plain(part, names)),
        (Type::Path(path), _) => match (&path.qself, path.path.segments.first()) {
            (Some(qself), _) => is_plain(&qself.ty, names),
            (None, Some(first)) => {
                is_phantom(ty) || spelling::is_primitive(&first.ident) || names.iter().any(|name| first.ident == name)
            }
            (None, None) => false,
        },
        _ => false,
    }
}

/// Whether `ty` shows a reference or a lifetime, other than in a `PhantomData`.
fn borrows(ty: &Type) -> bool {
    struct Search(bool);

    impl VisitMut for Search {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            self.0 |= matches!(ty, Type::Reference(_));
            if !is_phantom(ty) {
                visit_mut::visit_type_mut(self, ty);
            }
        }

        fn visit_lifetime_mut(&mut self, _: &mut Lifetime) {
            self.0 = true;
        }
    }

    let mut search = Search(false);
    search.visit_type_mut(&mut ty.clone());
    search.0
}

fn is_phantom(ty: &Type) -> bool {
    matches!(ty, Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == "PhantomData"))
}

/// The `T` of `Option<T>`.
fn optional(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = bare_type(ty) else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == "Option")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    if let GenericArgument::Type(payload) = arguments.args.first()? { Some(payload) } else { None }
}

/// Gives every reference, and every lifetime but `'static`, the lifetime of the call.
struct CallLifetime;

impl VisitMut for CallLifetime {
    fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
        reference.lifetime = Some(parse_quote!('call));
        self.visit_type_mut(&mut reference.elem);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident != "static" {
            *lifetime = parse_quote!('call);
        }
    }
}
