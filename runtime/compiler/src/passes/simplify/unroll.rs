//! Full loop unrolling, where that gives the indices of an array constant values.
//!
//! ```text
//! for k in 0..2 {                    p = Element(&places, 0)
//!   p = Element(&places, k)          a = load p
//!   a = load p                 =>    q = Element(&places, 1)
//! }                                  b = load q
//! ```
//!
//! Scalar replacement can then turn a local array into cells, and the entries of a constant or an argument into numbers,
//! so that the prover follows each by itself. No other loop is unrolled: the CUDA compiler does that well enough.
//!
//! Each copy of a check has a new site. Faults are worded from the sites of the source IR, so this runs only before that
//! is finished.

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::control::height;
use crate::analysis::definitions::Definitions;
use crate::analysis::pointers::Pointers;
use crate::ir::*;
use crate::passes::iteration;

const MOST_ITERATIONS: usize = 32;

/// The size of a statement that stays. One that will fold away has size 1.
const STATEMENT: usize = 8;

/// The largest that one loop may become, with the loops inside it.
const LARGEST_LOOP: usize = 320 * STATEMENT;

/// How much one body may grow in all. Much more would use up the prover's budget.
pub const ALLOWANCE: usize = 640 * STATEMENT;

/// Gives whether it unrolled a loop, and takes the growth out of `allowance`.
pub fn run(kernel: &mut Kernel, allowance: &mut usize) -> bool {
    if !contains(&kernel.body, &|kind| matches!(kind, StmtKind::For(counted) if counts(counted).is_some())) {
        return false;
    }
    let chosen = Survey::new(kernel).choose(allowance);
    if chosen.is_empty() {
        return false;
    }
    let mut body = std::mem::take(&mut kernel.body);
    expand(kernel, &mut body, &chosen);
    kernel.body = body;
    true
}

/// The values that the counter takes, if they are few and known.
fn counts(counted: &For) -> Option<Vec<Operand>> {
    let (Operand::Const(Const { ty, word }), Some(end)) = (counted.start, counted.end.word()) else { return None };
    let range = ty.integer(word)..ty.integer(end) + i128::from(counted.inclusive);
    let (most, constant) = (MOST_ITERATIONS + 1, |count| Operand::integer(ty, count));
    let counts: Vec<_> = match counted.direction {
        Direction::Up { step } => range.step_by(step.word()?.try_into().ok()?).take(most).map(constant).collect(),
        Direction::Down => range.rev().take(most).map(constant).collect(),
    };
    (counts.len() < most && !matches!(counted.unroll, Unroll::By(_))).then_some(counts)
}

struct Survey<'k> {
    kernel: &'k Kernel,
    pointers: Pointers,
    /// The values that are constants, or fixed addresses, once every loop in `growth` is unrolled.
    is_fixed: IndexVec<Value, bool>,
    /// For the counter of each loop that may be unrolled, what that adds to the size of the kernel.
    growth: FxHashMap<Value, usize>,
}

impl<'k> Survey<'k> {
    fn new(kernel: &'k Kernel) -> Self {
        let (pointers, is_fixed) = (Pointers::new(kernel), kernel.per_value(false));
        let mut survey = Self { kernel, pointers, is_fixed, growth: FxHashMap::default() };
        // Sizes are first worked out as if every short loop were unrolled, and then the loops that are too large drop out.
        survey.find_fixed(|_, counted| counts(counted).is_some());
        survey.measure(&kernel.body, 0);
        survey.find_fixed(|survey, counted| survey.growth.contains_key(&counted.counter));
        survey
    }

    fn is_fixed(&self, operand: Operand) -> bool {
        operand.value().is_none_or(|value| self.is_fixed[value])
    }

    fn find_fixed(&mut self, is_unrolled: fn(&Self, &For) -> bool) {
        walk(&self.kernel.body, &mut |stmt| match &stmt.kind {
            StmtKind::For(counted) => self.is_fixed[counted.counter] = is_unrolled(self, counted),
            StmtKind::Let(value, op) => {
                let mut is_fixed = !matches!(op, Op::Read(_) | Op::Geometry(..));
                op.for_each_operand(&mut |operand| is_fixed &= self.is_fixed(operand));
                self.is_fixed[*value] = is_fixed;
            }
            _ => {}
        });
    }

