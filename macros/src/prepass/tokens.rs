//! Tokens as rustc sees them, where that differs from what a procedural macro is given.

use proc_macro2::{Delimiter, Group, Punct, Spacing, Span, TokenStream, TokenTree};

/// The operators of several characters, longest first.
const OPERATORS: [&str; 25] = [
    "<<=", ">>=", "...", "..=", "::", "->", "=>", "==", "!=", "<=", ">=", "&&", "||", "+=", "-=", "*=", "/=", "%=",
    "^=", "&=", "|=", "<<", ">>", "..", "<-",
];

/// The trees that make up the first of rustc's tokens. A lifetime has two, and an operator one for each character.
pub fn first_token(trees: &[TokenTree]) -> &[TokenTree] {
    let mut joined = String::new();
    for tree in trees.iter().take(3) {
        let TokenTree::Punct(punct) = tree else { break };
        joined.push(punct.as_char());
        if punct.spacing() == Spacing::Alone {
            break;
        }
    }
    let operator = OPERATORS.iter().find(|operator| joined.starts_with(**operator));
    let len = if joined.starts_with('\'') { 2 } else { operator.map_or(1, |operator| operator.len()) };
    &trees[..len.min(trees.len())]
}

/// A copy of `trees` whose end cannot join what is put after it into another operator.
pub fn detached(trees: &[TokenTree]) -> Vec<TokenTree> {
    let mut trees = trees.to_vec();
    if let Some(TokenTree::Punct(last)) = trees.last_mut() {
        let span = last.span();
        *last = Punct::new(last.as_char(), Spacing::Alone);
        last.set_span(span);
    }
    trees
}

pub fn is_punct(tree: Option<&TokenTree>, character: char) -> bool {
    matches!(tree, Some(TokenTree::Punct(punct)) if punct.as_char() == character)
}

pub fn is_word(tree: Option<&TokenTree>, words: &[&str]) -> bool {
    matches!(tree, Some(TokenTree::Ident(word)) if words.iter().any(|known| word == known))
}

pub fn is_group(tree: Option<&TokenTree>, delimiter: Delimiter) -> bool {
    matches!(tree, Some(TokenTree::Group(group)) if group.delimiter() == delimiter)
}

pub fn group(delimiter: Delimiter, inside: TokenStream, span: Span) -> TokenTree {
    let mut group = Group::new(delimiter, inside);
    group.set_span(span);
    group.into()
}

/// Text that two spans share only if they have the same hygiene.
pub fn context(span: Span) -> String {
    format!("{:?}", Span::call_site().resolved_at(span))
}

/// Text that two runs of tokens share only if they mean the same, whatever their spacing.
pub fn key(tokens: TokenStream) -> String {
    let text = |tree| match tree {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => key(group.stream()),
        TokenTree::Group(group) => format!("({})", key(group.stream())),
        TokenTree::Ident(word) if word == "$crate" => format!("$crate{} ", context(word.span())),
        other => format!("{other} "),
    };
    tokens.into_iter().map(text).collect()
}

/// `tokens` without invisible groups.
pub fn flattened(tokens: TokenStream) -> TokenStream {
    let flatten = |tree| match tree {
        TokenTree::Group(old) if old.delimiter() == Delimiter::None => flattened(old.stream()),
        TokenTree::Group(old) => group(old.delimiter(), flattened(old.stream()), old.span()).into(),
        other => other.into(),
    };
    tokens.into_iter().map(flatten).collect()
}

/// The contents of each group in `tokens`.
pub fn unpack(tokens: TokenStream) -> Vec<TokenStream> {
    let inside = |tree| if let TokenTree::Group(group) = tree { Some(group.stream()) } else { None };
    tokens.into_iter().filter_map(inside).collect()
}

/// The parts of `tokens` between commas.
pub fn split_at_commas(tokens: TokenStream) -> Vec<TokenStream> {
    let trees = Vec::from_iter(tokens);
    let parts = trees.split(|tree| is_punct(Some(tree), ',')).filter(|part| !part.is_empty());
    parts.map(|part| part.iter().cloned().collect()).collect()
}
