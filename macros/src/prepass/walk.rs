//! One walk of an item, which expands macro calls and applies conditions, and notes each fact that it lacks.
//!
//! Types, constants and nested items reach rustc as they are written, so any macro works there and they are skipped.

use std::collections::HashMap;
use std::rc::Rc;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ImplItem, Item, ItemMacro, Macro, Pat, Stmt, Token, TraitItem};

use super::conditions::Conditions;
use super::facts::Facts;
use super::rules::{Fragments, Rules};
use super::scope::Scope;
use super::tokens::{context, flattened, group, is_punct, key};
use crate::{limits, spelling};

/// The most calls, and the most tokens that they may give, in one function.
const MAX_CALLS: usize = 8_000;
const MAX_TOKENS: usize = 200_000;

/// Bounds this walk's recursion, through both expressions and expansions.
const MAX_DEPTH: usize = 4 * limits::MAX_DEPTH;

/// Why an item cannot be expanded.
pub enum Failure {
    Error(syn::Error),
    /// No rule fits this call, which rustc explains best.
    NoRule(Macro),
}

pub struct Walk<'a> {
    facts: &'a Facts,
    /// `None` for a macro among the `unknown`.
    macros: HashMap<String, Option<Rc<Rules>>>,
    fragments: Fragments,
    /// Whether the calls in bodies are expanded, and not only those that stand for items.
    expands_bodies: bool,
    /// The start of the outermost call that is being expanded.
    site: Option<Span>,
    scope: Scope,
    depth: usize,
    tokens: usize,
    pub conditions: Conditions,
    /// The paths of the macros whose rules are missing.
    pub unknown: Vec<TokenStream>,
    pub contexts_taken: usize,
    pub failure: Option<Failure>,
}

impl<'a> Walk<'a> {
    pub fn over(item: &mut Item, facts: &'a Facts, expands_bodies: bool) -> Self {
        let parsed = |rules: &TokenStream| Some(Rc::new(Rules::parse(rules.clone(), &mut |_| false)));
        let macros = facts.paths.iter().zip(&facts.rules);
        let mut walk = Self {
            facts,
            macros: macros.map(|(path, rules)| (key(path.clone()), parsed(rules))).collect(),
            fragments: Fragments::default(),
            expands_bodies,
            site: None,
            scope: Scope::default(),
            depth: 0,
            tokens: 0,
            conditions: Conditions::new(facts),
            unknown: Vec::new(),
            contexts_taken: 0,
            failure: None,
        };
        visit_mut::visit_item_mut(&mut walk, item);
        walk
    }

    /// With no facts, whether the item had nothing to expand or decide.
    pub fn found_nothing(&self) -> bool {
        self.contexts_taken == 0
            && self.unknown.is_empty()
            && self.conditions.undecided.is_empty()
            && self.failure.is_none()
    }

    fn fail(&mut self, error: syn::Error) {
        self.failure.get_or_insert(Failure::Error(error));
    }

    fn is_expanded(&self, call: &Macro) -> bool {
        (self.expands_bodies || self.site.is_some()) && !spelling::is_standard_macro(&call.path)
    }

    fn refuse_if_hidden(&mut self, name: &Ident) {
        // Names cannot be told apart until each expansion has its own context.
        if self.contexts_taken < self.facts.contexts.len() && self.scope.is_hidden(name) {
            let message = format!(
                "device code cannot tell this `{name}` from another variable of that name, since the macro is defined \
                 inside the function; rename one of them"
            );
            self.fail(syn::Error::new(name.span(), message));
        }
    }

