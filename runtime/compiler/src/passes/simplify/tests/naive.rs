//! Writes IR the way lowering does: every variable and every merged value is a local region.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use crate::ir::*;

pub const WORD: Layout = Layout::Scalar(Scalar::U64);

/// A kernel `k(a: usize, b: usize, out: &mut [usize])` under construction.
pub struct Naive {
    builder: Builder,
    pub a: Operand,
    pub b: Operand,
    pub len: Operand,
    pub out: RegionId,
}

impl Deref for Naive {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Naive {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

pub fn n(value: u64) -> Operand {
    Operand::usize(value)
}

impl Naive {
    pub fn new() -> Self {
        let loc = Loc { file: "k.rs", line: 1, column: 1, function: "k", caller: None };
        let mut builder = Builder::new("k", loc, Options::default());
        let [a, b, len] = ["a", "b", "len"].map(|name| builder.value(Scalar::U64, Some(name.into())));
        let out = builder.region(Some("out".into()), WORD, RegionKind::Buffer { writable: true });
        builder.kernel.params = vec![Param::Scalar(a), Param::Scalar(b), Param::Slice { region: out, len }];
        Self { builder, a: a.into(), b: b.into(), len: len.into(), out }
    }

    pub fn finish(self) -> Kernel {
        self.builder.kernel
    }

    pub fn local(&mut self, name: &str, layout: Layout) -> Operand {
        let region = self.region(Some(name.into()), layout, RegionKind::Local);
        self.op(Op::Address(region))
    }

    pub fn var(&mut self, name: &str, first: Operand) -> Operand {
        let ptr = self.local(name, Layout::Scalar(self.kernel.type_of(first)));
        self.store(ptr, first);
        ptr
    }

    /// An unwritten `Option` of `payload`, as pointers to its tag and its payload.
    pub fn option(&mut self, name: &str, payload: Scalar) -> [Operand; 2] {
        let field = |name: &str, offset, ty| Field { name: name.into(), offset, layout: Layout::Scalar(ty) };
        let fields = vec![field("tag", 8, Scalar::U32), field("0", 0, payload)];
        let record = Arc::new(Record { name: "Option", size: 16, align: 8, fields });
        let base = self.local(name, Layout::Record(record.clone()));
        [0, 1].map(|field| self.op(Op::Field { base, record: record.clone(), field }))
    }

    pub fn fill(&mut self, [tag, payload]: [Operand; 2], is_some: bool, value: Operand) {
        self.store(tag, Operand::integer(Scalar::U32, is_some.into()));
        self.store(payload, value);
    }

    pub fn is_some(&mut self, [tag, _]: [Operand; 2]) -> Operand {
        let tag = self.load(Scalar::U32, tag);
        self.binary(Binary::Eq, tag, Operand::integer(Scalar::U32, 1))
    }

    pub fn nested(&mut self, fill: impl FnOnce(&mut Self)) -> Body {
        self.open();
        fill(self);
        self.close()
    }

    pub fn branch(&mut self, cond: Operand, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let (then, otherwise) = (self.nested(then), self.nested(otherwise));
        self.push(StmtKind::If { cond, then, otherwise });
    }

    pub fn break_unless(&mut self, cond: Operand, label: Label) {
        self.branch(cond, |_| {}, |k| k.push(StmtKind::Break(label)));
    }

    pub fn block(&mut self, fill: impl FnOnce(&mut Self, Label)) {
        let label = self.label(None);
        let body = self.nested(|k| fill(k, label));
        self.push(StmtKind::Block { label, body });
    }

    pub fn repeat(&mut self, fill: impl FnOnce(&mut Self, Label)) {
        let label = self.label(None);
        let body = self.nested(|k| fill(k, label));
        self.push(StmtKind::Loop { label, body });
    }

    pub fn counted(
        &mut self,
        [start, end]: [Operand; 2],
        inclusive: bool,
        direction: Direction,
        fill: impl FnOnce(&mut Self, Label, Operand),
    ) {
        let (label, counter) = (self.label(None), self.value(Scalar::U64, Some("i".into())));
        let body = self.nested(|k| fill(k, label, counter.into()));
        let unroll = Unroll::Auto;
        self.push(StmtKind::For(Box::new(For { label, counter, start, end, inclusive, direction, unroll, body })));
    }

    pub fn check(&mut self, ok: Operand, args: Vec<Operand>) {
        let site = self.site(SiteKind::Bounds, Arc::new(|_| String::new()));
        self.push(StmtKind::Check { ok, site, args });
    }

    /// `&base[index]`, checked against `len`.
    pub fn index(&mut self, base: Operand, index: Operand, len: Operand) -> Operand {
        let ok = self.binary(Binary::Lt, index, len);
        self.check(ok, vec![index, len]);
        self.op(Op::Element { base, index, element: WORD })
    }

    /// `&out[index]`.
    pub fn slot(&mut self, index: Operand) -> Operand {
        let (out, len) = (self.out, self.len);
        let base = self.op(Op::Address(out));
        self.index(base, index, len)
    }

    /// `out[index] = value`.
    pub fn write(&mut self, index: Operand, value: Operand) {
        let ptr = self.slot(index);
        self.store(ptr, value);
    }
}
