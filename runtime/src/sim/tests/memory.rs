//! Each kind of region holds what it should, and no pointer reaches outside its own.

use std::sync::Arc;

use warpsmith_compiler::ir::Binary::*;
use warpsmith_compiler::ir::Scalar::*;
use warpsmith_compiler::ir::*;

use super::draft::{Draft, Slice, n, vector_add, view};
use crate::fault::FaultKind;

#[test]
fn the_first_failed_check_is_reported_and_has_no_effect() {
    let (mut a, mut b, mut out) = ([1.5f32; 100], [2.0f32; 100], [0f32; 100]);
    let fault = vector_add().run(3, 48, &[view(&mut a), view(&mut b[..53]), view(&mut out)]).unwrap_err();
    assert_eq!(fault.kind(), FaultKind::OutOfBounds);
    assert_eq!(fault.to_string(), "kernel `k` faulted at k.rs:7, in block (1, 0, 0), thread (5, 0, 0): [53, 53]");
    assert_eq!(out[53..], [0.0; 47]);
    vector_add().run(3, 48, &[view(&mut a), view(&mut b), view(&mut out)]).unwrap();
    assert_eq!(out, [3.5; 100]);
}

#[test]
fn unchecked_indexing_is_checked() {
    let mut k = Draft::new();
    k.check(SiteKind::UncheckedBounds, Operand::bool(false), &[]);
    assert_eq!(k.run(1, 1, &[]).unwrap_err().kind(), FaultKind::OutOfBounds);
}

#[test]
fn bad_ir_gives_an_internal_error_and_touches_nothing() {
    fn poke(k: &mut Draft, slice: Slice, index: u64) {
        let ptr = k.unchecked(slice, n(index));
        k.store(ptr, n(1));
    }
    type Case = fn(&mut Draft, Slice, Slice);
    let cases: [(&str, Case); 12] = [
        ("byte 16 of `buffer`, which has 16 bytes", |k, _, out| poke(k, out, 2)),
        ("a store of 8 bytes", |k, _, out| poke(k, out, 1 << 41)),
        ("a store of 8 bytes", |k, _, out| poke(k, out, 1 << 61)),
        ("read-only", |k, input, _| poke(k, input, 0)),
        ("an atomic", |k, input, _| _ = k.fetch_add(input, n(0), n(1))),
        ("byte 1 of", |k, _, out| poke(k, Slice { ty: U8, ..out }, 1)),
        ("a store of 16 bytes", |k, _, out| {
            let ptr = k.unchecked(out, n(1));
            k.push(StmtKind::Store { ptr, values: vec![n(1), n(1)] });
        }),
        ("no region", |k, _, _| _ = k.load(U8, Operand::Const(Const::zero(Ptr)))),
        ("no region", |k, _, _| _ = k.load(U8, Operand::Const(Const { ty: Ptr, word: u64::MAX }))),
        ("which has 8 bytes", |k, _, _| {
            let [first, _] = [k.shared(U64, 1), k.shared(U64, 8)];
            poke(k, first, 2);
        }),
        ("which has 8 bytes", |k, _, _| {
            let local = k.array(U64, 1, RegionKind::Local);
            poke(k, local, 1);
        }),
        ("division by zero", |k, _, out| {
            let quotient = k.binary(Div, out.len, n(0));
            k.put(out, n(0), quotient);
        }),
    ];
    for (text, build) in cases {
        let mut k = Draft::new();
        let (input, out) = (k.buffer(U64, false), k.buffer(U64, true));
        build(&mut k, input, out);
        let mut host = [0u64; 8];
        let (input, out) = host.split_at_mut(3);
        let fault = k.run(1, 2, &[view(&mut input[1..]), view(&mut out[..2])]).unwrap_err().to_string();
        assert!(fault.contains("internal error") && fault.contains(text), "{fault}");
        assert_eq!(host, [0; 8]);
    }
}

#[test]
fn pointers_to_any_region_may_sit_in_local_memory_and_cells() {
    let mut k = Draft::new();
    let (scalar, argument) = (k.param(U16), k.array(U16, 2, RegionKind::Argument));
    let (input, out, i) = (k.buffer(U16, false), k.buffer(U16, true), k.global_x());
    let constant = k.array(U16, 2, RegionKind::Constant([30, 31].into()));
    let (local, shared, table) =
        (k.array(U16, 2, RegionKind::Local), k.shared(U16, 2), k.array(Ptr, 5, RegionKind::Local));
    let own = k.cast(U16, i);
    k.put(local, n(1), own);
    let t = k.x(Geometry::ThreadIdx);
    k.when(t, Eq, n(0), |k| k.put(shared, n(1), scalar));
    k.barrier();
    for (index, slice) in (0..).zip([argument, input, constant, local, shared]) {
        k.put(table, n(index), slice.start);
    }
    let choice = k.binary(Rem, i, n(5));
    let chosen = k.get(table, choice);
    let cell = k.cell(chosen);
    let start = k.op(Op::Read(cell));
    let item = k.get(Slice { start, len: n(2), ty: U16 }, n(1));
    k.put(out, i, item);
    let mut out = [0u16; 140];
    k.launch([2, 1, 1], [70, 1, 1], &[51, 10, 11], &[view(&mut [20u16, 21]), view(&mut out)]).unwrap();
    assert_eq!(out, std::array::from_fn(|i| [11, 21, 31, i as u16, 51][i % 5]));
}

#[test]
fn fields_and_wide_accesses_touch_only_their_own_bytes() {
    let field = |name: &str, offset, layout| Field { name: name.into(), offset, layout };
    let fields =
        vec![field("a", 6, Layout::Scalar(U8)), field("b", 0, Layout::Array(Arc::new(Layout::Scalar(U16)), 2))];
    let record = Arc::new(Record { name: "P", size: 8, align: 2, fields });
    let mut k = Draft::new();
    let (items, t) = (k.buffer(U64, true), k.x(Geometry::ThreadIdx));
    let base = k.at(items, t);
    let [a, b] = [0, 1].map(|field| k.op(Op::Field { base, record: record.clone(), field }));
    let pair = [k.value(U16, None), k.value(U16, None)];
    k.push(StmtKind::Load { values: pair.to_vec(), ptr: b });
    k.push(StmtKind::Store { ptr: b, values: vec![pair[1].into(), pair[0].into()] });
    k.store(a, Operand::integer(U8, 0));
    let mut items = [0x8877_6655_4433_2211u64; 3];
    k.run(1, 3, &[view(&mut items)]).unwrap();
    assert_eq!(items, [0x8800_6655_2211_4433; 3]);
}

#[test]
fn shared_memory_is_neither_zeroed_nor_inherited() {
    let mut k = Draft::new();
    let (out, tile, block) = (k.buffer(U64, true), k.shared(U64, 1), k.x(Geometry::BlockIdx));
    k.when(block, Eq, n(0), |k| k.put(tile, n(0), n(0)));
    let item = k.get(tile, n(0));
    k.put(out, block, item);
    let fault = k.run(2, 1, &[view(&mut [0u64; 2])]).unwrap_err();
    assert_eq!(fault.kind(), crate::FaultKind::UninitializedRead);
    assert!(fault.to_string().contains("block (1, 0, 0)"), "{fault}");
}
