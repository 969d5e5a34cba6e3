//! The IR verifier: checks the invariants that every pass may rely on and must keep. A failure is a bug in warpsmith.

use index_vec::IndexVec;

use crate::analysis::reaching::unset_cells;
use crate::ir::*;

type Checked<T = ()> = Result<T, String>;

/// Gives the first broken invariant, with the statement that breaks it.
pub fn verify(kernel: &Kernel) -> Result<(), String> {
    let mut verifier = Verifier {
        kernel,
        defined: kernel.per_value(false),
        visible: kernel.per_value(false),
        scope: Vec::new(),
        labels_seen: vec![false; kernel.labels.len()],
        sites_seen: vec![false; kernel.sites.len()],
        enclosing: Vec::new(),
        function: None,
        owners: kernel.per_region(None),
    };
    kernel.params.iter().try_for_each(|param| verifier.param(*param).map_err(|why| format!("{why}: {param:?}")))?;
    for (index, region) in kernel.regions.iter().enumerate() {
        verifier.region(region).map_err(|why| format!("{why}: region r{index}"))?;
    }
    for (value, formula) in kernel.derived_params() {
        require(verifier.formula(formula)? == kernel[value].ty, "a derived parameter has the wrong type")?;
    }
    verifier.body(&kernel.body, 0)?;
    for (id, function) in kernel.functions.iter_enumerated() {
        verifier.function(id).map_err(|why| format!("{why}, in function f{}.{}", id.0, function.name))?;
    }
    kernel.functions.indices().try_for_each(|id| cells_are_set(&kernel.as_function(id)))?;
    cells_are_set(kernel)
}

fn cells_are_set(kernel: &Kernel) -> Checked {
    match unset_cells(kernel).first() {
        Some(cell) => Err(format!("cell c{} is read on a path that does not set it", cell.0)),
        None => Ok(()),
    }
}

fn require(holds: bool, otherwise: &str) -> Checked {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

fn entry<T>(table: &[T], index: usize) -> Checked<&T> {
    table.get(index).ok_or_else(|| "an id is outside its table".into())
}

/// Marks an id that may occur once.
fn once(seen: &mut [bool], index: usize, otherwise: &str) -> Checked {
    require(!*entry(seen, index)?, otherwise)?;
    seen[index] = true;
    Ok(())
}

fn is_number(ty: Scalar) -> bool {
    ty.is_integer() || ty.is_float()
}

/// Narrowing makes an `I32` of a `U64` that is proven small.
fn is_index(ty: Scalar) -> bool {
    matches!(ty, Scalar::U64 | Scalar::I32)
}

fn is_bits(ty: Scalar) -> bool {
    ty.is_integer() || ty == Scalar::Bool
}

fn unary_accepts(op: Unary, ty: Scalar) -> bool {
    match op {
        Unary::Neg => is_number(ty),
        Unary::Not => is_bits(ty),
        Unary::FromHalf(_) => ty == Scalar::U16,
        Unary::ToHalf(_) => ty == Scalar::F32,
        Unary::CountOnes | Unary::LeadingZeros | Unary::TrailingZeros | Unary::ReverseBits => ty.is_integer(),
        Unary::Math(Math::FastExp | Math::FastExp2 | Math::FastLn | Math::FastSin | Math::FastCos | Math::FastTanh) => {
            ty == Scalar::F32
        }
        _ => ty.is_float(),
    }
}

fn binary_accepts(op: Binary, a: Scalar, b: Scalar) -> bool {
    use Binary::*;
    match op {
        Shl | Shr => a.is_integer() && b.is_integer(),
        _ if a != b => false,
        Add | Sub | Mul | Div | Rem | Min | Max => is_number(a),
        And | Or | Xor => is_bits(a),
        Eq | Ne | Lt | Le | Gt | Ge => a != Scalar::Ptr,
        AddOverflows | SubOverflows | MulOverflows | MulHigh => a.is_integer(),
        FastDiv => a == Scalar::F32,
        Copysign | Powf | Atan2 | Hypot => a.is_float(),
    }
}

struct Verifier<'a> {
    kernel: &'a Kernel,
    defined: IndexVec<Value, bool>,
    visible: IndexVec<Value, bool>,
    scope: Vec<Value>,
    labels_seen: Vec<bool>,
    sites_seen: Vec<bool>,
    /// Each enclosing label, and whether it is a loop's.
    enclosing: Vec<(Label, bool)>,
    /// The function that is being checked, or `None` for the kernel's own body.
    function: Option<FunctionId>,
    /// The `function` that first took each local region's address.
    owners: IndexVec<RegionId, Option<Option<FunctionId>>>,
}