    /// The size of `body` with its loops unrolled. One with an effect counts as too large to copy.
    fn measure(&mut self, body: &[Stmt], depth: usize) -> usize {
        let mut total = 0usize;
        for Stmt { kind, .. } in body {
            // Unrolling may put each body in one more block.
            let inner = kind.bodies().map(|inner| self.measure(inner, depth + 2)).fold(0, usize::saturating_add);
            let size = match kind {
                StmtKind::Effect { .. } => usize::MAX,
                StmtKind::Let(value, _) if self.is_fixed[*value] => 1,
                StmtKind::Check { ok, .. } if self.is_fixed(*ok) => 1,
                StmtKind::Load { ptr, .. } | StmtKind::Store { ptr, .. } if self.private(*ptr).is_some() => 1,
                StmtKind::For(counted) => match counts(counted).map(|counts| inner.saturating_mul(counts.len())) {
                    Some(size) if size <= LARGEST_LOOP && depth + 2 * height(&counted.body) + 2 <= MAX_NESTING => {
                        self.growth.insert(counted.counter, size.saturating_sub(inner));
                        size.max(inner)
                    }
                    _ => inner.saturating_add(STATEMENT),
                },
                _ => inner.saturating_add(STATEMENT),
            };
            total = total.saturating_add(size);
        }
        total
    }

    /// The region that `ptr` leads into, if it is a local, a constant or an argument.
    fn private(&self, ptr: Operand) -> Option<RegionId> {
        let region = self.pointers.place(ptr)?.region;
        let kind = &self.kernel[region].kind;
        matches!(kind, RegionKind::Local | RegionKind::Constant(_) | RegionKind::Argument).then_some(region)
    }

    /// The counters of the loops to unroll. An array gets all the loops that it needs, or none.
    fn choose(&self, allowance: &mut usize) -> FxHashSet<Value> {
        let (kernel, definitions) = (self.kernel, Definitions::new(self.kernel));
        let (mut accesses, mut stays) = (kernel.per_region(Vec::new()), self.pointers.escapes.clone());
        let (mut has_positions, mut cooperates) = (kernel.per_region(false), false);
        for Stmt { kind, .. } in &definitions.statements {
            cooperates |= kind.properties().is_some_and(|effect| effect.meets.is_some());
            let (StmtKind::Load { ptr, .. } | StmtKind::Store { ptr, .. }) = *kind else { continue };
            let Some(region) = self.private(ptr) else { continue };
            has_positions[region] |= kind.results().iter().any(|&value| !kernel[value].ty.is_float());
            if self.is_fixed(ptr) { accesses[region].push(ptr) } else { stays[region] = true }
        }
        let mut chosen = FxHashSet::default();
        let mut marked = kernel.per_value(false);
        for (region, accesses) in accesses.into_iter_enumerated() {
            // An array of floats hides little from the prover. It only matters to the passes that merge threads, and those
            // leave a kernel alone if its threads cooperate.
            let gains = match kernel[region].kind {
                RegionKind::Local => !stays[region] && (has_positions[region] || !cooperates),
                _ => has_positions[region],
            };
            if !gains {
                continue;
            }
            let origins = definitions.mark(accesses, &mut marked);
            let needed = || origins.iter().filter_map(|value| self.growth.get_key_value(value));
            match allowance.checked_sub(needed().map(|(_, growth)| growth).sum()) {
                Some(left) => {
                    *allowance = left;
                    chosen.extend(needed().map(|(&counter, _)| counter));
                }
                None => origins.iter().for_each(|&value| marked[value] = false),
            }
        }
        chosen
    }
}

/// Unrolls the loops whose counters are `chosen`, the innermost first.
fn expand(kernel: &mut Kernel, body: &mut Body, chosen: &FxHashSet<Value>) {
    for mut stmt in std::mem::take(body) {
        stmt.kind.bodies_mut().for_each(|inner| expand(kernel, inner, chosen));
        let counted = match &stmt.kind {
            StmtKind::For(counted) if chosen.contains(&counted.counter) => counted,
            _ => {
                body.push(stmt);
                continue;
            }
        };
        let mut iterations = Vec::new();
        for number in counts(counted).expect("only a loop with known counts is chosen") {
            iterations.extend(iteration::copy(
                kernel,
                counted,
                stmt.loc,
                [(counted.counter.into(), number)].into_iter().collect(),
            ));
        }
        body.push(Stmt::new(StmtKind::Block { label: counted.label, body: iterations }, stmt.loc));
    }
}
