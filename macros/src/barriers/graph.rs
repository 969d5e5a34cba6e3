//! What derives from what. A node is marked if any of its inputs is, and inputs may be added at any time.
//!
//! A marked value differs between threads. A marked point of the program has work ahead of it.

use std::collections::{HashMap, HashSet, VecDeque};

use proc_macro2::Ident;
use quote::ToTokens;

use super::Barrier;

pub type Node = usize;

pub const UNIFORM: Node = 0;
pub const MARKED: Node = 1;

/// The parts of a value that may be uniform while others are not. They do not mark the value itself.
#[derive(Clone)]
pub enum Shape<'a> {
    Fields(Vec<(String, Node)>),
    Sequence { passes: Node, item: Node },
    Closure { result: Node, uses_parameter: Vec<bool>, barrier: Option<Barrier<'a>> },
}

/// Why a node is marked.
#[derive(Clone, Copy, Default)]
pub struct Mark<'a> {
    /// The last condition on the way from the source.
    pub condition: Option<&'a dyn ToTokens>,
    /// The source is a function of this module, which may be the user's own.
    pub module: Option<&'a Ident>,
}

pub struct Graph<'a> {
    inputs: Vec<Vec<Node>>,
    shapes: HashMap<Node, Shape<'a>>,
    labels: HashMap<Node, Mark<'a>>,
}

impl<'a> Graph<'a> {
    pub fn new() -> Self {
        Self { inputs: vec![Vec::new(); 2], shapes: HashMap::new(), labels: HashMap::new() }
    }

    pub fn fresh(&mut self, inputs: &[Node]) -> Node {
        self.inputs.push(inputs.iter().copied().filter(|input| *input != UNIFORM).collect());
        self.inputs.len() - 1
    }

    pub fn feed(&mut self, node: Node, input: Node) {
        self.inputs[node].push(input);
    }

    pub fn labelled(&mut self, input: Node, label: Mark<'a>) -> Node {
        let node = self.fresh(&[input]);
        self.labels.insert(node, label);
        node
    }

    pub fn shaped(&mut self, inputs: &[Node], shape: Shape<'a>) -> Node {
        let node = self.fresh(inputs);
        self.shapes.insert(node, shape);
        node
    }

    pub fn shape(&self, node: Node) -> Option<&Shape<'a>> {
        self.shapes.get(&node)
    }

    pub fn tuple(&mut self, parts: impl IntoIterator<Item = Node>) -> Node {
        let fields = parts.into_iter().enumerate().map(|(index, part)| (index.to_string(), part));
        self.shaped(&[], Shape::Fields(fields.collect()))
    }

    pub fn field(&self, node: Node, name: &str) -> Node {
        match self.shape(node) {
            Some(Shape::Fields(fields)) => {
                fields.iter().find(|(field, _)| field == name).map_or(UNIFORM, |(_, part)| *part)
            }
            Some(Shape::Sequence { item, .. }) => *item,
            _ => node,
        }
    }

    /// The number of passes of a loop over `node`, and its item. The length of an array or a slice is uniform.
    pub fn sequence(&self, node: Node) -> (Node, Node) {
        match self.shape(node) {
            Some(Shape::Sequence { passes, item }) => (*passes, *item),
            _ => (UNIFORM, node),
        }
    }

    /// What `node` derives from, looking no further back than `oldest`.
    pub fn ancestors(&self, node: Node, oldest: Node) -> HashSet<Node> {
        let (mut found, mut pending) = (HashSet::new(), vec![node]);
        while let Some(node) = pending.pop() {
            if node >= oldest && found.insert(node) {
                pending.extend(&self.inputs[node]);
            }
        }
        found
    }

    pub fn marks(&self) -> Vec<Option<Mark<'a>>> {
        let mut users = vec![Vec::new(); self.inputs.len()];
        for (node, inputs) in self.inputs.iter().enumerate() {
            inputs.iter().for_each(|input| users[*input].push(node));
        }
        let mut marks = vec![None; users.len()];
        let mut pending = VecDeque::from([(MARKED, Mark::default())]);
        while let Some((node, from)) = pending.pop_front() {
            if marks[node].is_none() {
                let own = self.labels.get(&node).copied().unwrap_or_default();
                let mark = Mark { condition: own.condition.or(from.condition), module: own.module.or(from.module) };
                marks[node] = Some(mark);
                pending.extend(users[node].iter().map(|user| (*user, mark)));
            }
        }
        marks
    }
}
