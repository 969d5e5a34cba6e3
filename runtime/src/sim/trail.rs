//! Where each lane last did work in a loop whose barriers or warp operations could be skipped.
//!
//! A thread only moves on, from statement to statement and from pass to pass. So once all the live threads wait at a
//! meeting, one whose last work lies beyond the earliest of them has skipped it, in whatever order they ran.

use smallvec::SmallVec;

use super::block::Arrival;
use super::code::{Instruction, Pass, Pc};
use super::lanes::{Lanes, Row, WARP_SIZE, for_lanes};
use super::report::Stray;

/// A thread's pass of each enclosing loop, from the outermost and from 0.
pub type Passes = SmallVec<[u64; 4]>;

/// Lanes whose last [`Instruction::Work`] was the same one, on the same passes.
struct Mark {
    pc: Pc,
    passes: Passes,
    lanes: Lanes,
}

/// The marks of one warp. No lane is in two.
#[derive(Default)]
pub struct Trail(Vec<Mark>);

/// Takes from `lanes` its lowest and all others that are on the same passes, given the rows that count them.
pub fn take_alike<'a>(lanes: &mut Lanes, counts: impl Iterator<Item = &'a Row>) -> (Lanes, Passes) {
    let (first, mut unlike, mut passes) = (lanes.lowest(), 0, Passes::new());
    for row in counts {
        passes.push(row[first]);
        for_lanes!(lane in *lanes => unlike |= ((row[lane] != row[first]) as u32) << lane);
    }
    (std::mem::replace(lanes, Lanes(unlike)).without(Lanes(unlike)), passes)
}

impl Trail {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn mark(&mut self, pc: Pc, passes: Passes, lanes: Lanes) {
        self.0.retain_mut(|mark| {
            mark.lanes = mark.lanes.without(lanes);
            !mark.lanes.is_empty()
        });
        self.0.push(Mark { pc, passes, lanes });
    }
}

/// Finds a thread that waits at `meeting` and one that has skipped it. Each of `warps` is a warp's index, its trail
/// and its live lanes, all of which wait there.
pub fn find_skip<'a>(
    instructions: &[Instruction],
    meeting: Pc,
    warps: impl Iterator<Item = (usize, &'a Trail, Lanes)> + Clone,
) -> Option<(Arrival, Stray, Arrival)> {
    let own = meeting.checked_sub(1)?;
    let Instruction::Work { passes: loops, .. } = &instructions[own] else { return None };
    let marks = warps.flat_map(|(warp, trail, live)| trail.0.iter().map(move |mark| (warp * WARP_SIZE, mark, live)));
    let (thread, earliest) = marks
        .clone()
        .filter(|(_, mark, live)| mark.pc == own && mark.lanes.0 & live.0 != 0)
        .map(|(base, mark, live)| (base + Lanes(mark.lanes.0 & live.0).lowest(), mark))
        .min_by_key(|&(thread, mark)| (&mark.passes, thread))?;
    let skips = marks.filter_map(|(base, mark, _)| {
        let Instruction::Work { passes: others, behind } = &instructions[mark.pc] else { return None };
        let same_loop = |(a, b): &(&Pass, &Pass)| a.head == b.head;
        let shared = loops.iter().zip(others).take_while(same_loop).count();
        let stray = match earliest.passes[..shared].iter().zip(&mark.passes).find(|(a, b)| a != b) {
            Some((&waits, &reached)) if reached > waits => Stray::OnLaterPass { waits, reached, meets: mark.pc == own },
            None if behind.contains(&meeting) => Stray::WorkedOn,
            _ => return None,
        };
        Some((stray, Arrival { pc: mark.pc, thread: base + mark.lanes.lowest() }))
    });
    let (stray, other) = skips.min_by_key(|(_, other)| other.thread)?;
    Some((Arrival { pc: meeting, thread }, stray, other))
}
