//! Atomics give what the IR says in every kind of memory, every effect compiles, and waiting loops see faults.

use warpsmith_compiler::ir;

use super::*;
use crate::cuda::Nvrtc;

const WIDE: [Scalar; 6] = [Scalar::U32, Scalar::U64, Scalar::I32, Scalar::I64, Scalar::F32, Scalar::F64];

fn effect(k: &mut Builder, ty: Scalar, effect: Effect, operands: &[Operand]) -> Operand {
    k.effect(effect, operands, &[ty])[0]
}

fn operations(ty: Scalar) -> &'static [Atomic] {
    use Atomic::*;
    let all = &[Add, Exchange, Min, Max, And, Or, Xor, Inc, Dec];
    match ty {
        Scalar::F32 | Scalar::F64 => &all[..4],
        Scalar::U16 => &[AddHalf(Half::F16), AddHalf(Half::Bf16)],
        Scalar::U32 => all,
        _ => &all[..7],
    }
}

fn updated(op: Atomic, ty: Scalar, old: u64, value: u64) -> u64 {
    let op = match op {
        Atomic::Exchange => return value,
        Atomic::Inc => return if old >= value { 0 } else { old + 1 },
        Atomic::Dec => return if old == 0 || old > value { value } else { old - 1 },
        Atomic::AddHalf(half) => return half.narrow(half.widen(old as u16) + half.widen(value as u16)).into(),
        Atomic::Add => Binary::Add,
        Atomic::Min => Binary::Min,
        Atomic::Max => Binary::Max,
        Atomic::And => Binary::And,
        Atomic::Or => Binary::Or,
        Atomic::Xor => Binary::Xor,
    };
    eval::binary(op, ty, old, value).unwrap()
}

/// For each three words `[old, value, _]`, applies `op`, and leaves the new value and the result in the first and last.
fn applying(op: Atomic, ty: Scalar, local: bool) -> Kernel {
    let mut k = builder(&format!("apply_{op:?}_{ty:?}_{local}"));
    let words = k.slice("words", Layout::Scalar(Scalar::U64), true);
    let (label, counter) = (k.label(None), k.value(Scalar::U64, None));
    let body = k.nested(|k| {
        let [first, second, third] = [0, 1, 2].map(|offset| {
            let index = k.binary(Binary::Add, counter.into(), Operand::usize(offset));
            k.at(words.start, index, Scalar::U64)
        });
        let ptr = if local { k.address("own", Layout::Scalar(ty), RegionKind::Local) } else { first };
        let (old, value) = (k.load(ty, first), k.load(ty, second));
        k.store(ptr, old);
        let result = effect(k, ty, Effect::Atomic(op), &[ptr, value]);
        let new = effect(k, ty, Effect::AtomicLoad { ty, ordered: true }, &[ptr]);
        k.store(first, new);
        k.effect(Effect::AtomicStore { ordered: true }, &[third, result], &[]);
    });
    let (start, end, direction) = (Operand::usize(0), words.len, Direction::Up { step: Operand::usize(3) });
    let counted = For { label, counter, start, end, inclusive: false, direction, unroll: Unroll::Auto, body };
    k.push(StmtKind::For(Box::new(counted)));
    k.kernel
}

#[test]
#[ignore = "needs g++"]
fn atomics_give_the_old_value_and_store_the_new() {
    let (mut kinds, mut cases) = (Vec::new(), Vec::new());
    for ty in WIDE.into_iter().chain([Scalar::U16]) {
        let edges = edges(ty);
        let words: Vec<_> = edges.iter().flat_map(|&old| edges.iter().flat_map(move |&x| [old, x, 0])).collect();
        for (&op, local) in operations(ty).iter().flat_map(|op| [(op, false), (op, true)]) {
            kinds.push((op, ty));
            cases.push((applying(op, ty, local), words.clone()));
        }
    }
    for (((op, ty), (_, before)), (after, _)) in kinds.into_iter().zip(&cases).zip(host::run(&cases)) {
        let is_nan = |word| match op {
            Atomic::AddHalf(half) => half.widen(word as u16).is_nan(),
            _ => eval::binary(Binary::Ne, ty, word, word) == Some(1),
        };
        for (before, after) in before.chunks(3).zip(after.chunks(3)) {
            let new = updated(op, ty, before[0], before[1]);
            assert!(after[0] == new || (is_nan(after[0]) && is_nan(new)), "{op:?} {ty:?} {before:x?} {after:x?}");
            assert_eq!(after[2], before[0], "{op:?} {ty:?}");
        }
    }
}

