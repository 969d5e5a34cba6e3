//! A kernel's parameters, in the order that a launch supplies words and views.

use warpsmith_compiler::ir::{Op, Param, RegionKind, Scalar, Static};

use super::value::{Data, Val};
use super::{Lowered, Lowerer};
use crate::front::syntax::Pat;
use crate::front::ty::Ty;

impl Lowerer<'_> {
    pub(super) fn kernel_body(&mut self) -> Lowered<()> {
        let (instance, tree) = (self.frame.context.instance.clone(), self.frame.context.tree);
        for (index, (pattern, &describe)) in tree.params.iter().zip(&instance.description.params).enumerate() {
            let name = match pattern {
                Pat::Bind(local, ..) => self.local(*local).name.to_owned(),
                _ => format!("argument{index}"),
            };
            let value = match self.describe(describe)? {
                Ty::Ref(to, is_mutable) => self.view(&to, is_mutable, name),
                ty => Val { data: self.by_value(&ty, name)?, ty },
            };
            self.bind_argument(pattern, value)?;
        }
        self.value(&tree.body).map(drop)
    }

    /// A `&mut` to `global`, whose first use adds a parameter after the user's.
    pub(super) fn global(&mut self, global: &'static Static, ty: &Ty, name: &str) -> Val {
        let kernel = &self.ir.kernel;
        let mut known = kernel.globals.iter().rev().zip(kernel.params.iter().rev());
        if let Some((_, &Param::Single(region))) = known.find(|(other, _)| other.id() == global.id()) {
            return Val { ty: ty.clone().reference(true), data: Data::Scalar(self.ir.op(Op::Address(region))) };
        }
        self.ir.kernel.globals.push(global);
        self.view(ty, true, name.to_owned())
    }

    fn view(&mut self, to: &Ty, writable: bool, name: String) -> Val {
        let element = if let Ty::Slice(element) = to { element } else { to };
        let len = format!("{name}.len");
        let region = self.ir.region(Some(name), element.layout(), RegionKind::Buffer { writable });
        let ptr = self.ir.op(Op::Address(region));
        if let Ty::Slice(element) = to {
            let len = self.ir.value(Scalar::U64, Some(len));
            self.ir.kernel.params.push(Param::Slice { region, len });
            return Val::slice(element.clone(), writable, ptr, len.into());
        }
        self.ir.kernel.params.push(Param::Single(region));
        Val { ty: to.clone().reference(writable), data: Data::Scalar(ptr) }
    }

    fn by_value(&mut self, ty: &Ty, name: String) -> Lowered<Data> {
        Ok(match ty {
            Ty::Scalar(scalar) => {
                let value = self.ir.value(*scalar, Some(name));
                self.ir.kernel.params.push(Param::Scalar(value));
                Data::Scalar(value.into())
            }
            Ty::Array(..) if ty.layout().size() == 0 => Data::zero(ty),
            Ty::Array(..) => {
                let region = self.ir.region(Some(name), ty.layout(), RegionKind::Argument);
                self.ir.kernel.params.push(Param::Array(region));
                Data::Stored(self.ir.op(Op::Address(region)))
            }
            Ty::Struct(fields) => {
                let names = fields.record.fields.iter().map(|field| format!("{name}.{}", field.name));
                let parts = fields.fields.iter().zip(names).map(|(ty, name)| self.by_value(ty, name));
                Data::Parts(parts.collect::<Result<Vec<_>, _>>()?)
            }
            _ => return self.refuse(format!("a launch cannot pass `{name}` by value; pass numbers and slices")),
        })
    }
}
