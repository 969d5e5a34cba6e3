//! The user's own function, changed only as much as printing it again requires.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use syn::parse::Parser;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Item, Lifetime, Pat, parse_quote};

/// Turns the invisible groups around `macro_rules!` arguments into parentheses. rustc ignores such groups in a macro's
/// output, so `$e * 2` with `$e = 1 + 1` would otherwise become 3.
pub fn keep_grouping(item: &mut Item) {
    Grouping.visit_item_mut(item);
}

/// As [`keep_grouping`], for an attribute's argument.
pub fn grouped(mut value: syn::Expr) -> syn::Expr {
    Grouping.visit_expr_mut(&mut value);
    value
}

/// Rewrites the `macro_rules!` arguments that syn would misread: a label, a statement, and a pattern with `|`.
pub fn parseable(tokens: TokenStream) -> TokenStream {
    let rewrite = |token| {
        let TokenTree::Group(group) = token else { return TokenStream::from(token) };
        let inner = parseable(group.stream());
        let (mut delimiter, mut span) = (group.delimiter(), group.span());
        if delimiter == Delimiter::None {
            let is_let = matches!(inner.clone().into_iter().next(), Some(TokenTree::Ident(word)) if word == "let");
            if is_let || syn::parse2::<Lifetime>(inner.clone()).is_ok() {
                return inner;
            }
            if matches!(Pat::parse_multi.parse2(inner.clone()), Ok(Pat::Or(_))) {
                (delimiter, span) = (Delimiter::Parenthesis, Span::call_site().located_at(span));
            }
        }
        let mut group = Group::new(delimiter, inner);
        group.set_span(span);
        TokenTree::Group(group).into()
    };
    if has_invisible_group(tokens.clone()) { tokens.into_iter().flat_map(rewrite).collect() } else { tokens }
}

/// A rebuilt group loses the separate spans of its delimiters, so only those that need it are rebuilt.
fn has_invisible_group(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| {
        matches!(token, TokenTree::Group(group)
            if group.delimiter() == Delimiter::None || has_invisible_group(group.stream()))
    })
}

struct Grouping;

impl VisitMut for Grouping {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(group) = expr {
            let inner = std::mem::replace(&mut *group.expr, Expr::PLACEHOLDER);
            *expr = if needs_parentheses(&inner) { parse_quote!((#inner)) } else { inner };
        }
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        call.tokens = group_tokens(std::mem::take(&mut call.tokens));
    }
}

fn needs_parentheses(expr: &Expr) -> bool {
    use Expr::*;
    matches!(
        expr,
        Assign(_) | Binary(_) | Break(_) | Cast(_) | Closure(_) | Range(_) | Reference(_) | Return(_) | Unary(_)
    ) || matches!(expr, Group(group) if needs_parentheses(&group.expr))
}

fn group_tokens(tokens: TokenStream) -> TokenStream {
    let regroup = |token| {
        let TokenTree::Group(group) = token else { return token };
        let inner = group_tokens(group.stream());
        let (delimiter, span) = match group.delimiter() {
            Delimiter::None if syn::parse2(inner.clone()).is_ok_and(|expr| needs_parentheses(&expr)) => {
                (Delimiter::Parenthesis, Span::call_site().located_at(group.span()))
            }
            delimiter => (delimiter, group.span()),
        };
        let mut group = Group::new(delimiter, inner);
        group.set_span(span);
        TokenTree::Group(group)
    };
    tokens.into_iter().map(regroup).collect()
}

/// Removes `#[unroll]`, which rustc does not know.
pub fn strip(body: &mut Block) {
    Strip.visit_block_mut(body);
}

/// As [`strip`], for the rules or the arguments of a macro.
pub fn without_unroll(tokens: TokenStream) -> TokenStream {
    if !crate::bounds::mentions(&tokens, &["unroll".to_owned()]) {
        return tokens;
    }
    let mut output = Vec::new();
    for tree in tokens {
        match tree {
            TokenTree::Group(attr)
                if matches!(output.last(), Some(TokenTree::Punct(hash)) if hash.as_char() == '#')
                    && is_unroll(attr.stream()) =>
            {
                output.pop();
            }
            TokenTree::Group(old) => {
                let mut new = Group::new(old.delimiter(), without_unroll(old.stream()));
                new.set_span(old.span());
                output.push(new.into());
            }
            other => output.push(other),
        }
    }
    output.into_iter().collect()
}

/// Whether this is the inside of `#[unroll]`, or of a `cfg_attr` that has no other attribute.
fn is_unroll(attr: TokenStream) -> bool {
    match Vec::from_iter(attr).as_slice() {
        [TokenTree::Ident(name), TokenTree::Group(list)] if name == "cfg_attr" => {
            let is_comma = |tree: &TokenTree| matches!(tree, TokenTree::Punct(punct) if punct.as_char() == ',');
            is_unroll(list.stream().into_iter().skip_while(|tree| !is_comma(tree)).skip(1).collect())
        }
        [TokenTree::Ident(name)] | [TokenTree::Ident(name), TokenTree::Group(_)] => name == "unroll",
        _ => false,
    }
}

struct Strip;

impl VisitMut for Strip {
    fn visit_attributes_mut(&mut self, attrs: &mut Vec<syn::Attribute>) {
        attrs.retain(|attr| !attr.path().is_ident("unroll"));
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        if !crate::spelling::is_standard_macro(&call.path) {
            call.tokens = without_unroll(std::mem::take(&mut call.tokens));
        }
    }

    // A nested `#[device]` function still needs its own.
    fn visit_item_mut(&mut self, _: &mut Item) {}
}