/// Every form of every effect, with every type that its signature allows, on every kind of memory.
fn every_effect() -> Kernel {
    let mut k = builder("effects");
    let words = k.slice("words", Layout::Scalar(Scalar::U64), true);
    let lens = vec![Formula::Const(Const::integer(Scalar::U64, 1))];
    let shared = k.address("tile", Layout::Scalar(Scalar::U64), RegionKind::Shared { lens });
    let own = k.address("own", Layout::Scalar(Scalar::U64), RegionKind::Local);
    k.store(own, words.len);
    k.checked(words, Operand::usize(0), Scalar::U64);
    let is_short = k.binary(Binary::Eq, words.len, Operand::usize(1));
    let pointers = [words.start, shared, k.op(Op::Select(is_short, own, words.start))];
    k.site(SiteKind::Print, Arc::new(|_| String::new()));
    // The tests of `#[inline(never)]`, coarsening and tiles compile the effects that need those.
    for effect in enum_iterator::all::<Effect>()
        .filter(|effect| !matches!(effect, Effect::Call { .. } | Effect::Results | Effect::Fault(_) | Effect::Tile(_)))
    {
        let Properties { signature, memory, .. } = effect.properties();
        let ir::Signature::Fixed { takes, gives, generic } = signature else {
            let effect = if let Effect::Print(_) = effect { Effect::Print(k.kernel.sites.last_idx()) } else { effect };
            k.effect(effect, &[words.len], &[]);
            continue;
        };
        for t in generic.iter().copied().map(Some).chain(generic.is_empty().then_some(None)) {
            let types = |list: &[Type]| list.iter().map(|ty| ty.given(t)).collect::<Option<Vec<_>>>();
            let (Some(takes), Some(gives)) = (types(takes), types(gives)) else { continue };
            for &ptr in &pointers[..if memory.is_some() { 3 } else { 1 }] {
                let operands: Vec<_> =
                    takes.iter().map(|&ty| if ty == Scalar::Ptr { ptr } else { k.load(ty, words.start) }).collect();
                k.effect(effect, &operands, &gives).into_iter().for_each(|result| k.store(words.start, result));
            }
        }
    }
    k.kernel
}

#[test]
#[ignore = "needs NVRTC"]
fn every_effect_compiles_for_every_architecture() {
    let program = emit(&every_effect(), 64);
    for architecture in ["sm_75", "sm_80", "sm_90"] {
        let compiled = Nvrtc::any().unwrap().cubin("effects", &program, architecture);
        assert!(host::holds_text(&compiled.unwrap_or_else(|error| panic!("{error}")), &program.entry));
    }
}

/// Draws tickets from word 0 until it gets number 1000. First it stores `latest` where a faulting thread would.
fn spinning(latest: u64) -> (Kernel, Vec<u64>) {
    let mut k = builder(&format!("spin_{latest}"));
    let words = k.slice("words", Layout::Scalar(Scalar::U64), true);
    // The host's harness puts the record right behind the words.
    let offset = 1 + warpsmith_compiler::launch::abi::FaultRecord::LATEST_OFFSET as u64 / 8;
    let watched = k.at(words.start, Operand::usize(offset), Scalar::U64);
    k.store(watched, Operand::usize(latest));
    let (label, ptr) = (k.label(None), k.checked(words, Operand::usize(0), Scalar::U64));
    let body = k.nested(|k| {
        let ticket = effect(k, Scalar::U64, Effect::Atomic(Atomic::Add), &[ptr, Operand::usize(1)]);
        let done = k.binary(Binary::Eq, ticket, Operand::usize(1000));
        k.when(done, |k| k.push(StmtKind::Break(label)));
    });
    k.push(StmtKind::Loop { label, body });
    (k.kernel, vec![0])
}

#[test]
#[ignore = "needs g++"]
fn a_waiting_loop_leaves_for_its_own_launchs_fault_only() {
    let passes: Vec<_> = host::run(&[0, !76, !77].map(spinning)).iter().map(|(words, _)| words[0]).collect();
    assert_eq!(passes, [1001, 1001, 255]);
}

#[test]
fn inline_ptx_is_compiled_for_the_exact_gpu() {
    let (plain, mut with_ptx) = (builder("plain"), builder("with_ptx"));
    with_ptx.effect(Effect::Ptx(Assembly { pieces: &[Piece::Text("membar.gl;")], ..Assembly::default() }), &[], &[]);
    let compiled_for = |k: &Builder, number| {
        let target = Target { architecture: warpsmith_compiler::target::Architecture::new(number), ..Target::HOPPER };
        program(&k.kernel, &target, Signature::Used).architecture.to_string()
    };
    assert_eq!([89, 90, 120].map(|number| compiled_for(&with_ptx, number)), ["sm_89", "sm_90a", "sm_120a"]);
    assert_eq!(compiled_for(&plain, 90), "sm_90");
}
