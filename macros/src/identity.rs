//! How a twin says which function it stands for, so that lowering can compare that with the one a call names.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::Signature;
use syn::ext::IdentExt;

use crate::barriers::Axes;
use crate::origin::Origin;
use crate::rivals::Subject;
use crate::{bounds, operators, signature};

/// What a function is a part of.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    Kernel(Axes),
    Module,
    /// With the names that mark a type as holding a closure.
    Type(&'a [String]),
    Trait(&'a Membership),
}

impl<'a> Owner<'a> {
    pub fn closures(self) -> &'a [String] {
        match self {
            Self::Type(closures) => closures,
            Self::Trait(membership) => &membership.closures,
            Self::Kernel(_) | Self::Module => &[],
        }
    }
}

/// A trait, as its own functions and those of its impls see it.
pub struct Membership {
    /// The trait that has the plain functions.
    pub path: TokenStream,
    /// The trait that has the twins, unless they are inherent.
    pub holder: Option<TokenStream>,
    /// Whether `holder` is one of warpsmith's, which mirror std's.
    pub is_mirror: bool,
    /// As in [`Owner::Type`].
    pub closures: Vec<String>,
    /// For an impl of a user's trait, its type.
    pub subject: Option<Subject>,
}

/// The statements that name the function that a twin stands for, and the call that adds it to the description.
pub fn of(sig: &Signature, params: &[Ident], origin: Origin, owner: Owner<'_>) -> (TokenStream, TokenStream) {
    let (name, variable) = (&sig.ident, Ident::new("original", Span::mixed_site()));
    let membership = if let Owner::Trait(membership) = owner { Some(membership) } else { None };
    let path = match owner {
        _ if origin == Origin::Mirror => None,
        Owner::Kernel(_) => None,
        Owner::Module => Some(quote!(#name)),
        Owner::Type(_) => Some(quote!(Self::#name)),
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
        None if membership.is_some() && text == "clone" => quote!(<Self as ::warpsmith::DeviceType>::rival_of_clone()),
        None => quote!(__p::Rival::None),
    };
    let is_operator = membership.is_some_and(|of| of.is_mirror) && operators::operator_arity(&text).is_some();
    let identity = quote!(__p::Identity { original: #original, rival: #rival, is_operator: #is_operator });
    (statements.unwrap_or_default(), quote!(.with_identity(#identity)))
}
