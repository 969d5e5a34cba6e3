//! Calls of functions and methods, which are inlined unless [`outline`] takes them.

mod outline;

use std::rc::Rc;

use warpsmith_compiler::ir::LocId;

pub(super) use self::outline::Outlines;
use super::merge::{Merge, RETURN, Target};
use super::pattern::binds;
use super::value::{Place, Val};
use super::{Context, Frame, Instance, Lowered, Lowerer};
use crate::front::description::{Callee, Source};
use crate::front::syntax::{At, Expr, Function, Mode, Node, Pat, Slot};
use crate::front::ty::Ty;

impl Lowerer<'_> {
    pub(super) fn instance(&mut self, callee: Callee) -> Lowered<Rc<Instance>> {
        if let Some(instance) = self.instances.get(&callee.id) {
            return Ok(instance.clone());
        }
        // Only the twin of an enum's comparison runs the user's code, to fill in its table.
        let description = self.on_host("this comparison", callee.describe)?;
        let instance = Rc::new(Instance { id: callee.id, description });
        self.instances.insert(callee.id, instance.clone());
        Ok(instance)
    }

    /// As `callee_at`, with a refusal that points at `at`.
    pub(super) fn callee_called_at(&mut self, slot: Slot, at: At) -> Lowered<Callee> {
        let before = self.ir.loc;
        self.move_to(at);
        let callee = self.callee_at(slot)?;
        self.ir.loc = before;
        Ok(callee)
    }

    fn receiver_type(&mut self, callee: Callee) -> Lowered<Ty> {
        let Some(&describe) = self.instance(callee)?.description.params.first() else { return self.wrong_fact() };
        self.describe(describe)
    }

    /// The `self` that a method gets from `place`. rustc has chosen the method, so the type of `self` tells what it did
    /// to the receiver.
    pub(super) fn receiver(&mut self, callee: Callee, place: Place) -> Lowered<Val> {
        let expected = self.receiver_type(callee)?;
        let place = self.autoderef_to(place, &expected)?;
        if place.ty.indirections() < expected.indirections() {
            return self.borrow(&place, matches!(expected, Ty::Ref(_, true)));
        }
        self.peel(place, expected.indirections()).and_then(|place| self.read(&place))
    }

    pub(super) fn method(&mut self, callee: Slot, receiver: Node, args: &'static [Expr], at: At) -> Lowered<Val> {
        let callee = self.callee_called_at(callee, at)?;
        let is_mutable = matches!(self.receiver_type(callee)?, Ty::Ref(_, true));
        let place = self.place_for(receiver, is_mutable)?;
        let receiver = self.receiver(callee, place)?;
        let args = [vec![receiver], self.values(args)?].concat();
        self.move_to(at);
        self.call(callee, args)
    }

    pub(super) fn call(&mut self, callee: Callee, args: Vec<Val>) -> Lowered<Val> {
        let instance = self.instance(callee)?;
        let description = &instance.description;
        let coerce = |(arg, &describe)| self.describe(describe).and_then(|ty| self.coerce(arg, &ty));
        let args = args.into_iter().zip(&description.params).map(coerce).collect::<Result<Vec<_>, _>>()?;
        let result = self.describe(description.result)?;
        let tree = match &description.source {
            Source::Tree(tree, ..) => *tree,
            Source::Intrinsic(intrinsic) => return self.intrinsic(*intrinsic, args, result),
            Source::Table(answers) => return self.tabulated(answers, args),
            Source::Derived(fields) => return self.fieldwise(fields, args, result),
            Source::Refused(why) => return self.refuse(why),
        };
        if let Some(first) = self.active.iter().position(|active| active.id == callee.id) {
            let names = self.active[first..].iter().chain([&instance]).map(|f| format!("`{}`", f.description.name));
            let cycle = names.collect::<Vec<_>>().join(" calls ");
            return self.refuse(format!("device code cannot be recursive, but {cycle}; write a loop instead"));
        }
        if description.is_never_inlined
            && let Some(value) = self.call_outlined(&instance, tree, &args, &result)?
        {
            return Ok(value);
        }
        self.inline(&instance, tree, args, result, Some(self.ir.loc))
    }

    /// Lowers the body of a function where the call is.
    fn inline(
        &mut self,
        instance: &Rc<Instance>,
        tree: &'static Function,
        args: Vec<Val>,
        result: Ty,
        caller: Option<LocId>,
    ) -> Lowered<Val> {
        let description = &instance.description;
        let checks_overflow = if tree.is_library { self.frame.context.checks_overflow } else { tree.checks_overflow };
        let context = Context { instance: instance.clone(), tree, caller, checks_overflow };
        self.active.push(instance.clone());
        let value = self.in_frame(Frame::new(context), |this| {
            this.move_to(tree.at);
            let mut body = |this: &mut Self| {
                tree.params
                    .iter()
                    .zip(&args)
                    .try_for_each(|(pattern, arg)| this.bind_argument(pattern, arg.clone()))?;
                this.function_body(description.name, &tree.body, tree.returns, result.clone())
            };
            match &description.ptx {
                Some((ptx, generics)) => this.ptx_or_body(ptx, generics, args.clone(), result.clone(), &mut body),
                None => body(this),
            }
        });
        self.active.pop();
        value
    }

    pub(super) fn in_frame(&mut self, frame: Frame, lower: impl FnOnce(&mut Self) -> Lowered<Val>) -> Lowered<Val> {
        let (outer, loc) = (std::mem::replace(&mut self.frame, frame), self.ir.loc);
        let value = lower(self);
        (self.frame, self.ir.loc) = (outer, loc);
        value
    }

    pub(super) fn bind_argument(&mut self, pattern: &'static Pat, arg: Val) -> Lowered<()> {
        let place = if binds(pattern, &[Mode::RefMut]) { self.spill(&arg, None) } else { arg.into() };
        self.bind_pattern(pattern, &place, None, None)
    }

    pub(super) fn function_body(&mut self, name: &'static str, body: Node, returns: bool, result: Ty) -> Lowered<Val> {
        if !returns {
            let value = self.value(body)?;
            return self.coerce(value, &result);
        }
        let (label, merge) = (self.ir.label(Some(name)), Merge::new(Some(self.key(body))));
        self.exitable(Target { id: RETURN, label, merge, expected: result }, |this| this.value(body))
    }
}
