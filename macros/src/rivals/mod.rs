//! Finds inherent methods that would hide a trait's method on the host alone.
//!
//! Such a *rival* wins over the trait's method in the user's function, but has no twin to win in the probe. No call can
//! tell, since it cannot name the type of its receiver, so each impl asks rustc what `Type::method` means. A rival of a
//! device trait's method is a compile error. For std's traits, the answer goes to lowering, which refuses only a call.
//!
//! Two rivals are out of any impl's sight: a private one in a module that does not enclose the impl, and, for a blanket
//! impl such as that of `into`, the method of an unmarked trait that bounds the receiver's generic type.

mod guard;

pub use guard::{companion, guard, proof, provided, with_guard};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{Generics, ImplItem, ItemImpl, Lifetime, Path, Signature, Type, parse_quote};

use crate::signature::conditions;
use crate::spelling::NUMBERS;
use crate::{bounds, hygiene};

/// A method that takes `self`. Any other is called by a path, which rustc resolves for us.
pub struct Method {
    pub name: Ident,
    /// Its `#[cfg]` attributes.
    conditions: TokenStream,
    is_generic: bool,
}

impl Method {
    pub fn named(name: &str, span: Span) -> Self {
        Self { name: Ident::new(name, span), conditions: TokenStream::new(), is_generic: false }
    }

    pub fn listed_in(block: &ItemImpl) -> Vec<Self> {
        let method = |item: &ImplItem| match item {
            ImplItem::Fn(method) if method.sig.receiver().is_some() => Some(Self {
                name: method.sig.ident.clone(),
                conditions: conditions(&method.attrs),
                is_generic: is_generic(&method.sig),
            }),
            _ => None,
        };
        block.items.iter().filter_map(method).collect()
    }

    /// A function that [`Self::listed_in`] reads back as this.
    fn outline(&self) -> TokenStream {
        let Self { name, conditions, is_generic } = self;
        let generics = is_generic.then(|| quote!(<T>));
        quote!(#conditions fn #name #generics (self) {})
    }
}

/// Whether the method can be named only with arguments or under bounds of its own.
pub fn is_generic(sig: &Signature) -> bool {
    let mut bounds = sig.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    sig.generics.lifetimes().count() < sig.generics.params.len()
        || bounds::mentions(&sig.inputs, &["impl".to_owned()])
        || bounds.any(|bound| bound.to_token_stream().to_string() != "Self : Sized")
}

/// How the inherent methods of an impl's type, behind any references, can be looked up.
pub enum Subject {
    /// It has no parameters, so it can be carried into a module where no trait is in scope.
    Concrete(Type),
    /// With `_` for each type parameter, which also finds the methods of an impl for only some arguments.
    Generic(Type),
    /// A type parameter, which may be any type.
    Blanket,
    /// A reference to a generic type, which itself need not have the trait.
    Unreachable,
}

impl Subject {
    pub fn of(ty: &Type, generics: &Generics) -> Self {
        let types: Vec<_> = generics.type_params().map(|param| param.ident.to_string()).collect();
        let constants: Vec<_> = generics.const_params().map(|param| param.ident.to_string()).collect();
        let (mut core, mut is_reference) = (ty, false);
        loop {
            core = match core {
                Type::Reference(reference) => {
                    is_reference = true;
                    &reference.elem
                }
                Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) => elem,
                _ => break,
            };
        }
        let mut core = core.clone();
        if !bounds::mentions(&core, &types) && !bounds::mentions(&core, &constants) {
            StaticLifetimes.visit_type_mut(&mut core);
            Self::Concrete(core)
        } else if types.contains(&core.to_token_stream().to_string()) {
            Self::Blanket
        } else if is_reference {
            Self::Unreachable
        } else {
            // std's generic types have their methods for all arguments.
            if let Type::Path(_) = core {
                Wildcards(&types).visit_type_mut(&mut core);
            }
            Self::Generic(core)
        }
    }

