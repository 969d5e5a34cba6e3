//! The float functions that std lacks, as the host and the simulator work them out.

// SAFETY: these are C99's, in the maths library that std links for `tanh` and its like. They accept every number.
unsafe extern "C" {
    pub safe fn erf(x: f64) -> f64;
    pub safe fn erfc(x: f64) -> f64;
}

pub fn rsqrt(x: f64) -> f64 {
    x.sqrt().recip()
}

/// The GPU multiplies by a reciprocal that it flushes to zero, and so does this, so that tests meet the same trap.
pub fn fast_div(x: f32, y: f32) -> f32 {
    if y.abs() > f32::MIN_POSITIVE.recip() { x * 0f32.copysign(y) } else { x / y }
}
