//! Pins what common Rust turns into.

use super::naive::{Naive, WORD, n};
use super::simplified;
use crate::ir::Binary::*;
use crate::ir::Scalar::*;
use crate::ir::*;
use crate::passes::simplify::run_first;

const BY_ONE: Direction = Direction::Up { step: Operand::usize(1) };

/// The statements of the simplified kernel on one line: jumps and structure as they print, and a word for each other.
fn outline(k: Naive) -> String {
    fn write(body: &[Stmt], words: &mut Vec<String>) {
        for stmt in body {
            let text = match &stmt.kind {
                StmtKind::Let(_, Op::Binary(op, ..)) => format!("{op:?}"),
                StmtKind::Let(_, op) => format!("{op:?}"),
                kind => format!("{kind:?}"),
            };
            words.extend(text.split(|c: char| !c.is_alphabetic()).next().map(String::from));
            for inner in stmt.kind.bodies().filter(|inner| !inner.is_empty()) {
                words.push("{".into());
                write(inner, words);
                words.push("}".into());
            }
        }
    }
    let mut words = Vec::new();
    write(&simplified(k.finish()).body, &mut words);
    words.join(" ")
}

/// `first && second`.
fn and(k: &mut Naive, first: Operand, second: impl FnOnce(&mut Naive) -> Operand) -> Operand {
    let result = k.local("and", Layout::Scalar(Bool));
    let then = |k: &mut Naive| {
        let second = second(k);
        k.store(result, second);
    };
    k.branch(first, then, |k| k.store(result, Operand::bool(false)));
    k.load(Bool, result)
}

#[test]
fn a_sum_through_a_closure_is_one_named_cell_and_has_no_check_in_its_loop() {
    let mut k = Naive::new();
    let total = k.var("total", n(0));
    let closure = k.var("closure", total);
    k.counted([n(0), k.len], false, BY_ONE, |k, _, i| {
        let (captured, slot) = (k.load(Ptr, closure), k.slot(i));
        let (old, x) = (k.load(U64, captured), k.load(U64, slot));
        let new = k.binary(Add, old, x);
        k.store(captured, new);
    });
    let total = k.load(U64, total);
    k.write(k.a, total);
    let expected = "\
kernel k(v0.a: u64, v1.b: u64, r0.out[v2.len]) {
  c1.total <- 0u64
  '0: for v5.i: u64 in 0u64..v2.len {
    v7: ptr = &r0.out
    v9: ptr = Element<u64>(v7, v5.i)
    v10: u64 = c1.total
    v11: u64 = load v9
    v12: u64 = Add(v10, v11)
    c1.total <- v12
  }
  v13: u64 = c1.total
  v14: ptr = &r0.out
  v15: bool = Lt(v0.a, v2.len)
  check v15 else s1(v0.a, v2.len)
  v16: ptr = Element<u64>(v14, v0.a)
  store v16 <- v13
}
";
    assert_eq!(simplified(k.finish()).to_string(), expected);
}

#[test]
fn a_guarded_load_in_a_condition_becomes_nested_ifs() {
    let mut k = Naive::new();
    let (a, len) = (k.a, k.len);
    let first = k.binary(Lt, a, len);
    let both = and(&mut k, first, |k| {
        let slot = k.slot(a);
        let x = k.load(U64, slot);
        k.binary(Gt, x, n(1))
    });
    k.branch(both, |k| k.write(a, n(0)), |_| {});
    assert_eq!(outline(k), "Lt If { Address Element Load Gt If { Store } }");
}

#[test]
fn a_cheap_conjunction_is_one_condition_that_still_settles_checks() {
    let mut k = Naive::new();
    let (a, b, len) = (k.a, k.b, k.len);
    let first = k.binary(Lt, a, len);
    let both = and(&mut k, first, |k| k.binary(Lt, b, len));
    k.branch(both, |k| [a, b].into_iter().for_each(|index| k.write(index, n(0))), |_| {});
    assert_eq!(outline(k), "Lt Lt And If { Address Element Store Element Store }");
}

#[test]
fn if_let_on_get_is_one_if() {
    let mut k = Naive::new();
    let (a, len, option) = (k.a, k.len, k.option("x", Ptr));
    let inside = k.binary(Lt, a, len);
    let some = |k: &mut Naive| {
        let slot = k.slot(a);
        k.fill(option, true, slot);
    };
    k.branch(inside, some, |k| k.fill(option, false, Operand::Const(Const::zero(Ptr))));
    k.block(|k, done| {
        k.block(|k, next| {
            let is_some = k.is_some(option);
            k.break_unless(is_some, next);
            let x = k.load(Ptr, option[1]);
            k.store(x, n(1));
            k.push(StmtKind::Break(done));
        });
    });
    assert_eq!(outline(k), "Lt If { Address Element Store }");
}

#[test]
fn an_iterator_leaves_a_while_loop() {
    let mut k = Naive::new();
    let (len, position) = (k.len, k.var("position", n(0)));
    k.repeat(|k, label| {
        let (option, i) = (k.option("next", U64), k.load(U64, position));
        let more = k.binary(Lt, i, len);
        let advance = |k: &mut Naive| {
            let next = k.binary(Add, i, n(1));
            k.store(position, next);
            k.fill(option, true, i);
        };
        k.branch(more, advance, |k| k.fill(option, false, n(0)));
        let is_some = k.is_some(option);
        k.break_unless(is_some, label);
        let i = k.load(U64, option[1]);
        k.write(i, i);
    });
    assert_eq!(outline(k), "Set Loop { Read Ge If { Break } Add Set Address Element Store }");
}

