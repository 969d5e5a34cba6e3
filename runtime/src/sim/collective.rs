//! What warp operations compute, once all of a warp's live lanes have met at one.

use warpsmith_compiler::ir::{Binary, Scalar, Shuffle, eval};

use super::lanes::{Lanes, Row, WARP_SIZE, for_lanes};

/// What a shuffle reads from a lane that is not live: far from zero in every type, so that relying on it shows.
const POISON: u64 = 0x5EAD_5EAD_5EAD_5EAD;

/// A warp operation, with the meaning of the `Effect` of the same name.
#[derive(Clone, Copy, Debug)]
pub enum Collective {
    Ballot,
    Shuffle(Shuffle, Scalar),
    MatchAny,
    Reduce(Binary, Scalar),
}

impl Collective {
    /// Gives each of the `live` lanes its result, or says which of the IR's rules is broken. Only a shuffle looks at
    /// `selectors`.
    pub fn apply(self, results: &mut Row, values: &Row, selectors: &Row, live: Lanes) -> Result<(), &'static str> {
        match self {
            Self::Ballot => *results = [live.where_true(values).0.into(); WARP_SIZE],
            Self::Shuffle(from, ty) => for_lanes!(lane in live => {
                if selectors[lane] >= WARP_SIZE as u64 {
                    return Err("a shuffle's lane operand is not below 32");
                }
                let source = source(from, lane, selectors[lane] as usize);
                results[lane] = if live.contains(source) { values[source] } else { POISON & ty.mask() };
            }),
            Self::MatchAny => for_lanes!(lane in live => {
                results[lane] = 0;
                for_lanes!(other in live => results[lane] |= u64::from(values[other] == values[lane]) << other);
            }),
            Self::Reduce(_, _) if live != Lanes::ALL => return Err("a whole-warp reduction has lanes missing"),
            Self::Reduce(op, ty) => {
                let total = values[1..].iter().try_fold(values[0], |total, &value| eval::binary(op, ty, total, value));
                *results = [total.ok_or("a whole-warp reduction divides")?; WARP_SIZE];
            }
        }
        Ok(())
    }
}

/// The lane that `own` reads. Past either edge, that is itself.
fn source(from: Shuffle, own: usize, selector: usize) -> usize {
    let source = match from {
        Shuffle::Lane => selector,
        Shuffle::Up => own.wrapping_sub(selector),
        Shuffle::Down => own + selector,
        Shuffle::Xor => own ^ selector,
    };
    if source < WARP_SIZE { source } else { own }
}
