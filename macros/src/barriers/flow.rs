//! Branches, loops and jumps: what may split the threads before each point, and where the others go.

use std::collections::BTreeSet;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Block, Expr, ExprBlock, Label, Lifetime};

use super::graph::{MARKED, Node, Step, UNIFORM};
use super::variables::{Id, Meeting, key};
use super::{Barrier, Kind, Walk};

/// Threads for which `condition` differs are not here, and go on from the point `others`.
#[derive(Clone, Copy)]
pub struct Split {
    pub condition: Node,
    pub others: Node,
}

/// A construct that encloses the current point.
pub struct Frame {
    /// An arm's condition, or that of the jumps so far that skip the rest of a loop's pass or of a labelled block.
    split: Split,
    target: Option<Target>,
}

struct Target {
    label: Option<String>,
    /// The condition of all the `break`s, and the point after the construct.
    exit: Split,
    after: Meeting,
    value: Node,
    /// Only a loop has one.
    next_pass: Option<Meeting>,
}

/// A choice among arms.
pub struct Fork {
    start: Node,
    end: Node,
    is_reachable: bool,
    after: Meeting,
    arms: Vec<Arm>,
    /// The conditions that the arms' jumps add to each enclosing frame.
    skips: Vec<(usize, Node)>,
}

struct Arm {
    test: Node,
    split: Split,
    /// Its first point, unless every thread that takes it just leaves the function.
    stays: Option<Node>,
    /// Its value, unless it never ends.
    value: Option<Node>,
}

impl<'a> Walk<'a> {
    pub(super) fn work(&mut self) {
        if self.is_reachable {
            self.graph.feed(self.point, MARKED);
        }
    }

    pub(super) fn barrier(&mut self, barrier: Barrier<'a>) {
        let mut splits = Vec::new();
        for frame in &self.frames {
            splits.push((frame.split, if frame.target.is_some() { Kind::Jump } else { Kind::Branch }));
            let repeated = frame.target.iter().filter(|target| target.next_pass.is_some());
            splits.extend(repeated.map(|target| (target.exit, Kind::Loop)));
        }
        if self.is_reachable {
            self.barriers.push((barrier, splits));
        }
    }

    /// `value`, with `source` to be blamed for what it decides.
    pub(super) fn test(&mut self, value: Node, source: &'a dyn ToTokens) -> Node {
        self.graph.labelled(value, Step::Condition(source))
    }

    pub(super) fn condition(&mut self, condition: &'a Expr) -> Node {
        let value = self.expr(condition);
        self.test(value, condition)
    }

    pub(super) fn fork(&mut self) -> Fork {
        let (end, after) = (self.graph.fresh(&[]), self.variables.meeting());
        Fork { start: self.point, end, is_reachable: self.is_reachable, after, arms: Vec::new(), skips: Vec::new() }
    }

    pub(super) fn arm(&mut self, fork: &mut Fork, test: Node, body: impl FnOnce(&mut Self) -> Node) {
        let [first, condition, others] = [(); 3].map(|()| self.graph.fresh(&[]));
        self.graph.feed(fork.start, first);
        (self.point, self.is_reachable) = (first, fork.is_reachable);
        let (time, barriers, split) = (self.variables.now(), self.barriers.len(), Split { condition, others });
        let farthest = std::mem::replace(&mut self.farthest_jump, usize::MAX);
        let skips: Vec<_> = self.frames.iter().map(|frame| frame.split.condition).collect();

        self.frames.push(Frame { split, target: None });
        let value = body(self);
        self.frames.pop();

        for (index, (frame, before)) in self.frames.iter_mut().zip(skips).enumerate() {
            let after = std::mem::replace(&mut frame.split.condition, before);
            fork.skips.extend((after != before).then_some((index, after)));
        }
        let stays = self.is_reachable || self.farthest_jump < self.frames.len() || self.barriers.len() > barriers;
        fork.arms.push(Arm { test, split, stays: stays.then_some(first), value: self.is_reachable.then_some(value) });
        if self.is_reachable {
            self.graph.feed(self.point, fork.end);
            self.variables.arrive(&mut fork.after);
        }
        self.variables.rewind(time);
        self.farthest_jump = self.farthest_jump.min(farthest);
        (self.point, self.is_reachable) = (fork.start, fork.is_reachable);
    }

    pub(super) fn merge(&mut self, fork: Fork) -> Node {
        // Each arm learns of those before it, then of those after it.
        for arms in [Vec::from_iter(&fork.arms), Vec::from_iter(fork.arms.iter().rev())] {
            let mut others = None;
            for arm in arms {
                if let Some(others) = others {
                    self.graph.feed(arm.split.condition, arm.test);
                    self.graph.feed(arm.split.others, others);
                }
                others = arm.stays.map(|first| self.graph.fresh(&[first, others.unwrap_or(UNIFORM)])).or(others);
            }
        }
        for (index, skip) in fork.skips {
            let condition = &mut self.frames[index].split.condition;
            *condition = self.graph.fresh(&[*condition, skip]);
        }
        let (tests, mut values): (Vec<_>, Vec<_>) =
            fork.arms.iter().filter_map(|arm| Some((arm.test, arm.value?))).unzip();
        let choice = self.graph.fresh(&tests);
        (self.point, self.is_reachable) = (fork.end, !values.is_empty());
        self.variables.meet(fork.after, choice, &mut self.graph);
        if let [only] = values[..] {
            return only;
        }
        values.push(choice);
        self.graph.fresh(&values)
    }

