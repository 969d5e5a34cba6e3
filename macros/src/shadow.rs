//! The check that an inherent method does not hide a device trait's method on the host alone.
//!
//! A host-only inherent method would win over the trait's in the user's function, but not in its twin. The guard fails
//! to compile unless `Type::method` and its twin are both the trait's, or both the type's own.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{ImplItem, ImplItemFn, ItemImpl, Path, Type};

use crate::{bounds, twin};

pub fn guard(block: &ItemImpl, trait_path: &Path) -> TokenStream {
    let (ty, mut generics, mut trait_path) = (&block.self_ty, block.generics.clone(), trait_path.clone());
    SpellSelf(ty).visit_generics_mut(&mut generics);
    SpellSelf(ty).visit_path_mut(&mut trait_path);
    let (params, _, conditions) = generics.split_for_impl();
    let methods = block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(method) => Some(method),
        _ => None,
    });
    let has_lifetime = ty.to_token_stream().to_string().contains(['&', '\'']);
    let checks = if generics.params.is_empty() && !has_lifetime {
        isolated(ty, &methods.collect::<Vec<_>>())
    } else {
        // The trait's generic methods cannot be named without their arguments, so they go unchecked.
        let concrete: Vec<_> = methods.filter(|method| !is_generic(&method.sig)).collect();
        let checks = checks(&concrete, ty.to_token_stream(), |name| quote!(<#ty as #trait_path>::#name));
        let mut import = trait_path.clone();
        import.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
        quote!(use #import as _; fn __guard #params () #conditions { #checks })
    };
    let quiet = twin::quiet();
    quote!(#quiet const _: () = { #checks };)
}

fn is_generic(sig: &syn::Signature) -> bool {
    sig.generics.lifetimes().count() < sig.generics.params.len() || bounds::mentions(&sig.inputs, &["impl".to_owned()])
}

/// Checks in a module where no trait is in scope, since another trait's method of the same name would make the path
/// ambiguous. Such a module cannot name the user's types or bounds, so only a concrete type can be carried into it.
fn isolated(ty: &Type, methods: &[&ImplItemFn]) -> TokenStream {
    let checks = checks(methods, quote!(<() as Carrier>::Type), |_| quote!(()));
    let constants = methods.iter().map(|method| {
        let (name, twin, conditions) = (&method.sig.ident, twin::method_name(&method.sig.ident), conditions(method));
        quote!(#conditions const #name: () = (); #conditions const #twin: () = ();)
    });
    quote! {
        impl __guard::Carrier for () {
            type Type = #ty;
        }
        #[no_implicit_prelude]
        mod __guard {
            pub(super) trait Carrier {
                type Type: ?::core::marker::Sized;
            }
            trait Fallback { #(#constants)* }
            impl<T: ?::core::marker::Sized> Fallback for T {}
            fn guard() { #checks }
        }
    }
}

/// `unhidden` gives what `ty::name` is when the type has no such method of its own.
fn checks(methods: &[&ImplItemFn], ty: TokenStream, unhidden: impl Fn(&Ident) -> TokenStream) -> TokenStream {
    let checks = methods.iter().map(|method| {
        let (name, conditions) = (&method.sig.ident, conditions(method));
        let (twin, span) = (twin::method_name(name), twin::hidden(name.span()));
        let [plain, twin] = [name, &twin].map(|name| {
            let unhidden = unhidden(name);
            quote_spanned!(span=> (&__p::Functions(<#ty>::#name, #unhidden)).__owner())
        });
        quote_spanned!(span=> #conditions __p::unshadowed(#plain, #twin);)
    });
    quote! {
        use ::warpsmith::__private::probe::{self as __p, OwnedByTrait as _, OwnedByType as _};
        #(#checks)*
    }
}

fn conditions(method: &ImplItemFn) -> TokenStream {
    method.attrs.iter().filter(|attr| attr.path().is_ident("cfg")).map(ToTokens::to_token_stream).collect()
}

/// Writes out `Self`, which means nothing outside the `impl`.
struct SpellSelf<'a>(&'a Type);

impl VisitMut for SpellSelf<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(path) if path.qself.is_none() && path.path.is_ident("Self") => *ty = self.0.clone(),
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}
