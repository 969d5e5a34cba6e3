//! Fragments, such as `$x:expr`: how far one reaches, and how it stays in one piece once it is captured.
//!
//! A captured fragment is an invisible group, which another macro can match only as a whole and as certain kinds. The
//! group has the span of the variable that wrote it, from which its kind is looked up.

use std::collections::HashMap;

use proc_macro2::{Delimiter, Ident, Literal, Punct, Spacing, Span, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{Block, Expr, Item, Meta, Pat, Type, Visibility};

use crate::prepass::tokens::{first_token, group, is_group, is_punct, is_word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Block,
    Expr,
    /// An expression that does not start with `_` or `const`.
    Expr2021,
    Ident,
    Item,
    Lifetime,
    Literal,
    Meta,
    Pat,
    /// A pattern with no `|` at the top.
    PatParam,
    Path,
    Stmt,
    Tree,
    Type,
    Visibility,
}

impl Kind {
    pub fn named(specifier: &TokenTree) -> Option<Self> {
        Some(match specifier.to_string().as_str() {
            "block" => Self::Block,
            "expr" => Self::Expr,
            "expr_2021" => Self::Expr2021,
            "ident" => Self::Ident,
            "item" => Self::Item,
            "lifetime" => Self::Lifetime,
            "literal" => Self::Literal,
            "meta" => Self::Meta,
            "pat" => Self::Pat,
            "pat_param" => Self::PatParam,
            "path" => Self::Path,
            "stmt" => Self::Stmt,
            "tt" => Self::Tree,
            "ty" => Self::Type,
            "vis" => Self::Visibility,
            _ => return None,
        })
    }

    /// Whether a fragment of this kind may start with one that was captured as `first`.
    fn may_start_with(self, first: Self) -> bool {
        match self {
            Self::Expr | Self::Expr2021 => matches!(first, Self::Expr | Self::Literal | Self::Path | Self::Block),
            Self::Pat | Self::PatParam => matches!(first, Self::Pat | Self::Expr | Self::Literal | Self::Path),
            Self::Type | Self::Path | Self::Meta => matches!(first, Self::Type | Self::Path),
            Self::Literal => first == Self::Expr,
            Self::Item | Self::Stmt | Self::Tree | Self::Visibility => true,
            Self::Block | Self::Ident | Self::Lifetime => false,
        }
    }
}

/// The keywords that `!(..)` can follow without being a macro call.
const BEFORE_OPERAND: [&str; 7] = ["break", "if", "in", "match", "mut", "return", "while"];

/// The kinds of the fragments that have been written so far.
#[derive(Default)]
pub struct Fragments(HashMap<String, Kind>);

impl Fragments {
    /// Writes what the variable at `span` has captured.
    pub(super) fn write(&mut self, kind: Kind, trees: &[TokenTree], span: Span, output: &mut Vec<TokenTree>) {
        let kind = match kind {
            Kind::Expr2021 => Kind::Expr,
            Kind::PatParam => Kind::Pat,
            other => other,
        };
        let is_whole = matches!(trees, [only] if self.kind_of(only) == Some(kind));
        if is_whole || matches!(kind, Kind::Ident | Kind::Lifetime | Kind::Tree) {
            return output.extend_from_slice(trees);
        }
        self.0.insert(format!("{span:?}"), kind);
        output.push(group(Delimiter::None, trees.iter().cloned().collect(), span));
    }

    fn kind_of(&self, tree: &TokenTree) -> Option<Kind> {
        is_group(Some(tree), Delimiter::None).then(|| self.0.get(&format!("{:?}", tree.span())).copied())?
    }

    /// The trees that a matcher sees. rustc ignores any other invisible group in the plain function, so this does too.
    pub(super) fn trees(&self, tokens: TokenStream) -> Vec<TokenTree> {
        let mut trees = Vec::new();
        for tree in tokens {
            match &tree {
                TokenTree::Group(inner) if inner.delimiter() == Delimiter::None && self.kind_of(&tree).is_none() => {
                    trees.extend(self.trees(inner.stream()));
                }
                _ => trees.push(tree),
            }
        }
        trees
    }

    /// How many trees the fragment at the start of `input` has, if there is one of this kind.
    pub(super) fn length(&self, kind: Kind, input: &[TokenTree]) -> Option<usize> {
        let first = input.first()?;
        if let Some(captured) = self.kind_of(first) {
            if captured == kind && !matches!(kind, Kind::Expr | Kind::Pat) {
                return Some(1);
            }
            kind.may_start_with(captured).then_some(())?;
        }
        match kind {
            Kind::Tree => Some(first_token(input).len()),
            Kind::Ident => matches!(first, TokenTree::Ident(word) if word != "_").then_some(1),
            Kind::Lifetime => is_punct(Some(first), '\'').then(|| first_token(input).len()),
            Kind::Block => is_group(Some(first), Delimiter::Brace).then_some(1),
            Kind::Literal => literal_length(input),
            Kind::Expr if is_word(Some(first), &["let"]) => None,
            Kind::Expr2021 if is_word(Some(first), &["let", "const", "_"]) => None,
            Kind::Stmt => self.parsed_length(Kind::Item, input).or_else(|| {
                let is_statement = |&end: &usize| {
                    let outline = self.outline(&input[..end]);
                    Block::parse_within.parse2(quote!(#outline;)).is_ok()
                };
                ends(input).find(is_statement).filter(|&end| end > 0)
            }),
            // Most fragments end at the first comma. Trying that first keeps a long list from taking quadratic time.
            _ => self.parsed_length(kind, &input[..ends(input).next()?]).or_else(|| self.parsed_length(kind, input)),
        }
    }

    fn parsed_length(&self, kind: Kind, input: &[TokenTree]) -> Option<usize> {
        let count_rest = |stream: ParseStream| {
            match kind {
                Kind::Item => stream.parse::<Item>().map(drop),
                Kind::Meta => stream.parse::<Meta>().map(drop),
                Kind::Pat => Pat::parse_multi_with_leading_vert(stream).map(drop),
                Kind::PatParam => Pat::parse_single(stream).map(drop),
                Kind::Path => stream.parse::<syn::Path>().map(drop),
                Kind::Type => stream.parse::<Type>().map(drop),
                Kind::Visibility => stream.parse::<Visibility>().map(drop),
                _ => stream.parse::<Expr>().map(drop),
            }?;
            Ok(stream.parse::<TokenStream>()?.into_iter().count())
        };
        input.len().checked_sub(count_rest.parse2(self.outline(input)).ok()?)
    }

    /// `input` with the simplest tree of the same sort for each group, since its contents do not move a fragment's end.
    fn outline(&self, input: &[TokenTree]) -> TokenStream {
        let word = |text| TokenTree::from(Ident::new(text, Span::call_site()));
        let simplest = |(index, tree): (usize, &TokenTree)| {
            let TokenTree::Group(inner) = tree else { return tree.clone() };
            match (self.kind_of(tree), inner.delimiter()) {
                (Some(Kind::Expr | Kind::Literal), _) => Literal::u8_unsuffixed(0).into(),
                (Some(Kind::Visibility), _) => word("pub"),
                (Some(Kind::Block), _) => group(Delimiter::Brace, TokenStream::new(), tree.span()),
                (Some(_), _) => word("x"),
                _ if index > 0 && is_word(input.get(index - 1), &["pub"]) => tree.clone(),
                (_, Delimiter::Bracket) => group(Delimiter::Bracket, word("x").into(), tree.span()),
                (_, delimiter) => group(delimiter, TokenStream::new(), tree.span()),
            }
        };
        input.iter().enumerate().map(simplest).collect()
    }

    /// `tokens` in a form that syn reads as rustc would, with `count` raised by their number. The arguments of macro
    /// calls stay as they are.
    pub fn parseable(&self, tokens: TokenStream, count: &mut usize) -> TokenStream {
        let (mut trees, mut output) = (tokens.into_iter().peekable(), Vec::new());
        while let Some(tree) = trees.next() {
            *count += 1;
            let is_arguments = matches!(output.as_slice(), [.., name @ TokenTree::Ident(_), bang]
                if is_punct(Some(bang), '!') && !is_word(Some(name), &BEFORE_OPERAND));
            let (TokenTree::Group(old), false) = (&tree, is_arguments) else {
                output.push(tree);
                continue;
            };
            let (inside, next) = (self.parseable(old.stream(), count), trees.peek());
            match self.kind_of(&tree) {
                None | Some(Kind::Literal | Kind::Type) => output.push(group(old.delimiter(), inside, old.span())),
                Some(Kind::Expr) => {
                    // An expression such as `if a { .. }` may be a statement with no semicolon.
                    let starts_statement = is_group(next, Delimiter::None)
                        || (matches!(next, Some(TokenTree::Ident(_))) && !is_word(next, &["as", "else", "if", "in"]));
                    output.push(group(Delimiter::None, inside, old.span()));
                    output.extend(starts_statement.then(semicolon));
                }
                Some(Kind::Pat) if has_operator(&inside) => {
                    output.push(group(Delimiter::Parenthesis, inside, old.span()));
                }
                Some(Kind::Stmt) => {
                    let is_let = is_word(inside.clone().into_iter().next().as_ref(), &["let"]);
                    let needs_end = (is_let || next.is_some()) && !is_punct(next, ';');
                    output.extend(inside.into_iter().chain(needs_end.then(semicolon)));
                }
                Some(_) => output.extend(inside),
            }
        }
        output.into_iter().collect()
    }
}

fn semicolon() -> TokenTree {
    Punct::new(';', Spacing::Alone).into()
}

/// Whether a pattern could be read differently after `&` or `name @`.
fn has_operator(pattern: &TokenStream) -> bool {
    match Pat::parse_multi_with_leading_vert.parse2(pattern.clone()) {
        Ok(Pat::Ident(binding)) => binding.mutability.is_some() && binding.subpat.is_none(),
        other => matches!(other, Ok(Pat::Or(_) | Pat::Range(_))),
    }
}

fn literal_length(input: &[TokenTree]) -> Option<usize> {
    let sign = usize::from(is_punct(input.first(), '-'));
    let is_literal = match input.get(sign)? {
        TokenTree::Group(inner) if inner.delimiter() == Delimiter::None => {
            let trees = Vec::from_iter(inner.stream());
            literal_length(&trees) == Some(trees.len())
        }
        tree => matches!(tree, TokenTree::Literal(_)) || is_word(Some(tree), &["true", "false"]),
    };
    is_literal.then_some(sign + 1)
}

/// The position of each `,`, `;` and `=>`, and then the end.
fn ends(input: &[TokenTree]) -> impl Iterator<Item = usize> {
    (0..=input.len()).filter(|&index| match first_token(&input[index..]) {
        [] => true,
        [only] => is_punct(Some(only), ',') || is_punct(Some(only), ';'),
        [first, second, ..] => is_punct(Some(first), '=') && is_punct(Some(second), '>'),
    })
}
