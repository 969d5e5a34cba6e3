//! Applies the rules of a `macro_rules!` macro.
//!
//! rustc expands every call too, in the plain function, and reports those that are wrong. So this code has to agree
//! with it only on calls that it accepts.

mod fragment;
mod matcher;
mod template;

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};

use super::tokens::{context, detached, first_token, group, is_punct, is_word};
use crate::rustc_args;
pub use fragment::Fragments;
use fragment::Kind;
use matcher::Matcher;
use template::Transcriber;

/// The word that stands for `$` in the rules that a marked macro hands over.
const DOLLAR: &str = "__warpsmith_dollar";

/// A part of either side of a rule.
enum Piece {
    /// One of rustc's tokens, and the number of its hygiene context among those of the rule, unless it keeps its own.
    Token(Vec<TokenTree>, Option<usize>),
    Group(Group, Vec<Piece>),
    Variable(Variable),
    Repetition {
        pieces: Vec<Piece>,
        separator: Vec<TokenTree>,
        operator: char,
    },
}

struct Variable {
    name: Ident,
    /// Its name and hygiene.
    key: String,
    /// Only a matcher states it.
    kind: Option<Kind>,
}

/// What a variable has matched: a fragment, or for each turn of a repetition, what it matched in that turn.
#[derive(Clone)]
enum Capture {
    One(Kind, Vec<TokenTree>),
    Many(Vec<Capture>),
}

struct Rule {
    matcher: Matcher,
    template: Vec<Piece>,
    /// How many hygiene contexts the template has. Only a macro that another has written has several.
    contexts: usize,
    file: String,
}

pub struct Rules(Vec<Rule>);

/// `rules` as a macro can give them: with a word for each `$` but that of `$crate`, which rustc must resolve. Fragment
/// specifiers get the names that they have in the latest edition.
pub fn quoted(rules: TokenStream) -> TokenStream {
    let (trees, edition) = (Vec::from_iter(rules), rustc_args::edition());
    let quote = |(index, tree): (usize, &TokenTree)| {
        let is_specifier = index >= 3 && is_punct(trees.get(index - 3), '$') && is_punct(trees.get(index - 1), ':');
        let word = match tree {
            TokenTree::Group(inner) => return group(inner.delimiter(), quoted(inner.stream()), inner.span()),
            _ if is_punct(Some(tree), '$') && !is_word(trees.get(index + 1), &["crate"]) => DOLLAR,
            TokenTree::Ident(word) if is_specifier && word == "expr" && edition < 2024 => "expr_2021",
            TokenTree::Ident(word) if is_specifier && word == "pat" && edition < 2021 => "pat_param",
            _ => return tree.clone(),
        };
        Ident::new(word, tree.span()).into()
    };
    trees.iter().enumerate().map(quote).collect()
}

impl Rules {
    /// Parses [`quoted`] rules. `is_captured` says whether a name in a template is a variable from around the macro.
    pub fn parse(rules: TokenStream, is_captured: &mut dyn FnMut(&Ident) -> bool) -> Self {
        let side = |tree| if let TokenTree::Group(side) = tree { Some(side) } else { None };
        let sides: Vec<_> = rules.into_iter().filter_map(side).collect();
        let rule = |sides: &[Group]| {
            let (matcher, mut contexts) = (Matcher::new(&pieces(sides[0].stream(), true, &mut |_| None)), Vec::new());
            let template = pieces(sides[1].stream(), false, &mut |token| match token {
                [TokenTree::Ident(name)] if is_captured(name) => None,
                _ => Some(context_number(token, &mut contexts)),
            });
            Rule { matcher, template, contexts: contexts.len().max(1), file: sides[1].span().file() }
        };
        Self(sides.chunks_exact(2).map(rule).collect())
    }

