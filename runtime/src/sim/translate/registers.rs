//! Linear-scan register allocation, so that a warp's state grows with what is live at once and not with the length of
//! the kernel.
//!
//! Each lane follows one path through the code and writes only its own word of a row. So ordinary liveness analysis is
//! sound, however far apart the lanes of a warp are.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::sim::code::{Code, EXIT, Pc, Register, Role};

/// Renumbers the registers of `code`, so that those whose live intervals do not overlap can share a number.
///
/// A caller's registers outlive its calls, so two bodies share no number but those of `linking`, which are always live.
pub fn pack(code: &mut Code, linking: impl Iterator<Item = Register>) {
    let mut mentions = vec![Mentions::default(); code.registers];
    for (pc, instruction) in code.instructions.iter_mut().enumerate() {
        instruction.for_each_register(&mut |register, role| match role {
            Role::Read => mentions[register.0].reads.push(pc),
            Role::Written => mentions[register.0].writes.push(pc),
        });
    }
    let mut flow = Flow::new(code);
    let mut always_live = vec![false; code.registers];
    linking.for_each(|register| always_live[register.0] = true);
    let life = |(register, mentions): (usize, _)| {
        let (first, last) = if always_live[register] { (0, Pc::MAX) } else { flow.life(register, mentions)? };
        Some((first, last, register))
    };
    let mut lives: Vec<_> = mentions.into_iter().enumerate().filter_map(life).collect();
    lives.sort_unstable();

    let mut packed = vec![0; code.registers];
    let mut busy_until: BinaryHeap<Reverse<(Pc, usize)>> = BinaryHeap::new();
    let (mut functions, mut rows) = (code.functions.iter().peekable(), 0);
    for (first, last, register) in lives {
        while functions.next_if(|function| function.end <= first).is_some() {
            busy_until.clear();
        }
        packed[register] = match busy_until.peek() {
            Some(&Reverse((end, row))) if end < first => {
                busy_until.pop();
                row
            }
            _ => {
                rows += 1;
                rows - 1
            }
        };
        busy_until.push(Reverse((last, packed[register])));
    }
    code.registers = rows;
    for instruction in &mut code.instructions {
        instruction.for_each_register(&mut |register, _| register.0 = packed[register.0]);
    }
}

/// The instructions that name a register, in order.
#[derive(Clone, Default)]
struct Mentions {
    reads: Vec<Pc>,
    writes: Vec<Pc>,
}

/// The control-flow graph, as *runs*: sequences of instructions that are entered only at their start.
struct Flow {
    run_start: Vec<Pc>,
    /// For the start of each run, the instructions that lead to it.
    entries: Vec<Vec<Pc>>,
    /// For the start of each run, the last register that was found to be live there.
    live: Vec<Option<usize>>,
}

impl Flow {
    fn new(code: &Code) -> Self {
        let len = code.instructions.len();
        let mut entries = vec![Vec::new(); len];
        for (pc, instruction) in code.instructions.iter().enumerate() {
            if let Some(target) = instruction.target().filter(|&target| target != EXIT) {
                entries[target].push(pc);
            }
        }
        let mut run_start = vec![0; len];
        for pc in 1..len {
            let follows = code.instructions[pc - 1].falls_through();
            run_start[pc] = if follows && entries[pc].is_empty() { run_start[pc - 1] } else { pc };
            if follows && run_start[pc] == pc {
                entries[pc].push(pc - 1);
            }
        }
        Self { run_start, entries, live: vec![None; len] }
    }

    /// A register's live interval, found by walking backwards from its reads to its writes.
    fn life(&mut self, register: usize, Mentions { reads, writes }: Mentions) -> Option<(Pc, Pc)> {
        // Both lists are in order.
        let mut first = *reads.first().unwrap_or(&Pc::MAX).min(writes.first().unwrap_or(&Pc::MAX));
        let mut last = *reads.last().max(writes.last())?;
        // Each entry is an instruction that needs the register, and the bound below which a write in its run counts.
        let mut needed: Vec<(Pc, Pc)> = reads.into_iter().map(|pc| (pc, pc)).collect();
        while let Some((pc, bound)) = needed.pop() {
            let start = self.run_start[pc];
            last = last.max(pc);
            let supplied = writes[..writes.partition_point(|&write| write < bound)].last() >= Some(&start);
            if !supplied && self.live[start].replace(register) != Some(register) {
                first = first.min(start);
                needed.extend(self.entries[start].iter().map(|&entry| (entry, entry + 1)));
            }
        }
        Some((first, last))
    }
}
