//! Refuses an impl of a device trait whose type has a rival. The trait knows its provided methods and the impl its
//! type, so the two meet in a macro that the trait declares.

use std::sync::atomic::{AtomicUsize, Ordering};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{
    FnArg, ImplItem, ItemImpl, ItemTrait, PatType, Path, Receiver, Signature, TraitItem, TraitItemFn, Type, parse_quote,
};

use super::{
    Method, Subject, carried, function, imports, is_generic, isolated, isolated_owner, owner, without_arguments,
};
use crate::signature::conditions;
use crate::{bounds, hygiene};

/// A macro with the name of a device trait, so that whatever imports one imports the other. An impl calls it to learn
/// the methods that the trait provides, and to add its twins.
pub fn companion(declaration: &ItemTrait) -> TokenStream {
    // Exported macros share the root of their crate.
    static COUNT: AtomicUsize = AtomicUsize::new(0);

    let provided = declaration.items.iter().filter_map(|item| match item {
        TraitItem::Fn(method) if method.default.is_some() && method.sig.receiver().is_some() => Some(method),
        _ => None,
    });
    let provided = provided.map(|method| {
        // A condition cannot be tested in the crate of the impl.
        let is_generic = is_generic(&method.sig) || !conditions(&method.attrs).is_empty();
        Method { name: method.sig.ident.clone(), conditions: TokenStream::new(), is_generic }.outline()
    });
    let (name, vis, conditions) = (&declaration.ident, &declaration.vis, conditions(&declaration.attrs));
    let unique = format_ident!("__warpsmith_{}_{}", name.unraw(), COUNT.fetch_add(1, Ordering::Relaxed));
    let proof = proof(name);
    let (export, quiet) =
        (matches!(vis, syn::Visibility::Public(_)).then(|| quote!(#[macro_export])), hygiene::quiet());
    quote! {
        #conditions #[doc(hidden)] #quiet #export
        macro_rules! #unique {
            ($error:tt { $($twins:tt)* }) => { $($twins)* #[doc(hidden)] #quiet const #proof: () = (); };
            ($($block:tt)*) => { ::warpsmith::__private::rivals! { impl Provided { #(#provided)* } $($block)* } };
        }
        #conditions #[doc(hidden)] #quiet
        #vis use #unique as #name;
    }
}

/// The constant that only a marked impl of the trait `name` has. rustc reports it as missing, so its name is the advice.
pub fn proof(name: &Ident) -> Ident {
    format_ident!("the_device_attribute_on_this_impl_of_{}", name.unraw(), span = Span::call_site())
}

/// `twin`, that of the trait's method `sig`, with a body if it has none, so that an unmarked impl lacks only the
/// [`proof`]. A marked impl always brings its own.
pub fn provided(twin: TokenStream, sig: &Signature) -> TokenStream {
    // Such a body would give rustc no type for an `impl Trait`.
    let required = syn::parse2(twin.clone()).ok().filter(|_| !bounds::mentions(&sig.output, &["impl".to_owned()]));
    let Some(TraitItemFn { sig: mut head, default: None, .. }) = required else { return twin };
    let takes_value = sig.inputs.iter().any(|input| {
        let (FnArg::Receiver(Receiver { ty, .. }) | FnArg::Typed(PatType { ty, .. })) = input;
        ends_in_self(ty)
    });
    if takes_value {
        head.generics.make_where_clause().predicates.push(parse_quote!(Self: ::core::marker::Sized));
    }
    quote!(#head { ::warpsmith::__private::Twin::refused() })
}

/// Whether `ty` has a size only if `Self` has.
fn ends_in_self(ty: &Type) -> bool {
    match ty {
        Type::Tuple(tuple) => tuple.elems.last().is_some_and(ends_in_self),
        other => other.to_token_stream().to_string() == "Self",
    }
}

/// `block`, an impl of the device trait at `trait_path`, with calls of the trait's [`companion`] that give its `twins`
/// and its `__rival`. An unmarked trait has no companion, which leaves in force a macro that gives only an error.
pub fn with_guard(mut block: ItemImpl, trait_path: &Path, twins: &TokenStream) -> TokenStream {
    let (ty, listed, import) = (&block.self_ty, Method::listed_in(&block), without_arguments(trait_path));
    let ((params, _, _), listed) = (block.generics.split_for_impl(), listed.iter().map(Method::outline));
    let call = quote!(__companion! { impl #params #trait_path for #ty { #(#listed)* } });
    let (beside, inside) = match Subject::of(ty, &block.generics) {
        Subject::Generic(_) => (None, call),
        // Within an impl, its trait is in scope even in a nested module.
        _ => (Some(call), function(quote!(__rival(method)))),
    };
    let name = trait_path.segments.last().map(|last| last.ident.unraw().to_string()).unwrap_or_default();
    let message = format!(
        "the trait `{name}` needs `#[device]` too; if it is another crate's, device code cannot use it, so move these \
         functions to a trait or an `impl` of your own"
    );
    let (error, quiet) = (syn::Error::new_spanned(&import, message).into_compile_error(), hygiene::quiet());
    block.items.push(ImplItem::Verbatim(quote!(__companion! { { #error } { #twins #inside } })));
    // No import is in a block with a macro call, which might define the name that the import waits for.
    quote! {
        const _: () = {
            #quiet use ::warpsmith::__private::marks::unmarked_trait as __companion;
            {
                #quiet use #import as __companion;
                { #beside #block }
            }
        };
    }
}

/// What a [`companion`] passes on: the methods that its trait provides, and an impl.
pub struct Request {
    provided: ItemImpl,
    block: ItemImpl,
}

impl Parse for Request {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        Ok(Self { provided: input.parse()?, block: input.parse()? })
    }
}

/// The `__rival` of an impl of a device trait, which fails to compile unless each `Type::method` and its twin are both
/// the trait's, or both the type's own.
pub fn guard(Request { provided, block }: &Request) -> TokenStream {
    let trait_path = block.trait_.as_ref().map(|(_, path, _)| path).to_token_stream();
    let (mut methods, mut inherited) = (Method::listed_in(block), Method::listed_in(provided));
    inherited.retain(|method| methods.iter().all(|listed| listed.name != method.name));
    inherited.iter_mut().for_each(|method| method.name.set_span(trait_path.span()));
    let unnamed: Vec<_> =
        inherited.iter().filter(|method| method.is_generic).map(|m| m.name.unraw().to_string()).collect();
    methods.extend(inherited);

    let checks = |methods: &[Method], owner: &dyn Fn(&Ident) -> TokenStream| {
        let check = |Method { name, conditions, .. }: &Method| {
            let (plain, twin) = (owner(name), owner(&hygiene::method_name(name)));
            quote_spanned!(hygiene::hidden(name.span())=> #conditions __l::unshadowed(#plain, #twin);)
        };
        methods.iter().map(check).collect::<TokenStream>()
    };
    let rival = quote!(::warpsmith::__private::probe::Rival);
    function(match Subject::of(&block.self_ty, &block.generics) {
        Subject::Concrete(ty) => {
            let checks = checks(&methods, &|name| isolated_owner(&carried(), name));
            let guard = isolated(&ty, &methods, quote!(#checks false));
            quote!(#guard; #rival::None)
        }
        Subject::Generic(ty) => {
            methods.retain(|method| !method.is_generic);
            let (imports, checks) = (imports(), checks(&methods, &|name| owner(&ty, &trait_path, name)));
            quote!(#imports #checks match method { #(#unnamed => #rival::Unknown,)* _ => #rival::None })
        }
        other => other.answer(&methods, &|_| trait_path.clone()),
    })
}
