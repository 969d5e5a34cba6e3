//! Builds a kernel one statement at a time, folding operations on constants.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::*;

pub struct Builder {
    /// Its `body` is the innermost open one.
    pub kernel: Kernel,
    /// Where the next statement comes from.
    pub loc: LocId,
    outer: Vec<Body>,
    known_locs: FxHashMap<Loc, LocId>,
    known_regions: FxHashMap<Operand, RegionId>,
}

impl Builder {
    pub fn new(name: &'static str, loc: Loc, options: Options) -> Self {
        let kernel = Kernel {
            name,
            loc: LocId(0),
            options,
            block: None,
            most_threads: u32::MAX,
            params: Vec::new(),
            small_params: Vec::new(),
            globals: Vec::new(),
            largest_align: 1,
            smallest_cast: None,
            derived: Vec::new(),
            coarsening: None,
            tiles: None,
            body: Vec::new(),
            values: IndexVec::new(),
            cells: IndexVec::new(),
            regions: IndexVec::new(),
            labels: IndexVec::new(),
            sites: IndexVec::new(),
            locs: index_vec![loc],
            functions: IndexVec::new(),
        };
        Self::resume(kernel)
    }

    /// Goes on with a finished kernel, whose body is the open one.
    pub fn resume(kernel: Kernel) -> Self {
        let (known_locs, known_regions) = Default::default();
        Self { loc: kernel.loc, kernel, outer: Vec::new(), known_locs, known_regions }
    }

    pub fn intern(&mut self, loc: Loc) -> LocId {
        *self.known_locs.entry(loc).or_insert_with(|| self.kernel.locs.push(loc))
    }

    pub fn value(&mut self, ty: Scalar, name: Option<String>) -> Value {
        self.kernel.new_value(ty, name)
    }

    pub fn region(&mut self, name: Option<String>, layout: Layout, kind: RegionKind) -> RegionId {
        self.kernel.regions.push(Region { name, layout, kind, loc: self.loc })
    }

    pub fn label(&mut self, name: Option<&'static str>) -> Label {
        self.kernel.labels.push(LabelInfo { name })
    }

    pub fn site(&mut self, kind: SiteKind, render: Render) -> SiteId {
        let original = self.kernel.sites.next_idx();
        self.kernel.sites.push(Site { kind, loc: self.loc, render, original })
    }

    /// Appends to the innermost open body, unless that has ended in a jump.
    pub fn push(&mut self, kind: StmtKind) {
        self.push_with(kind, None);
    }

    pub fn push_with(&mut self, kind: StmtKind, fact: Option<Fact>) {
        if !self.kernel.body.last().is_some_and(|last| last.kind.is_jump()) {
            self.kernel.body.push(Stmt { kind, loc: self.loc, fact });
        }
    }

    pub fn jump_if(&mut self, cond: Operand, jump: StmtKind) {
        self.push(StmtKind::If { cond, then: vec![Stmt::new(jump, self.loc)], otherwise: Vec::new() });
    }

    /// Starts a nested body, which `close` gives back.
    pub fn open(&mut self) {
        self.outer.push(std::mem::take(&mut self.kernel.body));
    }

    pub fn close(&mut self) -> Body {
        std::mem::replace(&mut self.kernel.body, self.outer.pop().unwrap_or_default())
    }

    /// How many nested bodies are open.
    pub fn depth(&self) -> usize {
        self.outer.len()
    }

    pub fn op(&mut self, op: Op) -> Operand {
        let ty = self.kernel.result_of(&op);
        if let Some(word) = fold(&op) {
            return Operand::Const(Const { ty, word });
        }
        let value = self.value(ty, None);
        let region = match op {
            Op::Address(region) => Some(region),
            Op::Element { base, .. } | Op::Field { base, .. } => self.region_of(base),
            _ => None,
        };
        if let Some(region) = region {
            self.known_regions.insert(value.into(), region);
        }
        self.push(StmtKind::Let(value, op));
        value.into()
    }

    /// The region that `ptr` leads into, if this builder made it from the region's address.
    pub fn region_of(&self, ptr: Operand) -> Option<RegionId> {
        self.known_regions.get(&ptr).copied()
    }

    pub fn unary(&mut self, op: Unary, a: Operand) -> Operand {
        self.op(Op::Unary(op, a))
    }

    pub fn binary(&mut self, op: Binary, a: Operand, b: Operand) -> Operand {
        self.op(Op::Binary(op, a, b))
    }

    pub fn cast(&mut self, to: Scalar, a: Operand) -> Operand {
        if self.kernel.type_of(a) == to { a } else { self.op(Op::Cast(to, a)) }
    }

    pub fn load(&mut self, ty: Scalar, ptr: Operand) -> Operand {
        let value = self.value(ty, None);
        self.push(StmtKind::Load { values: vec![value], ptr });
        value.into()
    }

    /// Adds an effect whose results have these `types`, and gives them.
    pub fn effect(&mut self, effect: Effect, operands: &[Operand], types: &[Scalar]) -> Vec<Operand> {
        let results: Vec<_> = types.iter().map(|&ty| self.value(ty, None)).collect();
        self.push(StmtKind::Effect { effect, operands: operands.to_vec(), results: results.clone() });
        results.into_iter().map(Operand::Value).collect()
    }

    pub fn store(&mut self, ptr: Operand, value: Operand) {
        self.push(StmtKind::Store { ptr, values: vec![value] });
    }
}

/// The result of `op` if its operands are constants and the host works it out exactly as the GPU would.
#[inline]
pub fn fold(op: &Op) -> Option<u64> {
    use Operand::Const as C;
    match *op {
        Op::Unary(op, C(a)) if op.is_exact() => Some(eval::unary(op, a.ty, a.word)),
        Op::Binary(op, C(a), C(b)) if op.is_exact() => eval::binary(op, a.ty, a.word, b.word),
        Op::MulAdd(C(a), C(b), C(c)) => Some(eval::mul_add(a.ty, a.word, b.word, c.word)),
        Op::Packed(op, C(a), C(b), C(c)) => Some(eval::packed(op, a.ty, a.word, b.word, c.word)),
        Op::Int128(op, ref words) => {
            Some(eval::int128(op, [words[0].word()?, words[1].word()?, words[2].word()?, words[3].word()?]))
        }
        Op::Cast(to, C(a)) => Some(eval::cast(a.ty, to, a.word)),
        Op::Bitcast(_, C(a)) => Some(a.word),
        _ => None,
    }
}
