//! Decides which values are printed inside the expressions that use them, and where each cell is declared.
//!
//! Folding delays a computation until its use, so a cell read folds only if no `Set` of that cell can run in between,
//! and a load only if nothing can write memory in between. Statements are numbered in the order of the text.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use crate::analysis::definitions::{Definitions, StmtId};
use crate::ir::{Cell, Direction, Kernel, Op, Operand, Stmt, StmtKind, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Unused,
    /// The value may be printed inside its uses. Declaring a variable for it instead is always correct.
    Folded,
    Declared,
}

pub struct Folding {
    fates: IndexVec<Value, Fate>,
    /// The cells to declare at each statement.
    declarations: FxHashMap<*const Stmt, Vec<Cell>>,
}

#[derive(Clone, Copy)]
struct Uses {
    /// How often the text would be printed if it were folded.
    count: usize,
    /// Only statements before this number can run between the definition and a use.
    reach: StmtId,
    /// Whether a use is in a loop that the definition is outside of.
    repeated: bool,
}

impl Folding {
    pub fn new(kernel: &Kernel) -> Self {
        let definitions = Definitions::new(kernel);
        Self { fates: fates(&definitions), declarations: declarations(&definitions) }
    }

    pub fn fate(&self, value: Value) -> Fate {
        self.fates[value]
    }

    /// The cells that `stmt` is the first to mention, in the innermost body that holds all their mentions.
    pub fn declarations(&self, stmt: &Stmt) -> Vec<Cell> {
        self.declarations.get(&std::ptr::from_ref(stmt)).cloned().unwrap_or_default()
    }
}

fn fates(definitions: &Definitions<'_>) -> IndexVec<Value, Fate> {
    let Definitions { kernel, statements, nesting, .. } = definitions;
    let unused = Uses { count: 0, reach: StmtId::new(0), repeated: false };
    let mut fates = kernel.per_value(Fate::Declared);
    let mut uses = kernel.per_value(unused);
    let mut next_set = kernel.per_cell(statements.next_idx());
    let mut next_write = statements.next_idx();
    for (at, Stmt { kind, .. }) in statements.iter_enumerated().rev() {
        let mut decide = |value: Value, foldable: &dyn Fn(Uses) -> bool| {
            let own = uses[value];
            let (fate, passed_on) = match own.count {
                0 => (Fate::Unused, own),
                _ if foldable(own) => (Fate::Folded, own),
                _ => (Fate::Declared, Uses { count: 1, reach: at, repeated: false }),
            };
            fates[value] = fate;
            passed_on
        };
        let once = |uses: Uses| uses.count == 1 && !uses.repeated;
        let here = Uses { count: 1, reach: at, repeated: false };
        let inherited = match kind {
            StmtKind::Let(value, op) => {
                let name = &kernel[*value].name;
                decide(*value, &|uses| match op {
                    Op::Address(_) => true,
                    Op::Read(cell) => (name.is_none() || *name == kernel[*cell].name) && uses.reach <= next_set[*cell],
                    Op::Geometry(..) | Op::Element { .. } | Op::Field { .. } => name.is_none(),
                    _ => name.is_none() && once(uses),
                })
            }
            StmtKind::Load { values, .. } => match values[..] {
                [value] => {
                    decide(value, &|uses| kernel[value].name.is_none() && once(uses) && uses.reach <= next_write)
                }
                _ => Uses { count: values.len(), ..here },
            },
            StmtKind::Effect { results, .. } => {
                results.iter().for_each(|&value| _ = decide(value, &|_| false));
                here
            }
            StmtKind::Reserve { .. } => unused,
            // Each store is a statement of its own, and may change what a later one would load.
            StmtKind::Store { values, .. } if values.len() > 1 => Uses { reach: at + 1, ..here },
            // The C loop reads its bounds again on each iteration.
            StmtKind::For(_) => Uses { reach: nesting[at].end, ..here },
            _ => here,
        };
        let mut note = |operand: Operand, inherited: Uses| {
            let Operand::Value(value) = operand else { return };
            let entered =
                definitions.outwards(at).skip(1).take_while(|&outer| Some(outer) > definitions.defining[value]);
            let outermost_loop = entered.filter(|&outer| statements[outer].kind.as_loop().is_some()).last();
            let own = &mut uses[value];
            own.count = own.count.saturating_add(inherited.count);
            own.reach =
                own.reach.max(inherited.reach).max(outermost_loop.map_or(unused.reach, |outer| nesting[outer].end));
            own.repeated |= inherited.repeated || outermost_loop.is_some();
        };
        match kind {
            _ if inherited.count == 0 => {}
            StmtKind::For(counted) => {
                let up = matches!(counted.direction, Direction::Up { .. });
                note(counted.start, if up { here } else { inherited });
                note(counted.end, inherited);
                if let Direction::Up { step } = counted.direction {
                    note(step, inherited);
                }
            }
            _ => kind.for_each_operand(&mut |operand| note(operand, inherited)),
        }
        match kind {
            StmtKind::Set(cell, _) => next_set[*cell] = at,
            StmtKind::Store { .. } | StmtKind::Effect { .. } => next_write = at,
            // A load ahead of a loop is not folded past it, so that the loop can hide the load's latency.
            _ if kind.as_loop().is_some() => next_write = at,
            _ => {}
        }
    }
    fates
}

/// Places each cell's declaration in the innermost body that holds all its mentions. That may be a loop's body: every
/// path to a read sets the cell first, so such a cell carries nothing between iterations.
fn declarations(definitions: &Definitions<'_>) -> FxHashMap<*const Stmt, Vec<Cell>> {
    let Definitions { kernel, statements, nesting, .. } = definitions;
    let mut spans = kernel.per_cell(None);
    for (at, stmt) in statements.iter_enumerated() {
        if let StmtKind::Set(cell, _) | StmtKind::Let(_, Op::Read(cell)) = stmt.kind {
            spans[cell].get_or_insert((at, at)).1 = at;
        }
    }
    let mut declarations: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (cell, span) in spans.into_iter_enumerated() {
        let Some((first, last)) = span else { continue };
        let holds_last =
            |&at: &StmtId| definitions.outwards(last).any(|other| nesting[other].parent == nesting[at].parent);
        if let Some(at) = definitions.outwards(first).find(holds_last) {
            declarations.entry(std::ptr::from_ref(statements[at])).or_default().push(cell);
        }
    }
    declarations
}