    /// The expansion of a call, if a rule fits. `site` is where the function's own text has the outermost call, and
    /// `fresh` gives a hygiene context that nothing else has.
    pub fn apply(
        &self,
        arguments: &TokenStream,
        site: Span,
        fragments: &mut Fragments,
        fresh: impl FnMut() -> Span,
    ) -> Option<TokenStream> {
        let input = fragments.trees(arguments.clone());
        let (rule, captures) = self.0.iter().find_map(|rule| Some((rule, rule.matcher.run(&input, fragments)?)))?;
        let contexts = std::iter::repeat_with(fresh).take(rule.contexts).collect();
        // A fault can only name a line in the function's own file.
        let location = (rule.file != site.file()).then_some(site);
        Transcriber { captures: &captures, contexts, location, turns: Vec::new(), fragments }.stream(&rule.template)
    }
}

fn pieces(
    tokens: TokenStream,
    is_matcher: bool,
    contexts: &mut dyn FnMut(&[TokenTree]) -> Option<usize>,
) -> Vec<Piece> {
    let (trees, mut all) = (Vec::from_iter(tokens), Vec::new());
    let mut rest = trees.as_slice();
    while let Some(first) = rest.first() {
        let is_dollar = is_word(Some(first), &[DOLLAR]);
        let (piece, len) = match (first, rest.get(1)) {
            (_, Some(TokenTree::Ident(name))) if is_dollar => {
                let kind = rest.get(3).filter(|_| is_matcher && is_punct(rest.get(2), ':')).and_then(Kind::named);
                let key = format!("{name} {}", context(name.span()));
                (Piece::Variable(Variable { name: name.clone(), key, kind }), if kind.is_some() { 4 } else { 2 })
            }
            (_, Some(TokenTree::Group(inner))) if is_dollar => {
                let next = first_token(&rest[2..]);
                let separator = if operator(next).is_some() { &[] } else { next };
                let operator = operator(first_token(&rest[2 + separator.len()..])).unwrap_or('*');
                let pieces = pieces(inner.stream(), is_matcher, contexts);
                (Piece::Repetition { pieces, separator: detached(separator), operator }, 3 + separator.len())
            }
            (TokenTree::Group(inner), _) if is_matcher && inner.delimiter() == Delimiter::None => {
                all.extend(pieces(inner.stream(), is_matcher, contexts));
                rest = &rest[1..];
                continue;
            }
            (TokenTree::Group(inner), _) => {
                (Piece::Group(inner.clone(), pieces(inner.stream(), is_matcher, contexts)), 1)
            }
            // This is a `$crate` that rustc has not resolved, in a macro that the function itself defines.
            (_, Some(_)) if is_punct(Some(first), '$') => (Piece::Token(rest[1..2].to_vec(), None), 2),
            _ => {
                let token = first_token(rest);
                (Piece::Token(detached(token), contexts(token)), token.len())
            }
        };
        all.push(piece);
        rest = rest.get(len..).unwrap_or_default();
    }
    all
}

fn operator(token: &[TokenTree]) -> Option<char> {
    ['*', '+', '?'].into_iter().find(|&operator| token.len() == 1 && is_punct(token.first(), operator))
}

/// Hygiene matters to names, and to literals because a format string may hold names.
fn context_number(token: &[TokenTree], contexts: &mut Vec<String>) -> usize {
    let Some(tree @ (TokenTree::Ident(_) | TokenTree::Literal(_))) = token.last() else { return 0 };
    let own = context(tree.span());
    contexts.iter().position(|known| *known == own).unwrap_or_else(|| {
        contexts.push(own);
        contexts.len() - 1
    })
}

/// The keys of the variables in `pieces`, at any depth.
fn variables(pieces: &[Piece]) -> Vec<&String> {
    let of_piece = |piece| match piece {
        &Piece::Token(..) => Vec::new(),
        Piece::Variable(variable) => vec![&variable.key],
        Piece::Group(_, pieces) | Piece::Repetition { pieces, .. } => variables(pieces),
    };
    pieces.iter().flat_map(of_piece).collect()
}
