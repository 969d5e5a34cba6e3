//! Wait placement: lets each `wgmma` run until something needs its registers or its stage.
//!
//! ```text
//! loop {                             loop {
//!                                      Wait(1)
//!   Next(p) has_step           =>      Next(p) has_step           and `p` lags
//!   Product(p) &sum                    Product(p) &sum
//! }                                  }
//!                                    Wait(0) &sum
//!                                    Close(p)
//! x = load &sum                      x = load &sum
//! ```
//!
//! Products finish in order, and a wait says how many may go on. So a forward dataflow analysis tracks the *age* of all that
//! is in use: the fewest products, on any path, that have started since the last one to use it.
//!
//! A pipeline is also closed after its last use, so that its producer can start on its next run. `mma.sync` finishes at
//! once, and needs only that.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::registers::{reaches, touches, zeroed};
use super::{escapes, operation, rebuilt, split, uses_tiles};
use crate::analysis::pointers::Pointers;
use crate::analysis::uniformity::strict::Uniform;
use crate::ir::*;

/// Older products count as this old, which only makes a wait stricter.
const OLDEST: u32 = 4;

/// With fewer stages, keeping one back would leave none to load ahead into.
const STAGES_TO_LAG: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Held {
    /// A region, and the offset and words of a sum in it.
    Sum(RegionId, u64, u32),
    /// A left factor in registers.
    Factor,
    Stage(PipelineId),
    /// The one before the pipeline's latest.
    EarlierStage(PipelineId),
}

/// The age of all that running products hold. `None` where control cannot reach.
type State = Option<BTreeMap<Held, u32>>;

pub fn run(kernel: &mut Kernel, staging: Staging) {
    let Some(tiles) = &mut kernel.tiles else { return };
    tiles.staging = Some(staging);
    let uniform = Uniform::new(kernel);
    let (head, tail) = split(&kernel.body);
    kernel.body = [&with_closes(head, &uniform), tail].concat();
    if !staging.uses_wgmma {
        return;
    }
    let before = kernel.clone();
    let (head, tail) = split(&before.body);
    let (pointers, uniform) = (Pointers::new(&before), Uniform::new(&before));
    let may_lag = staging.stages >= STAGES_TO_LAG;
    let mut factors = Vec::new();
    walk(head, &mut |stmt| {
        if let StmtKind::Effect { effect: Effect::Tile(TileOp::Product(_)), operands, .. } = &stmt.kind {
            factors.extend(operands.get(1).and_then(|&a| pointers.place(a)).map(|place| place.region));
        }
    });
    let mut placer = Placer { kernel, pointers, factors, uniform, may_lag, landings: FxHashMap::default() };
    // The first round finds the pipelines that lag.
    placer.body(head, &mut Some(BTreeMap::new()));
    let mut state = Some(BTreeMap::new());
    let mut body = placer.body(head, &mut state);
    placer.wait(&mut state, &|_| true, head.last().map_or(before.loc, |last| last.loc), &mut body);
    kernel.body = [&body, tail].concat();
}

fn with_closes(body: &[Stmt], uniform: &Uniform<'_>) -> Body {
    let mut closes = vec![Vec::new(); body.len()];
    for stmt in body {
        let Some(TileOp::Open(pipeline)) = stmt.kind.tile_op() else { continue };
        let uses = |kind: &StmtKind| match kind.tile_op() {
            Some(TileOp::Next(used)) => used == pipeline,
            Some(TileOp::Product(product)) => product.staged().any(|staged| staged.pipeline == pipeline),
            _ => false,
        };
        let last = body.iter().rposition(|stmt| contains(std::slice::from_ref(stmt), &uses));
        if let Some(last) = last.filter(|&last| escapes(&body[last]).iter().all(|jump| uniform.is(jump))) {
            closes[last].push(operation(TileOp::Close(pipeline), Vec::new(), body[last].loc));
        }
    }
    let copy = |stmt| rebuilt(stmt, &mut |inner| with_closes(inner, uniform));
    body.iter().zip(closes).flat_map(|(stmt, closes)| [copy(stmt)].into_iter().chain(closes)).collect()
}

