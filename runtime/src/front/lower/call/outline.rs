//! Calls of `#[inline(never)]` functions, whose bodies are lowered once, as functions of the IR.
//!
//! The first call lowers the body with new values for its arguments. If the result is not something that a function may
//! be, it is thrown away, and that call and the later ones are inlined.

use std::any::TypeId;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use warpsmith_compiler::ir::{self, Effect, FunctionId, Operand, RegionKind, Scalar, StmtKind, Value, contains};

use crate::front::lower::value::{Data, Place, Val};
use crate::front::lower::{Instance, Lowered, Lowerer};
use crate::front::syntax::{Function, Pat};
use crate::front::ty::Ty;

/// The most scalars of one argument or result that travel in registers.
const MAX_IN_REGISTERS: u64 = 64;

/// An array that arrives with more scalars than this is put in memory once, rather than wherever it is indexed.
const MAX_LOOSE: u64 = 16;

/// How an argument gets to the function.
#[derive(Clone, Copy, PartialEq)]
enum Passing {
    /// As its scalars, among which references are pointers.
    Scalars,
    /// As the address of memory that holds it, and that does not change during the call.
    Address,
    /// A reference, as the scalars of what it refers to. Those of a mutable one come back after the results.
    Copied { is_mutable: bool },
}

/// What decides the code of one instance: the type of each argument, and how it is passed.
type Convention = Vec<(Ty, Passing)>;

#[derive(Clone)]
struct Outlined {
    call: Effect,
    function: FunctionId,
    result: Ty,
}

/// What has become of each instance so far. `None` says that it must be inlined.
#[derive(Default)]
pub struct Outlines(FxHashMap<TypeId, Vec<(Convention, Option<Outlined>)>>);

fn fits_registers(ty: &Ty) -> bool {
    ty.layout().scalar_count() <= MAX_IN_REGISTERS
}

fn holds_reference(ty: &Ty) -> bool {
    ty.contains(|ty| matches!(ty, Ty::Ref(..)))
}

/// A value of type `ty`, with each scalar from `next`, which is told its type and the way to it.
fn assemble(ty: &Ty, name: &str, next: &mut dyn FnMut(Scalar, &str) -> Operand) -> Data {
    match ty.held_as() {
        ty if ty.layout().size() == 0 => Data::zero(&ty),
        Ty::Scalar(scalar) => Data::Scalar(next(scalar, name)),
        Ty::Array(element, len) => {
            Data::Parts((0..len).map(|index| assemble(&element, &format!("{name}[{index}]"), next)).collect())
        }
        Ty::Struct(fields) => {
            let parts = fields.fields.iter().zip(&fields.record.fields);
            Data::Parts(parts.map(|(ty, field)| assemble(ty, &format!("{name}.{}", field.name), next)).collect())
        }
        ty => Data::zero(&ty),
    }
}

