//! The part of `#[derive(DeviceType)]` that lets `bind!` build a struct which holds memory.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Fields, parse_quote};

use super::{borrows, parameter, type_names};

/// Marks a type of warpsmith's own whose `Parameter` impl is written by hand.
const OWN_HOST_TYPE: &str = "warpsmith_own_host_type";

/// Nothing, unless `input` is a struct that borrows. Such a struct gets a second one beside it, with the same field
/// names and visibilities, that tells `bind!` each field's position and how to pass it.
pub fn expand(input: &DeriveInput) -> Option<TokenStream> {
    let Data::Struct(data) = &input.data else { return None };
    if input.generics.lifetimes().next().is_none()
        || !data.fields.iter().any(|field| borrows(&field.ty))
        || input.attrs.iter().any(|attr| attr.path().is_ident(OWN_HOST_TYPE))
    {
        return None;
    }
    let (name, generics, names) = (&input.ident, &input.generics, type_names(&input.generics));
    let (params, args, conditions) = generics.split_for_impl();
    let private = quote!(::warpsmith::__private::arguments);
    let fields = data.fields.iter().map(|field| {
        let (vis, label, parameter) = (&field.vis, field.ident.iter(), parameter(&field.ty, &names));
        quote!(#vis #(#label:)* #private::Field<#name #args, #parameter>)
    });
    let body = match data.fields {
        Fields::Named(_) => quote!(#conditions { #(#fields),* }),
        _ => quote!((#(#fields),*) #conditions;),
    };
    let (members, count) = (data.fields.members(), data.fields.len());
    let positions = 0..count;
    let mut with_call = generics.clone();
    with_call.params.insert(0, parse_quote!('__call));
    with_call.params.push(parse_quote!(const __INFERS: bool));
    let (call_params, vis) = (with_call.split_for_impl().0, &input.vis);
    Some(quote! {
        #vis struct __Fields #generics #body
        unsafe impl #params #private::Bindable for #name #args #conditions {
            type Fields = __Fields #args;
            const COUNT: usize = #count;
            fn __fields() -> Self::Fields {
                unsafe { __Fields { #(#members: #private::Field::at(#positions)),* } }
            }
        }
        #[diagnostic::do_not_recommend]
        unsafe impl #call_params #private::Parameter<'__call, __INFERS> for #name #args #conditions {
            type Host = ::warpsmith::Binding<'__call, Self>;
            fn __pass(host: Self::Host, to: &mut #private::Arguments<'__call>) {
                to.bound(host);
            }
        }
    })
}
