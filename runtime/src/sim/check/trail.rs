//! Where each lane last did work in a loop whose barriers or warp operations could be skipped.
//!
//! A thread only moves on, from statement to statement and from pass to pass. So once all the live threads wait at a
//! meeting, one whose last work lies beyond the earliest of them has skipped it, in whatever order they ran.

use smallvec::SmallVec;

use crate::sim::code::{Instruction, Pass, Pc};
use crate::sim::execute::block::Arrival;
use crate::sim::lanes::{Lanes, Row, WARP_SIZE, for_lanes};
use crate::sim::report::Stray;

pub type Words = SmallVec<[u64; 5]>;

/// A thread's pass of each enclosing loop, from the outermost and from 0.
pub type Passes = Words;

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
    let mut earliest: Option<(&Passes, usize)> = None;
    for (warp, trail, live) in warps.clone() {
        for mark in trail.0.iter().filter(|mark| mark.pc == own && mark.lanes.0 & live.0 != 0) {
            let arrival = (&mark.passes, warp * WARP_SIZE + Lanes(mark.lanes.0 & live.0).lowest());
            earliest = earliest.filter(|&known| known <= arrival).or(Some(arrival));
        }
    }
    let (passes, thread) = earliest?;
    let mut first: Option<(Stray, Arrival)> = None;
    for (warp, trail, _) in warps {
        for mark in &trail.0 {
            let other = Arrival { pc: mark.pc, thread: warp * WARP_SIZE + mark.lanes.lowest() };
            if first.as_ref().is_none_or(|(_, known)| other.thread < known.thread)
                && let Some(stray) = mark.stray(instructions, meeting, loops, passes)
            {
                first = Some((stray, other));
            }
        }
    }
    let (stray, other) = first?;
    Some((Arrival { pc: meeting, thread }, stray, other))
}

impl Mark {
    /// How these lanes have got beyond a thread that waits at `meeting`, on these `passes` of the `loops` around it.
    fn stray(&self, instructions: &[Instruction], meeting: Pc, loops: &[Pass], passes: &Passes) -> Option<Stray> {
        let Instruction::Work { passes: others, behind } = &instructions[self.pc] else { return None };
        let shared = loops.iter().zip(others).take_while(|(a, b)| a.head == b.head).count();
        match passes[..shared].iter().zip(&self.passes).find(|(a, b)| a != b) {
            Some((&waits, &reached)) if reached > waits => {
                Some(Stray::OnLaterPass { waits, reached, meets: self.pc + 1 == meeting })
            }
            None if behind.contains(&meeting) => Some(Stray::WorkedOn),
            _ => None,
        }
    }
}
