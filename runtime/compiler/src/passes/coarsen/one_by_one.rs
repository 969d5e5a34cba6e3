//! The code that runs a thread's members one after another, each just as the user wrote it.

use super::members::{Members, index};
use crate::ir::*;

pub fn append(builder: &mut Builder, original: Body, members: &Members) {
    builder.loc = builder.kernel.loc;
    let (label, counter) = (builder.label(Some("member")), builder.value(Scalar::U32, Some("member".to_owned())));
    builder.open();
    let mut member = Members { ..*members };
    if members.coarsening.are_neighbours {
        member.thread = builder.binary(Binary::Add, members.thread, counter.into());
    } else {
        member.block = builder.binary(Binary::Add, members.block, counter.into());
        let is_past_end = builder.binary(Binary::Ge, member.block, members.blocks);
        builder.jump_if(is_past_end, StmtKind::Break(label));
    }
    rewrite(builder, original, &member, label);
    let body = builder.close();
    builder.loc = builder.kernel.loc;
    builder.push(StmtKind::For(Box::new(For {
        label,
        counter,
        start: index(0),
        end: index(members.coarsening.factor),
        inclusive: false,
        direction: Direction::Up { step: Operand::usize(1) },
        unroll: Unroll::By(1),
        body,
    })));
}

/// Whatever ended the thread now goes on to the next iteration of `members`.
fn rewrite(builder: &mut Builder, body: Body, member: &Members, members: Label) {
    for Stmt { mut kind, loc, fact } in body {
        for inner in kind.bodies_mut() {
            builder.open();
            rewrite(builder, std::mem::take(inner), member, members);
            *inner = builder.close();
        }
        builder.loc = loc;
        let fault = |site, args: Vec<Operand>| {
            let operands = [member.block, member.thread].into_iter().chain(args).collect();
            [
                StmtKind::Effect { effect: Effect::Fault(site), operands, results: Vec::new() },
                StmtKind::Continue(members),
            ]
        };
        match kind {
            _ if builder.kernel.is_unchecked(&kind) => {}
            StmtKind::Let(value, op) => {
                let op = member.first(&op).map_or(op, |index| Op::Cast(builder.kernel[value].ty, index));
                builder.push_with(StmtKind::Let(value, op), fact);
            }
            StmtKind::Check { ok, site, args } => {
                let (cond, then) =
                    (builder.unary(Unary::Not, ok), fault(site, args).map(|kind| Stmt::new(kind, loc)).into());
                builder.push(StmtKind::If { cond, then, otherwise: Vec::new() });
            }
            StmtKind::Fail { site, args } => fault(site, args).into_iter().for_each(|kind| builder.push(kind)),
            StmtKind::Return => builder.push(StmtKind::Continue(members)),
            _ => builder.push_with(kind, fact),
        }
    }
}
