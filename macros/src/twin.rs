//! A function's twin: the same parameters, and a return type that describes the function.
//!
//! The twin is never called. It returns a zero-sized closure whose type carries every generic argument. Inside that
//! closure is the *probe*: the user's body, unreachable, with *slots* threaded through it that take the types rustc
//! infers. Lowering runs the closure, which reads the slots and pairs them with the syntax tree.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Block, FnArg, Pat, ReturnType, Signature, Stmt, Type, parse_quote};

use crate::barriers::{self, Axes, Divergence};
use crate::body::{self, Gate, Translation};
use crate::errors::Errors;
use crate::hygiene::hidden;
use crate::identity::{self, Owner};
use crate::origin::Origin;
use crate::{bounds, prepass, signature};

/// The argument of a body that is only `intrinsic!(..)`.
pub fn intrinsic(body: &Block) -> Option<&TokenStream> {
    match body.stmts.as_slice() {
        [Stmt::Expr(syn::Expr::Macro(call), _)] if call.mac.path.is_ident("intrinsic") => Some(&call.mac.tokens),
        _ => None,
    }
}

/// The twin of the function `sig`, named `name`. It has no body if `body` is `None`, as in a trait. `requests` are calls of
/// the methods of its description.
pub fn expand(
    name: Ident,
    sig: &Signature,
    body: Option<&Block>,
    origin: Origin,
    owner: Owner<'_>,
    requests: Option<TokenStream>,
    errors: &mut Errors,
) -> TokenStream {
    let errors_before = errors.count();
    signature::check(sig, errors);
    let mut twin =
        Signature { ident: name, constness: None, asyncness: None, unsafety: None, abi: None, ..sig.clone() };
    let closures = [bounds::extend_signature(&mut twin), owner.closures().to_vec()].concat();

    bounds::add_lifetime(&mut twin, matches!(owner, Owner::Type(_) | Owner::Trait(_)));

    let mut patterns = Vec::new();
    let mut params = Vec::new();
    for (index, input) in twin.inputs.iter_mut().enumerate() {
        let (pattern, name, ty): (Pat, TokenStream, &Type) = match input {
            FnArg::Receiver(receiver) => {
                let (word, binding) = (receiver.self_token, body::receiver_name());
                let mutability = receiver.mutability.filter(|_| receiver.reference.is_none());
                (parse_quote!(#mutability #binding), quote!(#word), &receiver.ty)
            }
            FnArg::Typed(param) => {
                let name = format_ident!("argument{index}", span = hidden(param.pat.span()));
                (std::mem::replace(&mut param.pat, parse_quote!(#name)), quote!(#name), &param.ty)
            }
        };
        let slot = format_ident!("parameter{index}", span = hidden(ty.span()));
        params.push((name, type_fact(&slot, ty, &closures), slot));
        patterns.push(pattern);
    }

    let (result, diverges): (Type, bool) = match &twin.output {
        ReturnType::Default => (parse_quote!(()), false),
        ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => {
            (parse_quote!(::warpsmith::__private::Never), true)
        }
        ReturnType::Type(_, ty) => ((**ty).clone(), false),
    };
    let receiver = sig.receiver().map_or(quote!(()), |receiver| receiver.ty.to_token_stream());
    let is_ours = origin != Origin::User || matches!(owner, Owner::Trait(membership) if membership.is_mirror);
    let author = match is_ours {
        true => quote!(Ours),
        false if bounds::mentions(&result, &["impl".to_owned()]) => quote!(YoursUnnamed),
        false => quote!(Yours),
    };
    let private = quote!(::warpsmith::__private);
    twin.output =
        parse_quote!(-> #private::Twin<#result, impl #private::Describe, #receiver, #private::lookup::#author>);
    let Some(body) = body else { return quote!(#twin;) };
    if origin == Origin::User
        && let Some(deferred) = prepass::defer_twin(&twin, sig, body, owner, requests.as_ref())
    {
        let body = if errors.count() > errors_before { quote!({ #private::Twin::refused() }) } else { deferred };
        return quote!(#twin #body);
    }

    let result_slot = Ident::new("result", hidden(result.span()));
    let result_fact = if diverges { quote!(__p::opaque) } else { type_fact(&result_slot, &result, &closures) };
    let (names, facts, slots): (Vec<_>, Vec<_>, Vec<_>) = params.into_iter().collect();
    let axes = if let Owner::Kernel(axes) = owner { axes } else { Axes::ALL };
    let divergences = if origin == Origin::User { barriers::check(sig, body, axes) } else { Vec::new() };
    let source = match intrinsic(body).filter(|_| origin != Origin::User) {
        Some(intrinsic) => quote!(__p::Source::Intrinsic(#intrinsic)),
        None => {
            let assumed = divergences.iter().flat_map(|divergence| &divergence.assumed);
            let is_free = origin == Origin::User && matches!(owner, Owner::Kernel(_) | Owner::Module);
            let (gate, opening) = is_free.then(|| Gate::declare(sig, &twin, body, &slots)).unzip();
            let translation =
                body::translate(sig, &patterns, body, origin, assumed.copied().collect(), gate.clone(), errors);
            let is_whole = errors.count() == errors_before;
            let report = |divergence: &Divergence<'_>| divergence.report(&translation.authors, errors);
            let verdicts = divergences.iter().filter(|_| is_whole).map(report).collect();
            let params = Gate::pass(gate.as_ref(), quote!((#(__p::value_of(#slots),)*)));
            let probe = probe(translation, sig, &params, &result_slot, verdicts);
            quote!({ #opening #probe })
        }
    };
    if errors.count() > errors_before {
        return quote!(#twin { #private::Twin::refused() });
    }
    let (original, identity) = identity::of(sig, &slots, origin, owner);
    let name = sig.ident.unraw().to_string();
    quote! {
        #twin {
            use #private::{lookup as __l, probe as __p, methods::*};
            #(let #slots = __p::slot_of(&#names);)*
            let #result_slot = __p::slot();
            #original
            __p::twin(#result_slot, move || __p::describe(#name, &[#(#facts),*], #result_fact, #source) #identity #requests)
        }
    }
}

fn type_fact(slot: &Ident, ty: &Type, closures: &[String]) -> TokenStream {
    match ty {
        _ if !bounds::mentions(ty, closures) => quote_spanned!(slot.span()=> __p::type_of(#slot)),
        Type::Reference(reference) if reference.elem.to_token_stream().to_string() == "Self" => {
            let is_mutable = reference.mutability.is_some();
            quote!(__p::opaque_reference::<#is_mutable>)
        }
        _ => quote!(__p::opaque),
    }
}

/// `params` is a tuple of the arguments. `verdicts` are statements that need the authors of the functions that the probe calls.
fn probe(
    translation: Translation,
    sig: &Signature,
    params: &TokenStream,
    result: &Ident,
    verdicts: TokenStream,
) -> TokenStream {
    let Translation { patterns, probe, slots, facts, tree, .. } = translation;
    let unsafety = sig.unsafety.map(|_| quote!(unsafe));
    quote! {{
        #slots
        __p::body(#result, || {
            // Unreachable code is typed, but not borrow-checked.
            loop {}
            let (#(#patterns,)*) = #params;
            #unsafety #probe
        });
        #verdicts
        __p::source(#tree, #facts)
    }}
}