    /// An expression of type `Rival` for the method that the variable `method` names. `trait_path` has all of
    /// `methods`.
    pub fn answer(&self, methods: &[Method], trait_path: &dyn Fn(&Ident) -> TokenStream) -> TokenStream {
        let arms = |is_inherent: &dyn Fn(&Ident) -> TokenStream| {
            let arms = methods.iter().map(|Method { name, conditions, .. }| {
                let (text, is_inherent) = (name.unraw().to_string(), is_inherent(name));
                quote!(#conditions #text => #is_inherent,)
            });
            quote!(match method { #(#arms)* _ => false })
        };
        let is_inherent = |owner: TokenStream| quote!(#owner.is_inherent());
        let rival = quote!(::warpsmith::__private::probe::Rival);
        match self {
            _ if methods.is_empty() => quote!(#rival::None),
            Self::Concrete(ty) => {
                let found = isolated(ty, methods, arms(&|name| is_inherent(isolated_owner(&carried(), name))));
                quote!(#rival::inherent_if(#found))
            }
            Self::Generic(ty) => {
                let (imports, found) = (imports(), arms(&|name| is_inherent(owner(ty, &trait_path(name), name))));
                quote!({ #imports #rival::inherent_if(#found) })
            }
            Self::Blanket => {
                let any_scalar = |name: &Ident| {
                    let each = scalars().into_iter().map(|scalar| is_inherent(isolated_owner(&scalar, name)));
                    quote!(#(#each)||*)
                };
                let found = isolated(&parse_quote!(()), methods, arms(&any_scalar));
                quote!(if #found { #rival::Unknown } else { #rival::NoneForScalars })
            }
            Self::Unreachable => quote!(#rival::Unknown),
        }
    }

    /// For the twin of a generic method, where the trait's method is in the variable `original`: a statement that fails
    /// to compile if the type has a rival.
    pub fn guard_in_twin(&self, sig: &Signature, original: &Ident) -> Option<TokenStream> {
        let (Self::Generic(ty), name) = (self, &sig.ident) else { return None };
        let guard = quote_spanned!(hygiene::hidden(name.span())=> __l::unshadowed(#original, <#ty>::#name););
        (sig.receiver().is_some() && is_generic(sig)).then_some(guard)
    }
}

fn scalars() -> Vec<TokenStream> {
    let names = NUMBERS.iter().chain(&["u128", "i128", "bool", "char"]).map(|name| format_ident!("{name}"));
    let names = names.map(|name| quote!(::core::primitive::#name));
    let halves = [quote!(::warpsmith::half::f16), quote!(::warpsmith::half::bf16)];
    names.chain(halves.into_iter().filter(|_| cfg!(feature = "half"))).collect()
}

fn imports() -> TokenStream {
    quote!(
        use ::warpsmith::__private::lookup::{self as __l, OwnedByTrait as _, OwnedByType as _};
    )
}

/// An expression whose type says whether `ty::name` is the trait's. The comparisons also infer each `_` in `ty`.
fn owner(ty: &Type, trait_path: &TokenStream, name: &Ident) -> TokenStream {
    quote_spanned! {hygiene::hidden(name.span())=> ({
        let (anywhere, here, of_trait) = (<#ty>::#name, <Self>::#name, <Self as #trait_path>::#name);
        (&__l::Functions(here, of_trait)).__owner();
        (&__l::Functions(anywhere, here)).__owner();
        (&__l::Functions(anywhere, of_trait)).__owner()
    })}
}

fn carried() -> TokenStream {
    quote!(<() as Carrier>::Type)
}

/// As `owner`, within [`isolated`].
fn isolated_owner(ty: &TokenStream, name: &Ident) -> TokenStream {
    quote_spanned!(hygiene::hidden(name.span())=> (&__l::Functions(<#ty>::#name, ())).__owner())
}

/// Evaluates `question`, a `bool`, in a module where no trait is in scope, since another trait's method of the same
/// name would make a path ambiguous. There, each of `methods` that a type lacks is a constant `()`. Such a module
/// cannot name the user's types, so `ty` is [`carried`] into it.
fn isolated(ty: &Type, methods: &[Method], question: TokenStream) -> TokenStream {
    let constants = methods.iter().map(|Method { name, conditions, .. }| {
        let twin = hygiene::method_name(name);
        quote!(#conditions const #name: () = (); #conditions const #twin: () = ();)
    });
    let imports = imports();
    quote! {({
        impl __isolated::Carrier for () {
            type Type = #ty;
        }
        #[no_implicit_prelude]
        mod __isolated {
            #imports
            pub(super) trait Carrier {
                type Type: ?::core::marker::Sized;
            }
            trait Fallback { #(#constants)* }
            impl<T: ?::core::marker::Sized> Fallback for T {}
            pub(super) fn ask(method: &str) -> bool { #question }
        }
        __isolated::ask(method)
    })}
}

/// The function `__rival` of a trait that has twins.
pub fn function(body: TokenStream) -> TokenStream {
    let quiet = hygiene::quiet();
    quote! {
        #[doc(hidden)] #quiet
        fn __rival(method: &::core::primitive::str) -> ::warpsmith::__private::probe::Rival { #body }
    }
}

pub fn without_arguments(path: &Path) -> Path {
    let mut path = path.clone();
    path.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
    path
}

struct StaticLifetimes;

impl VisitMut for StaticLifetimes {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        *lifetime = parse_quote!('static);
    }

    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime = Some(parse_quote!('static));
        self.visit_type_mut(&mut reference.elem);
    }
}

/// Replaces these type parameters with `_`.
struct Wildcards<'a>(&'a [String]);

impl VisitMut for Wildcards<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(path) if self.0.contains(&path.to_token_stream().to_string()) => *ty = parse_quote!(_),
            Type::Path(path) if path.qself.is_some() => {}
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}
