//! Branches, loops and checks: where the members stay together, where they are parted, and where they give up.

use super::{Lockstep, writes};
use crate::ir::*;
use crate::passes::coarsen::Obstacle;
use crate::passes::coarsen::grid_stride::NO_SITE;
use crate::passes::coarsen::spread::{Spread, Trend};

/// A loop with constant bounds counts as unrolled if that gives at most this many copies of its body.
const MOST_UNROLLED: u64 = 128;

impl<'a> Lockstep<'a> {
    /// Appends `body`, which the members enter together. It is part of `parent`, and running off its end is the same as
    /// any of the jumps in `ends`.
    pub(super) fn body(&mut self, body: &'a [Stmt], parent: Option<&Stmt>, ends: &[StmtKind]) {
        for (at, stmt) in body.iter().enumerate() {
            self.builder.loc = stmt.loc;
            if !matches!(
                stmt.kind,
                StmtKind::Let(..) | StmtKind::Set(..) | StmtKind::Load { .. } | StmtKind::Store { .. }
            ) {
                self.make_stores();
            }
            if stmt.kind.bodies().next().is_none() {
                self.simple(stmt);
            } else if self.stay_together(stmt) {
                let ends = if at + 1 == body.len() { ends } else { &[] };
                self.compound(stmt, 0, Spread::SAME, &mut |this, inner| {
                    let ends = match stmt.kind {
                        StmtKind::Block { label, .. } => [ends, &[StmtKind::Break(label)]].concat(),
                        ref other => {
                            other.as_loop().map_or(ends.to_vec(), |(label, _)| vec![StmtKind::Continue(label)])
                        }
                    };
                    this.body(inner, Some(stmt), &ends);
                });
            } else if exits(&body[at..=at]).is_empty() {
                (0..self.count()).for_each(|member| self.alone(&body[at..=at], member, None));
            } else {
                return self.part_for_the_rest(&body[at..], parent, ends);
            }
        }
        self.make_stores();
    }

    /// Some members may jump out of the first statement of `rest`, so each runs all of that by itself.
    fn part_for_the_rest(&mut self, rest: &'a [Stmt], parent: Option<&Stmt>, ends: &[StmtKind]) {
        if let Some(parent) =
            parent.filter(|_| !exits(rest).iter().all(|exit| ends.iter().any(|end| end.jumps_as(exit))))
        {
            self.is_stale |= self.lessons.parted.insert(parent);
            return;
        }
        for member in 0..self.count() {
            let label = self.builder.label(Some("member"));
            self.builder.open();
            self.alone(rest, member, Some((ends, label)));
            let body = self.builder.close();
            self.builder.push(StmtKind::Block { label, body });
        }
    }

    /// Whether the members run this branch, block or loop together. For a steady branch, they give up unless they agree.
    fn stay_together(&mut self, stmt: &Stmt) -> bool {
        match stmt.kind {
            _ if self.lessons.parted.contains(&std::ptr::from_ref(stmt)) => false,
            // Over the iterations of a loop, every thread might come to a place where its members disagree.
            StmtKind::If { cond, .. }
                if self.spread(cond).trend == Trend::Steady && !self.has_written && !self.is_in_loop =>
            {
                let mut differences = Vec::new();
                self.find_differences(cond, &mut Vec::new(), &mut differences);
                let disagree = self.combine(Binary::Or, &differences);
                self.give_up_if(disagree);
                true
            }
            _ => self.agree_on(&stmt.kind),
        }
    }

    /// Adds conditions of which one holds unless the members agree on each comparison in `cond`.
    fn find_differences(&mut self, cond: Operand, seen: &mut Vec<Operand>, differences: &mut Vec<Operand>) {
        let Some(value) = cond.value().filter(|_| !self.spread(cond).is_same() && !seen.contains(&cond)) else {
            return;
        };
        seen.push(cond);
        if let op @ (Op::Unary(Unary::Not, _) | Op::Binary(Binary::And | Binary::Or, ..)) = self.ops[&value] {
            return op.for_each_operand(&mut |part| self.find_differences(part, seen, differences));
        }
        let each = self.samples(cond);
        differences.extend(each[1..].iter().map(|&other| self.builder.binary(Binary::Ne, each[0], other)));
    }

