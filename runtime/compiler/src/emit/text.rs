//! Lays C statements out as indented text, with a `#line` wherever the compiler's own count would be wrong.

use std::fmt::Write;

use super::expr::Expr;
use crate::ir::{Kernel, LocId, Unroll};

/// A C statement.
#[derive(Debug)]
pub enum Node {
    /// A simple statement. It has no location if it makes no instruction worth tracing to a line of Rust.
    Line(String, Option<LocId>),
    If {
        cond: Expr,
        then: Vec<Node>,
        otherwise: Vec<Node>,
        loc: LocId,
    },
    Loop {
        header: String,
        body: Vec<Node>,
        loc: LocId,
    },
    /// Applies to the loop that follows.
    Unroll(Unroll, LocId),
    Scope(Vec<Node>),
    Label(String),
    Break,
    Continue,
}

pub struct Text<'k> {
    kernel: &'k Kernel,
    out: String,
    /// The file and line that the compiler takes the next line to be.
    presumed: Option<(&'static str, u32)>,
    depth: usize,
}

impl<'k> Text<'k> {
    /// Carries on from `out`, and assumes nothing of the `#line`s in it.
    pub fn new(kernel: &'k Kernel, out: String) -> Self {
        Self { kernel, out, presumed: None, depth: 0 }
    }

    pub fn function(mut self, header: &str, loc: LocId, body: &[Node]) -> String {
        // The header's last line stands for the Rust signature, so that the body's lines follow on from it.
        self.locate(loc, header.matches('\n').count() as u32);
        self.braced(header, body);
        self.out
    }

    fn line(&mut self, text: &str) {
        let _ = writeln!(self.out, "{:1$}{text}", "", 4 * self.depth);
        if let Some((_, line)) = &mut self.presumed {
            *line += 1 + text.matches('\n').count() as u32;
        }
    }

    /// Makes the line that is `ahead` lines further on count as `loc`.
    fn locate(&mut self, loc: LocId, ahead: u32) {
        let loc = &self.kernel[loc];
        let line = loc.line.saturating_sub(ahead).max(1);
        let _ = match self.presumed.filter(|&(file, _)| file == loc.file) {
            Some((_, presumed)) if presumed == line => Ok(()),
            Some((_, presumed)) if presumed + 1 == line => writeln!(self.out),
            Some(_) => writeln!(self.out, "#line {line}"),
            None => writeln!(self.out, "#line {line} \"{}\"", quotable(loc.file)),
        };
        self.presumed = Some((loc.file, line));
    }

    fn indented(&mut self, nodes: &[Node]) {
        self.depth += 1;
        nodes.iter().for_each(|node| self.node(node));
        self.depth -= 1;
    }

    fn braced(&mut self, header: &str, body: &[Node]) {
        self.line(format!("{header} {{").trim_start());
        self.indented(body);
        self.line("}");
    }

    fn node(&mut self, node: &Node) {
        match node {
            Node::Line(text, loc) => {
                if let Some(loc) = loc {
                    self.locate(*loc, 0);
                }
                self.line(text);
            }
            Node::If { cond, then, otherwise, loc } => self.branches(cond, then, otherwise, *loc),
            Node::Loop { header, body, loc } => {
                self.locate(*loc, 0);
                self.braced(header, body);
            }
            Node::Unroll(Unroll::Auto, _) => {}
            Node::Unroll(unroll, loc) => {
                self.locate(*loc, 1);
                match unroll {
                    Unroll::By(count) => self.line(&format!("#pragma unroll {}", count.clamp(&1, &(i32::MAX as u32)))),
                    _ => self.line("#pragma unroll"),
                }
            }
            Node::Scope(body) => self.braced("", body),
            Node::Label(name) => self.line(&format!("{name}:;")),
            Node::Break => self.line("break;"),
            Node::Continue => self.line("continue;"),
        }
    }

    fn branches(&mut self, cond: &Expr, then: &[Node], mut otherwise: &[Node], loc: LocId) {
        self.locate(loc, 0);
        self.line(&format!("if ({}) {{", cond.text));
        self.indented(then);
        while let [Node::If { cond, then, otherwise: rest, loc }] = otherwise {
            self.locate(*loc, 0);
            self.line(&format!("}} else if ({}) {{", cond.text));
            self.indented(then);
            otherwise = rest;
        }
        if !otherwise.is_empty() {
            self.line("} else {");
            self.indented(otherwise);
        }
        self.line("}");
    }
}

/// A path that needs no escapes, which would not survive the trip from C through PTX.
fn quotable(path: &str) -> String {
    let keep = |c| match c {
        '\\' => '/',
        '"' | '?' => '_',
        ' '..='~' => c,
        _ => '_',
    };
    path.chars().map(keep).collect()
}
