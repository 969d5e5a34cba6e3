//! The twins of a type's derived comparisons.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{DeriveInput, Generics, parse_quote};

use super::Shape;
use crate::rivals::{self, Method, Subject};
use crate::{names, operators, siblings};

/// The impls for those of `PartialEq`, `PartialOrd` and `Ord` that are derived, and that have no table.
pub fn derived(input: &DeriveInput, generics: &Generics, shapes: &[Shape<'_>], is_fieldless: bool) -> TokenStream {
    let (ordering, mirrors) = (quote!(::core::cmp::Ordering), quote!(::warpsmith::__private::mirrors));
    let traits = [
        ("PartialEq", quote!(bool), quote!(::warpsmith::DeviceType)),
        ("PartialOrd", quote!(::core::option::Option<#ordering>), quote!(#mirrors::DevicePartialEq)),
        ("Ord", ordering, quote!(#mirrors::DevicePartialOrd)),
    ];
    let each = |(name, result, parent): (&str, TokenStream, TokenStream)| {
        let written = siblings::derived(name).filter(|_| !is_fieldless || name == "Ord")?;
        let known = operators::StdTrait::at(&written)?;
        let (in_std, mirror, method) = (known.in_std(&written), operators::mirror(&written), known.required[0]);
        let mut bounded = generics.clone();
        bounded.type_params_mut().for_each(|param| {
            param.bounds.extend::<[syn::TypeParamBound; 2]>([parse_quote!(#in_std), parse_quote!(#mirror)])
        });
        bounded.make_where_clause().predicates.push(parse_quote!(for<'any> Self: #in_std + #parent));
        let (ty, (params, args, conditions)) = (&input.ident, bounded.split_for_impl());

        let methods: Vec<_> =
            known.required.iter().chain(known.provided).map(|name| Method::named(name, ty.span())).collect();
        let answer = Subject::of(&parse_quote!(#ty #args), &input.generics).answer(&methods, &|_| quote!(#in_std));
        let (rival, is_stds) = (rivals::function(answer), names::same_item(&written, &in_std));
        let (twin, ask) = (format_ident!("{method}_on_device"), format_ident!("twin_of_{method}"));
        let fields = shapes.iter().flat_map(|shape| &shape.types);
        Some(quote! {
            #is_stds
            impl #params #mirror for #ty #args #conditions {
                fn #twin(&self, _: &Self) -> __Twin<#result, impl __Describe, &Self, __l::Ours> {
                    use #mirrors::fields::*;
                    __p::fieldwise(|| (#method, <Self as #mirror>::__rival(#method), ::std::vec![#((&__p::slot::<#fields>()).#ask()),*]))
                }
                #rival
            }
        })
    };
    traits.into_iter().filter_map(each).collect()
}

/// A fieldless enum has so few values that device code can take each comparison's answers from the host.
pub fn tabulated(shapes: &[Shape<'_>], header: &dyn Fn(TokenStream) -> TokenStream) -> TokenStream {
    let paths = shapes.iter().map(|shape| &shape.path);
    let method = |name: &str, op: TokenStream| {
        let twin = format_ident!("{name}_on_device");
        quote! {
            fn #twin(&self, _: &Self) -> __Twin<bool, impl __Describe, &Self, __l::Ours> {
                __p::tabulated::<Self>(|| #name, |a, b| a #op b)
            }
        }
    };
    let variants = header(quote!(__p::Variants));
    let equality = header(quote!(::warpsmith::__private::mirrors::DevicePartialEq));
    let order = header(quote!(::warpsmith::__private::mirrors::DevicePartialOrd));
    let equalities = [method("eq", quote!(==)), method("ne", quote!(!=))];
    let orders = [method("lt", quote!(<)), method("le", quote!(<=)), method("gt", quote!(>)), method("ge", quote!(>=))];
    let rival = rivals::function(quote!(<Self as ::warpsmith::DeviceType>::rival(method)));
    quote! {
        #variants { fn all() -> ::std::vec::Vec<Self> { ::std::vec![#(#paths {}),*] } }
        #equality for<'any> Self: ::core::cmp::PartialEq { #(#equalities)* }
        #order for<'any> Self: ::core::cmp::PartialOrd { #(#orders)* #rival }
    }
}
