//! What is needed to make a twin besides its function, as tokens, so that it lasts from one macro call to the next.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{FnArg, LitStr, Signature};

use super::tokens::unpack;
use crate::barriers::Axes;
use crate::identity::{Membership, Owner};
use crate::rivals::Subject;

pub struct TwinJob {
    pub name: Ident,
    /// The names of the parameters of the twin whose body is being made.
    params: TokenStream,
    owner: Held,
    pub ptx: Option<TokenStream>,
}

/// An [`Owner`], with what that only borrows.
enum Held {
    Kernel(Axes),
    Module,
    Type(Vec<String>),
    Trait(Box<Membership>),
}

impl TwinJob {
    pub fn write(twin: &Signature, owner: Owner<'_>, ptx: Option<&TokenStream>) -> TokenStream {
        let (kind, details) = match owner {
            Owner::Kernel(Axes(axes)) => (quote!(kernel), quote!(#({ #axes })*)),
            Owner::Module => (quote!(module), TokenStream::new()),
            Owner::Type(_) => (quote!(type), TokenStream::new()),
            Owner::Trait(Membership { path, holder, is_mirror, subject, closures: _ }) => {
                let (subject, ty) = match subject {
                    Some(Subject::Concrete(ty)) => (quote!(concrete), Some(ty)),
                    Some(Subject::Generic(ty)) => (quote!(generic), Some(ty)),
                    Some(Subject::Blanket) => (quote!(blanket), None),
                    Some(Subject::Unreachable) => (quote!(unreachable), None),
                    None => (TokenStream::new(), None),
                };
                (quote!(trait), quote!({ #path } { #holder } { #is_mirror } { #subject } { #ty }))
            }
        };
        let (name, params, closures) = (&twin.ident, params(twin), owner.closures());
        quote!({ #name } { #params } { #kind } { #details } { #(#closures)* } { #ptx })
    }

    pub fn read(tokens: TokenStream) -> Option<Self> {
        let [name, params, kind, details, closures, ptx] = unpack(tokens).try_into().ok()?;
        let is_true = |flag: &TokenStream| flag.to_string() == "true";
        let optional = |tokens: &TokenStream| (!tokens.is_empty()).then(|| tokens.clone());
        let text = |literal: TokenTree| Some(syn::parse2::<LitStr>(literal.into()).ok()?.value());
        let closures = closures.into_iter().filter_map(text).collect();
        let owner = match (kind.to_string().as_str(), unpack(details).as_slice()) {
            ("kernel", [x, y, z]) => Held::Kernel(Axes([x, y, z].map(is_true))),
            ("module", []) => Held::Module,
            ("type", []) => Held::Type(closures),
            ("trait", [path, holder, is_mirror, subject, ty]) => {
                let subject = match subject.to_string().as_str() {
                    "concrete" => Some(Subject::Concrete(syn::parse2(ty.clone()).ok()?)),
                    "generic" => Some(Subject::Generic(syn::parse2(ty.clone()).ok()?)),
                    "blanket" => Some(Subject::Blanket),
                    "unreachable" => Some(Subject::Unreachable),
                    _ => None,
                };
                let (path, holder, is_mirror) = (path.clone(), optional(holder), is_true(is_mirror));
                Held::Trait(Box::new(Membership { path, holder, is_mirror, closures, subject }))
            }
            _ => return None,
        };
        Some(Self { name: syn::parse2(name).ok()?, params, owner, ptx: optional(&ptx) })
    }

    pub fn owner(&self) -> Owner<'_> {
        match &self.owner {
            Held::Kernel(axes) => Owner::Kernel(*axes),
            Held::Module => Owner::Module,
            Held::Type(closures) => Owner::Type(closures),
            Held::Trait(membership) => Owner::Trait(membership),
        }
    }

    /// Statements that make the body of `twin`, a whole function, that of the twin which is waiting for one. The
    /// parameters of the two were named in different macro calls, so hygiene keeps them apart.
    pub fn adopt(&self, twin: TokenStream) -> Option<TokenStream> {
        let mut head = Vec::from_iter(twin);
        let body = head.pop()?;
        let (old, new) = (&self.params, params(&syn::parse2(head.into_iter().collect()).ok()?));
        Some(quote!(let (#new) = (#old); return #body;))
    }
}

fn params(twin: &Signature) -> TokenStream {
    let names = twin.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(param) => Some(param.pat.to_token_stream()),
        FnArg::Receiver(_) => None,
    });
    quote!(#(#names,)*)
}