    /// Copies of `cond`, starting with the first member's, that agree only if all the members' do.
    pub(super) fn samples(&self, cond: Operand) -> Vec<Operand> {
        let is_linear = |side| self.builder.kernel.type_of(side) == Scalar::I32 && self.spread(side).stride().is_some();
        match cond.value().and_then(|value| self.ops.get(&value)) {
            // Small numbers do not wrap, so the first and the last member speak for those between.
            Some(&&Op::Binary(Binary::Lt | Binary::Le | Binary::Gt | Binary::Ge, a, b))
                if is_linear(a) && is_linear(b) =>
            {
                vec![self.operand(cond, 0), self.operand(cond, self.count() - 1)]
            }
            _ => self.each(cond),
        }
    }

    /// Appends one member's copy of `body`. The jumps of `end` become a `Break` of its label.
    fn alone(&mut self, body: &'a [Stmt], member: usize, end: Option<(&[StmtKind], Label)>) {
        for stmt in body {
            self.builder.loc = stmt.loc;
            if let Some((_, label)) = end.filter(|(jumps, _)| jumps.iter().any(|jump| jump.jumps_as(&stmt.kind))) {
                return self.builder.push(StmtKind::Break(label));
            }
            match stmt.kind {
                StmtKind::Check { ok, site, .. } => self.check(site, vec![self.operand(ok, member)]),
                StmtKind::Fail { .. } => self.give_up(),
                _ if stmt.kind.bodies().next().is_some() => {
                    self.compound(stmt, member, Spread::ERRATIC, &mut |this, inner| this.alone(inner, member, end));
                }
                _ => {
                    let spread = self.note_alone(stmt, member);
                    self.copy(stmt, member, spread);
                }
            }
        }
    }

    /// Counts a statement that a member runs by itself, and gives the spread of its results.
    fn note_alone(&mut self, stmt: &Stmt, member: usize) -> Spread {
        self.note_changes(&stmt.kind);
        match stmt.kind {
            StmtKind::Set(cell, _) => self.vary(cell),
            _ if member > 0 => {}
            StmtKind::Let(value, ref op) => {
                self.tally.statements += self.repeats * super::cost(op, self.builder.kernel[value].ty);
                return self.spread_of(stmt, op);
            }
            StmtKind::Load { ptr, .. } | StmtKind::Store { ptr, .. } if !self.spread(ptr).is_same() => {
                self.count_access(stmt, self.spread(ptr));
                self.tally.unmerged += u64::from(!self.spread(ptr).is_data);
            }
            _ => {}
        }
        Spread::DATA
    }