impl Verifier<'_> {
    fn function(&mut self, id: FunctionId) -> Checked {
        let Function { params, results, body, .. } = &self.kernel[id];
        self.function = Some(id);
        self.scope.drain(..).for_each(|value| self.visible[value] = false);
        params.iter().try_for_each(|&value| self.define(value).map(drop))?;
        require(!results.contains(&Scalar::Ptr), "a result is a pointer")?;
        self.body(body, 0)
    }

    /// Checks that a statement, which is otherwise valid, may stand in the body that it is in.
    fn placement(&mut self, kind: &StmtKind) -> Checked {
        if let StmtKind::Let(_, Op::Address(region)) = *kind
            && self.kernel[region].kind == RegionKind::Local
        {
            let owner = *self.owners[region].get_or_insert(self.function);
            require(owner == self.function, "a local region is in two bodies")?;
        }
        require(self.function.is_none() || self.kernel.suits_function(kind), "a function cannot hold this")
    }

    fn define(&mut self, value: Value) -> Checked<Scalar> {
        once(&mut self.defined.raw, value.index(), "a value is defined twice")?;
        self.visible[value] = true;
        self.scope.push(value);
        Ok(self.kernel[value].ty)
    }

    fn operand(&self, operand: Operand) -> Checked<Scalar> {
        match operand {
            Operand::Value(value) => require(*entry(&self.visible.raw, value.index())?, "a value is not in scope")?,
            Operand::Const(Const { ty, word }) => {
                require(word & !ty.mask() == 0 && (ty != Scalar::Ptr || word == 0), "a constant is outside its type")?;
            }
        }
        Ok(self.kernel.type_of(operand))
    }

    fn param(&mut self, param: Param) -> Checked {
        let kind = |region: RegionId| entry(&self.kernel.regions.raw, region.index()).map(|region| &region.kind);
        let fits = match param {
            Param::Scalar(value) => self.define(value)? != Scalar::Ptr,
            Param::Array(region) => *kind(region)? == RegionKind::Argument,
            Param::Entry { value, region, word } => {
                let is_inside =
                    *kind(region)? == RegionKind::Argument && word < self.kernel[region].layout.scalar_count();
                self.define(value)? != Scalar::Ptr && is_inside
            }
            Param::Single(region) => matches!(kind(region)?, RegionKind::Buffer { .. }),
            Param::Slice { region, len } => {
                matches!(kind(region)?, RegionKind::Buffer { .. }) && is_index(self.define(len)?)
            }
        };
        require(fits, "a parameter has the wrong type or region")
    }

    fn region(&self, region: &Region) -> Checked {
        match &region.kind {
            RegionKind::Constant(words) => {
                require(words.len() as u64 == region.layout.scalar_count(), "the words do not match the layout")
            }
            RegionKind::Shared { lens } => {
                lens.iter().try_for_each(|len| require(self.formula(len)?.is_integer(), "a length is not an integer"))
            }
            _ => Ok(()),
        }
    }

    /// Only the parameters are in scope when this runs.
    fn formula(&self, formula: &Formula) -> Checked<Scalar> {
        let (fits, ty) = match formula {
            Formula::Const(constant) => (true, self.operand(Operand::Const(*constant))?),
            Formula::Param(value) => (true, self.operand((*value).into())?),
            Formula::BlockDim(_) | Formula::GridDim(_) => (true, Scalar::U64),
            Formula::Unary(op, a) => self.formula(a).map(|a| (unary_accepts(*op, a), op.result(a)))?,
            Formula::Binary(op, a, b) => {
                let a = self.formula(a)?;
                (binary_accepts(*op, a, self.formula(b)?), op.result(a))
            }
            Formula::Select(cond, a, b) => {
                let a = self.formula(a)?;
                (self.formula(cond)? == Scalar::Bool && a == self.formula(b)?, a)
            }
            Formula::Cast(to, a) => self.formula(a).map(|_| (to.is_integer(), *to))?,
            Formula::Multiplier(a) => self.formula(a).map(|ty| (matches!(ty, Scalar::U32 | Scalar::U64), ty))?,
        };
        require(fits && is_bits(ty), "a formula has the wrong types").map(|()| ty)
    }

    fn body(&mut self, body: &[Stmt], depth: usize) -> Checked {
        require(depth <= MAX_NESTING, "bodies nest too deeply")?;
        for (at, stmt) in body.iter().enumerate() {
            let loc = entry(&self.kernel.locs.raw, stmt.loc.index())?;
            let (scope, enclosing) = (self.scope.len(), self.enclosing.len());
            require(at + 1 == body.len() || !stmt.kind.is_jump(), "a jump is not last in its body")
                .and_then(|()| self.statement(&stmt.kind))
                .and_then(|()| self.placement(&stmt.kind))
                .and_then(|()| require(self.fact_suits(stmt), "a fact is not of this kind of statement"))
                .map_err(|why| format!("{why}: `{}` at {loc}", Head(self.kernel, &stmt.kind)))?;
            for inner in stmt.kind.bodies() {
                self.body(inner, depth + 1)?;
                self.scope.drain(scope..).for_each(|value| self.visible[value] = false);
            }
            self.enclosing.truncate(enclosing);
        }
        Ok(())
    }

    fn statement(&mut self, kind: &StmtKind) -> Checked {
        let mut operands = Ok(());
        kind.for_each_operand(&mut |operand| {
            if let Err(why) = self.operand(operand) {
                operands = Err(why);
            }
        });
        operands?;
        let kernel = self.kernel;
        let ty = |operand: &Operand| kernel.type_of(*operand);
        let well_typed = match kind {
            StmtKind::Let(value, Op::Geometry(..)) => is_index(self.define(*value)?),
            StmtKind::Let(value, op) => self.accepts(op)? && self.define(*value)? == kernel.result_of(op),
            StmtKind::Set(cell, operand) => entry(&kernel.cells.raw, cell.index())?.ty == ty(operand),
            StmtKind::Load { values, ptr } => {
                access(&values.iter().map(|value| self.define(*value)).collect::<Result<Vec<_>, _>>()?)?;
                ty(ptr) == Scalar::Ptr
            }
            StmtKind::Store { ptr, values } => {
                access(&values.iter().map(ty).collect::<Vec<_>>())?;
                ty(ptr) == Scalar::Ptr
            }
            StmtKind::Effect { effect, operands, results } => {
                let types = results.iter().map(|value| self.define(*value)).collect::<Result<Vec<_>, _>>()?;
                match *effect {
                    Effect::Print(site) => {
                        once(&mut self.sites_seen, site.index(), "a site is in two statements")?;
                        require(operands.len() <= MAX_PRINT_WORDS, "a print carries too many words")?;
                    }
                    Effect::Fault(site) => {
                        let (place, args) = operands.split_at_checked(2).ok_or("a fault names no thread")?;

                        let fits = self.fault(site, args)? && place.iter().all(|index| ty(index) == Scalar::U32);
                        require(
                            fits && (kernel.coarsening.is_some() || kernel.tiles.is_some()),
                            "a fault names no thread",
                        )?;
                    }
                    Effect::Ptx(assembly) => {
                        require(assembly.suits(operands, types.len()), "PTX names a missing operand")?
                    }
                    Effect::Call { function, touches_memory } => {
                        let callee = entry(&kernel.functions.raw, function.index())?;
                        require(self.function.is_none_or(|caller| function < caller), "a callee is not earlier")?;
                        let takes = callee.params.iter().map(|&param| kernel.values.get(param).map(|param| param.ty));
                        let fits = takes.eq(operands.iter().map(ty).map(Some)) && types == callee.results;
                        require(fits, "a call does not fit its function")?;
                        let passes_pointer = operands.iter().any(|operand| ty(operand) == Scalar::Ptr);
                        require(touches_memory || !passes_pointer, "a call hides its accesses")?;
                    }
                    Effect::Tile(_) => {
                        require(kernel.tiles.is_some(), "a kernel without tiles has an operation on them")?
                    }
                    Effect::Results => {
                        let fits = |id: FunctionId| kernel[id].results.iter().copied().eq(operands.iter().map(ty));
                        require(self.function.is_some_and(fits), "results do not fit their function")?;
                    }
                    _ => {}
                }
                effect.properties().signature.accepts(&operands.iter().map(ty).collect::<Vec<_>>(), &types)
            }
            StmtKind::Check { ok, site, args } => self.fault(*site, args)? && ty(ok) == Scalar::Bool,
            StmtKind::Fail { site, args } => self.fault(*site, args)?,
            StmtKind::Reserve { .. } => return Err("a reservation is left".into()),
            StmtKind::If { cond, .. } => ty(cond) == Scalar::Bool,
            StmtKind::Block { label, .. } => return self.enter(*label, false),
            StmtKind::Loop { label, .. } => return self.enter(*label, true),
            StmtKind::For(counted) => {
                self.enter(counted.label, true)?;
                let counter = self.define(counted.counter)?;
                let steps = match counted.direction {
                    Direction::Up { step } => {
                        (ty(&step) == Scalar::U64 || [ty(&step), counter] == [Scalar::I32; 2]) && step.word() != Some(0)
                    }
                    Direction::Down => true,
                };
                steps && counter.is_integer() && counter == ty(&counted.start) && counter == ty(&counted.end)
            }
            StmtKind::Break(label) => {
                return require(
                    self.enclosing.iter().any(|outer| outer.0 == *label),
                    "the label does not enclose this",
                );
            }
            StmtKind::Continue(label) => {
                return require(self.enclosing.contains(&(*label, true)), "the label is not an enclosing loop's");
            }
            StmtKind::Return => true,
        };
        require(well_typed, "the types do not fit")
    }

    fn enter(&mut self, label: Label, is_loop: bool) -> Checked {
        self.enclosing.push((label, is_loop));
        once(&mut self.labels_seen, label.index(), "a label is on two statements")
    }

    fn fact_suits(&self, stmt: &Stmt) -> bool {
        match (stmt.fact, &stmt.kind) {
            (Some(Fact::Small), kind @ (StmtKind::Let(..) | StmtKind::For(_))) => {
                self.kernel[kind.results()[0]].ty.is_integer()
            }
            (None, _)
            | (Some(Fact::NeverFails), StmtKind::Check { .. } | StmtKind::Fail { .. })
            | (Some(Fact::Aligned), StmtKind::Load { .. } | StmtKind::Store { .. })
            | (Some(Fact::Ends), StmtKind::Loop { .. }) => true,
            _ => false,
        }
    }

    /// Gives whether the arguments have types that a fault can carry.
    fn fault(&mut self, site: SiteId, args: &[Operand]) -> Checked<bool> {
        once(&mut self.sites_seen, site.index(), "a site is in two statements")?;
        require(args.len() <= MAX_FAULT_WORDS, "a fault carries too many words")?;
        Ok(args.iter().all(|arg| self.kernel.type_of(*arg) != Scalar::Ptr))
    }

    fn accepts(&self, op: &Op) -> Checked<bool> {
        let ty = |operand: &Operand| self.kernel.type_of(*operand);
        Ok(match op {
            Op::Read(cell) => entry(&self.kernel.cells.raw, cell.index()).map(|_| true)?,
            Op::Address(region) => entry(&self.kernel.regions.raw, region.index()).map(|_| true)?,
            Op::Geometry(..) => true,
            Op::Unary(op, a) => unary_accepts(*op, ty(a)),
            Op::Binary(op, a, b) => binary_accepts(*op, ty(a), ty(b)),
            Op::Int128(_, words) => words.iter().all(|word| ty(word) == Scalar::U64),
            Op::MulAdd(a, b, c) => ty(a).is_float() && ty(a) == ty(b) && ty(a) == ty(c),
            Op::Packed(op, a, b, c) => op.accepts(ty(a)) && ty(a) == ty(b) && ty(a) == ty(c),
            Op::Select(cond, a, b) => ty(cond) == Scalar::Bool && ty(a) == ty(b),
            Op::Cast(to, a) => is_number(*to) && ty(a) != Scalar::Ptr,
            Op::Bitcast(to, a) => is_number(*to) && is_number(ty(a)) && to.size() == ty(a).size(),
            Op::Element { base, index, .. } => ty(base) == Scalar::Ptr && is_index(ty(index)),
            Op::Field { base, record, field } => ty(base) == Scalar::Ptr && *field < record.fields.len(),
        })
    }
}

/// Checks the scalars of one load or store.
fn access(types: &[Scalar]) -> Checked {
    let fits = types.len().is_power_of_two() && types.len() as u64 * types[0].size() <= 16;
    require(fits && types.iter().all(|ty| *ty == types[0]), "an access has the wrong shape")
}
