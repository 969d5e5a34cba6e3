//! The float functions that std lacks, as the host and the simulator work them out.

// SAFETY: these are C99's, in the maths library that std links for `tanh` and its like. They accept every number.
unsafe extern "C" {
    pub safe fn erf(x: f64) -> f64;
    pub safe fn erfc(x: f64) -> f64;
}

#[inline]
pub fn rsqrt(x: f64) -> f64 {
    x.sqrt().recip()
}