    /// Parses the expansion of `call`, and has `visit` walk it.
    fn expand<T>(
        &mut self,
        call: &Macro,
        parse: fn(ParseStream) -> syn::Result<T>,
        visit: impl FnOnce(&mut Self, T) -> T,
    ) -> Option<T> {
        let site = self.site.or_else(|| Some(call.path.to_token_stream().into_iter().next()?.span()))?;
        let tokens = self.transcribe(call, site)?;
        let parsed =
            limits::check(&tokens).and_then(|()| parse.parse2(self.fragments.parseable(tokens, &mut self.tokens)));
        let parsed = parsed.map_err(|error| self.fail(error)).ok()?;
        let outer = self.site.replace(site);
        self.depth += 1;
        let visited = visit(self, parsed);
        self.depth -= 1;
        self.site = outer;
        Some(visited)
    }

    fn transcribe(&mut self, call: &Macro, site: Span) -> Option<TokenStream> {
        let (name, local) = (&call.path.segments.last()?.ident, self.scope.local_macro(&call.path));
        if local.is_none() && self.scope.is_imported(&call.path) {
            let message = format!("device code cannot import `{name}!` inside a function; move the `use` out of it");
            self.fail(syn::Error::new_spanned(&call.path, message));
        } else if self.depth > MAX_DEPTH || self.contexts_taken > MAX_CALLS || self.tokens > MAX_TOKENS {
            let message = format!(
                "`{name}!` expands to more than device code can have in one function; use a loop with `#[unroll]`, or \
                 move some of the work into `#[device]` functions"
            );
            self.fail(syn::Error::new(site, message));
        }
        if self.failure.is_some() {
            return None;
        }
        let rules = local.or_else(|| {
            let known = self.macros.entry(key(call.path.to_token_stream())).or_insert_with(|| {
                self.unknown.push(call.path.to_token_stream());
                None
            });
            known.clone()
        })?;
        // Until there are enough contexts, a walk only counts them.
        let fresh = || {
            self.contexts_taken += 1;
            self.facts.contexts.get(self.contexts_taken).copied().unwrap_or(site)
        };
        let tokens = rules.apply(&call.tokens, site, &mut self.fragments, fresh);
        if tokens.is_none() {
            self.failure = Some(Failure::NoRule(call.clone()));
        }
        tokens
    }

    fn statements(&mut self, statements: Vec<Stmt>) -> Vec<Stmt> {
        for statement in &statements {
            if let Stmt::Item(item) = statement {
                self.scope.import(item);
            }
        }
        let mut output = Vec::with_capacity(statements.len());
        for mut statement in statements {
            if !self.conditions.keeps_node(&mut statement) {
                continue;
            }
            if let Stmt::Item(Item::Macro(ItemMacro { attrs, ident: Some(name), mac, .. })) = &statement
                && (self.expands_bodies || self.site.is_some())
                && self.conditions.keeps(&mut attrs.clone())
            {
                self.scope.define(name, mac.tokens.clone());
            }
            let (call, end) = match &statement {
                Stmt::Macro(call) if self.is_expanded(&call.mac) => (&call.mac, call.semi_token),
                Stmt::Expr(Expr::Macro(call), end) if self.is_expanded(&call.mac) => (&call.mac, *end),
                _ => {
                    self.visit_stmt_mut(&mut statement);
                    output.push(statement);
                    continue;
                }
            };
            let mut expansion = self.expand(call, Block::parse_within, Self::statements).unwrap_or_default();
            if let Some(Stmt::Expr(_, last) | Stmt::Macro(syn::StmtMacro { semi_token: last, .. })) =
                expansion.last_mut()
            {
                *last = last.or(end);
            }
            output.extend(expansion);
        }
        output
    }

    /// The items of an `impl` or a `trait`.
    fn members<T: Member>(&mut self, members: Vec<T>) -> Vec<T> {
        let mut output = Vec::with_capacity(members.len());
        for mut member in members {
            match member.as_call() {
                Some((attrs, call)) => {
                    if self.conditions.keeps(attrs) {
                        output.extend(self.expand(call, all, Self::members).unwrap_or_default());
                    }
                }
                None => {
                    member.visit(self);
                    output.push(member);
                }
            }
        }
        output
    }

