//! Fills the holes of a form, from left to right. What a hole does to the scope lasts to the end of the form.
//!
//! A type is a scalar's name, a letter, or `[X`, `?X`, `(X,Y`, `PX,Y` or `EX,Y` for an array, `Option`, tuple, `Pair` or
//! `Shape`. `T` is the type wanted, `A` and `B` are its parts and `S` is its signed sibling. Each use of a form draws
//! any type `U`, a number `V`, an integer `I`, an integer `W` of 128 bits and a float `F`.
//!
//! | Hole | Gives |
//! |---|---|
//! | `X`, `~X` | An expression; one that may take its type from its context |
//! | `type X`, `pattern X` | The type's name; a literal or range pattern |
//! | `place X`, `borrow X` | A mutable place; a `&mut` to one, whose variable is then out of reach |
//! | `slice X`, `chain X`, `call X`, `try X` | A subslice; an iterator; a call of a new function; a use of `?` |
//! | `index`, `range` | An index or range that is nearly always within an array |
//! | `do`, `jump`, `label` | A statement; a `break`, `continue` or `return`; the next target's label |
//! | `any a b` | One of the words |
//! | `let x X`, `mut x X`, `hide x` | Nothing, but brings a variable into scope, or takes it out |
//! | `loop`, `block`, `closure` | Nothing, but enters one, whose value has the type that follows, if any |
//! | `freeze`, `{`, `}` | Nothing, but makes every variable read-only; saves the scope; restores it |

use super::ty::Ty;
use super::{Generator, Target, forms};
use crate::scalar::{FLOATS, INTEGERS, WIDE};

struct Letters {
    wanted: Ty,
    any: Ty,
    number: Ty,
    integer: Ty,
    float: Ty,
}

impl Letters {
    fn parse(&self, text: &str) -> Ty {
        let two = |rest: &str| {
            let (first, second) = rest.split_once(',').expect("two types");
            Box::new([self.parse(first), self.parse(second)])
        };
        match text.split_at(1) {
            ("T", _) => self.wanted.clone(),
            ("A", _) => self.wanted.parts()[0].clone(),
            ("B", _) => self.wanted.parts()[1].clone(),
            ("S", _) => Ty::Scalar(self.wanted.scalar().expect("an integer").sibling('i')),
            ("U", _) => self.any.clone(),
            ("V", _) => self.number.clone(),
            ("I", _) => self.integer.clone(),
            ("W", _) => Ty::named(WIDE[usize::from(self.integer.scalar().is_some_and(|scalar| scalar.is_signed()))]),
            ("F", _) => self.float.clone(),
            ("[", rest) => Ty::Array(Box::new(self.parse(rest))),
            ("?", rest) => Ty::Option(Box::new(self.parse(rest))),
            ("(", rest) => Ty::Tuple(two(rest)),
            ("P", rest) => Ty::Pair(two(rest)),
            ("E", rest) => Ty::Shape(two(rest)),
            _ => {
                let mut names = INTEGERS.into_iter().chain(WIDE).chain(FLOATS).chain(["bool"]);
                Ty::named(names.find(|name| *name == text).unwrap_or_else(|| panic!("`{text}` is not a type")))
            }
        }
    }
}

impl Generator {
    /// One of the forms in `lists`, filled in. At least one of them must fit any scope.
    pub(super) fn choose(&mut self, lists: &[&str], wanted: &Ty) -> String {
        let forms: Vec<_> = lists.iter().flat_map(|list| list.lines()).collect();
        loop {
            let form = self.random.pick(&forms);
            // Some forms need a variable of just the right type, so each gets several draws.
            if let Some(code) = (0..6).find_map(|_| self.fill(form, wanted)) {
                return code;
            }
        }
    }

