//! A function's twin: the same parameters, and a return type that describes the function.
//!
//! The twin is never called. It returns a zero-sized closure whose type carries every generic argument. Inside that
//! closure is the *probe*: the user's body, unreachable, with *slots* threaded through it that take the types rustc
//! infers. Lowering runs the closure, which reads the slots and pairs them with the syntax tree.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Block, FnArg, Pat, ReturnType, Signature, Stmt, Type, parse_quote};

use crate::barriers::{self, Axes, Divergence};
use crate::body::{self, Translation};
use crate::errors::Errors;
use crate::rivals::Subject;
use crate::{bounds, operators, signature};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    User,
    /// One of warpsmith's own functions.
    Library,
    /// One of warpsmith's own functions that only panics on the host.
    DeviceOnly,
    /// warpsmith's version of a std method, which needs no plain function.
    Mirror,
}

/// The name of a method's twin.
pub fn method_name(method: &Ident) -> Ident {
    format_ident!("{}_on_device", method.unraw(), span = method.span())
}

/// A span that points at the user's token, but that resolves apart from the user's names and draws no lints.
pub fn hidden(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

/// The plain function draws every warning that the user should see.
pub fn quiet() -> TokenStream {
    quote! {
        #[allow(
            warnings, unused, nonstandard_style, deprecated, unreachable_pub, overflowing_literals, trivial_casts,
            trivial_numeric_casts, unused_results, unused_qualifications, unit_bindings, irrefutable_let_patterns,
            clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction
        )]
    }
}

/// The argument of a body that is only `intrinsic!(..)`.
pub fn intrinsic(body: &Block) -> Option<&TokenStream> {
    match body.stmts.as_slice() {
        [Stmt::Expr(syn::Expr::Macro(call), _)] if call.mac.path.is_ident("intrinsic") => Some(&call.mac.tokens),
        _ => None,
    }
}

/// What a function is a part of.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    Kernel(Axes),
    Module,
    Type,
    Trait(&'a Membership),
}

/// A trait, as its own functions and those of its impls see it.
pub struct Membership {
    /// The trait that has the plain functions.
    pub path: TokenStream,
    /// The trait that has the twins, unless they are inherent.
    pub holder: Option<TokenStream>,
    /// Whether `holder` is one of warpsmith's, which mirror std's.
    pub is_mirror: bool,
    /// For an impl of a user's trait, its type.
    pub subject: Option<Subject>,
}