fn join(into: &mut State, other: State) {
    for (held, age) in other.iter().flatten() {
        into.get_or_insert_default().entry(*held).and_modify(|known| *known = (*known).min(*age)).or_insert(*age);
    }
    *into = into.take().or(other);
}

struct Placer<'a, 'k> {
    kernel: &'a mut Kernel,
    pointers: Pointers,
    /// The regions that hold a factor of any product.
    factors: Vec<RegionId>,
    uniform: Uniform<'k>,
    may_lag: bool,
    /// What the jumps so far bring to a label, and whether they continue it.
    landings: FxHashMap<(Label, bool), State>,
}

impl Placer<'_, '_> {
    fn body(&mut self, body: &[Stmt], state: &mut State) -> Body {
        let mut out = Vec::new();
        for stmt in body {
            match stmt.kind.tile_op() {
                Some(op) => self.tile_op(op, stmt, state, &mut out),
                None if uses_tiles(stmt) => {
                    let copy = self.nested(stmt, state, &mut out);
                    out.push(copy);
                }
                None => self.plain(stmt, state, &mut out),
            }
        }
        out
    }

    /// Waits for all that is `needed`, and so for all that is older.
    fn wait(&mut self, state: &mut State, needed: &dyn Fn(Held) -> bool, loc: LocId, out: &mut Body) {
        let Some(ages) = state else { return };
        let Some(running) = ages.iter().filter(|(held, _)| needed(**held)).map(|(_, &age)| age).min() else { return };
        let done = ages.iter().filter(|(_, age)| **age >= running);
        let sums = done.flat_map(|(&held, _)| self.sum(held, loc, out)).flatten().collect();
        ages.retain(|_, age| *age < running);
        out.push(operation(TileOp::Wait(running), sums, loc));
    }

    /// The operands that name a sum.
    fn sum(&mut self, held: Held, loc: LocId, out: &mut Body) -> Option<[Operand; 2]> {
        let Held::Sum(region, offset, words) = held else { return None };
        let base = self.kernel.compute(Op::Address(region), loc, out);
        let first = Op::Element { base, index: Operand::usize(offset / 4), element: Layout::Scalar(Scalar::F32) };
        Some([self.kernel.compute(first, loc, out), Operand::usize(words.into())])
    }

    /// Precedes a loop whose products on a sum run across its iterations. Otherwise ptxas may move the sum's first value
    /// into place inside the loop, and then wait for every product (its remark C7515).
    fn settle(&mut self, held: Held, loc: LocId, out: &mut Body) {
        let Held::Sum(region, ..) = held else { return };
        let last = out.iter().rfind(|stmt| touches(self.kernel, &self.pointers, stmt, region));
        let is_zero = last.is_some_and(|last| zeroed(self.kernel, &self.pointers, &last.kind).is_some());
        let sum = self.sum(held, loc, out);
        out.extend(sum.map(|sum| operation(TileOp::Settle { is_zero }, sum.into(), loc)));
    }

    /// A statement with no tile operation. Only some threads may enter its bodies, so no wait goes into them.
    fn plain(&mut self, stmt: &Stmt, state: &mut State, out: &mut Body) {
        let (jumps, mut regions) = (escapes(stmt), Vec::new());
        walk(std::slice::from_ref(stmt), &mut |inner| {
            regions.extend(reaches(self.kernel, &self.pointers, &inner.kind))
        });
        let splits = jumps.iter().any(|jump| !self.uniform.is(jump));
        let touches_factor = regions.iter().any(|at| at.is_none_or(|at| self.factors.contains(&at)));
        let needed = |held| match held {
            Held::Sum(region, ..) => regions.iter().any(|at| at.is_none_or(|at| at == region)),
            // If any such factor is made while another is in use, ptxas waits for every product (its remark C7513).
            Held::Factor => touches_factor,
            Held::Stage(_) | Held::EarlierStage(_) => false,
        };
        self.wait(state, &|held| splits || needed(held), stmt.loc, out);
        for jump in jumps {
            if let StmtKind::Break(label) | StmtKind::Continue(label) = jump.kind {
                let continues = matches!(jump.kind, StmtKind::Continue(_));
                join(self.landings.entry((label, continues)).or_default(), state.clone());
            }
        }
        if stmt.kind.is_jump() {
            *state = None;
        }
        out.push(stmt.clone());
    }