    /// `None` if the scope lacks something that the form needs.
    pub(super) fn fill(&mut self, form: &str, wanted: &Ty) -> Option<String> {
        let letters = Letters {
            wanted: wanted.clone(),
            any: self.known_type(),
            number: Ty::Scalar(self.random.pick(&self.palette)),
            integer: Ty::Scalar(self.random.pick(&self.palette[..2])),
            float: match self.palette[2] {
                scalar if scalar.is_float() => Ty::Scalar(scalar),
                _ => Ty::named(self.random.pick(&FLOATS)),
            },
        };
        let (outer, helpers, fuel, mut saved) = (self.scope.clone(), self.helpers.len(), self.fuel, Vec::new());
        let pieces = form.split('`').enumerate().map(|(index, piece)| match piece {
            _ if index % 2 == 0 => Some(piece.to_owned()),
            "{" => {
                saved.push(self.scope.clone());
                Some(String::new())
            }
            "}" => {
                self.scope = saved.pop().expect("a saved scope");
                Some(String::new())
            }
            hole => self.hole(hole, &letters),
        });
        let code: Option<String> = pieces.collect();
        self.scope = outer;
        if code.is_none() {
            self.helpers.truncate(helpers);
            self.fuel = fuel;
        }
        code
    }

    fn hole(&mut self, hole: &str, letters: &Letters) -> Option<String> {
        let words: Vec<_> = hole.split(' ').collect();
        let ty = |text| letters.parse(text);
        match words[..] {
            ["any", ref choices @ ..] => Some(self.random.pick(choices).to_owned()),
            ["type", name] => Some(ty(name).to_string()),
            ["pattern", name] => Some(self.pattern(ty(name).scalar()?)),
            ["place", name] => self.place(&ty(name), true).map(|(_, place)| place),
            ["borrow", name] => {
                let (variable, place) = self.place(&ty(name), true)?;
                self.scope.variables.remove(variable);
                Some(format!("&mut {place}"))
            }
            ["slice", name] => self.fill("`[T`[`range`]", &ty(name)),
            ["chain", name] => {
                let source = self.choose(&[forms::SOURCES], &ty(name));
                Some(
                    (0..self.random.below(3))
                        .fold(source, |chain, _| chain + &self.choose(&[forms::ADAPTERS], &ty(name))),
                )
            }
            ["call", name] => self.call(&ty(name)),
            ["try", name] => {
                matches!(self.scope.returns, Some(Ty::Option(_))).then(|| self.fill("`?T`?", &ty(name)))?
            }
            ["index"] => {
                let form = if self.random.percent(90) { "`usize` % 4" } else { "`usize` % 5" };
                self.fill(form, &letters.wanted)
            }
            ["range"] => {
                let forms = "..\n1..\n..=`index`\n`index`..\n1..`index` + 1\n`usize` % 3..`usize` % 4 + 1";
                Some(self.choose(&[forms], &letters.wanted))
            }
            ["do"] => Some(self.statement()),
            ["jump"] => self.jump(),
            ["label"] => Some(format!("'l{}: ", self.scope.targets.len())),
            [binding @ ("let" | "mut"), name, of] => {
                self.declare(name, ty(of), binding == "mut");
                Some(String::new())
            }
            [kind @ ("loop" | "block"), ref value @ ..] => {
                self.scope.targets.push(Target { is_loop: kind == "loop", value: value.first().map(|name| ty(name)) });
                Some(String::new())
            }
            ["closure", ref value @ ..] => {
                self.scope.targets.clear();
                self.scope.returns = value.first().map(|name| ty(name));
                Some(String::new())
            }
            ["hide", ref names @ ..] => {
                self.scope.variables.retain(|variable| !names.contains(&variable.name.as_str()));
                Some(String::new())
            }
            ["freeze"] => {
                self.scope.variables.iter_mut().for_each(|variable| variable.is_mutable = false);
                Some(String::new())
            }
            ["small" | "touch" | "leave" | "tick", ..] => Some(self.indexing_hole(&words)),
            _ => Some(match hole.strip_prefix('~') {
                Some(name) => self.inferred(&ty(name)),
                None => self.expression(&ty(hole)),
            }),
        }
    }
}
