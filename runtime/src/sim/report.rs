//! The words of the faults that only the simulator raises.

use crate::fault::{Fault, FaultKind, ThreadId};
use crate::ir::{Group, Kernel, LocId};

/// How a live thread came to miss a barrier or a warp operation.
#[derive(Clone, Copy)]
pub enum Stray {
    AtBarrier,
    AtWarpOperation,
    /// It left the branch or loop that holds it, with work still to do.
    WentPast,
}

/// `waiting` and `other` are each a thread of `block` and its place. The first is at a meeting of all of `group`.
pub fn divergence(
    kernel: &Kernel,
    group: Group,
    block: [u32; 3],
    waiting: ([u32; 3], LocId),
    stray: Stray,
    other: ([u32; 3], LocId),
) -> Fault {
    let ((thread, loc), ([x, y, z], other_loc)) = (waiting, other);
    let (kind, whole, member, meeting) = match group {
        Group::Block => (FaultKind::BarrierDivergence, "block", "thread", "barrier"),
        Group::Warp => (FaultKind::WarpDivergence, "warp", "lane", "warp operation"),
    };
    let did = match (stray, group) {
        (Stray::AtBarrier, Group::Block) => "waits at another barrier, at",
        (Stray::AtBarrier, Group::Warp) => "waits at a barrier, at",
        (Stray::AtWarpOperation, _) => "waits at another warp operation, at",
        (Stray::WentPast, _) => "went on without it, past the code at",
    };
    let text = format!(
        "kernel `{}` faulted at {}, in {}: the {whole}'s {member}s did not all reach this {meeting}{}\n  \
         thread ({x}, {y}, {z}) {did} {}{}\n  \
         every live {member} must reach the same {meeting} by the same calls: move it out of the branch or loop that \
         differs between {member}s",
        kernel.name,
        kernel[loc],
        ThreadId { block, thread },
        calls(kernel, loc),
        kernel[other_loc],
        calls(kernel, other_loc),
    );
    Fault::new(kind, &kernel[loc], text)
}

/// Something that no kernel should be able to do, whatever its author wrote.
pub fn internal(kernel: &Kernel, loc: LocId, thread: Option<ThreadId>, what: &str) -> Fault {
    let thread = thread.map_or(String::new(), |thread| format!(", in {thread}"));
    let text = format!(
        "kernel `{}` faulted at {}{thread}: internal error: {what}; this is a bug in warpsmith, please report it{}",
        kernel.name,
        kernel[loc],
        calls(kernel, loc),
    );
    Fault::new(FaultKind::Panic, &kernel[loc], text)
}

pub fn no_room(kernel: &Kernel, bytes: usize) -> Fault {
    let loc = &kernel[kernel.loc];
    let text = format!(
        "kernel `{}` at {loc} needs {bytes} bytes to simulate one block, which the host cannot allocate; use smaller \
         local arrays or a smaller block",
        kernel.name,
    );
    Fault::new(FaultKind::Panic, loc, text)
}

/// A line for each call that leads to `loc`.
fn calls(kernel: &Kernel, loc: LocId) -> String {
    let (mut text, mut callee) = (String::new(), &kernel[loc]);
    while let Some(caller) = callee.caller {
        text += &format!("\n    in `{}`, called at {}", callee.function, kernel[caller]);
        callee = &kernel[caller];
    }
    text
}
