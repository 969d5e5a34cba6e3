//! `#[device]` on a function, an `impl` or a trait.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Block, ImplItem, Item, ItemFn, ItemImpl, ItemTrait, Signature, TraitItem, parse_quote};

use crate::barriers::Axes;
use crate::errors::Errors;
use crate::twin::{self, Origin};
use crate::{body, bounds, operators, plain, shadow};

pub fn expand(item: Item, origin: Origin, errors: &mut Errors) -> TokenStream {
    match item {
        Item::Fn(function) => expand_function(function, origin, None, errors),
        Item::Impl(block) => expand_impl(block, origin, errors),
        Item::Trait(declaration) => expand_trait(declaration, origin, errors),
        other => {
            let message = match other {
                Item::Struct(_) | Item::Enum(_) => "a type takes `#[derive(DeviceType)]` instead of `#[device]`",
                Item::Const(_) | Item::Static(_) | Item::Type(_) => {
                    "device code can use this as it is; remove `#[device]`"
                }
                _ => "`#[device]` goes on a `fn`, an `impl` or a `trait`",
            };
            errors.at(proc_macro2::Span::call_site(), message);
            other.into_token_stream()
        }
    }
}

/// Makes the twin of one function, and prepares its `body` to be printed as the plain one.
fn split(
    name: Ident,
    attrs: &[Attribute],
    sig: &Signature,
    body: Option<&mut Block>,
    origin: Origin,
    ptx: Option<TokenStream>,
    errors: &mut Errors,
) -> (TokenStream, TokenStream) {
    let twin = twin::expand(name, sig, body.as_deref(), origin, Axes::ALL, ptx, errors);
    if let Some(body) = body {
        if origin == Origin::DeviceOnly || (origin != Origin::User && twin::intrinsic(body).is_some()) {
            let name = sig.ident.unraw().to_string();
            *body = parse_quote!({ ::warpsmith::__private::only_on_device(#name) });
            body.stmts.insert(0, keep_parameters(sig));
        }
        plain::strip(body);
    }
    let conditions = attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
    let quiet = twin::quiet();
    (quote!(#(#conditions)* #[doc(hidden)] #quiet), twin)
}

/// A statement that uses each parameter, so that an intrinsic's documented signature needs no underscores.
fn keep_parameters(sig: &Signature) -> syn::Stmt {
    let names = sig.inputs.iter().filter_map(|input| match input {
        syn::FnArg::Typed(param) => Some(&param.pat),
        syn::FnArg::Receiver(_) => None,
    });
    parse_quote!(let _ = (#(#names,)* 0,);)
}

pub fn expand_function(
    mut function: ItemFn,
    origin: Origin,
    ptx: Option<TokenStream>,
    errors: &mut Errors,
) -> TokenStream {
    let ItemFn { attrs, vis, sig, block } = &mut function;
    let misplaced = if sig.receiver().is_some() || bounds::mentions(sig, &["Self".to_owned()]) {
        Some("put `#[device]` on the whole `impl` or `trait`, not on one of its functions")
    } else if body::is_primitive(&sig.ident) {
        Some("a device function cannot have the name of a primitive type; rename it")
    } else if body::is_capitalised(&sig.ident) {
        Some("a device function's name must start in lower case, to tell its calls from constructors; rename it")
    } else {
        None
    };
    if let Some(message) = misplaced {
        errors.at(sig.ident.span(), message);
        plain::strip(block);
        return function.into_token_stream();
    }
    let (attrs, twin) = split(parse_quote!(on_device), attrs, sig, Some(block), origin, ptx, errors);
    // The type has the function's name, in the other namespace, so that any `use` of one brings the other.
    let name = Ident::clone(&sig.ident);
    let holder = quote!(#attrs #vis enum #name {} #attrs impl #name { pub #twin });
    if origin == Origin::Mirror { holder } else { quote!(#function #holder) }
}

fn expand_impl(mut block: ItemImpl, origin: Origin, errors: &mut Errors) -> TokenStream {
    let trait_path = block.trait_.as_ref().map(|(_, path, _)| path.clone());
    if let Some(message) = trait_path.as_ref().filter(|_| origin == Origin::User).and_then(operators::refusal) {
        errors.on(&trait_path, message);
        return block.into_token_stream();
    }
    if trait_path.as_ref().is_some_and(operators::needs_no_twins) {
        return block.into_token_stream();
    }
    let mut twins = Vec::new();
    for item in &mut block.items {
        match item {
            ImplItem::Fn(method) => {
                let name = twin::method_name(&method.sig.ident);
                let (attrs, twin) =
                    split(name, &method.attrs, &method.sig, Some(&mut method.block), origin, None, errors);
                let vis = &method.vis;
                twins.push(ImplItem::Verbatim(quote!(#attrs #vis #twin)));
            }
            ImplItem::Macro(call) => errors.on(&call.mac.path, MACRO_IN_ITEM),
            _ => {}
        }
    }
    if origin == Origin::Mirror {
        block.items.retain(|item| !matches!(item, ImplItem::Fn(_)));
        block.items.extend(twins);
        return block.into_token_stream();
    }

    let mirror = trait_path.as_ref().map(operators::mirror);
    if let (Some(path), Some(None)) = (&trait_path, &mirror) {
        bounds::extend_generics(&mut block.generics);
        block.items.extend(twins);
        block.items.push(parse_quote!(
            const THIS_IMPL_NEEDS_THE_DEVICE_ATTRIBUTE: () = ();
        ));
        let guard = shadow::guard(&block, path);
        return quote!(#block #guard);
    }
    let mut generics = block.generics.clone();
    bounds::extend_generics(&mut generics);
    let (params, _, conditions) = generics.split_for_impl();
    let (ty, mirror, quiet) = (&block.self_ty, mirror.flatten().into_iter(), twin::quiet());
    quote!(#block #quiet impl #params #(#mirror for)* #ty #conditions { #(#twins)* })
}

const MACRO_IN_ITEM: &str = "`#[device]` cannot see through this macro; let the macro produce the whole item instead";

/// Expands a mirror `impl` of a trait that exists only for it, and declares that trait.
pub fn expand_extension(item: Item, errors: &mut Errors) -> TokenStream {
    let Item::Impl(block @ ItemImpl { trait_: Some((_, path, _)), generics, self_ty, .. }) = &item else {
        return expand(item, Origin::Mirror, errors);
    };
    let name = path.segments.last().map(|last| &last.ident);
    let sized = (!matches!(**self_ty, syn::Type::Slice(_))).then(|| quote!(: Sized));
    let methods = block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(method) => Some(&method.sig),
        _ => None,
    });
    let declaration =
        expand_trait(parse_quote!(pub trait #name #generics #sized { #(#methods;)* }), Origin::Mirror, errors);
    let block = expand_impl(block.clone(), Origin::Mirror, errors);
    quote!(#declaration #block)
}

fn expand_trait(mut declaration: ItemTrait, origin: Origin, errors: &mut Errors) -> TokenStream {
    let needs = if origin == Origin::Mirror { Vec::new() } else { bounds::extend_trait(&mut declaration.generics) };
    let mut twins = Vec::new();
    for item in &mut declaration.items {
        match item {
            TraitItem::Fn(method) => {
                let name = twin::method_name(&method.sig.ident);
                let mut sig = method.sig.clone();
                sig.generics.make_where_clause().predicates.extend(needs.iter().cloned());
                let (attrs, twin) = split(name, &method.attrs, &sig, method.default.as_mut(), origin, None, errors);
                twins.push(TraitItem::Verbatim(quote!(#attrs #twin)));
            }
            TraitItem::Type(associated) if origin == Origin::User => bounds::extend(&mut associated.bounds),
            TraitItem::Macro(call) => errors.on(&call.mac.path, MACRO_IN_ITEM),
            _ => {}
        }
    }
    if origin == Origin::Mirror {
        declaration.items.retain(|item| !matches!(item, TraitItem::Fn(_)));
    } else {
        bounds::extend(&mut declaration.supertraits);
        // Without this, an unmarked impl could override a default method on the host alone.
        declaration.items.push(parse_quote! {
            #[doc(hidden)]
            const THIS_IMPL_NEEDS_THE_DEVICE_ATTRIBUTE: ();
        });
    }
    declaration.items.extend(twins);
    declaration.into_token_stream()
}
