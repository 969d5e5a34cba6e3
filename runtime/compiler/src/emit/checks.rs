//! Checks. Several in a row share one test, behind which they are told apart.
//!
//! ```c
//! if ((i >= a_len) | (j >= b_len)) {
//!     if (i >= a_len) return ws::fail(fault, 0, i, a_len); // out of bounds
//!     return ws::fail(fault, 1, j, b_len); // out of bounds
//! }
//! ```
//!
//! The operator is `|`, since the CUDA compiler would turn `||` back into a branch for each check.

use super::emitter::Emitter;
use super::expr::{Expr, Precedence};
use super::text::Node;
use crate::ir::{Operand, SiteId, Stmt, StmtKind};

fn as_check(stmt: &Stmt) -> Option<(Operand, SiteId, &[Operand])> {
    if let StmtKind::Check { ok, site, args } = &stmt.kind { Some((*ok, *site, args)) } else { None }
}

impl Emitter<'_> {
    /// The C for the checks from `body[first]` on, or nothing if that one was printed with an earlier one.
    pub fn checks(&mut self, body: &[Stmt], first: usize) -> Option<Node> {
        if body[..first].last().and_then(as_check).is_some() {
            return None;
        }
        let checks: Vec<_> = body[first..].iter().map_while(|stmt| Some((as_check(stmt)?, stmt.loc))).collect();
        let (&((ok, site, args), loc), earlier) = checks.split_last()?;
        if earlier.is_empty() {
            return Some(Node::Line(self.check(ok, site, args), Some(loc)));
        }
        let mut then: Vec<_> =
            earlier.iter().map(|&((ok, site, args), loc)| Node::Line(self.check(ok, site, args), Some(loc))).collect();
        then.push(Node::Line(self.fail(site, args), Some(loc)));
        let failures = checks.iter().map(|&((ok, ..), _)| self.number(ok).negated().at(Precedence::Prefix));
        let cond = Expr::new(Vec::from_iter(failures).join(" | "), Precedence::Bitwise);
        Some(Node::If { cond, then, otherwise: Vec::new(), loc: body[first].loc })
    }
}
