//! Operations on rows give what `eval` gives, whatever the inactive lanes hold.

use warpsmith_compiler::ir::Binary::*;
use warpsmith_compiler::ir::Scalar;
use warpsmith_compiler::ir::Scalar::*;
use warpsmith_compiler::ir::{Unary, eval};

use super::Random;
use crate::sim::lanes::{Lanes, Row, WARP_SIZE};
use crate::sim::pure::{Pure, ZeroDivisor};

const INTEGERS: [Scalar; 8] = [U8, U16, U32, U64, I8, I16, I32, I64];
const NUMBERS: [Scalar; 10] = [U8, U16, U32, U64, I8, I16, I32, I64, F32, F64];

/// A word of the type, often one at an edge.
fn word(random: &mut Random, ty: Scalar) -> u64 {
    let special = [0.0, -0.0, 1.0, -2.5, 1e-40, 5e-324, 3e9, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let word = match (random.below(4), ty) {
        (0, _) => random.word(),
        (_, F32) => (random.pick(&special) as f32).to_bits().into(),
        (_, F64) => random.pick(&special).to_bits(),
        (1, _) => random.word() >> random.below(64),
        _ => random.pick(&[0, ty.min() as u64, ty.max() as u64]).wrapping_add(random.below(3)).wrapping_sub(1),
    };
    word & ty.mask()
}

/// `None` is an operation that leaves its operand as it is.
fn agrees(op: Option<Pure>, types: [Scalar; 3], result: Scalar, expected: impl Fn([u64; 3]) -> Option<u64>) {
    let is_nan = |word| result.is_float() && eval::binary(Ne, result, word, word) == Some(1);
    let mut random = Random(1);
    for _ in 0..12 {
        let mut lanes = Lanes(random.word() as u32 | random.word() as u32);
        let active = |lanes: Lanes, lane: usize| lanes.0 >> lane & 1 == 1;
        let rows: [Row; 3] = types.map(|ty| {
            std::array::from_fn(|lane| if active(lanes, lane) { word(&mut random, ty) } else { random.word() })
        });
        let mut out = rows[0];
        while let Some(Err(ZeroDivisor(lane))) = op.map(|op| op.apply(&mut out, rows.each_ref(), lanes)) {
            assert!(active(lanes, lane) && expected(rows.map(|row| row[lane])).is_none());
            lanes = lanes.without(Lanes(1 << lane));
        }
        for lane in (0..WARP_SIZE).filter(|&lane| active(lanes, lane)) {
            let words = rows.each_ref().map(|row| row[lane]);
            let want = expected(words).unwrap();
            let same = out[lane] == want || (is_nan(want) && is_nan(out[lane]));
            assert!(same, "{op:?} on {types:?} {words:x?} gave {:x}, not {want:x}", out[lane]);
        }
    }
}

#[test]
fn binary_operations() {
    let check = |op, ty, right| {
        let expected = |[a, b, _]: [u64; 3]| eval::binary(op, ty, a, b);
        agrees(Some(Pure::binary(op, ty)), [ty, right, ty], op.result(ty), expected);
    };
    let comparisons = [Eq, Ne, Lt, Le, Gt, Ge];
    for ty in NUMBERS {
        [Add, Sub, Mul, Div, Rem, Min, Max].into_iter().chain(comparisons).for_each(|op| check(op, ty, ty));
    }
    for ty in INTEGERS {
        [And, Or, Xor, AddOverflows, SubOverflows, MulOverflows].into_iter().for_each(|op| check(op, ty, ty));
        [Shl, Shr].into_iter().for_each(|op| [I8, U32, I64].into_iter().for_each(|amount| check(op, ty, amount)));
    }
    [And, Or, Xor].into_iter().chain(comparisons).for_each(|op| check(op, Bool, Bool));
    [Copysign, Powf, Atan2, Hypot].into_iter().for_each(|op| [F32, F64].into_iter().for_each(|ty| check(op, ty, ty)));
}

#[test]
fn casts() {
    for from in NUMBERS.into_iter().chain([Bool]) {
        for to in NUMBERS {
            agrees(Pure::cast(from, to), [from; 3], to, |[a, ..]| Some(eval::cast(from, to, a)));
        }
    }
}

#[test]
fn other_operations() {
    for (op, ty) in [(Unary::Not, Bool), (Unary::Not, I16), (Unary::LeadingZeros, U8), (Unary::Neg, F32)] {
        agrees(Some(Pure::unary(op, ty)), [ty; 3], op.result(ty), |[a, ..]| Some(eval::unary(op, ty, a)));
    }
    for ty in [F32, F64] {
        agrees(Some(Pure::MulAdd(ty)), [ty; 3], ty, |[a, b, c]| Some(eval::mul_add(ty, a, b, c)));
    }
    agrees(Some(Pure::SELECT), [Bool, U64, U64], U64, |[cond, a, b]| Some(if cond == 1 { a } else { b }));
}