    fn nested(&mut self, stmt: &Stmt, state: &mut State, out: &mut Body) -> Stmt {
        let (outside, mut entry) = (state.clone().unwrap_or_default(), state.take());
        let Some((label, _)) = stmt.kind.as_loop() else {
            let copy = rebuilt(stmt, &mut |inner| {
                let mut end = entry.clone();
                let inner = self.body(inner, &mut end);
                join(state, end);
                inner
            });
            if let StmtKind::Block { label, .. } = stmt.kind {
                join(state, self.landings.remove(&(label, false)).flatten());
            }
            return copy;
        };
        loop {
            let (mut end, mut next) = (entry.clone(), entry.clone());
            let copy = rebuilt(stmt, &mut |inner| self.body(inner, &mut end));
            join(&mut next, end);
            join(&mut next, self.landings.remove(&(label, true)).flatten());
            *state = self.landings.remove(&(label, false)).flatten();
            if next == entry {
                let entering = entry.iter().flatten().map(|(&held, _)| held).filter(|held| !outside.contains_key(held));
                entering.for_each(|held| self.settle(held, stmt.loc, out));
                join(state, next.filter(|_| matches!(stmt.kind, StmtKind::For(_))));
                return copy;
            }
            entry = next;
        }
    }

    fn tile_op(&mut self, op: TileOp, stmt: &Stmt, state: &mut State, out: &mut Body) {
        match op {
            TileOp::Product(product) => return self.product(product, stmt, state, out),
            TileOp::Open(pipeline) | TileOp::Close(pipeline) => {
                let stages = [Held::Stage(pipeline), Held::EarlierStage(pipeline)];
                self.wait(state, &|held| stages.contains(&held), stmt.loc, out);
            }
            TileOp::Next(pipeline) => {
                let (latest, earlier) = (Held::Stage(pipeline), Held::EarlierStage(pipeline));
                let is_held = state.as_ref().is_some_and(|ages| ages.contains_key(&latest));
                let Some(Tiles { pipelines, .. }) = &mut self.kernel.tiles else { return };
                pipelines[pipeline].lags |= is_held && self.may_lag && !pipelines[pipeline].is_single;
                let lags = pipelines[pipeline].lags;
                self.wait(state, &|held| held == earlier || held == latest && !lags, stmt.loc, out);
                if let Some(ages) = state
                    && let Some(age) = ages.remove(&latest)
                {
                    ages.insert(earlier, age);
                }
            }
            _ => return self.plain(stmt, state, out),
        }
        out.push(stmt.clone());
    }

    fn product(&mut self, product: Product, stmt: &Stmt, state: &mut State, out: &mut Body) {
        let (StmtKind::Effect { operands, .. }, Some(tiles)) = (&stmt.kind, &self.kernel.tiles) else { return };
        let words = product.sum.rows * product.sum.columns / tiles.threads;
        let sum = self.pointers.place(operands[0]).and_then(|at| Some(Held::Sum(at.region, at.offset?, words)));
        let factor = operands.get(1).map(|&a| self.pointers.place(a).map(|_| Held::Factor));
        let registers: Option<Vec<_>> = [sum].into_iter().chain(factor).collect();
        // A running product may be followed by another on its sum, but not by one that writes the sum afresh.
        let is_unknown = registers.is_none();
        self.wait(state, &|held| is_unknown || !product.adds && Some(held) == sum, stmt.loc, out);
        out.push(stmt.clone());
        let Some(registers) = registers else {
            return out.push(operation(TileOp::Wait(0), vec![operands[0], Operand::usize(words.into())], stmt.loc));
        };
        let Some(ages) = state else { return };
        ages.values_mut().for_each(|age| *age = OLDEST.min(*age + 1));
        let stages = product.staged().map(|staged| Held::Stage(staged.pipeline));
        ages.extend(registers.into_iter().chain(stages).map(|held| (held, 0)));
    }
}
