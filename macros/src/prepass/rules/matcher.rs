//! Matches a call's arguments with the left side of a rule, which is compiled for a small backtracking machine.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Delimiter, TokenTree};

use super::fragment::{Fragments, Kind};
use super::{Capture, Piece, variables};
use crate::prepass::tokens::{detached, first_token};

pub struct Matcher(Vec<Step>);

/// A `depth` counts the repetitions around a step.
enum Step {
    Token(String),
    Group(Delimiter, Matcher),
    Fragment {
        key: String,
        kind: Kind,
        depth: usize,
    },
    /// Starts an empty list of turns for each variable of a repetition.
    Begin {
        keys: Vec<String>,
        depth: usize,
    },
    /// Goes on with the next step, and if that leads nowhere, with this one.
    Either(usize),
    Jump(usize),
}

/// Each capture so far, with its variable and depth. Backtracking only has to shorten it.
type Log<'a> = Vec<(&'a String, usize, Capture)>;

impl Matcher {
    pub fn new(pieces: &[Piece]) -> Self {
        Self::at_depth(pieces, 0)
    }

    fn at_depth(pieces: &[Piece], depth: usize) -> Self {
        let mut matcher = Self(Vec::new());
        matcher.compile(pieces, depth);
        matcher
    }

    fn compile(&mut self, pieces: &[Piece], depth: usize) {
        for piece in pieces {
            match piece {
                Piece::Token(token, _) => self.0.push(Step::Token(text(token))),
                Piece::Group(group, inner) => self.0.push(Step::Group(group.delimiter(), Self::at_depth(inner, depth))),
                Piece::Variable(variable) => {
                    let (key, kind) = (variable.key.clone(), variable.kind.unwrap_or(Kind::Tree));
                    self.0.push(Step::Fragment { key, kind, depth });
                }
                Piece::Repetition { pieces, separator, operator } => {
                    self.0.push(Step::Begin { keys: variables(pieces).into_iter().cloned().collect(), depth });
                    let mut exits = Vec::from_iter((*operator != '+').then(|| self.reserve()));
                    let start = self.0.len();
                    self.compile(pieces, depth + 1);
                    if *operator != '?' {
                        exits.push(self.reserve());
                        self.0.extend((!separator.is_empty()).then(|| Step::Token(text(separator))));
                        self.0.push(Step::Jump(start));
                    }
                    let end = self.0.len();
                    exits.into_iter().for_each(|exit| self.0[exit] = Step::Either(end));
                }
            }
        }
    }

    /// Makes room for a step whose target is not yet known.
    fn reserve(&mut self) -> usize {
        self.0.push(Step::Jump(0));
        self.0.len() - 1
    }

    /// What each variable captures, if all of `input` matches.
    pub fn run(&self, input: &[TokenTree], fragments: &Fragments) -> Option<HashMap<&String, Capture>> {
        let (mut log, mut captures) = (Vec::new(), HashMap::new());
        self.search(input, fragments, &mut log)?;
        for (key, depth, capture) in log {
            if depth == 0 {
                captures.insert(key, capture);
                continue;
            }
            let Capture::Many(outermost) = captures.get_mut(key)? else { return None };
            let mut turns = outermost;
            for _ in 1..depth {
                let Capture::Many(inner) = turns.last_mut()? else { return None };
                turns = inner;
            }
            turns.push(capture);
        }
        Some(captures)
    }

    fn search<'a>(&'a self, input: &[TokenTree], fragments: &Fragments, log: &mut Log<'a>) -> Option<()> {
        // No choice is tried twice at one position, which bounds the time and ends a repetition of nothing.
        let (mut choices, mut tried) = (Vec::new(), HashSet::new());
        let (mut step, mut position) = (0, 0);
        loop {
            let rest = &input[position..];
            let taken = match self.0.get(step) {
                None if rest.is_empty() => return Some(()),
                None => None,
                Some(Step::Token(expected)) => {
                    let token = first_token(rest);
                    let is_simple = !matches!(token, [TokenTree::Group(_)]);
                    (is_simple && text(token) == *expected).then_some(token.len())
                }
                Some(Step::Group(delimiter, inner)) => match rest.first() {
                    Some(TokenTree::Group(group)) if group.delimiter() == *delimiter => {
                        inner.search(&fragments.trees(group.stream()), fragments, log).map(|()| 1)
                    }
                    _ => None,
                },
                Some(Step::Fragment { key, kind, depth }) => fragments
                    .length(*kind, rest)
                    .inspect(|&len| log.push((key, *depth, Capture::One(*kind, detached(&rest[..len]))))),
                Some(Step::Begin { keys, depth }) => {
                    log.extend(keys.iter().map(|key| (key, *depth, Capture::Many(Vec::new()))));
                    Some(0)
                }
                Some(Step::Either(other)) => tried.insert((step, position)).then(|| {
                    choices.push((*other, position, log.len()));
                    0
                }),
                Some(Step::Jump(target)) => {
                    step = *target;
                    continue;
                }
            };
            (step, position) = match taken {
                Some(len) => (step + 1, position + len),
                None => {
                    let (step, position, logged) = choices.pop()?;
                    log.truncate(logged);
                    (step, position)
                }
            };
        }
    }
}

fn text(token: &[TokenTree]) -> String {
    token.iter().map(ToString::to_string).collect()
}
