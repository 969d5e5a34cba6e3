//! What is needed to make a twin besides its function, as tokens, so that it lasts from one macro call to the next.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{FnArg, Signature};

use super::tokens::unpack;
use crate::barriers::Axes;
use crate::identity::{Membership, Owner};
use crate::rivals::Subject;

pub struct TwinJob {
    pub name: Ident,
    /// The names of the parameters of the twin whose body is being made.
    params: TokenStream,
    /// For a trait's function, the owner is in `membership`.
    owner: Owner<'static>,
    membership: Option<Membership>,
    pub ptx: Option<TokenStream>,
}

impl TwinJob {
    pub fn write(twin: &Signature, owner: Owner<'_>, ptx: Option<&TokenStream>) -> TokenStream {
        let (kind, details) = match owner {
            Owner::Kernel(Axes(axes)) => (quote!(kernel), quote!(#({ #axes })*)),
            Owner::Module => (quote!(module), TokenStream::new()),
            Owner::Type => (quote!(type), TokenStream::new()),
            Owner::Trait(Membership { path, holder, is_mirror, subject }) => {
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
        let (name, params) = (&twin.ident, params(twin));
        quote!({ #name } { #params } { #kind } { #details } { #ptx })
    }

    pub fn read(tokens: TokenStream) -> Option<Self> {
        let [name, params, kind, details, ptx] = unpack(tokens).try_into().ok()?;
        let is_true = |flag: &TokenStream| flag.to_string() == "true";
        let optional = |tokens: &TokenStream| (!tokens.is_empty()).then(|| tokens.clone());
        let (owner, membership) = match (kind.to_string().as_str(), unpack(details).as_slice()) {
            ("kernel", [x, y, z]) => (Owner::Kernel(Axes([x, y, z].map(is_true))), None),
            ("module", []) => (Owner::Module, None),
            ("type", []) => (Owner::Type, None),
            ("trait", [path, holder, is_mirror, subject, ty]) => {
                let subject = match subject.to_string().as_str() {
                    "concrete" => Some(Subject::Concrete(syn::parse2(ty.clone()).ok()?)),
                    "generic" => Some(Subject::Generic(syn::parse2(ty.clone()).ok()?)),
                    "blanket" => Some(Subject::Blanket),
                    "unreachable" => Some(Subject::Unreachable),
                    _ => None,
                };
                let (path, holder, is_mirror) = (path.clone(), optional(holder), is_true(is_mirror));
                (Owner::Type, Some(Membership { path, holder, is_mirror, subject }))
            }
            _ => return None,
        };
        Some(Self { name: syn::parse2(name).ok()?, params, owner, membership, ptx: optional(&ptx) })
    }

    pub fn owner(&self) -> Owner<'_> {
        self.membership.as_ref().map_or(self.owner, Owner::Trait)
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
