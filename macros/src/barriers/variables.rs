//! The value that each variable has here, and how values merge where paths meet.
//!
//! Changes go in a log, so that a branch costs as much as it changes, however many variables there are.

use std::collections::{BTreeMap, HashMap};

use proc_macro2::{Ident, Span};
use syn::ext::IdentExt;

use super::graph::{Graph, Node, UNIFORM};

pub type Id = usize;

pub struct Variable {
    pub value: Node,
    pub is_mutable: bool,
    /// Whether a field has been assigned, which says nothing of the other fields.
    pub is_set_in_parts: bool,
    pub assignments: usize,
}

#[derive(Default)]
pub struct Variables {
    pub all: Vec<Variable>,
    visible: HashMap<String, Vec<Id>>,
    declared: Vec<String>,
    /// Each change, with the value before it.
    log: Vec<(Id, Node)>,
}

/// A place where paths meet.
pub struct Meeting {
    /// The length of the log at the last arrival.
    seen: usize,
    pub arrivals: usize,
    values: BTreeMap<Id, Vec<Node>>,
}

/// A name with its `macro_rules!` hygiene. Spans cannot be compared, but at one location they print alike only if
/// they resolve alike.
pub fn key(name: &Ident) -> String {
    format!("{} {:?}", name.unraw(), Span::call_site().resolved_at(name.span()))
}

impl Variables {
    pub fn declare(&mut self, name: &Ident, value: Node, is_mutable: bool) {
        let key = key(name);
        self.visible.entry(key.clone()).or_default().push(self.all.len());
        self.declared.push(key);
        self.all.push(Variable { value, is_mutable, is_set_in_parts: false, assignments: 0 });
    }

    pub fn find(&self, name: &Ident) -> Option<Id> {
        self.visible.get(&key(name))?.last().copied()
    }

    pub fn open_scope(&self) -> usize {
        self.declared.len()
    }

    pub fn close_scope(&mut self, scope: usize) {
        for key in self.declared.drain(scope..) {
            self.visible.get_mut(&key).and_then(Vec::pop);
        }
    }

    pub fn set(&mut self, id: Id, value: Node) {
        let old = std::mem::replace(&mut self.all[id].value, value);
        if old != value {
            self.log.push((id, old));
        }
    }

    pub fn assign(&mut self, id: Id, value: Node) {
        self.all[id].assignments += 1;
        self.set(id, value);
    }

    /// For a variable that may have been overwritten out of sight.
    pub fn forget(&mut self, id: Id) {
        if self.all[id].is_mutable {
            self.all[id].is_set_in_parts = true;
            self.assign(id, UNIFORM);
        }
    }

    pub fn now(&self) -> usize {
        self.log.len()
    }

    fn values_at(&self, time: usize) -> BTreeMap<Id, Node> {
        let mut values = BTreeMap::new();
        for (id, old) in &self.log[time..] {
            values.entry(*id).or_insert(*old);
        }
        values
    }

    pub fn rewind(&mut self, time: usize) {
        self.values_at(time).into_iter().for_each(|(id, old)| self.set(id, old));
    }

    pub fn meeting(&self) -> Meeting {
        Meeting { seen: self.now(), arrivals: 0, values: BTreeMap::new() }
    }

    pub fn arrive(&self, meeting: &mut Meeting) {
        for (id, old) in self.values_at(meeting.seen) {
            let earlier = (meeting.arrivals > 0).then_some(old);
            let values = meeting.values.entry(id).or_insert_with(|| Vec::from_iter(earlier));
            if values.last() != Some(&self.all[id].value) {
                values.push(self.all[id].value);
            }
        }
        meeting.seen = self.now();
        meeting.arrivals += 1;
    }

    /// Goes on from `meeting`. `choice` decides by which path a thread came.
    pub fn meet(&mut self, meeting: Meeting, choice: Node, graph: &mut Graph) {
        self.rewind(meeting.seen);
        for (id, mut values) in meeting.values.into_iter().filter(|(_, values)| values.len() > 1) {
            values.extend((!self.all[id].is_set_in_parts).then_some(choice));
            self.set(id, graph.fresh(&values));
        }
    }
}