    /// Runs `body` for only the threads that `test` picks.
    pub(super) fn maybe(&mut self, test: Node, body: impl FnOnce(&mut Self) -> Node) -> Node {
        let mut fork = self.fork();
        self.arm(&mut fork, test, body);
        self.arm(&mut fork, test, |_| UNIFORM);
        self.merge(fork)
    }

    /// A `break` with its value, or a `continue`.
    pub(super) fn jump(&mut self, label: Option<&Lifetime>, value: Option<Node>) -> Node {
        let label = label.map(|label| key(&label.ident));
        let is_named =
            |target: &Target| if label.is_some() { target.label == label } else { target.next_pass.is_some() };
        let index = self.frames.iter().rposition(|frame| frame.target.as_ref().is_some_and(is_named));
        if let Some(index) = index.filter(|_| self.is_reachable) {
            self.jump_to(index, value);
        }
        self.is_reachable = false;
        UNIFORM
    }

    fn jump_to(&mut self, index: usize, value: Option<Node>) {
        self.farthest_jump = self.farthest_jump.min(index);
        let conditions: Vec<_> = self.frames[index..].iter().map(|frame| frame.split.condition).collect();
        let condition = self.graph.fresh(&conditions);
        let [Frame { split, target: Some(target) }, inner @ ..] = &mut self.frames[index..] else { return };
        if let Some(value) = value {
            self.graph.feed(target.value, value);
            self.graph.feed(target.exit.condition, condition);
            self.graph.feed(self.point, target.exit.others);
            self.variables.arrive(&mut target.after);
        } else if let Some(next_pass) = &mut target.next_pass {
            self.graph.feed(self.point, split.others);
            self.variables.arrive(next_pass);
            for (depth, frame) in inner.iter().enumerate() {
                if let Some(left) = &frame.target {
                    let within = self.graph.fresh(&conditions[depth + 1..]);
                    self.graph.feed(left.exit.condition, within);
                }
            }
        }
        if value.is_none() || target.next_pass.is_none() {
            split.condition = condition;
        }
    }

    /// `head` is the first point of a loop's pass.
    fn enter(&mut self, label: Option<&Label>, head: Option<Node>) {
        let [condition, others, value] = [(); 3].map(|()| self.graph.fresh(&[]));
        let target = Target {
            label: label.map(|label| key(&label.name.ident)),
            exit: Split { condition, others },
            after: self.variables.meeting(),
            value,
            next_pass: head.map(|_| self.variables.meeting()),
        };
        let split = Split { condition: UNIFORM, others: head.unwrap_or(others) };
        self.frames.push(Frame { split, target: Some(target) });
    }

    fn leave(&mut self, target: Target) -> Node {
        (self.point, self.is_reachable) = (target.exit.others, target.after.arrivals > 0);
        self.variables.meet(target.after, target.exit.condition, &mut self.graph);
        self.graph.fresh(&[target.value, target.exit.condition])
    }

    pub(super) fn labelled_block(&mut self, block: &'a ExprBlock) -> Node {
        let Some(label) = &block.label else { return self.block(&block.block) };
        self.enter(Some(label), None);
        let value = self.block(&block.block);
        self.jump(Some(&label.name), Some(value));
        self.frames.pop().and_then(|frame| frame.target).map_or(UNIFORM, |target| self.leave(target))
    }

    /// `test` starts each pass, and gives the condition for going on, if the loop has one.
    pub(super) fn repeat(
        &mut self,
        whole: &Expr,
        label: Option<&Label>,
        body: &'a Block,
        test: impl FnOnce(&mut Self) -> Option<Node>,
    ) -> Node {
        let mut named = BTreeSet::new();
        self.mutable_variables(whole.to_token_stream(), &mut named);
        let mut carried = Vec::new();
        for id in named {
            let (before, assignments) = (self.variables.all[id].value, self.variables.all[id].assignments);
            let at_head = self.graph.fresh(&[before]);
            self.variables.set(id, at_head);
            carried.push((id, before, at_head, assignments));
        }
        let head = self.graph.fresh(&[]);
        self.graph.feed(self.point, head);
        self.point = head;

        self.enter(label, Some(head));
        let scope = self.variables.open_scope();
        if let Some(test) = test(self) {
            self.maybe(test, |this| this.jump(None, Some(UNIFORM)));
        }
        self.block(body);
        self.jump(None, None);
        self.variables.close_scope(scope);
        let Some(Frame { split, target: Some(mut target) }) = self.frames.pop() else { return UNIFORM };

        if let Some(next_pass) = target.next_pass.take().filter(|next_pass| next_pass.arrivals > 0) {
            self.variables.meet(next_pass, split.condition, &mut self.graph);
            for (id, _, at_head, _) in &carried {
                self.graph.feed(*at_head, self.variables.all[*id].value);
            }
        }
        let passes = target.exit.condition;
        let value = self.leave(target);
        for (id, before, _, assignments) in carried {
            let variable = &self.variables.all[id];
            if variable.assignments == assignments {
                self.variables.set(id, before);
            } else if !variable.is_set_in_parts {
                self.variables.set(id, self.graph.fresh(&[variable.value, passes]));
            }
        }
        value
    }

    fn mutable_variables(&self, tokens: TokenStream, found: &mut BTreeSet<Id>) {
        for token in tokens {
            match token {
                TokenTree::Group(group) => self.mutable_variables(group.stream(), found),
                TokenTree::Ident(name) => {
                    found.extend(self.variables.find(&name).filter(|id| self.variables.all[*id].is_mutable));
                }
                _ => {}
            }
        }
    }
}
