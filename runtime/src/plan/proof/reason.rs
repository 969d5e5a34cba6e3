//! Says why a check could not be proven, and what would let it be.

use super::dependence::Definitions;
use super::{Prover, Range};
use crate::ir::{Effect, Op, Operand, SiteId, SiteKind, StmtKind, Value};
use crate::lean::Gather;
use crate::plan::Request;

impl Prover {
    /// The reason for each of `sites`, which `request` does not prove.
    pub fn reasons(&self, request: &Request<'_>, sites: &[SiteId]) -> Vec<String> {
        let notes = self.analyse(request, 0, true).1.unwrap_or_default();
        let definitions = Definitions::new(&self.kernel);
        let reason = |&site: &SiteId| {
            let kind = self.kernel[site].kind;
            let mut text = match (kind, notes.operands.get(&site).map(Vec::as_slice)) {
                (SiteKind::Bounds, Some([index, len])) => format!("it {} and the limit {}", span(*index), span(*len)),
                (SiteKind::DivideByZero, Some([_, divisor])) => format!("it {}", span(*divisor)),
                (SiteKind::Overflow, Some([a, b])) => format!("one operand {} and the other {}", span(*a), span(*b)),
                _ => String::new(),
            };
            let origins = definitions.origins(conditions(&definitions, site));
            let place =
                |value: Value| definitions.statement(value).map(|stmt| self.kernel[stmt.loc].line).unwrap_or_default();
            let is_data = |&&value: &&Value| definitions.is_opaque(value) && self.outline.tables.get(&value).is_none();
            let changes = |&&value: &&Value| match definitions.op(value.into()) {
                Some(Op::Read(cell)) => self.outline.changing.iter().any(|change| change.1 == *cell),
                _ => false,
            };
            let cause = if let Some(&value) = origins.iter().find(is_data) {
                let source = match definitions.statement(value).map(|stmt| &stmt.kind) {
                    Some(StmtKind::Load { .. }) => "a value loaded from memory",
                    Some(StmtKind::Effect(_, Effect::PtxOutput { .. })) => "a value from inline PTX",
                    Some(StmtKind::Effect(..)) => "a value from other threads",
                    _ => "a float",
                };
                format!("it depends on {source} on line {}", place(value))
            } else if let Some(&value) = origins.iter().find(|value| notes.wrapping.contains(value)) {
                format!("the arithmetic on line {} may wrap", place(value))
            } else if let Some(&value) = origins.iter().find(changes) {
                format!("it depends on `{}`, which a loop changes", self.kernel[value].name.as_deref().unwrap_or("_"))
            } else {
                "this launch's sizes do not rule it out".into()
            };
            let fix = match kind {
                SiteKind::Bounds => "Check the buffer's length, or limit the index with an `if` or `min`",
                SiteKind::DivideByZero => "Limit the divisor with an `if` or `max`",
                SiteKind::Overflow => "A `wrapping_` method has no check, nor has a build without debug assertions",
                _ => "`debug_assert!` has no check in a release build",
            };
            if !text.is_empty() {
                text += "; ";
            }
            format!("{text}{cause}. {fix}")
        };
        sites.iter().map(reason).gather()
    }
}

fn span(range: Range) -> String {
    range.single().map_or_else(|| format!("may be {}..={}", range.low, range.high), |only| format!("is {only}"))
}

/// What decides whether `site` faults: its check's condition, or that of the last branch before its `Fail`.
fn conditions(definitions: &Definitions<'_>, site: SiteId) -> Vec<Operand> {
    let mut branch = None;
    for stmt in &definitions.statements {
        match stmt.kind {
            StmtKind::Check { ok, site: own, .. } if own == site => return vec![ok],
            StmtKind::Fail { site: own, .. } if own == site => break,
            StmtKind::If { cond, .. } => branch = Some(cond),
            _ => {}
        }
    }
    branch.into_iter().gather()
}
