//! Patterns. A literal takes its type from the value that it is matched with, so only constants need slots.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, Lit, Pat, PatIdent, RangeLimits, Token, UnOp};

use super::expr::{last_name, number};
use super::operator::bare;
use super::{Pair, Translator, is_capitalised, member_name, optional, unzip};
use crate::signature;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    /// Where a pattern must always match, so that a lone name is a binding whatever its case.
    Irrefutable,
    Refutable,
}

/// The state of one whole pattern.
struct Bindings {
    position: Position,
    /// Alternatives share their bindings.
    bound: Vec<(Ident, u32)>,
    /// Whether an earlier alternative has made the bindings that this one repeats.
    repeating: bool,
}

impl Translator<'_> {
    pub(super) fn pattern(&mut self, pattern: &Pat, position: Position) -> Pair {
        self.part(pattern, &mut Bindings { position, bound: Vec::new(), repeating: false })
    }

    fn part(&mut self, pattern: &Pat, bindings: &mut Bindings) -> Pair {
        self.nested(pattern, |this| this.dispatch_pattern(pattern, bindings))
    }

    fn dispatch_pattern(&mut self, pattern: &Pat, bindings: &mut Bindings) -> Pair {
        let verbatim = |tree| Pair { probe: pattern.to_token_stream(), tree };
        match pattern {
            Pat::Wild(_) => verbatim(quote!(Pat::Wild)),
            Pat::Rest(_) => verbatim(quote!(Pat::Rest)),
            Pat::Paren(inner) => {
                let Pair { probe, tree } = self.part(&inner.pat, bindings);
                Pair { probe: quote!((#probe)), tree }
            }
            Pat::Ident(name) => self.name(name, bindings),
            Pat::Path(path) => self.path_pattern(path),
            Pat::Lit(literal) => verbatim(self.bound(&Expr::Lit(literal.clone()))),
            Pat::Range(range) => {
                let [start, end] =
                    [&range.start, &range.end].map(|end| optional(end.as_ref().map(|end| self.bound(end))));
                let inclusive = matches!(range.limits, RangeLimits::Closed(_));
                verbatim(quote!(Pat::Range(#start, #end, #inclusive)))
            }
            Pat::Reference(reference) => {
                let (mutability, Pair { probe, tree }) = (reference.mutability, self.part(&reference.pat, bindings));
                Pair { probe: quote!(&#mutability #probe), tree: quote!(Pat::Deref(&#tree)) }
            }
            Pat::Tuple(tuple) => {
                let (probes, trees) = self.parts(&tuple.elems, bindings);
                Pair { probe: quote!((#(#probes,)*)), tree: quote!(Pat::Tuple("", &[#(#trees),*])) }
            }
            Pat::TupleStruct(tuple) => {
                let (path, name) = (&tuple.path, last_name(&tuple.path));
                let (probes, trees) = self.parts(&tuple.elems, bindings);
                Pair { probe: quote!(#path(#(#probes),*)), tree: quote!(Pat::Tuple(#name, &[#(#trees),*])) }
            }
            Pat::Slice(slice) => {
                let (probes, trees) = self.parts(&slice.elems, bindings);
                Pair { probe: quote!([#(#probes),*]), tree: quote!(Pat::Slice(&[#(#trees),*])) }
            }
            Pat::Struct(record) => {
                record.fields.iter().for_each(|field| signature::check_attributes(&field.attrs, self.errors));
                let (path, name, rest) = (&record.path, last_name(&record.path), &record.rest);
                let (probes, trees) = unzip(record.fields.iter().map(|field| self.part(&field.pat, bindings)));
                let members = record.fields.iter().map(|field| &field.member);
                let names = members.clone().map(member_name);
                Pair {
                    probe: quote!(#path { #(#members: #probes,)* #rest }),
                    tree: quote!(Pat::Struct(#name, &[#((#names, #trees)),*])),
                }
            }
            Pat::Or(choice) => {
                let was_repeating = bindings.repeating;
                let (probes, trees) = unzip(choice.cases.iter().map(|case| {
                    let pair = self.part(case, bindings);
                    bindings.repeating = true;
                    pair
                }));
                bindings.repeating = was_repeating;
                Pair { probe: quote!((#(#probes)|*)), tree: quote!(Pat::Or(&[#(#trees),*])) }
            }
            Pat::Macro(call) => self.refuse(&call.mac.path, super::macros::UNKNOWN),
            _ => self
                .refuse(pattern, "device code cannot use this kind of pattern; bind the value and test it with `if`"),
        }
    }

    fn parts(
        &mut self,
        parts: &Punctuated<Pat, Token![,]>,
        bindings: &mut Bindings,
    ) -> (Vec<TokenStream>, Vec<TokenStream>) {
        unzip(parts.iter().map(|part| self.part(part, bindings)))
    }

    fn name(&mut self, pattern: &PatIdent, bindings: &mut Bindings) -> Pair {
        let PatIdent { by_ref, mutability, ident, subpat, .. } = pattern;
        let is_lone = by_ref.is_none() && mutability.is_none() && subpat.is_none();
        if is_lone && bindings.position == Position::Refutable && is_capitalised(ident) && !self.scopes.is_local(ident)
        {
            return self.path_pattern(&ExprPath { attrs: Vec::new(), qself: None, path: ident.clone().into() });
        }
        let earlier = bindings.bound.iter().find(|(name, _)| name == ident).filter(|_| bindings.repeating);
        let id = earlier.map(|(_, id)| *id).unwrap_or_else(|| {
            let id = self.scopes.bind_local(ident, by_ref.is_none() && mutability.is_some());
            bindings.bound.push((ident.clone(), id));
            id
        });
        let mode = match (by_ref, mutability) {
            (None, _) => quote!(Default),
            (Some(_), None) => quote!(Ref),
            (Some(_), Some(_)) => quote!(RefMut),
        };
        let inner = subpat.as_ref().map(|(_, inner)| self.part(inner, bindings));
        let (inner, inner_tree) = inner.map(|pair| (pair.probe, pair.tree)).unzip();
        // `name @ _` is always a binding, so a constant in lower case is an error instead of a wrong guess.
        let inner = inner.or_else(|| (bindings.position == Position::Refutable).then(|| quote!(_))).into_iter();
        let inner_tree = optional(inner_tree);
        Pair {
            probe: quote!(#by_ref #mutability #ident #(@ #inner)*),
            tree: quote!(Pat::Bind(#id, Mode::#mode, #inner_tree)),
        }
    }

    /// A unit variant or a constant. A variant's generic arguments may be inferred, so it cannot be evaluated alone.
    fn path_pattern(&mut self, path: &ExprPath) -> Pair {
        let is_variant = path.path.segments.last().is_some_and(|last| {
            is_capitalised(&last.ident) && last.ident.unraw().to_string().contains(char::is_lowercase)
        });
        if is_variant {
            let name = last_name(&path.path);
            return Pair { probe: quote!(#path {}), tree: quote!(Pat::Struct(#name, &[])) };
        }
        Pair { probe: path.to_token_stream(), tree: self.bound(&Expr::Path(path.clone())) }
    }

    /// The tree of a literal or constant in a pattern.
    fn bound(&mut self, value: &Expr) -> TokenStream {
        let (literal, negated) = match bare(value) {
            Expr::Lit(literal) => (&literal.lit, false),
            Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_), expr, .. }) => match bare(expr) {
                Expr::Lit(literal) => (&literal.lit, true),
                _ => return self.constant_pattern(value),
            },
            constant => return self.constant_pattern(constant),
        };
        match literal {
            Lit::Bool(value) => quote!(Pat::Number(Number::Integer(#value as _))),
            Lit::Str(_) | Lit::ByteStr(_) => self.constant_pattern(value),
            _ => match number(literal, negated) {
                Ok(number) => quote!(Pat::Number(#number)),
                Err(message) => self.refuse(literal, message).tree,
            },
        }
    }

    fn constant_pattern(&mut self, value: &Expr) -> TokenStream {
        let (probe, number) = self.constant_slot(value, value.span());
        self.preludes.push(quote!(#probe;));
        quote!(Pat::Constant(#number))
    }
}
