//! How everyday kernels read.

use super::*;

fn geometry(k: &mut Builder, geometry: Geometry) -> Operand {
    k.op(Op::Geometry(geometry, Axis::X))
}

fn global_index(k: &mut Builder) -> Operand {
    let [block, threads, thread] =
        [Geometry::BlockIdx, Geometry::BlockDim, Geometry::ThreadIdx].map(|g| geometry(k, g));
    let first = k.binary(Binary::Mul, block, threads);
    k.binary(Binary::Add, first, thread)
}

fn shared(k: &mut Builder, name: &str, ty: Scalar) -> Slice {
    let lens = vec![Formula::Const(Const::integer(Scalar::U64, 256))];
    Slice { start: k.address(name, Layout::Scalar(ty), RegionKind::Shared { lens }), len: Operand::usize(256) }
}

fn get(k: &mut Builder, slice: Slice, index: Operand, ty: Scalar) -> Operand {
    let place = k.checked(slice, index, ty);
    k.load(ty, place)
}

fn atomic_add(k: &mut Builder, slice: Slice, index: Operand, value: Operand) {
    let ptr = k.checked(slice, index, Scalar::U32);
    k.effect(Effect::Atomic(Atomic::Add), &[ptr, value], &[]);
}

fn barrier(k: &mut Builder) {
    k.effect(Effect::Barrier, &[], &[]);
}

fn vector_add() -> Kernel {
    let mut k = builder("vector_add");
    let [a, b, c] = ["a", "b", "c"].map(|name| k.slice(name, Layout::Scalar(Scalar::F32), name == "c"));
    k.on_line(11);
    let i = global_index(&mut k);
    let inside = k.binary(Binary::Lt, i, c.len);
    k.named("i", i);
    k.on_line(12);
    k.when(inside, |k| {
        k.on_line(13);
        let [a, b] = [a, b].map(|slice| get(k, slice, i, Scalar::F32));
        let (sum, place) = (k.binary(Binary::Add, a, b), k.checked(c, i, Scalar::F32));
        k.store(place, sum);
        k.on_line(12);
    });
    k.kernel
}

fn tree_sum() -> Kernel {
    let (mut k, ty) = (builder("tree_sum"), Scalar::U32);
    let [input, total] = ["input", "total"].map(|name| k.slice(name, Layout::Scalar(ty), name == "total"));
    let tile = shared(&mut k, "tile", ty);
    let (t, i) = (geometry(&mut k, Geometry::ThreadIdx), global_index(&mut k));
    let (t, i) = (k.named("t", t), k.named("i", i));
    let x = k.cell("x", Operand::integer(ty, 0));
    let inside = k.binary(Binary::Lt, i, input.len);
    k.when(inside, |k| {
        let value = get(k, input, i, ty);
        k.push(StmtKind::Set(x, value));
    });
    let (value, place) = (k.op(Op::Read(x)), k.checked(tile, t, ty));
    k.store(place, value);
    barrier(&mut k);
    let (stride, label) = (k.cell("stride", Operand::usize(128)), k.label(None));
    let body = k.nested(|k| {
        let s = k.op(Op::Read(stride));
        let more = k.binary(Binary::Gt, s, Operand::usize(0));
        k.push(StmtKind::If { cond: more, then: vec![], otherwise: vec![Stmt::new(StmtKind::Break(label), k.loc)] });
        let active = k.binary(Binary::Lt, t, s);
        k.when(active, |k| {
            let other = k.binary(Binary::Add, t, s);
            let (other, place) = (get(k, tile, other, ty), k.checked(tile, t, ty));
            let own = k.load(ty, place);
            let sum = k.binary(Binary::Add, own, other);
            k.store(place, sum);
        });
        barrier(k);
        let half = k.binary(Binary::Div, s, Operand::usize(2));
        k.push(StmtKind::Set(stride, half));
    });
    k.push(StmtKind::Loop { label, body });
    let first = k.binary(Binary::Eq, t, Operand::usize(0));
    k.when(first, |k| {
        let sum = k.load(ty, tile.start);
        atomic_add(k, total, Operand::usize(0), sum);
    });
    k.kernel
}

fn histogram() -> Kernel {
    let (mut k, ty) = (builder("histogram"), Scalar::U32);
    let (bytes, bins) =
        (k.slice("bytes", Layout::Scalar(Scalar::U8), false), k.slice("bins", Layout::Scalar(ty), true));
    let (local, t) = (shared(&mut k, "local", ty), geometry(&mut k, Geometry::ThreadIdx));
    let place = k.checked(local, t, ty);
    k.named("t", t);
    k.store(place, Operand::integer(ty, 0));
    barrier(&mut k);
    let (start, blocks, threads) =
        (global_index(&mut k), geometry(&mut k, Geometry::GridDim), geometry(&mut k, Geometry::BlockDim));
    let direction = Direction::Up { step: k.binary(Binary::Mul, blocks, threads) };
    let (label, counter) = (k.label(None), k.value(Scalar::U64, Some("i".into())));
    let body = k.nested(|k| {
        let byte = get(k, bytes, counter.into(), Scalar::U8);
        let bin = k.cast(Scalar::U64, byte);
        atomic_add(k, local, bin, Operand::integer(ty, 1));
    });
    let counted =
        For { label, counter, start, end: bytes.len, inclusive: false, direction, unroll: Unroll::By(4), body };
    k.push(StmtKind::For(counted.into()));
    barrier(&mut k);
    let count = get(&mut k, local, t, ty);
    atomic_add(&mut k, bins, t, count);
    k.kernel
}

/// The kernel's function, from its first line.
fn function(kernel: &Kernel) -> String {
    let source = emit(kernel, 256).source;
    source[source.find("#line").unwrap()..].into()
}

fn without_line_directives(text: &str) -> String {
    text.split_inclusive('\n').filter(|line| !line.starts_with("#line")).collect()
}

#[test]
fn vector_add_has_a_line_directive_only_where_the_count_would_be_wrong() {
    assert_eq!(function(&vector_add()), include_str!("expected/vector_add.cu"));
}

#[test]
fn tree_sum_reads_like_cuda_c() {
    assert_eq!(without_line_directives(&function(&tree_sum())), include_str!("expected/tree_sum.cu"));
}

#[test]
fn histogram_reads_like_cuda_c() {
    assert_eq!(without_line_directives(&function(&histogram())), include_str!("expected/histogram.cu"));
}