    /// The arguments of one of std's macros, or of `shared!`, with the calls among them expanded.
    fn arguments(&mut self, name: &str, input: ParseStream) -> syn::Result<TokenStream> {
        let mut head = TokenStream::new();
        if name == "shared" {
            let (ty, end) = (input.parse::<syn::Type>()?, input.parse::<Token![;]>()?);
            head = quote!(#ty #end);
        } else if name == "matches" {
            let (mut value, comma) = (input.parse()?, input.parse::<Token![,]>()?);
            let mut pattern = Pat::parse_multi_with_leading_vert(input)?;
            self.visit_expr_mut(&mut value);
            self.visit_pat_mut(&mut pattern);
            let word = input.parse::<Option<Token![if]>>()?;
            if word.is_none() {
                input.parse::<Option<Token![,]>>()?;
            }
            head = quote!(#value #comma #pattern #word);
        }
        let mut values = Punctuated::<Expr, Token![,]>::parse_terminated(input)?;
        values.iter_mut().for_each(|value| self.visit_expr_mut(value));
        Ok(quote!(#head #values))
    }
}

impl VisitMut for Walk<'_> {
    fn visit_block_mut(&mut self, block: &mut Block) {
        let outer = self.scope.open();
        block.stmts = self.statements(std::mem::take(&mut block.stmts));
        self.scope.close(outer);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Const(_) => return,
            Expr::Path(path) => path.path.get_ident().into_iter().for_each(|name| self.refuse_if_hidden(name)),
            Expr::Repeat(repeat) => return self.visit_expr_mut(&mut repeat.expr),
            Expr::Macro(call) if self.is_expanded(&call.mac) => {
                let parse = |input: ParseStream| Ok((input.parse()?, input.parse::<Option<Token![;]>>()?).0);
                let expansion = self.expand(&call.mac, parse, |this, mut expansion: Expr| {
                    this.visit_expr_mut(&mut expansion);
                    expansion
                });
                if let Some(inner) = expansion.map(Box::new) {
                    *expr =
                        Expr::Group(syn::ExprGroup { attrs: Vec::new(), group_token: Default::default(), expr: inner });
                }
                return;
            }
            Expr::Array(syn::ExprArray { elems: list, .. })
            | Expr::Tuple(syn::ExprTuple { elems: list, .. })
            | Expr::Call(syn::ExprCall { args: list, .. })
            | Expr::MethodCall(syn::ExprMethodCall { args: list, .. }) => self.conditions.filter(list),
            Expr::Closure(closure) => self.conditions.filter(&mut closure.inputs),
            Expr::Struct(literal) => self.conditions.filter(&mut literal.fields),
            Expr::Match(choice) => choice.arms.retain_mut(|arm| self.conditions.keeps(&mut arm.attrs)),
            _ => {}
        }
        // The bindings of a condition, a loop, a closure or an arm end with it.
        let outer = matches!(expr, Expr::Closure(_) | Expr::ForLoop(_) | Expr::If(_) | Expr::Match(_) | Expr::While(_))
            .then(|| self.scope.open());
        self.depth += 1;
        visit_mut::visit_expr_mut(self, expr);
        outer.into_iter().for_each(|outer| self.scope.close(outer));
        self.depth -= 1;
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        self.visit_pat_mut(&mut local.pat);
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        match pattern {
            Pat::Const(_) => return,
            Pat::Ident(binding) => {
                self.scope.bind(&binding.ident);
                self.refuse_if_hidden(&binding.ident);
            }
            Pat::Macro(call) if self.is_expanded(&call.mac) => {
                let expansion = self.expand(&call.mac, Pat::parse_multi_with_leading_vert, |this, mut expansion| {
                    this.visit_pat_mut(&mut expansion);
                    expansion
                });
                match expansion {
                    Some(inner @ (Pat::Or(_) | Pat::Range(_))) => {
                        let paren_token = syn::token::Paren(call.mac.delimiter.span().join());
                        *pattern = Pat::Paren(syn::PatParen { attrs: Vec::new(), paren_token, pat: Box::new(inner) });
                    }
                    Some(inner) => *pattern = inner,
                    None => {}
                }
                return;
            }
            Pat::Struct(record) => self.conditions.filter(&mut record.fields),
            _ => {}
        }
        visit_mut::visit_pat_mut(self, pattern);
    }

    /// Only calls that are not expanded get here.
    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let Some(last) = call.path.segments.last().filter(|_| self.expands_bodies || self.site.is_some()) else {
            return;
        };
        let name = last.ident.to_string();
        if ["line", "column", "file"].contains(&name.as_str()) {
            // In a macro's text, these give the position of the outermost call.
            if let Some(site) = self.site.filter(|&site| context(site) != context(last.ident.span())) {
                let (name, arguments) = (Ident::new(&name, site), &call.tokens);
                let arguments = group(proc_macro2::Delimiter::Parenthesis, arguments.clone(), site);
                *call = syn::parse2(quote_spanned!(site=> #name! #arguments)).unwrap_or_else(|_| call.clone());
            }
        } else if ["cfg", "concat", "stringify", "compile_error"].contains(&name.as_str()) {
            // These take text, to which a fragment must add no parentheses.
            call.tokens = flattened(std::mem::take(&mut call.tokens));
        } else if self.site.is_some() || has_call_or_attribute(call.tokens.clone()) {
            let tokens = self.fragments.parseable(call.tokens.clone(), &mut self.tokens);
            // The translation reports arguments that do not parse.
            if let Ok(tokens) = (|input: ParseStream| self.arguments(&name, input)).parse2(tokens) {
                call.tokens = tokens;
            }
        }
    }

    fn visit_signature_mut(&mut self, sig: &mut syn::Signature) {
        self.conditions.filter(&mut sig.inputs);
        sig.inputs.iter_mut().for_each(|input| self.visit_fn_arg_mut(input));
    }

    fn visit_item_impl_mut(&mut self, block: &mut syn::ItemImpl) {
        block.items = self.members(std::mem::take(&mut block.items));
    }

    fn visit_item_trait_mut(&mut self, declaration: &mut syn::ItemTrait) {
        declaration.items = self.members(std::mem::take(&mut declaration.items));
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}

/// An item of an `impl` or a `trait`.
trait Member: Parse {
    fn as_call(&mut self) -> Option<(&mut Vec<syn::Attribute>, &Macro)>;
    fn visit(&mut self, walk: &mut Walk<'_>);
}

impl Member for ImplItem {
    fn as_call(&mut self) -> Option<(&mut Vec<syn::Attribute>, &Macro)> {
        if let Self::Macro(call) = self { Some((&mut call.attrs, &call.mac)) } else { None }
    }

    fn visit(&mut self, walk: &mut Walk<'_>) {
        if let Self::Fn(method) = self {
            walk.visit_impl_item_fn_mut(method);
        }
    }
}

impl Member for TraitItem {
    fn as_call(&mut self) -> Option<(&mut Vec<syn::Attribute>, &Macro)> {
        if let Self::Macro(call) = self { Some((&mut call.attrs, &call.mac)) } else { None }
    }

    fn visit(&mut self, walk: &mut Walk<'_>) {
        if let Self::Fn(method) = self {
            walk.visit_trait_item_fn_mut(method);
        }
    }
}

fn all<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect()
}

fn has_call_or_attribute(tokens: TokenStream) -> bool {
    let trees = Vec::from_iter(tokens);
    trees.iter().enumerate().any(|(index, tree)| {
        let TokenTree::Group(inner) = tree else { return false };
        let before = index.checked_sub(1).map(|index| &trees[index]);
        is_punct(before, '!') || is_punct(before, '#') || has_call_or_attribute(inner.stream())
    })
}