/// The twin of the function `sig`, named `name`. It has no body if `body` is `None`, as in a trait.
pub fn expand(
    name: Ident,
    sig: &Signature,
    body: Option<&Block>,
    origin: Origin,
    owner: Owner<'_>,
    ptx: Option<TokenStream>,
    errors: &mut Errors,
) -> TokenStream {
    let errors_before = errors.count();
    signature::check(sig, errors);
    let mut twin =
        Signature { ident: name, constness: None, asyncness: None, unsafety: None, abi: None, ..sig.clone() };
    let closures = bounds::extend_signature(&mut twin);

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

    let (result, diverges): (Type, bool) = match &sig.output {
        ReturnType::Default => (parse_quote!(()), false),
        ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => {
            (parse_quote!(::warpsmith::__private::Never), true)
        }
        ReturnType::Type(_, ty) => ((**ty).clone(), false),
    };
    let receiver = sig.receiver().map_or(quote!(()), |receiver| receiver.ty.to_token_stream());
    let is_ours = origin != Origin::User || matches!(owner, Owner::Trait(membership) if membership.is_mirror);
    let (private, author) = (quote!(::warpsmith::__private), if is_ours { quote!(Ours) } else { quote!(Yours) });
    twin.output =
        parse_quote!(-> #private::Twin<#result, impl #private::Describe, #receiver, #private::lookup::#author>);
    let Some(body) = body else { return quote!(#twin;) };

    let result_slot = Ident::new("result", hidden(result.span()));
    let result_fact = if diverges { quote!(__p::opaque) } else { type_fact(&result_slot, &result, &closures) };
    let (names, facts, slots): (Vec<_>, Vec<_>, Vec<_>) = params.into_iter().collect();
    let axes = if let Owner::Kernel(axes) = owner { axes } else { Axes::ALL };
    let divergences = if origin == Origin::User { barriers::check(sig, body, axes) } else { Vec::new() };
    let source = match intrinsic(body).filter(|_| origin != Origin::User) {
        Some(intrinsic) => quote!(__p::Source::Intrinsic(#intrinsic)),
        None => {
            let assumed = divergences.iter().flat_map(|divergence| &divergence.assumed);
            let translation = body::translate(sig, &patterns, body, origin, assumed.copied().collect(), errors);
            let is_whole = errors.count() == errors_before;
            let report = |divergence: &Divergence<'_>| divergence.report(&translation.authors, errors);
            let verdicts = divergences.iter().filter(|_| is_whole).map(report).collect();
            probe(translation, sig, &slots, &result_slot, verdicts)
        }
    };
    if errors.count() > errors_before {
        return quote!(#twin { #private::Twin::refused() });
    }
    let (original, identity) = identity(sig, &slots, origin, owner);
    let name = sig.ident.unraw().to_string();
    let ptx = ptx.map(|pieces| quote!(.with_ptx(#pieces)));
    quote! {
        #twin {
            use #private::{lookup as __l, probe as __p, methods::*};
            #(let #slots = __p::slot_of(&#names);)*
            let #result_slot = __p::slot();
            #original
            __p::twin(#result_slot, move || __p::describe(#name, &[#(#facts),*], #result_fact, #source) #identity #ptx)
        }
    }
}

/// The statements that name the function that a twin stands for, and the call that adds it to the description.
fn identity(sig: &Signature, params: &[Ident], origin: Origin, owner: Owner<'_>) -> (TokenStream, TokenStream) {
    let (name, variable) = (&sig.ident, Ident::new("original", Span::mixed_site()));
    let membership = if let Owner::Trait(membership) = owner { Some(membership) } else { None };
    let path = match owner {
        _ if origin == Origin::Mirror => None,
        Owner::Kernel(_) => None,
        Owner::Module => Some(quote!(#name)),
        Owner::Type => Some(quote!(Self::#name)),
        Owner::Trait(Membership { path, .. }) => Some(quote!(<Self as #path>::#name)),
    };
    let original = match path {
        Some(_) => quote!(__p::Original::Item(__p::Item::of(&#variable))),
        None => quote!(__p::Original::Mirrored),
    };
    let statements = path.map(|path| {
        let arguments = signature::generic_arguments(&sig.generics);
        // Only a call can give the types behind `impl Trait`.
        let call = bounds::mentions(&sig.inputs, &["impl".to_owned()])
            .then(|| quote!(if false { loop {} unsafe { #variable(#(__p::value_of(#params)),*) }; }));
        let subject = membership.and_then(|membership| membership.subject.as_ref());
        let guard = subject.and_then(|subject| subject.guard_in_twin(sig, &variable));
        quote!(let #variable = #path #arguments; #call #guard)
    });
    let text = name.unraw().to_string();
    let rival = match membership.and_then(|membership| membership.holder.as_ref()).zip(sig.receiver()) {
        Some((holder, _)) => quote!(<Self as #holder>::__rival(#text)),
        None => quote!(__p::Rival::None),
    };
    let is_operator = membership.is_some_and(|of| of.is_mirror) && operators::operator_arity(&text).is_some();
    let identity = quote!(__p::Identity { original: #original, rival: #rival, is_operator: #is_operator });
    (statements.unwrap_or_default(), quote!(.with_identity(#identity)))
}

fn type_fact(slot: &Ident, ty: &Type, closures: &[String]) -> TokenStream {
    if bounds::mentions(ty, closures) { quote!(__p::opaque) } else { quote_spanned!(slot.span()=> __p::type_of(#slot)) }
}

/// `verdicts` are statements that need the authors of the functions that the probe calls.
fn probe(
    translation: Translation,
    sig: &Signature,
    params: &[Ident],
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
            let (#(#patterns,)*) = (#(__p::value_of(#params),)*);
            #unsafety #probe
        });
        #verdicts
        __p::source(#tree, #facts)
    }}
}
