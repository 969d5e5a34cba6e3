//! What warp operations compute, once all of a warp's live lanes have met at one.

use warpsmith_compiler::ir::{Binary, Scalar, eval};

use super::lanes::{Lanes, Row, WARP_SIZE, for_lanes};

/// What a shuffle reads from a lane that is not live: far from zero in every type, so that relying on it shows.
const POISON: u64 = 0x5EAD_5EAD_5EAD_5EAD;

/// The result of each live lane, or else which of the IR's rules is broken.
type Results = Result<Row, &'static str>;

pub type Collective = fn(Meeting<'_>) -> Results;

/// What the live lanes have brought to a warp operation.
pub struct Meeting<'a> {
    pub live: Lanes,
    /// The type of `values`.
    pub ty: Scalar,
    pub values: &'a Row,
    /// The second operand, which only a shuffle has.
    pub selectors: &'a Row,
}

impl Meeting<'_> {
    pub fn ballot(self) -> Results {
        Ok([self.live.where_true(self.values).0.into(); WARP_SIZE])
    }

    /// `source` gives the lane to read, from a lane's own number and its selector. Past either edge, it reads itself.
    pub fn shuffle(self, source: impl Fn(usize, usize) -> usize) -> Results {
        let mut results = [0; WARP_SIZE];
        for_lanes!(lane in self.live => {
            if self.selectors[lane] >= WARP_SIZE as u64 {
                return Err("a shuffle's lane operand is not below 32");
            }
            let source = source(lane, self.selectors[lane] as usize);
            let source = if source < WARP_SIZE { source } else { lane };
            results[lane] = if self.live.contains(source) { self.values[source] } else { POISON & self.ty.mask() };
        });
        Ok(results)
    }

    pub fn match_any(self) -> Results {
        let (mut results, values) = ([0; WARP_SIZE], self.values);
        for_lanes!(lane in self.live => {
            for_lanes!(other in self.live => results[lane] |= u64::from(values[other] == values[lane]) << other);
        });
        Ok(results)
    }

    pub fn reduce(self, op: Binary) -> Results {
        if self.live != Lanes::ALL {
            return Err("a whole-warp reduction has lanes missing");
        }
        let total =
            self.values[1..].iter().try_fold(self.values[0], |total, &value| eval::binary(op, self.ty, total, value));
        Ok([total.ok_or("a whole-warp reduction divides")?; WARP_SIZE])
    }
}
