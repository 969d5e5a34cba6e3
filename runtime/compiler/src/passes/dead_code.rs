//! Aggressive dead code elimination: removes the statements that nothing observable depends on.
//!
//! ```text
//! for i in 0..n {
//!   count <- count + 1         =>    store p <- x
//! }
//! store p <- x
//! ```
//!
//! Everything is dead until shown to be needed, so cells and branches that only feed themselves go too.

use index_vec::index_vec;

use crate::analysis::definitions::{Definitions, StmtId};
use crate::analysis::reaching::{Content, ContentId, Reaching};
use crate::ir::{Kernel, Operand, Signature, StmtKind, retain};

enum Need {
    Stmt(StmtId),
    Content(ContentId),
}

/// Gives whether it removed a statement.
pub fn run(kernel: &mut Kernel) -> bool {
    let (definitions, reaching) = (Definitions::new(kernel), Reaching::new(kernel));
    let mut stmts = index_vec![false; definitions.statements.len()];
    let mut contents = index_vec![false; reaching.contents.len()];
    let mut values = kernel.per_value(false);
    let roots = definitions.statements.iter_enumerated().filter(|(_, stmt)| is_always_needed(&stmt.kind));
    let mut pending: Vec<Need> = roots.map(|(id, _)| Need::Stmt(id)).collect();
    while let Some(need) = pending.pop() {
        match need {
            Need::Stmt(id) if !std::mem::replace(&mut stmts[id], true) => {
                pending.extend(definitions.nesting[id].parent.map(|(parent, _)| Need::Stmt(parent)));
                definitions.statements[id].kind.for_each_operand(&mut |operand| {
                    if let Operand::Value(value) = operand {
                        values[value] = true;
                        pending.extend(definitions.defining[value].map(Need::Stmt));
                        pending.extend(reaching.read[value].map(Need::Content));
                    }
                });
            }
            Need::Content(id) if !std::mem::replace(&mut contents[id], true) => match reaching.contents[id] {
                Content::Unset(_) => {}
                Content::Set(stmt) => pending.push(Need::Stmt(stmt)),
                Content::Either(a, b, _) => pending.extend([a, b].map(Need::Content)),
            },
            _ => {}
        }
    }
    let mut needed = stmts.iter();
    retain(&mut kernel.body, &mut |stmt| {
        if let StmtKind::Effect { effect, results, .. } = &mut stmt.kind
            && !matches!(effect.properties().signature, Signature::Open)
            && !results.iter().any(|&value| values[value])
        {
            results.clear();
        }
        needed.next() != Some(&false)
    });
    stmts.raw.contains(&false)
}

/// A `Loop` always is, because it may never end.
fn is_always_needed(kind: &StmtKind) -> bool {
    use StmtKind::{Block, For, If, Let, Load, Set};
    !matches!(kind, Let(..) | Set(..) | Load { .. } | If { .. } | Block { .. } | For(_))
}
