//! Functions: the bodies that a kernel calls rather than inlines.
//!
//! A function shares its kernel's tables, but sees none of its values, cells, labels or local regions. It keeps to itself:
//! it neither waits for other threads nor orders memory, and reaches the launch's memory only through its parameters. So
//! every pass and analysis works on one body at a time, and takes a call for an effect like any other.

use std::mem::swap;

use super::*;

#[derive(Clone, Debug)]
pub struct Function {
    /// The Rust name, which all the instances of a generic function share.
    pub name: &'static str,
    pub loc: LocId,
    /// These may be pointers into any region.
    pub params: Vec<Value>,
    /// None is a pointer, so no pointer outlives a local region of the function.
    pub results: Vec<Scalar>,
    /// It calls only earlier functions, and runs an [`Effect::Results`] on each path that returns.
    pub body: Body,
}

impl Kernel {
    /// Whether a function's body may hold this statement. What is inside the statement is not examined.
    pub fn suits_function(&self, kind: &StmtKind) -> bool {
        match kind {
            StmtKind::Let(_, Op::Address(region)) => {
                matches!(self[*region].kind, RegionKind::Local | RegionKind::Constant(_))
            }
            StmtKind::Reserve { .. } => false,
            StmtKind::Effect { effect, operands, .. } => {
                let Properties { meets, memory, acquires, releases, .. } = effect.properties();
                match effect {
                    _ if meets.is_some() || acquires || releases => false,
                    Effect::AllLive(_) | Effect::Uniform | Effect::IsAligned | Effect::Fault(_) => false,
                    Effect::Call { .. } => true,
                    // PTX can see an address, and so can tell a copy from its original.
                    Effect::Ptx(_) => operands.iter().all(|&operand| self.type_of(operand) != Scalar::Ptr),
                    _ => memory.is_none(),
                }
            }
            _ => true,
        }
    }

    /// The effect that calls `function`.
    pub fn call_of(&self, function: FunctionId) -> Effect {
        let Function { params, body, .. } = &self[function];
        let touches_memory = params.iter().any(|&param| self[param].ty == Scalar::Ptr)
            || contains(body, &|kind| kind.properties().is_some_and(|effect| effect.memory.is_some()));
        Effect::Call { function, touches_memory }
    }

    /// The functions that the kernel calls, directly or not, each before its callers. The table may hold others.
    pub fn called(&self) -> Vec<FunctionId> {
        let (mut is_called, mut called) = (vec![false; self.functions.len()], Vec::new());
        let mut body = &self.body;
        while !is_called.is_empty() {
            walk(body, &mut |stmt| {
                if let StmtKind::Effect { effect: Effect::Call { function, .. }, .. } = stmt.kind {
                    is_called[function.index()] = true;
                }
            });
            let Some(last) = is_called.iter().rposition(|&is| is) else { break };
            is_called.truncate(last);
            called.push(FunctionId(last as u32));
            body = &self.functions[last].body;
        }
        called.reverse();
        called
    }

    /// Visits every statement of the kernel, and then of each function that it calls.
    pub fn walk_all<'a>(&'a self, visit: &mut dyn FnMut(&'a Stmt)) {
        walk(&self.body, visit);
        self.called().into_iter().for_each(|function| walk(&self[function].body, visit));
    }

    /// Runs a pass on the kernel, and then on each function as if that were the kernel.
    pub fn for_each_body(&mut self, mut pass: impl FnMut(&mut Self)) {
        pass(self);
        self.for_each_function(pass);
    }

    /// Runs a pass on each function, with its parameters and body in the place of the kernel's.
    pub fn for_each_function(&mut self, mut pass: impl FnMut(&mut Self)) {
        for id in self.functions.indices() {
            let mut params = self[id].params.iter().copied().map(Param::Scalar).collect();
            let mut exchange = |kernel: &mut Self| {
                let function = &mut kernel.functions[id];
                swap(&mut kernel.params, &mut params);
                swap(&mut kernel.body, &mut function.body);
                swap(&mut kernel.loc, &mut function.loc);
            };
            exchange(self);
            pass(self);
            exchange(self);
        }
    }

    /// A copy with the parameters and body of `function` in the place of its own, for an analysis to read.
    pub fn as_function(&self, function: FunctionId) -> Self {
        let Function { loc, params, body, .. } = self[function].clone();
        let params = params.into_iter().map(Param::Scalar).collect();
        Self { loc, params, body, small_params: Vec::new(), globals: Vec::new(), derived: Vec::new(), ..self.clone() }
    }
}
