//! Decides which values are printed inside the expressions that use them, and where each cell is declared.
//!
//! Folding delays a computation until its use, so a cell read folds only if no `Set` of that cell can run in between,
//! and a load only if nothing can write memory in between. Statements are numbered in the order of the text.

use rustc_hash::FxHashMap;

use crate::ir::{Cell, Direction, Kernel, Op, Operand, Stmt, StmtKind, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Unused,
    /// May be folded. Declaring it all the same is always right.
    Folded,
    Declared,
}

pub struct Folding {
    fates: Vec<Fate>,
    /// The cells to declare at each statement.
    declarations: FxHashMap<*const Stmt, Vec<Cell>>,
}

struct Numbered<'k> {
    stmt: &'k Stmt,
    /// The statement that holds this one, and which of its bodies does.
    parent: Option<(usize, usize)>,
    /// The number after those of this statement and all inside it.
    end: usize,
}

#[derive(Clone, Copy, Default)]
struct Uses {
    /// How often the text would be printed if it were folded.
    count: usize,
    /// Only statements before this number can run between the definition and a use.
    reach: usize,
    /// Whether a use is in a loop that the definition is outside of.
    repeated: bool,
}

impl Folding {
    pub fn new(kernel: &Kernel) -> Self {
        let mut stmts = Vec::new();
        number(&kernel.body, None, &mut stmts);
        Self { fates: fates(kernel, &stmts), declarations: declarations(kernel, &stmts) }
    }

    pub fn fate(&self, value: Value) -> Fate {
        self.fates[value.index()]
    }

    /// The cells that `stmt` is the first to mention, in the innermost body that holds all their mentions.
    pub fn declarations(&self, stmt: &Stmt) -> Vec<Cell> {
        self.declarations.get(&std::ptr::from_ref(stmt)).cloned().unwrap_or_default()
    }
}

fn number<'k>(body: &'k [Stmt], parent: Option<(usize, usize)>, all: &mut Vec<Numbered<'k>>) {
    for stmt in body {
        let at = all.len();
        all.push(Numbered { stmt, parent, end: 0 });
        stmt.kind.bodies().enumerate().for_each(|(which, inner)| number(inner, Some((at, which)), all));
        all[at].end = all.len();
    }
}

/// The statement numbered `at`, then each that encloses it.
fn outwards(stmts: &[Numbered<'_>], at: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(at), |&at| stmts[at].parent.map(|(parent, _)| parent))
}

fn is_loop(kind: &StmtKind) -> bool {
    matches!(kind, StmtKind::Loop { .. } | StmtKind::For(_))
}

fn fates(kernel: &Kernel, stmts: &[Numbered<'_>]) -> Vec<Fate> {
    let mut defined = vec![0; kernel.values.len()];
    for (at, numbered) in stmts.iter().enumerate() {
        match &numbered.stmt.kind {
            StmtKind::Let(value, _) => defined[value.index()] = at,
            StmtKind::Load { values, .. } => values.iter().for_each(|value| defined[value.index()] = at),
            _ => {}
        }
    }
    let mut fates = vec![Fate::Declared; kernel.values.len()];
    let mut uses = vec![Uses::default(); kernel.values.len()];
    let mut next_set = vec![usize::MAX; kernel.cells.len()];
    let mut next_write = usize::MAX;
    for (at, numbered) in stmts.iter().enumerate().rev() {
        let kind = &numbered.stmt.kind;
        let mut decide = |value: Value, foldable: &dyn Fn(Uses) -> bool| {
            let own = uses[value.index()];
            let (fate, passed_on) = match own.count {
                0 => (Fate::Unused, own),
                _ if foldable(own) => (Fate::Folded, own),
                _ => (Fate::Declared, Uses { count: 1, reach: at, repeated: false }),
            };
            fates[value.index()] = fate;
            passed_on
        };
        let once = |uses: Uses| uses.count == 1 && !uses.repeated;
        let here = Uses { count: 1, reach: at, repeated: false };
        let inherited = match kind {
            StmtKind::Let(value, op) => {
                let name = &kernel[*value].name;
                decide(*value, &|uses| match op {
                    Op::Address(_) => true,
                    Op::Read(cell) => {
                        (name.is_none() || *name == kernel[*cell].name) && uses.reach <= next_set[cell.index()]
                    }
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
            StmtKind::Effect(Some(value), _) => {
                decide(*value, &|_| false);
                here
            }
            StmtKind::Reserve { .. } => Uses::default(),
            // Each store is a statement of its own, and may change what a later one would load.
            StmtKind::Store { values, .. } if values.len() > 1 => Uses { reach: at + 1, ..here },
            // The C loop reads its bounds again on each pass.
            StmtKind::For(_) => Uses { reach: numbered.end, ..here },
            _ => here,
        };
        let mut note = |operand: Operand, inherited: Uses| {
            let Operand::Value(value) = operand else { return };
            let entered = outwards(stmts, at).skip(1).take_while(|&outer| outer > defined[value.index()]);
            let outermost_loop = entered.filter(|&outer| is_loop(&stmts[outer].stmt.kind)).last();
            let own = &mut uses[value.index()];
            own.count = own.count.saturating_add(inherited.count);
            own.reach = own.reach.max(inherited.reach).max(outermost_loop.map_or(0, |outer| stmts[outer].end));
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
            StmtKind::Set(cell, _) => next_set[cell.index()] = at,
            StmtKind::Store { .. } | StmtKind::Effect(..) => next_write = at,
            // A load ahead of a loop is there to be in flight during it.
            _ if is_loop(kind) => next_write = at,
            _ => {}
        }
    }
    fates
}

/// Every path to a read sets the cell first, so a cell that only a loop's body mentions carries nothing between passes.
fn declarations(kernel: &Kernel, stmts: &[Numbered<'_>]) -> FxHashMap<*const Stmt, Vec<Cell>> {
    let mut spans: Vec<Option<(usize, usize)>> = vec![None; kernel.cells.len()];
    for (at, numbered) in stmts.iter().enumerate() {
        if let StmtKind::Set(cell, _) | StmtKind::Let(_, Op::Read(cell)) = numbered.stmt.kind {
            spans[cell.index()].get_or_insert((at, at)).1 = at;
        }
    }
    let mut declarations: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (cell, span) in spans.into_iter().enumerate() {
        let Some((first, last)) = span else { continue };
        let holds_last = |&at: &usize| outwards(stmts, last).any(|other| stmts[other].parent == stmts[at].parent);
        if let Some(at) = outwards(stmts, first).find(holds_last) {
            declarations.entry(std::ptr::from_ref(stmts[at].stmt)).or_default().push(Cell(cell as u32));
        }
    }
    declarations
}
