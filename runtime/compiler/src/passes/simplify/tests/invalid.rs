//! The verifier names each kind of broken IR.

use super::naive::{Naive, n};
use crate::ir::*;
use crate::verify::verify;

#[track_caller]
fn rejects(reason: &str, build: impl FnOnce(&mut Naive)) {
    let mut k = Naive::new();
    build(&mut k);
    let error = verify(&k.finish()).unwrap_err();
    assert!(error.contains(reason), "{error}");
}

#[test]
fn wrong_types_and_shapes() {
    let byte = Operand::integer(Scalar::U8, 1);
    rejects("types do not fit: `v3: u64 = Add(v0.a, 1u8)` at k.rs:1", |k| {
        let a = k.a;
        k.binary(Binary::Add, a, byte);
    });
    rejects("types do not fit", |k| k.check(n(1), Vec::new()));
    rejects("types do not fit", |k| k.counted([n(0), n(1)], false, Direction::Up { step: n(0) }, |_, _, _| {}));
    rejects("outside its type", |k| k.write(n(0), Operand::Const(Const { ty: Scalar::U8, word: 256 })));
    for values in [vec![], vec![byte; 3], vec![n(0); 4], vec![byte, n(0)]] {
        rejects("wrong shape", |k| {
            let ptr = k.slot(n(0));
            k.push(StmtKind::Store { ptr, values });
        });
    }
}

#[test]
fn wrong_scopes_and_jumps() {
    rejects("not in scope", |k| {
        let mut inner = n(0);
        k.block(|k, _| inner = k.slot(n(0)));
        k.store(inner, n(0));
    });
    rejects("defined twice", |k| k.push(StmtKind::Let(Value(0), Op::Geometry(Geometry::GridDim, Axis::X))));
    rejects("does not enclose", |k| {
        k.block(|_, _| {});
        k.push(StmtKind::Break(Label(0)));
    });
    rejects("not an enclosing loop", |k| k.block(|k, label| k.push(StmtKind::Continue(label))));
    rejects("not last", |k| k.kernel.body = vec![Stmt::new(StmtKind::Return, LocId(0)); 2]);
    rejects("nest too deeply", |k| {
        (0..=MAX_NESTING).for_each(|_| k.open());
        for _ in 0..=MAX_NESTING {
            let (label, body) = (k.label(None), k.close());
            k.push(StmtKind::Block { label, body });
        }
    });
}

#[test]
fn wrong_sites_cells_and_reservations() {
    rejects("in two statements", |k| {
        k.check(Operand::bool(true), Vec::new());
        k.push(StmtKind::Fail { site: SiteId(0), args: Vec::new() });
    });
    rejects("does not set it", |k| {
        k.kernel.cells.push(Variable { ty: Scalar::U64, name: None });
        k.counted([k.a, k.b], false, Direction::Down, |k, _, i| k.push(StmtKind::Set(Cell(0), i)));
        k.op(Op::Read(Cell(0)));
    });
    rejects("outside its table", |k| k.push(StmtKind::Set(Cell(0), n(0))));
    rejects("reservation is left", |k| k.push(StmtKind::Reserve { region: RegionId(0), len: n(1) }));
}

/// Adds a function that takes nothing and is declared to give `results`.
fn function(k: &mut Naive, results: &[Scalar], build: impl FnOnce(&mut Naive)) -> Effect {
    k.open();
    build(k);
    let (body, results) = (k.close(), results.to_vec());
    let id = k.kernel.functions.push(Function { name: "f", loc: LocId(0), params: Vec::new(), results, body });
    k.kernel.call_of(id)
}

#[test]
fn wrong_functions_and_calls() {
    rejects("does not fit its function", |k| {
        let call = function(k, &[], |_| {});
        k.effect(call, &[n(1)], &[]);
    });
    rejects("results do not fit", |k| _ = function(k, &[Scalar::U8], |k| _ = k.effect(Effect::Results, &[n(1)], &[])));
    rejects("results do not fit", |k| _ = k.effect(Effect::Results, &[], &[]));
    rejects("a result is a pointer", |k| _ = function(k, &[Scalar::Ptr], |_| {}));
    rejects("cannot hold this: `Barrier`", |k| _ = function(k, &[], |k| _ = k.effect(Effect::Barrier, &[], &[])));
    rejects("not earlier", |k| {
        let itself = Effect::Call { function: FunctionId(0), touches_memory: false };
        function(k, &[], |k| _ = k.effect(itself, &[], &[]));
    });
    rejects("not in scope", |k| {
        let a = k.a;
        function(k, &[], |k| _ = k.binary(Binary::Add, a, a));
    });
    rejects("in two bodies", |k| {
        let region = k.region(None, Layout::Scalar(Scalar::U8), RegionKind::Local);
        k.op(Op::Address(region));
        function(k, &[], |k| _ = k.op(Op::Address(region)));
    });
}
