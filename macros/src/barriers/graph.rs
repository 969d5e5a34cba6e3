//! What derives from what. A node is marked if any of its inputs is, and inputs may be added at any time.
//!
//! A marked value differs between threads. A marked point of the program has work ahead of it.

use std::collections::{HashMap, HashSet, VecDeque};

use quote::ToTokens;

use super::{Barrier, CallId};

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

/// What happens to a value on its way through a node.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    /// It is tested.
    Condition(&'a dyn ToTokens),
    /// It passes through a call that is taken for warpsmith's or std's by its name, but may be the user's own.
    Assumes(CallId),
}

/// The deepest parts of a value that [`Graph::assuming`] keeps track of.
const MAX_SHAPE_DEPTH: usize = 3;

pub struct Graph<'a> {
    inputs: Vec<Vec<Node>>,
    shapes: HashMap<Node, Shape<'a>>,
    labels: HashMap<Node, Step<'a>>,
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

    pub fn labelled(&mut self, input: Node, label: Step<'a>) -> Node {
        let node = self.fresh(&[input]);
        self.labels.insert(node, label);
        node
    }

    /// `node` and its parts, as the result of `call`.
    pub fn assuming(&mut self, node: Node, call: CallId) -> Node {
        self.assuming_to_depth(node, call, MAX_SHAPE_DEPTH)
    }

    fn assuming_to_depth(&mut self, node: Node, call: CallId, depth: usize) -> Node {
        if node == UNIFORM {
            return UNIFORM;
        }
        let whole = self.labelled(node, Step::Assumes(call));
        let mut shape = self.shape(node).cloned();
        let parts = match &mut shape {
            Some(Shape::Fields(fields)) => fields.iter_mut().map(|(_, part)| part).collect(),
            Some(Shape::Sequence { passes, item }) => vec![passes, item],
            Some(Shape::Closure { .. }) | None => Vec::new(),
        };
        for part in parts {
            *part = if depth == 0 { UNIFORM } else { self.assuming_to_depth(*part, call, depth - 1) };
        }
        self.shapes.extend(shape.map(|shape| (whole, shape)));
        whole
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

    /// For each marked node, the input that marked it.
    pub fn marks(&self) -> Vec<Option<Node>> {
        let mut users = vec![Vec::new(); self.inputs.len()];
        for (node, inputs) in self.inputs.iter().enumerate() {
            inputs.iter().for_each(|input| users[*input].push(node));
        }
        let mut marks = vec![None; users.len()];
        let mut pending = VecDeque::from([(MARKED, UNIFORM)]);
        while let Some((node, from)) = pending.pop_front() {
            if marks[node].is_none() {
                marks[node] = Some(from);
                pending.extend(users[node].iter().map(|user| (*user, node)));
            }
        }
        marks
    }

    /// The labels on the way back from `node` to what marked it.
    pub fn trail(&self, marks: &[Option<Node>], node: Node) -> impl Iterator<Item = Step<'a>> {
        let nodes = std::iter::successors(marks[node].and(Some(node)), |node| marks[*node]);
        nodes.filter_map(|node| self.labels.get(&node).copied())
    }
}
