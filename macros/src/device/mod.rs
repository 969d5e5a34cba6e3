//! `#[device]` on a function, an `impl` or a trait.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;

use syn::{Attribute, Block, ImplItem, Item, ItemFn, ItemImpl, ItemTrait, Path, Signature, TraitItem, parse_quote};

use crate::errors::Errors;
use crate::identity::{Membership, Owner};
use crate::operators::StdTrait;
use crate::origin::Origin;
use crate::rivals::{self, Subject};
use crate::{body, bounds, hygiene, operators, plain, signature, spelling, twin};

mod std_impls;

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
                _ => "`#[device]` goes on a `fn`, an `impl`, a `trait`, a `mod` or a `macro_rules!`",
            };
            errors.at(proc_macro2::Span::call_site(), message);
            other.into_token_stream()
        }
    }
}

/// Makes the twin of one function, and prepares its `body` to be printed as the plain one.
fn split(
    owner: Owner<'_>,
    attrs: &[Attribute],
    sig: &Signature,
    body: Option<&mut Block>,
    origin: Origin,
    ptx: Option<TokenStream>,
    errors: &mut Errors,
) -> (TokenStream, TokenStream) {
    let name = if let Owner::Module = owner { parse_quote!(on_device) } else { hygiene::method_name(&sig.ident) };
    let ptx = ptx.map(|arguments| quote!(.with_ptx(#arguments)));
    let inlining = signature::inlining(attrs).filter(|_| origin == Origin::User);
    let twin = twin::expand(name, sig, body.as_deref(), origin, owner, Some(quote!(#ptx #inlining)), errors);
    if let Some(body) = body {
        if origin == Origin::DeviceOnly || (origin != Origin::User && twin::intrinsic(body).is_some()) {
            let name = sig.ident.unraw().to_string();
            *body = parse_quote!({ ::warpsmith::__private::only_on_device(#name) });
            body.stmts.insert(0, keep_parameters(sig));
        }
        plain::strip(body);
    }
    let conditions = signature::conditions(attrs);
    let (quiet, allowed) = (hygiene::quiet(), signature::allowances(attrs));
    (quote!(#conditions #[doc(hidden)] #quiet #allowed), twin)
}

/// A statement that uses each parameter, so that an intrinsic's documented signature needs no underscores.
fn keep_parameters(sig: &Signature) -> syn::Stmt {
    let uses = sig.inputs.iter().filter_map(|input| match input {
        syn::FnArg::Typed(syn::PatType { pat, .. }) => match &**pat {
            syn::Pat::Ident(syn::PatIdent { mutability, ident, .. }) => Some(quote!(&#mutability #ident)),
            _ => None,
        },
        syn::FnArg::Receiver(_) => None,
    });
    parse_quote!(let _ = (#(#uses,)*);)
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
    } else if spelling::is_primitive(&sig.ident) {
        Some("a device function cannot have the name of a primitive type; rename it")
    } else if spelling::is_capitalised(&sig.ident) {
        Some("a device function's name must start in lower case, to tell its calls from constructors; rename it")
    } else {
        None
    };
    if let Some(message) = misplaced {
        errors.at(sig.ident.span(), message);
        plain::strip(block);
        return function.into_token_stream();
    }
    let (attrs, twin) = split(Owner::Module, attrs, sig, Some(block), origin, ptx, errors);
    // The type has the function's name, in the other namespace, so that any `use` of one brings the other.
    let name = Ident::clone(&sig.ident);
    let namesake = if origin == Origin::User { body::holder_for_namesake(&attrs, vis, &name, &twin) } else { None };
    let holder = namesake.unwrap_or_else(|| quote!(#attrs #vis enum #name {} #attrs impl #name { pub #twin }));
    if origin == Origin::Mirror { holder } else { quote!(#function #holder) }
}

fn expand_impl(mut block: ItemImpl, origin: Origin, errors: &mut Errors) -> TokenStream {
    let trait_path = block.trait_.as_ref().map(|(_, path, _)| path.clone());
    if let Some(message) = trait_path.as_ref().filter(|_| origin == Origin::User).and_then(operators::refusal) {
        errors.on(&trait_path, message);
        return block.into_token_stream();
    }
    let closures = bounds::impl_closures(&block.generics);
    let Some(path) = trait_path else {
        let twins = twins_of(&mut block, origin, Owner::Type(&closures), errors);
        return if origin == Origin::Mirror {
            only_twins(block, twins)
        } else {
            beside(&block, None, quote!(#(#twins)*))
        };
    };
    if let Some(known) = StdTrait::at(&path).filter(|_| origin != Origin::Mirror) {
        return std_impls::expand(block, &path, &known, origin, errors);
    }

    let membership = Membership {
        path: quote!(#path),
        holder: Some(quote!(#path)),
        is_mirror: origin == Origin::Mirror,
        closures,
        subject: (origin == Origin::User).then(|| Subject::of(&block.self_ty, &block.generics)),
    };
    let twins = twins_of(&mut block, origin, Owner::Trait(&membership), errors);
    if origin == Origin::Mirror {
        return only_twins(block, twins);
    }
    bounds::extend_generics(&mut block.generics);
    if origin == Origin::User {
        return rivals::with_guard(block, &path, &quote!(#(#twins)*));
    }
    let proof = path.segments.last().map(|last| rivals::proof(&last.ident));
    block.items.push(ImplItem::Verbatim(quote!(#(#twins)* #[allow(non_upper_case_globals)] const #proof: () = ();)));
    block.into_token_stream()
}

/// Whether an item of an impl is a function that needs a twin. warpsmith's own impls may write their `__rival`.
fn needs_twin(item: &ImplItem) -> bool {
    matches!(item, ImplItem::Fn(method) if method.sig.ident != "__rival")
}

pub fn twins_of(block: &mut ItemImpl, origin: Origin, owner: Owner<'_>, errors: &mut Errors) -> Vec<TokenStream> {
    let mut twins = Vec::new();
    for item in &mut block.items {
        match (needs_twin(item), item) {
            (true, ImplItem::Fn(method)) => {
                let (attrs, twin) =
                    split(owner, &method.attrs, &method.sig, Some(&mut method.block), origin, None, errors);
                let is_inherent = matches!(owner, Owner::Trait(Membership { holder: None, .. }));
                let vis = if is_inherent { quote!(pub) } else { method.vis.to_token_stream() };
                twins.push(quote!(#attrs #vis #twin));
            }
            (_, ImplItem::Macro(call)) => errors.on(&call.mac.path, MACRO_IN_ITEM),
            _ => {}
        }
    }
    twins
}

fn only_twins(mut block: ItemImpl, twins: Vec<TokenStream>) -> TokenStream {
    block.items.retain(|item| !needs_twin(item));
    block.items.extend(twins.into_iter().map(ImplItem::Verbatim));
    block.into_token_stream()
}

/// `block`, and an impl for the same type that has `items`.
pub fn beside(block: &ItemImpl, mirror: Option<&Path>, items: TokenStream) -> TokenStream {
    let mut generics = block.generics.clone();
    bounds::extend_generics(&mut generics);
    let (params, _, conditions) = generics.split_for_impl();
    let (ty, mirror, quiet) = (&block.self_ty, mirror.into_iter(), hygiene::quiet());
    quote!(#block #quiet impl #params #(#mirror for)* #ty #conditions { #items })
}

const MACRO_IN_ITEM: &str = "`#[device]` cannot see through this macro; let the macro produce the whole item instead";

/// Expands a mirror `impl` of a trait that exists only for it, and declares that trait.
pub fn expand_extension(item: Item, errors: &mut Errors) -> TokenStream {
    let Item::Impl(block @ ItemImpl { trait_: Some((_, path, _)), generics, self_ty, .. }) = &item else {
        return expand(item, Origin::Mirror, errors);
    };
    let name = path.segments.last().map(|last| &last.ident);
    let is_unsized = matches!(**self_ty, syn::Type::Slice(_)) || self_ty.to_token_stream().to_string() == "str";
    let sized = (!is_unsized).then(|| quote!(: Sized));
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
    let (name, (_, arguments, _)) = (&declaration.ident, declaration.generics.split_for_impl());
    let path = quote!(#name #arguments);
    let membership = Membership {
        path: path.clone(),
        holder: Some(path),
        is_mirror: origin == Origin::Mirror,
        closures: Vec::new(),
        subject: None,
    };
    let companion = (origin == Origin::User).then(|| rivals::companion(&declaration));
    let mut twins = vec![TraitItem::Verbatim(rivals::function(quote!(::warpsmith::__private::probe::Rival::None)))];
    for item in &mut declaration.items {
        match item {
            TraitItem::Fn(method) => {
                let mut sig = method.sig.clone();
                sig.generics.make_where_clause().predicates.extend(needs.iter().cloned());
                let (attrs, twin) = split(
                    Owner::Trait(&membership),
                    &method.attrs,
                    &sig,
                    method.default.as_mut(),
                    origin,
                    None,
                    errors,
                );
                let is_required = origin == Origin::User && method.default.is_none();
                let twin = if is_required { rivals::provided(twin, &sig) } else { twin };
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
        let proof = rivals::proof(&declaration.ident);
        declaration.items.push(parse_quote! {
            #[doc(hidden)]
            #[allow(non_upper_case_globals)]
            const #proof: ();
        });
    }
    declaration.items.extend(twins);
    quote!(#declaration #companion)
}
