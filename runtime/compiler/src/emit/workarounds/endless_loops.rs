//! Keeps the CUDA compiler from assuming that a loop ends.
//!
//! **Input:** a loop that may never end. In Rust, `if i >= len { loop {} }` guards the code after it.
//!
//! **Failure:** NVRTC and ptxas assume that such a loop ends. They may drop it, drop a later check that its exit
//! implies, or move a store ahead of it.
//!
//! **Remedy:** each loop that is not proven to end is *held*: it gets one more exit, which is never taken, though no
//! compiler can know that (`never.cuh`). Any iteration might now return from the kernel, so the code after the loop
//! must not run until the thread has really left it.
//!
//! The exit has to be a `return` in the loop itself. For `sm_120`, NVRTC 13.0 drops `while (i != 0) i += 2;` even with
//! an `asm volatile` on every iteration and a volatile store or an `exit` instruction on some.

use crate::emit::emitter::Emitter;
use crate::emit::expr::Expr;
use crate::emit::helpers::Helper;
use crate::emit::text::Node;
use crate::ir::{Stmt, StmtKind, Unroll, walk};

/// How far a held loop is unrolled. The extra exit takes about five instructions, and all the copies share one.
const MOST_COPIES: u32 = 8;

/// The most statements in all those copies together.
const LONGEST_UNROLLED: u32 = 256;

impl Emitter<'_> {
    /// Adds the exit to the `body` of a loop that runs while `cond` holds, or for ever. Gives the loop's header.
    pub fn hold(&mut self, cond: Option<Expr>, body: &mut Vec<Node>) -> String {
        let (counter, never) = (self.names.fresh("iteration"), self.call(Helper::Never, "never", []).text);
        // With a `wgmma` running at any exit, ptxas would wait for each one.
        let leave = match self.kernel.tiles {
            Some(_) => format!("{{ ws::wait_for_products<0>(); {} }}", self.end_thread()),
            None => self.end_thread(),
        };
        body.insert(0, Node::Line(format!("if ({counter} == 0 && {never}) {leave}"), None));
        format!("for (u32 {counter} = 1;{}; ++{counter})", cond.map_or(String::new(), |cond| format!(" {}", cond.text)))
    }
}

/// How to unroll a held loop with this body. The count is a power of two, so the compiler sees that the iteration
/// counter can wrap to zero in only one copy, and keeps the extra exit only there.
pub fn unrolling(body: &[Stmt]) -> Unroll {
    let (mut statements, mut is_slow) = (0, false);
    walk(body, &mut |stmt| {
        statements += 1;
        is_slow |= matches!(stmt.kind, StmtKind::Loop { .. } | StmtKind::For(_) | StmtKind::Effect { .. });
    });
    match LONGEST_UNROLLED.checked_div(statements) {
        Some(copies @ 2..) if !is_slow => Unroll::By(MOST_COPIES.min(1 << copies.ilog2())),
        _ => Unroll::Auto,
    }
}
