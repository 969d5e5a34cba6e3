//! Strength reduction of `powf` with a constant exponent.
//!
//! ```text
//! y = Powf(x, 2.0)             =>    y = Mul(x, x)
//! ```
//!
//! The exponents are 0, 1, 2, -1 and 0.5. For those, one operation gives the correctly rounded power, special values included.
//! This makes source IR, so the simulator and a GPU agree on every bit.

use crate::ir::*;

pub fn run(kernel: &mut Kernel) {
    if contains(&kernel.body, &|kind| matches!(kind, StmtKind::Let(_, Op::Binary(Binary::Powf, _, Operand::Const(_)))))
    {
        let mut body = std::mem::take(&mut kernel.body);
        reduce_in(kernel, &mut body);
        kernel.body = body;
    }
}

fn reduce_in(kernel: &mut Kernel, body: &mut Body) {
    for mut stmt in std::mem::take(body) {
        stmt.kind.bodies_mut().for_each(|inner| reduce_in(kernel, inner));
        if let StmtKind::Let(_, op) = &mut stmt.kind
            && let Op::Binary(Binary::Powf, x, Operand::Const(exponent)) = *op
            && let Some(simpler) = power(x, exponent, &mut |op| kernel.compute(op, stmt.loc, body))
        {
            *op = simpler;
        }
        body.push(stmt);
    }
}

fn power(x: Operand, Const { ty, word }: Const, compute: &mut dyn FnMut(Op) -> Operand) -> Option<Op> {
    let float = |number: f64| Operand::Const(Const { ty, word: eval::cast(Scalar::F64, ty, number.to_bits()) });
    Some(match f64::from_bits(eval::cast(ty, Scalar::F64, word)) {
        0.0 => Op::Cast(ty, float(1.0)),
        1.0 => Op::Cast(ty, x),
        2.0 => Op::Binary(Binary::Mul, x, x),
        -1.0 => Op::Binary(Binary::Div, float(1.0), x),
        // Unlike the root, the power is 0.0 at -0.0 and infinite at minus infinity.
        0.5 => {
            let without_negative_zero = compute(Op::Binary(Binary::Add, x, float(0.0)));
            let root = compute(Op::Unary(Unary::Sqrt, without_negative_zero));
            Op::Select(compute(Op::Binary(Binary::Eq, x, float(f64::NEG_INFINITY))), float(f64::INFINITY), root)
        }
        _ => return None,
    })
}
