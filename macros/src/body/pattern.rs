//! Patterns. A literal takes its type from the value that it is matched with, so it needs no slot.
//!
//! rustc is asked which variant each path names. That takes the type of the matched part, whose generic arguments may
//! be inferred, so the probe takes the type of the whole value, and after the pattern matches it again to get at each
//! such part.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};

use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, Lit, Pat, PatIdent, RangeLimits, Token, UnOp};

use super::expr::number;
use super::{Pair, Slot, Translator, is_in_core, member_name, optional, slots, unzip};
use crate::hygiene::hidden;
use crate::signature;
use crate::spelling::last_name;
use crate::spelling::{bare, is_camel_case, is_capitalised};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    /// Where a pattern must always match, so that a lone name is a binding whatever its case.
    Irrefutable,
    Refutable,
    /// In a `let` with no value.
    Declaration,
}

/// How the fields of a struct or variant are written.
#[derive(Clone, Copy)]
pub enum Fields {
    Named,
    Unnamed,
    Unit,
}

/// The value that one or more patterns are matched with. It gets a slot for its type once a pattern needs that.
#[derive(Default)]
pub struct Subject(Option<Slot>);

impl Subject {
    /// What the probe matches, where the user matches `value`.
    pub fn typed(&self, value: TokenStream) -> TokenStream {
        self.0.iter().fold(value, |value, Slot { name, .. }| quote_spanned!(name.span()=> (*#name.operand(&#value))))
    }
}

/// The state of one whole pattern.
struct Bindings {
    position: Position,
    /// Alternatives share their bindings.
    bound: Vec<(Ident, u32)>,
    /// Whether an earlier alternative has made the bindings that this one repeats.
    repeating: bool,
    /// For each path: a pattern that binds only the part which it matches, and the statement that asks about that part.
    questions: Vec<(TokenStream, TokenStream)>,
    follows_reference: bool,
}

impl Bindings {
    /// Puts the patterns of the questions from `first` on inside the pattern that `wrap` makes.
    fn nest(&mut self, first: usize, wrap: impl Fn(&TokenStream) -> TokenStream) {
        self.questions[first..].iter_mut().for_each(|(pattern, _)| *pattern = wrap(pattern));
    }
}

impl Translator<'_> {
    pub(super) fn pattern(&mut self, pattern: &Pat, position: Position, subject: &mut Subject) -> Pair {
        let mut bindings =
            Bindings { position, bound: Vec::new(), repeating: false, questions: Vec::new(), follows_reference: false };
        let Pair { probe, tree } = self.part(pattern, &mut bindings);
        let needs_type = bindings.follows_reference || !bindings.questions.is_empty();
        if !needs_type || !self.is_users || position == Position::Declaration {
            return Pair { probe, tree };
        }
        let Slot { name, number } = subject.0.get_or_insert_with(|| self.slot_for_any_type(pattern.span()));
        let (parts, questions): (Vec<_>, Vec<_>) = bindings.questions.into_iter().unzip();
        self.sequels.push(quote!(#(if let #parts = *#name.place() { #questions })*));
        Pair { probe, tree: quote!(Pat::Typed(&#tree, #number)) }
    }

    /// The probe's pattern for a parameter or a `for`, and its tree. The rest of the probe is among the sequels.
    pub(super) fn parameter(&mut self, pattern: &Pat) -> Pair {
        let (first, mut subject) = (self.sequels.len(), Subject::default());
        let Pair { probe, tree } = self.pattern(pattern, Position::Irrefutable, &mut subject);
        let Some(Slot { name, .. }) = &subject.0 else { return Pair { probe, tree } };
        let whole = format_ident!("{name}_value", span = name.span()).into_token_stream();
        let value = subject.typed(whole.clone());
        self.sequels.insert(first, quote!(let #probe = #value;));
        Pair { probe: whole, tree }
    }

    /// Whether rustc must say which variant `path` names.
    pub(super) fn asks_about(&self, path: &syn::Path) -> bool {
        self.is_users && !is_in_core(path)
    }

    /// The tree's `Path` for the variant that `path` names, of the type in `slot`.
    pub(super) fn resolved(&mut self, slot: &Slot, path: &syn::Path, fields: Fields) -> TokenStream {
        let (Slot { name, number }, span) = (slot, slot.name.span());
        let (pattern, without_specimen) = match fields {
            Fields::Named => (quote!(#path { .. }), quote!(NoSpecimen)),
            Fields::Unnamed => (quote!(#path(..)), quote!(NoSpecimen)),
            // A constant may hide the variant as a value, though not as a type.
            Fields::Unit => {
                (quote_spanned!(span=> #path if ::core::matches!(*value, #path {})), quote!(Matches(false)))
            }
        };
        let query = slots::query(span);
        let reply = quote_spanned! {span=>
            match #query.specimen(#name) {
                ::core::option::Option::Some(value) => __p::Reply::Matches(match *value { #pattern => true, _ => false }),
                ::core::option::Option::None => __p::Reply::#without_specimen,
            }
        };
        self.slots.reply(slot, reply);
        let is_relative = path.segments.iter().nth_back(1).is_some_and(|owner| is_capitalised(&owner.ident));
        let name = is_relative.then(|| last_name(path)).map_or(quote!(None), |name| quote!(Some(#name)));
        quote!(Path::Resolved(#number, #name))
    }

    /// The tree's `Path` for a path in a pattern.
    fn matched_variant(&mut self, path: &syn::Path, fields: Fields, bindings: &mut Bindings) -> TokenStream {
        if bindings.position == Position::Declaration || !self.asks_about(path) {
            return named(path);
        }
        let (slot, part) = (self.asked(quote!(&), "built", path.span()), Ident::new("part", hidden(path.span())));
        let name = &slot.name;
        bindings.questions.push((quote!(#part), quote_spanned!(part.span()=> #part.__matched(#name);)));
        self.resolved(&slot, path, fields)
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
            Pat::Path(path) => self.path_pattern(path, bindings),
            Pat::Lit(literal) => verbatim(self.bound(&Expr::Lit(literal.clone()))),
            Pat::Range(range) => {
                let [start, end] =
                    [&range.start, &range.end].map(|end| optional(end.as_ref().map(|end| self.bound(end))));
                let inclusive = matches!(range.limits, RangeLimits::Closed(_));
                verbatim(quote!(Pat::Range(#start, #end, #inclusive)))
            }
            Pat::Reference(reference) => {
                let (syn::PatReference { and_token, mutability, .. }, first) = (reference, bindings.questions.len());
                let Pair { probe, tree } = self.part(&reference.pat, bindings);
                bindings.follows_reference = true;
                // A pattern that ends in the user's token keeps the rules of the user's edition.
                let behind = |inner: &TokenStream| quote_spanned!(and_token.span=> &#mutability (#inner));
                bindings.nest(first, behind);
                Pair { probe: behind(&probe), tree: quote!(Pat::Deref(&#tree)) }
            }
            Pat::Tuple(tuple) => {
                let (probes, trees) = self.parts(&tuple.elems, bindings, |parts| quote!((#parts)));
                Pair { probe: quote!((#(#probes,)*)), tree: quote!(Pat::Tuple(None, &[#(#trees),*])) }
            }
            Pat::TupleStruct(tuple) => {
                let path = &tuple.path;
                let variant = self.matched_variant(path, Fields::Unnamed, bindings);
                let (probes, trees) = self.parts(&tuple.elems, bindings, |parts| quote!(#path(#parts)));
                Pair { probe: quote!(#path(#(#probes),*)), tree: quote!(Pat::Tuple(Some(#variant), &[#(#trees),*])) }
            }
            Pat::Slice(slice) => {
                let (probes, trees) = self.parts(&slice.elems, bindings, |parts| quote!([#parts]));
                Pair { probe: quote!([#(#probes),*]), tree: quote!(Pat::Slice(&[#(#trees),*])) }
            }
            Pat::Struct(record) => {
                record.fields.iter().for_each(|field| signature::check_attributes(&field.attrs, self.errors));
                let (path, rest) = (&record.path, &record.rest);
                let variant = self.matched_variant(path, Fields::Named, bindings);
                let (probes, trees) = unzip(record.fields.iter().map(|syn::FieldPat { member, pat, .. }| {
                    let first = bindings.questions.len();
                    let pair = self.part(pat, bindings);
                    bindings.nest(first, |inner| quote!(#path { #member: #inner, .. }));
                    pair
                }));
                let members = record.fields.iter().map(|field| &field.member);
                let names = members.clone().map(member_name);
                Pair {
                    probe: quote!(#path { #(#members: #probes,)* #rest }),
                    tree: quote!(Pat::Struct(#variant, &[#((#names, #trees)),*])),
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

    /// `enclose` makes the pattern that has these parts.
    fn parts(
        &mut self,
        parts: &Punctuated<Pat, Token![,]>,
        bindings: &mut Bindings,
        enclose: impl Fn(TokenStream) -> TokenStream,
    ) -> (Vec<TokenStream>, Vec<TokenStream>) {
        let ignored = |part: &Pat| match part {
            Pat::Rest(_) => quote!(..),
            Pat::Ident(PatIdent { subpat: Some((_, rest)), .. }) if matches!(**rest, Pat::Rest(_)) => quote!(..),
            _ => quote!(_),
        };
        unzip(parts.iter().enumerate().map(|(index, part)| {
            let first = bindings.questions.len();
            let pair = self.part(part, bindings);
            bindings.nest(first, |inner| {
                let all = parts
                    .iter()
                    .enumerate()
                    .map(|(other, part)| if other == index { inner.clone() } else { ignored(part) });
                enclose(quote!(#(#all,)*))
            });
            pair
        }))
    }

    fn name(&mut self, pattern: &PatIdent, bindings: &mut Bindings) -> Pair {
        let PatIdent { by_ref, mutability, ident, subpat, .. } = pattern;
        let is_lone = by_ref.is_none() && mutability.is_none() && subpat.is_none();
        if is_lone && bindings.position == Position::Refutable && is_capitalised(ident) && !self.scopes.is_local(ident)
        {
            return self
                .path_pattern(&ExprPath { attrs: Vec::new(), qself: None, path: ident.clone().into() }, bindings);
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
        let inner = inner.or_else(|| (bindings.position == Position::Refutable).then(|| quote!(_)));
        // A pattern that ends in the user's token keeps the rules of the user's edition.
        let inner = inner.map(|inner| match subpat {
            Some((_, rest)) if matches!(**rest, Pat::Rest(_)) => quote!(@ #inner),
            _ => quote_spanned!(ident.span()=> @ (#inner)),
        });
        let inner_tree = optional(inner_tree);
        Pair {
            probe: quote!(#by_ref #mutability #ident #inner),
            tree: quote!(Pat::Bind(#id, Mode::#mode, #inner_tree)),
        }
    }

    /// A unit variant or a constant. A variant's generic arguments may be inferred, so it cannot be evaluated alone.
    fn path_pattern(&mut self, path: &ExprPath, bindings: &mut Bindings) -> Pair {
        let is_variant = path.path.segments.last().is_some_and(|last| is_camel_case(&last.ident));
        if is_variant {
            let variant = self.matched_variant(&path.path, Fields::Unit, bindings);
            return Pair { probe: quote!(#path {}), tree: quote!(Pat::Struct(#variant, &[])) };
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
        self.sequels.push(quote!(#probe;));
        quote!(Pat::Constant(#number))
    }
}

/// The tree's `Path` for a variant that is found by its name.
pub(super) fn named(path: &syn::Path) -> TokenStream {
    let name = last_name(path);
    quote!(Path::Named(#name))
}