impl Lowerer<'_> {
    /// Calls the one copy of a function. Gives `None`, having added no statement, if there can be no such copy.
    pub(super) fn call_outlined(
        &mut self,
        instance: &Rc<Instance>,
        tree: &'static Function,
        args: &[Val],
        result: &Ty,
    ) -> Lowered<Option<Val>> {
        // A profile knows the code that stands in for PTX by its callers, which a function of the IR does not name.
        let stands_in = self.active.iter().any(|active| active.description.ptx.is_some());
        // A later attempt at the kernel will know what a vague type holds.
        if self.hints.inlines_all || stands_in || args.iter().any(|arg| arg.ty.is_vague()) {
            return Ok(None);
        }
        self.hints.has_outlined = true;
        let convention = self.convention(instance, args)?;
        let known = self.outlines.0.get(&instance.id).and_then(|all| all.iter().find(|known| known.0 == convention));
        let outlined = match known {
            Some((_, outlined)) => outlined.clone(),
            None => {
                let outlined = self.outline(instance, tree, &convention, result)?;
                self.outlines.0.entry(instance.id).or_default().push((convention.clone(), outlined.clone()));
                outlined
            }
        };
        outlined.map(|outlined| self.make_call(outlined, &convention, args)).transpose()
    }

    /// Small referents are copied, so that the caller's variables can stay in registers. That is exact only for the
    /// thread's own memory, and for memory that nothing writes, and never for a `Cell`. It is done for all such arguments or for none, so that an
    /// instance has at most two copies.
    fn convention(&mut self, instance: &Instance, args: &[Val]) -> Lowered<Convention> {
        let (mut convention, mut is_exact) = (Vec::new(), true);
        for (arg, &describe) in args.iter().zip(&instance.description.params) {
            let passing = match (self.describe(describe)?, &arg.ty, &arg.data) {
                (Ty::Ref(_, is_mutable), Ty::Ref(to, _), &Data::Scalar(ptr))
                    if fits_registers(to) && !to.has_cell() && !(is_mutable && holds_reference(to)) =>
                {
                    is_exact &= self.ir.region_of(ptr).is_some_and(|region| match self.ir.kernel[region].kind {
                        RegionKind::Local => true,
                        RegionKind::Buffer { writable: true } | RegionKind::Shared { .. } => false,
                        _ => !is_mutable,
                    });
                    Passing::Copied { is_mutable }
                }
                _ if fits_registers(&arg.ty) => Passing::Scalars,
                _ => Passing::Address,
            };
            convention.push((arg.ty.clone(), passing));
        }
        for (_, passing) in &mut convention {
            if !is_exact && matches!(passing, Passing::Copied { .. }) {
                *passing = Passing::Scalars;
            }
        }
        Ok(convention)
    }

    fn outline(
        &mut self,
        instance: &Rc<Instance>,
        tree: &'static Function,
        convention: &Convention,
        result: &Ty,
    ) -> Lowered<Option<Outlined>> {
        let (name, mut params) = (instance.description.name, Vec::new());
        let loc = ir::Loc { file: tree.file, line: tree.at.0, column: tree.at.1, function: name, caller: None };
        let loc = self.ir.intern(loc);
        let (body, returned) = self.body(|this| {
            this.ir.loc = loc;
            let (mut args, mut changed) = (Vec::new(), Vec::new());
            for ((ty, passing), pattern) in convention.iter().zip(tree.params) {
                let name =
                    if let Pat::Bind(local, ..) = pattern { tree.locals[*local as usize].name } else { "argument" };
                let arg = this.receive(ty, *passing, name, &mut params);
                if *passing == (Passing::Copied { is_mutable: true }) {
                    changed.push(this.deref(arg.clone())?);
                }
                args.push(arg);
            }
            let value = this.inline(instance, tree, args, result.clone(), None)?;
            let (ty, mut results) = (value.ty.clone(), Vec::new());
            if fits_registers(&ty) {
                this.scatter(value.into(), &mut results)?;
            } else {
                let to = this.parameter(Scalar::Ptr, "returned", &mut params);
                this.store(&ty, to, &value.data);
            }
            changed.into_iter().try_for_each(|place| this.scatter(place, &mut results))?;
            this.ir.effect(Effect::Results, &results, &[]);
            Ok((ty, results.into_iter().map(|result| this.ir.kernel.type_of(result)).collect()))
        })?;
        // A function that never returns is inlined, so that its callers know that.
        let Some((result, results)) = returned else { return Ok(None) };
        if holds_reference(&result) || contains(&body, &|kind| !self.ir.kernel.suits_function(kind) || self.leaks(kind))
        {
            return Ok(None);
        }
        let function = self.ir.kernel.functions.push(ir::Function { name, loc, params, results, body });
        Ok(Some(Outlined { call: self.ir.kernel.call_of(function), function, result }))
    }

    /// Whether a statement may store a pointer where the caller finds it. Even a `&'static` may lead into a local region.
    fn leaks(&self, kind: &StmtKind) -> bool {
        matches!(kind, StmtKind::Store { ptr, values }
            if self.ir.kernel.type_of(values[0]) == Scalar::Ptr && self.ir.region_of(*ptr).is_none())
    }

    fn parameter(&mut self, ty: Scalar, name: &str, params: &mut Vec<Value>) -> Operand {
        let value = self.ir.value(ty, Some(name.to_owned()));
        params.push(value);
        value.into()
    }

    /// Adds the parameters that carry one argument, and gives the argument as the body sees it.
    fn receive(&mut self, ty: &Ty, passing: Passing, name: &str, params: &mut Vec<Value>) -> Val {
        let mut scalars = |this: &mut Self, ty: &Ty| Val {
            data: assemble(ty, name, &mut |scalar, name| this.parameter(scalar, name, params)),
            ty: ty.clone(),
        };
        let data = match (passing, ty) {
            (Passing::Copied { .. }, Ty::Ref(to, _)) => {
                let referent = scalars(self, to);
                let copy = self.spill(&referent, Some(name));
                Data::Scalar(self.address(&copy).0)
            }
            (Passing::Address, _) => {
                let ptr = self.parameter(Scalar::Ptr, name, params);
                self.load(ty, ptr, true)
            }
            _ => {
                let value = scalars(self, ty);
                self.settle(value, Some(name))
            }
        };
        Val { ty: ty.clone(), data }
    }

    /// A value that has arrived as scalars, with its long arrays in memory.
    fn settle(&mut self, value: Val, name: Option<&str>) -> Data {
        if !value.ty.contains(|ty| matches!(ty, Ty::Array(..)) && ty.layout().scalar_count() > MAX_LOOSE) {
            return value.data;
        }
        let copy = self.spill(&value, name);
        let ptr = self.address(&copy).0;
        self.load(&value.ty, ptr, true)
    }

    /// Appends the scalars in `place`, in the order of [`assemble`].
    fn scatter(&mut self, place: Place, all: &mut Vec<Operand>) -> Lowered<()> {
        let place = Place { ty: place.ty.held_as(), ..place };
        match &place.ty {
            ty if ty.layout().size() == 0 => {}
            Ty::Array(_, len) => {
                // A short array is read whole, in accesses that are as wide as they can be.
                let place = if place.ty.layout().scalar_count() <= MAX_LOOSE {
                    self.read(&place)?.into()
                } else {
                    place.clone()
                };
                for index in 0..*len {
                    self.item(&place, Operand::usize(index)).and_then(|item| self.scatter(item, all))?;
                }
            }
            Ty::Struct(fields) => {
                for index in 0..fields.fields.len() {
                    self.field(&place, index).and_then(|field| self.scatter(field, all))?;
                }
            }
            _ => all.push(self.read_scalar(&place)?),
        }
        Ok(())
    }

    fn make_call(&mut self, outlined: Outlined, convention: &Convention, args: &[Val]) -> Lowered<Val> {
        let (Outlined { call, function, result }, mut operands, mut changed) = (outlined, Vec::new(), Vec::new());
        for (arg, &(_, passing)) in args.iter().cloned().zip(convention) {
            match passing {
                Passing::Scalars => self.scatter(arg.into(), &mut operands)?,
                Passing::Address => operands.push(self.address(&arg.into()).0),
                Passing::Copied { is_mutable } => {
                    let referent = self.deref(arg)?;
                    changed.extend(is_mutable.then(|| referent.clone()));
                    self.scatter(referent, &mut operands)?;
                }
            }
        }
        let returned = (!fits_registers(&result)).then(|| self.allocate(&result, None));
        operands.extend(returned);
        let types = self.ir.kernel[function].results.clone();
        let mut results = self.ir.effect(call, &operands, &types).into_iter();
        let mut gather = |ty: &Ty| Val {
            data: assemble(ty, "", &mut |_, _| results.next().expect("the function gives each of these scalars")),
            ty: ty.clone(),
        };
        let data = match returned {
            Some(ptr) => self.load(&result, ptr, true),
            None => self.settle(gather(&result), None),
        };
        changed.iter().try_for_each(|place| self.write(place, gather(&place.ty)))?;
        Ok(Val { ty: result, data })
    }
}