    /// Appends a branch, block or loop with this member's operands. A loop's counter has the given `spread`, and `fill`
    /// appends each body.
    fn compound(&mut self, stmt: &'a Stmt, member: usize, spread: Spread, fill: &mut dyn FnMut(&mut Self, &'a [Stmt])) {
        let (mut kind, outer) = (without_bodies(&stmt.kind), (self.repeats, self.is_in_loop, self.is_in_long_loop));
        kind.for_each_operand_mut(&mut |operand| *operand = self.operand(*operand, member));
        let label = match &mut kind {
            StmtKind::For(counted) => {
                counted.counter = self.define(counted.counter, member, spread);
                Some(&mut counted.label)
            }
            StmtKind::Block { label, .. } | StmtKind::Loop { label, .. } => Some(label),
            _ => None,
        };
        if let Some(label) = label {
            let original = std::mem::replace(label, self.builder.label(self.builder.kernel[*label].name));
            self.labels.insert(original, *label);
        }
        if let Some((_, body)) = stmt.kind.as_loop() {
            self.enter_loop(stmt, spread.is_same());
            self.note_changes(&stmt.kind);
            self.has_written |= contains(body, &writes);
        }
        let (before, mut after) = (self.has_written, self.has_written);
        for (copy, original) in kind.bodies_mut().zip(stmt.kind.bodies()) {
            self.builder.open();
            fill(self, original);
            *copy = self.builder.close();
            after |= std::mem::replace(&mut self.has_written, before);
        }
        (self.repeats, self.is_in_loop, self.is_in_long_loop) = outer;
        (self.has_written, self.builder.loc) = (after, stmt.loc);
        self.builder.push_with(kind, stmt.fact);
    }

    fn enter_loop(&mut self, stmt: &Stmt, is_fused: bool) {
        self.is_in_loop = true;
        match iterations(&stmt.kind)
            .and_then(|count| count.checked_mul(self.repeats))
            .filter(|&all| all <= MOST_UNROLLED)
        {
            Some(repeats) => self.repeats = repeats,
            None if is_fused => (self.is_in_long_loop, self.tally.has_fused_loop) = (true, true),
            None => (self.is_in_long_loop, self.tally.parted_loop) = (true, self.tally.parted_loop.or(Some(stmt.loc))),
        }
    }

    /// Gives up unless each of the `conditions` holds.
    pub(super) fn check(&mut self, site: SiteId, mut conditions: Vec<Operand>) {
        if site == NO_SITE || self.builder.kernel[site].kind != SiteKind::UncheckedBounds {
            conditions.dedup();
            let all = self.combine(Binary::And, &conditions);
            let fails = self.builder.unary(Unary::Not, all);
            self.give_up_if(fails);
        }
    }

    pub(super) fn give_up_if(&mut self, cond: Operand) {
        self.require_no_writes();
        self.builder.jump_if(cond, StmtKind::Break(self.together));
    }

    pub(super) fn give_up(&mut self) {
        self.require_no_writes();
        self.builder.push(StmtKind::Break(self.together));
    }

    fn require_no_writes(&mut self) {
        self.obstacle = self.obstacle.or(self.has_written.then_some(Obstacle::CheckAfterStore(self.builder.loc)));
    }
}

/// How often a loop with constant bounds goes round.
fn iterations(kind: &StmtKind) -> Option<u64> {
    let StmtKind::For(counted) = kind else { return None };
    let (Operand::Const(start), Operand::Const(end)) = (counted.start, counted.end) else { return None };
    let step = if let Direction::Up { step } = counted.direction { step.word()? } else { 1 };
    let span = end.ty.integer(end.word) - start.ty.integer(start.word) + i128::from(counted.inclusive);
    Some(u64::try_from(span.max(0)).ok()?.div_ceil(step))
}

fn without_bodies(kind: &StmtKind) -> StmtKind {
    match *kind {
        StmtKind::If { cond, .. } => StmtKind::If { cond, then: Vec::new(), otherwise: Vec::new() },
        StmtKind::Block { label, .. } => StmtKind::Block { label, body: Vec::new() },
        StmtKind::Loop { label, .. } => StmtKind::Loop { label, body: Vec::new() },
        StmtKind::For(ref counted) => StmtKind::For(Box::new(For { body: Vec::new(), ..**counted })),
        ref other => other.clone(),
    }
}

/// The jumps that leave `body`, other than by a fault.
fn exits(body: &[Stmt]) -> Vec<&StmtKind> {
    let (mut own, mut found) = (Vec::new(), Vec::new());
    walk(body, &mut |stmt| match stmt.kind {
        StmtKind::Block { label, .. } => own.push(label),
        StmtKind::Break(label) | StmtKind::Continue(label) if own.contains(&label) => {}
        StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Return => found.push(&stmt.kind),
        ref other => own.extend(other.as_loop().map(|(label, _)| label)),
    });
    found
}
