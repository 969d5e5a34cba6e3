//! Applies `#[cfg]` and `#[cfg_attr]`, as far as rustc has said which predicates hold.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, FnArg, Meta, Pat, Stmt, Token};

use super::facts::Facts;
use super::tokens::{key, split_at_commas};

pub struct Conditions {
    /// `None` for a predicate among the `undecided`.
    known: HashMap<String, Option<bool>>,
    pub undecided: Vec<TokenStream>,
}

impl Conditions {
    pub fn new(facts: &Facts) -> Self {
        let mut holds = vec![false; facts.predicates.len()];
        facts.holding.iter().for_each(|&index| holds.get_mut(index).into_iter().for_each(|holds| *holds = true));
        let keys = facts.predicates.iter().cloned().map(key);
        Self { known: keys.zip(holds.into_iter().map(Some)).collect(), undecided: Vec::new() }
    }

    /// One that is undecided does not hold yet, so nothing under it is looked at.
    fn holds(&mut self, predicate: &TokenStream) -> bool {
        let known = self.known.entry(key(predicate.clone())).or_insert_with(|| {
            self.undecided.push(predicate.clone());
            None
        });
        *known == Some(true)
    }

    /// Replaces the conditions among `attrs` with their effect, and says whether their node stays.
    pub fn keeps(&mut self, attrs: &mut Vec<Attribute>) -> bool {
        let mut pending: Vec<_> = attrs.drain(..).rev().collect();
        while let Some(attr) = pending.pop() {
            let parts = match &attr.meta {
                Meta::List(list) if list.path.is_ident("cfg") || list.path.is_ident("cfg_attr") => {
                    split_at_commas(list.tokens.clone())
                }
                _ => Vec::new(),
            };
            let metas: syn::Result<Vec<Meta>> = parts.iter().skip(1).cloned().map(syn::parse2).collect();
            match (parts.first(), metas) {
                (Some(predicate), Ok(metas)) if attr.path().is_ident("cfg_attr") => {
                    if self.holds(predicate) {
                        pending.extend(metas.into_iter().rev().map(|meta| Attribute { meta, ..attr.clone() }));
                    }
                }
                (Some(predicate), _) if parts.len() == 1 => {
                    if !self.holds(predicate) {
                        return false;
                    }
                }
                _ => attrs.push(attr),
            }
        }
        true
    }

    pub fn keeps_node(&mut self, node: &mut impl Conditional) -> bool {
        node.attrs().is_none_or(|attrs| self.keeps(attrs))
    }

    pub fn filter<T: Conditional>(&mut self, list: &mut Punctuated<T, Token![,]>) {
        if list.iter_mut().any(|node| node.attrs().is_some_and(|attrs| !attrs.is_empty())) {
            let pairs = std::mem::take(list).into_pairs();
            *list = pairs.filter_map(|mut pair| self.keeps_node(pair.value_mut()).then_some(pair)).collect();
        }
    }
}

/// A node that `#[cfg]` can remove.
pub trait Conditional {
    fn attrs(&mut self) -> Option<&mut Vec<Attribute>>;
}

macro_rules! attrs_of {
    ($node:expr, $enum:ident: $($variant:ident)*) => {
        match $node {
            $($enum::$variant(node) => Some(&mut node.attrs),)*
            _ => None,
        }
    };
}

impl Conditional for Expr {
    fn attrs(&mut self) -> Option<&mut Vec<Attribute>> {
        attrs_of!(self, Expr:
            Array Block Break Call Closure Const Continue Field ForLoop Group If Index Lit Loop Macro Match MethodCall
            Paren Path Reference Repeat Return Struct Try Tuple Unary Unsafe While
        )
    }
}

impl Conditional for Pat {
    fn attrs(&mut self) -> Option<&mut Vec<Attribute>> {
        attrs_of!(self, Pat: Ident Macro Paren Reference Slice Struct Tuple TupleStruct Type Wild)
    }
}

impl Conditional for Stmt {
    fn attrs(&mut self) -> Option<&mut Vec<Attribute>> {
        match self {
            Stmt::Expr(expr, _) => expr.attrs(),
            // An item is copied as it is, with its conditions.
            other => attrs_of!(other, Stmt: Local Macro),
        }
    }
}

impl Conditional for FnArg {
    fn attrs(&mut self) -> Option<&mut Vec<Attribute>> {
        match self {
            FnArg::Receiver(receiver) => Some(&mut receiver.attrs),
            FnArg::Typed(param) => Some(&mut param.attrs),
        }
    }
}

impl Conditional for syn::FieldValue {
    fn attrs(&mut self) -> Option<&mut Vec<Attribute>> {
        Some(&mut self.attrs)
    }
}

impl Conditional for syn::FieldPat {
    fn attrs(&mut self) -> Option<&mut Vec<Attribute>> {
        Some(&mut self.attrs)
    }
}
