//! Writes out the right side of a rule, giving its own tokens the hygiene of a new expansion.

use std::collections::HashMap;

use proc_macro2::{Punct, Spacing, Span, TokenStream, TokenTree};

use super::fragment::Fragments;
use super::{Capture, Piece, variables};
use crate::prepass::tokens::{group, is_word};

pub struct Transcriber<'a> {
    pub captures: &'a HashMap<&'a String, Capture>,
    /// The new context for each of the rule's.
    pub contexts: Vec<Span>,
    /// Where the rule's tokens are to point, if not at themselves.
    pub location: Option<Span>,
    /// The current turn of each enclosing repetition.
    pub turns: Vec<usize>,
    pub fragments: &'a mut Fragments,
}

impl<'a> Transcriber<'a> {
    /// Fails if the variables do not repeat as the template does.
    pub fn stream(&mut self, pieces: &[Piece]) -> Option<TokenStream> {
        let mut output = Vec::new();
        self.write(pieces, &mut output)?;
        Some(output.into_iter().collect())
    }

    fn write(&mut self, pieces: &[Piece], output: &mut Vec<TokenTree>) -> Option<()> {
        for piece in pieces {
            match piece {
                Piece::Token(token, Some(context)) => self.copy(token, *context, output),
                Piece::Token(token, None) => output.extend_from_slice(token),
                Piece::Group(old, inner) => {
                    output.push(group(old.delimiter(), self.stream(inner)?, self.span(old.span(), 0)));
                }
                Piece::Variable(variable) => match self.current(&variable.key) {
                    Some(Capture::One(kind, trees)) => self.fragments.write(*kind, trees, variable.name.span(), output),
                    Some(Capture::Many(_)) => return None,
                    // It belongs to a macro that this one defines.
                    None => {
                        self.copy(&[Punct::new('$', Spacing::Alone).into(), variable.name.clone().into()], 0, output)
                    }
                },
                Piece::Repetition { pieces, separator, .. } => {
                    let mut counts = variables(pieces).into_iter().filter_map(|key| match self.current(key)? {
                        Capture::Many(turns) => Some(turns.len()),
                        Capture::One(..) => None,
                    });
                    let count = counts.next().filter(|&first| counts.all(|count| count == first))?;
                    for turn in 0..count {
                        if turn > 0 {
                            self.copy(separator, 0, output);
                        }
                        self.turns.push(turn);
                        self.write(pieces, output)?;
                        self.turns.pop();
                    }
                }
            }
        }
        Some(())
    }

    /// What the variable holds in the current turns.
    fn current(&self, key: &String) -> Option<&'a Capture> {
        self.turns.iter().try_fold(self.captures.get(key)?, |capture, &turn| match capture {
            Capture::Many(turns) => turns.get(turn),
            Capture::One(..) => Some(capture),
        })
    }

    fn copy(&self, trees: &[TokenTree], context: usize, output: &mut Vec<TokenTree>) {
        output.extend(trees.iter().cloned().map(|mut tree| {
            let (old, new) = (tree.span(), self.span(tree.span(), context));
            // The context of `$crate` says which crate it is.
            tree.set_span(if is_word(Some(&tree), &["$crate"]) { new.resolved_at(old) } else { new });
            tree
        }));
    }

    fn span(&self, old: Span, context: usize) -> Span {
        self.contexts[context].located_at(self.location.unwrap_or(old))
    }
}
