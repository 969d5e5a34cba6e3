//! Every pure operation on every type, against `ir::eval`.

use super::*;

const FLOATS: [Scalar; 2] = [Scalar::F32, Scalar::F64];

/// The operations on `a` and `b` that `ty` accepts and that give the same bits everywhere.
fn operations(ty: Scalar, a: Operand, b: Operand) -> Vec<Op> {
    use {Binary::*, Unary::*};
    let (unary, binary): (&[Unary], &[Binary]) = match ty {
        Scalar::Bool => (&[Not], &[And, Or, Xor]),
        Scalar::F32 | Scalar::F64 => (
            &[Neg, Abs, Sqrt, Floor, Ceil, Trunc, Round, RoundTiesEven],
            &[Add, Sub, Mul, Div, Rem, Min, Max, Copysign],
        ),
        _ => (
            &[Neg, Not, CountOnes, LeadingZeros, TrailingZeros, ReverseBits],
            &[Add, Sub, Mul, Min, Max, And, Or, Xor, Shl, Shr, AddOverflows, SubOverflows, MulOverflows],
        ),
    };
    let numbers = || INTEGERS.into_iter().chain(FLOATS);
    let mut all: Vec<_> = unary.iter().map(|&op| Op::Unary(op, a)).collect();
    all.extend(binary.iter().chain(&[Eq, Ne, Lt, Le, Gt, Ge]).map(|&op| Op::Binary(op, a, b)));
    all.extend(numbers().map(|to| Op::Cast(to, a)));
    all.extend(numbers().filter(|to| ty != Scalar::Bool && to.size() == ty.size()).map(|to| Op::Bitcast(to, a)));
    for half in [Half::F16, Half::Bf16] {
        all.extend((ty == Scalar::U16).then_some(Op::Unary(FromHalf(half), a)));
        all.extend((ty == Scalar::F32).then_some(Op::Unary(ToHalf(half), a)));
    }
    all.extend(ty.is_float().then_some(Op::MulAdd(a, b, a)));
    let pairwise = [Pairwise::Add, Pairwise::Sub, Pairwise::Mul, Pairwise::MulAdd, Pairwise::Min, Pairwise::Max];
    let on_halves = [Half::F16, Half::Bf16].into_iter().flat_map(|half| pairwise.map(|op| Packed::Halves(half, op)));
    all.extend(on_halves.chain([Packed::DotBytes]).filter(|op| op.accepts(ty)).map(|op| Op::Packed(op, a, b, a)));
    if ty == Scalar::U64 {
        let wide = [Int128::AddLow, Int128::AddHigh, Int128::SubLow, Int128::SubHigh, Int128::MulLow, Int128::MulHigh];
        all.extend(wide.map(|op| Op::Int128(op, Box::new([a, b, b, a]))));
    }
    all
}

/// A kernel that applies each operation to each pair of edge values, its input, and the output that it should give.
type Table = (Kernel, Vec<u64>, Vec<(String, Const)>);

fn table(ty: Scalar) -> Table {
    let constant = |word| Operand::Const(Const { ty, word });
    let edges = edges(ty);
    let pairs: Vec<_> = edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b])).collect();
    let mut expected: Vec<_> = Vec::new();
    let mut k = builder(&format!("on_{ty:?}"));
    let words = k.slice("words", Layout::Scalar(Scalar::U64), true).start;
    let next = k.cell("next", Operand::usize(2 * pairs.len() as u64));
    let put = |k: &mut Builder, op: Op| {
        // The builder would fold an operation on constants.
        let result = k.value(k.kernel.result_of(&op), None);
        k.push(StmtKind::Let(result, op));
        let index = k.op(Op::Read(next));
        let (place, after) = (k.at(words, index, Scalar::U64), k.binary(Binary::Add, index, Operand::usize(1)));
        k.store(place, result.into());
        k.push(StmtKind::Set(next, after));
    };
    let mut expect = |k: &Builder, op: Op| {
        expected.push((format!("{op:?}"), Const { ty: k.kernel.result_of(&op), word: fold(&op).unwrap() }));
    };

    let (label, counter) = (k.label(None), k.value(Scalar::U64, None));
    let body = k.nested(|k| {
        let pair = k.at(words, counter.into(), Scalar::U64);
        let [a, b] = [0, 1].map(|index| {
            let place = k.at(pair, Operand::usize(index), Scalar::U64);
            k.load(ty, place)
        });
        operations(ty, a, b).into_iter().for_each(|op| put(k, op));
    });
    let (start, end) = (Operand::usize(0), Operand::usize(2 * pairs.len() as u64));
    let direction = Direction::Up { step: Operand::usize(2) };
    let counted = For { label, counter, start, end, inclusive: false, direction, unroll: Unroll::By(1), body };
    k.push(StmtKind::For(counted.into()));
    for &[a, b] in &pairs {
        operations(ty, constant(a), constant(b)).into_iter().for_each(|op| expect(&k, op));
    }

    // Each edge value is printed as a literal, and each operation is given literals.
    let literal = |&word: &u64| {
        Op::Binary(if ty == Scalar::Bool { Binary::Or } else { Binary::Max }, constant(word), constant(word))
    };
    let on_literals = operations(ty, constant(edges[edges.len() / 2]), constant(edges[edges.len() - 2]));
    for op in edges.iter().map(literal).chain(on_literals) {
        put(&mut k, op.clone());
        expect(&k, op);
    }
    let mut input = pairs.concat();
    input.resize(input.len() + expected.len(), 0);
    (k.kernel, input, expected)
}

fn tables() -> Vec<Table> {
    INTEGERS.into_iter().chain(FLOATS).chain([Scalar::Bool]).map(table).collect()
}

#[test]
#[ignore = "needs g++"]
fn each_operation_gives_what_eval_gives() {
    let (cases, expected): (Vec<_>, Vec<_>) =
        tables().into_iter().map(|(kernel, input, expected)| ((kernel, input), expected)).unzip();
    for ((output, _), expected) in host::run(&cases).into_iter().zip(expected) {
        for (&word, (op, right)) in output[output.len() - expected.len()..].iter().zip(expected) {
            let is_nan = |word| right.ty.is_float() && eval::binary(Binary::Ne, right.ty, word, word) == Some(1);
            assert!(word == right.word || is_nan(word) && is_nan(right.word), "{op} gave {word:#x}, not {right:x?}");
        }
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn each_operation_compiles_for_a_gpu() {
    use Math::*;
    let mut k = builder("transcendentals");
    let functions = [
        Exp, Exp2, ExpM1, Ln, Ln1p, Log2, Log10, Cbrt, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh,
        Atanh,
    ];
    for ty in FLOATS {
        let place = k.slice("x", Layout::Scalar(ty), true).start;
        let first = k.load(ty, place);
        let x = functions.iter().fold(first, |x, &function| k.unary(Unary::Math(function), x));
        let x = [Binary::Powf, Binary::Atan2, Binary::Hypot].iter().fold(x, |x, &op| k.binary(op, x, first));
        k.store(place, x);
    }
    let mut fast = k.kernel.clone();
    fast.options.fast_math = true;
    for kernel in tables().into_iter().map(|(kernel, ..)| kernel).chain([k.kernel, fast]) {
        assert!(host::holds_text(&host::cubin(&kernel), kernel.name));
    }
}
