//! `#[kernel]`: a launcher that builds a `Call`, with the user's function and its twin nested inside.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;
use syn::{FnArg, GenericParam, Generics, Item, Lifetime, Pat, ReturnType, Type, parse_quote};

use crate::barriers::Axes;
use crate::errors::Errors;
use crate::identity::Owner;
use crate::options::Options;
use crate::origin::Origin;
use crate::{arguments, bounds, hygiene, plain, signature, twin};

pub fn expand(args: TokenStream, item: Item, errors: &mut Errors) -> TokenStream {
    let axes = Axes::declared(args.clone());
    let options = Options::parse(args, errors);
    let Item::Fn(mut function) = item else {
        errors.at(Span::call_site(), "`#[kernel]` goes on a `fn`; an `impl` or `trait` takes `#[device]`");
        return item.into_token_stream();
    };
    if let Some(receiver) = function.sig.receiver() {
        errors.on(receiver, "a kernel cannot take `self`; make it a free function that takes the value by name");
        plain::strip(&mut function.block);
        return function.into_token_stream();
    }
    let errors_before = errors.count();
    if let ReturnType::Type(_, ty) = &function.sig.output
        && !matches!(&**ty, Type::Tuple(unit) if unit.elems.is_empty())
    {
        errors.on(ty, "a kernel cannot return a value; write the result through a `&mut` parameter");
    }
    if let Some(word) = function.sig.constness.take() {
        errors.on(word, "a kernel cannot be `const`; remove the word");
    }

    let sig = &function.sig;
    let mut generics = launcher_generics(&sig.generics);
    let mut params = Vec::new();
    let mut passes = Vec::new();
    for (index, input) in sig.inputs.iter().enumerate() {
        let FnArg::Typed(param) = input else { continue };
        let name = match &*param.pat {
            // The nested function would hide a parameter of its own name.
            Pat::Ident(binding) if binding.ident != sig.ident => binding.ident.clone(),
            _ => format_ident!("argument{index}", span = Span::mixed_site()),
        };
        let (ty, pass) = if bounds::mentions(&param.ty, &["impl".to_owned()]) {
            errors.on(&param.ty, "a kernel cannot take `impl Trait`; name the type with a generic parameter");
            (param.ty.to_token_stream(), TokenStream::new())
        } else {
            arguments::launcher_param(&builder(), &name, &param.ty, &mut generics)
        };
        params.push(quote!(#name: #ty));
        passes.push(pass);
    }

    let twin =
        twin::expand(parse_quote!(__twin), sig, Some(&function.block), Origin::User, Owner::Kernel(axes), None, errors);
    let (name, unsafety, vis) = (sig.ident.clone(), sig.unsafety, function.vis.clone());
    let arguments = signature::generic_arguments(&generics);
    let nevers = vec![quote!(::warpsmith::__private::probe::never()); sig.inputs.len()];
    let (text, call, quiet) = (name.unraw().to_string(), builder(), hygiene::quiet());
    let options = options.expand(&sig.generics);
    let build = if errors.count() > errors_before {
        quote!(loop {})
    } else {
        quote! {
            let _ = #name #arguments;
            let __kernel = ::warpsmith::__private::kernel(#text, || __twin #arguments (#(#nevers),*), || #options);
            // SAFETY: the arguments follow, in the order and with the types of the twin's parameters.
            let mut #call = unsafe { ::warpsmith::__private::CallBuilder::new(__kernel) };
            #(#passes)*
            #call.finish()
        }
    };

    plain::strip(&mut function.block);
    // The launcher has these bounds anyway, and a generic impl of a device trait needs them.
    bounds::extend_generics(&mut function.sig.generics);
    function.vis = syn::Visibility::Inherited;
    // A lint that the user expects is raised by the body, and everything else describes the launcher.
    let (inner, outer): (Vec<_>, Vec<_>) = std::mem::take(&mut function.attrs)
        .into_iter()
        .partition(|attr| attr.path().is_ident("expect") || matches!(attr.style, syn::AttrStyle::Inner(_)));
    let allowed = signature::allowances(&inner);
    function.attrs = inner;
    let unused = (errors.count() > errors_before).then(|| quote!(#[allow(unused)]));
    let (generics, _, conditions) = generics.split_for_impl();
    quote! {
        #(#outer)*
        #unused
        #[allow(clippy::too_many_arguments, clippy::multiple_bound_locations)]
        #vis #unsafety fn #name #generics (#(#params),*) -> ::warpsmith::Call<'call> #conditions {
            // A kernel's body runs once for each thread, and its parameters are chosen for the launch.
            #[allow(clippy::missing_safety_doc, clippy::needless_pass_by_value, clippy::trivially_copy_pass_by_ref)]
            #function
            #quiet #allowed
            #twin
            #quiet
            { #build }
        }
    }
}

fn builder() -> Ident {
    Ident::new("call", Span::mixed_site())
}

/// The kernel's generics, with one lifetime for all that the call borrows.
fn launcher_generics(generics: &Generics) -> Generics {
    let mut launcher = generics.clone();
    launcher.params = std::iter::once(parse_quote!('call))
        .chain(generics.params.iter().filter(|param| !matches!(param, GenericParam::Lifetime(_))).cloned())
        .collect();
    OneLifetime(generics.lifetimes().map(|param| &param.lifetime).collect()).visit_generics_mut(&mut launcher);
    bounds::extend_generics(&mut launcher);
    launcher
}

/// Replaces these lifetimes with the call's.
struct OneLifetime<'a>(Vec<&'a Lifetime>);

impl VisitMut for OneLifetime<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if self.0.contains(&&*lifetime) {
            *lifetime = parse_quote!('call);
        }
    }
}