#[test]
fn a_choice_of_integers_is_a_select() {
    let mut k = Naive::new();
    let (a, b, result) = (k.a, k.b, k.local("least", WORD));
    let less = k.binary(Lt, a, b);
    k.branch(less, |k| k.store(result, a), |k| k.store(result, b));
    let least = k.load(U64, result);
    k.write(a, least);
    assert_eq!(outline(k), "Lt Select Address Lt Check Element Store");
}

#[test]
fn a_counter_that_only_feeds_itself_goes_but_an_endless_loop_stays() {
    let mut k = Naive::new();
    let count = k.var("count", n(0));
    k.repeat(|k, _| {
        let old = k.load(U64, count);
        let (small, new) = (k.binary(Lt, old, n(9)), k.binary(Add, old, n(1)));
        k.branch(small, |k| k.store(count, new), |_| {});
    });
    k.write(n(0), n(0));
    assert_eq!(outline(k), "Loop");
}

#[test]
fn a_cell_that_looks_unset_starts_as_zero() {
    let mut k = Naive::new();
    let (a, b, x) = (k.a, k.b, k.local("x", WORD));
    let less = k.binary(Lt, a, b);
    k.branch(less, |k| k.store(x, a), |_| {});
    let x = k.load(U64, x);
    k.write(a, x);
    assert_eq!(outline(k), "Set Lt If { Set } Read Address Lt Check Element Store");
}

#[test]
fn many_early_returns_stay_within_the_nesting_limit() {
    let mut k = Naive::new();
    let a = k.a;
    k.block(|k, function| {
        for case in 0..20_000 {
            let temporary = k.var("temporary", n(case));
            let case = k.load(U64, temporary);
            let differs = k.binary(Ne, a, case);
            k.break_unless(differs, function);
            k.effect(Effect::Barrier, &[], &[]);
        }
    });
    k.write(a, a);
    assert_eq!(outline(k).matches("If { Break } Effect").count(), 20_000);
}

fn reserve(k: &mut Naive, lens: &[Operand]) -> RegionId {
    let region = k.region(None, WORD, RegionKind::Shared { lens: Vec::new() });
    lens.iter().for_each(|&len| k.push(StmtKind::Reserve { region, len }));
    region
}

#[test]
fn reservations_become_formulas_even_through_a_branch_that_divides() {
    let mut k = Naive::new();
    let (a, b, result) = (k.a, k.b, k.var("len", n(1)));
    let divides = k.binary(Ne, b, n(0));
    let divide = |k: &mut Naive| {
        let quotient = k.binary(Div, a, b);
        k.store(result, quotient);
    };
    k.branch(divides, divide, |_| {});
    let (len, threads) = (k.load(U64, result), k.op(Op::Geometry(Geometry::BlockDim, Axis::Y)));
    let region = reserve(&mut k, &[len, threads, len]);
    k.check(Operand::bool(false), Vec::new());
    let unreached = reserve(&mut k, &[a]);

    let kernel = simplified(k.finish());
    let (a, b) = (|| Formula::Param(Value(0)).into(), || Formula::Param(Value(1)).into());
    let constant = |value| Formula::Const(Const::integer(U64, value)).into();
    let (cond, quotient) = (Formula::Binary(Ne, b(), constant(0)), Formula::Binary(Div, a(), b()));
    let lens = vec![Formula::Select(cond.into(), quotient.into(), constant(1)), Formula::BlockDim(Axis::Y)];
    assert_eq!(kernel[region].kind, RegionKind::Shared { lens });
    assert_eq!(kernel[unreached].kind, RegionKind::Shared { lens: Vec::new() });
    assert_eq!(kernel.body.len(), 1);
}

#[test]
fn a_length_that_the_host_cannot_compute_is_refused_at_its_line() {
    let refusal = |len: fn(&mut Naive) -> Operand| {
        let mut k = Naive::new();
        let (len, loc) = (len(&mut k), Loc { line: 7, ..k.kernel.locs[0] });
        k.loc = k.intern(loc);
        reserve(&mut k, &[len]);
        let refusal = run_first(&mut k.finish()).unwrap_err();
        assert_eq!(refusal.loc, loc);
        refusal.message
    };
    assert!(refusal(|k| k.op(Op::Geometry(Geometry::ThreadIdx, Axis::X))).contains("may depend only on"));
    let loaded = |k: &mut Naive| {
        let slot = k.slot(n(0));
        k.load(U64, slot)
    };
    assert!(refusal(loaded).contains("may depend only on"));
    assert!(refusal(|k| (0..64).fold(k.a, |x, _| k.binary(Mul, x, x))).contains("too many steps"));
}

#[test]
fn a_block_at_the_nesting_limit_keeps_exits_that_would_nest_deeper() {
    fn descend(k: &mut Naive) {
        if k.depth() < MAX_NESTING - 2 {
            return k.counted([n(0), k.a], false, BY_ONE, |k, _, _| descend(k));
        }
        k.block(|k, label| {
            for case in 0..4 {
                let a = k.a;
                let differs = k.binary(Ne, a, n(case + 1));
                k.break_unless(differs, label);
                k.effect(Effect::Barrier, &[], &[]);
            }
        });
    }
    let mut k = Naive::new();
    descend(&mut k);
    assert_eq!(outline(k).matches("If { Break }").count(), 4);
}
