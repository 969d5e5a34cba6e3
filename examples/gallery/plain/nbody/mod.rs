//! The pull of gravity between every pair of bodies. A body is four floats: x, y, z and its mass.

pub mod cases;

use warpsmith::prelude::*;

/// The threads in a block, and the bodies that they share at a time.
pub const BLOCK: usize = 256;

/// Added to each squared distance, so that close bodies, and a body and itself, pull with a finite force.
const SOFTENING: f32 = 0.01;

/// Writes four floats for each of `n` bodies: its acceleration in x, y and z, and a zero. One thread for each body.
#[kernel(block = BLOCK, fast_math)]
pub fn accelerate(bodies: &[f32], accelerations: &mut [f32], n: usize) {
    let (bodies, _) = bodies.as_chunks::<4>();
    let (accelerations, _) = accelerations.as_chunks_mut::<4>();
    let tile = shared![[f32; 4]; BLOCK];
    let (t, i) = (thread_idx().x, global_idx().x);
    let [x, y, z, _] = if i < n { bodies[i] } else { [0.0; 4] };
    let (mut ax, mut ay, mut az) = (0.0, 0.0, 0.0);
    for start in (0..n).step_by(BLOCK) {
        // Bodies with no mass fill the last tile.
        tile[t] = if start + t < n { bodies[start + t] } else { [0.0; 4] };
        sync_threads();
        #[unroll(8)]
        for j in 0..BLOCK {
            let other = tile[j];
            let (dx, dy, dz) = (other[0] - x, other[1] - y, other[2] - z);
            let inverse = 1.0 / dx.mul_add(dx, dy.mul_add(dy, dz.mul_add(dz, SOFTENING))).sqrt();
            let pull = other[3] * inverse * inverse * inverse;
            ax = dx.mul_add(pull, ax);
            ay = dy.mul_add(pull, ay);
            az = dz.mul_add(pull, az);
        }
        sync_threads();
    }
    if i < n {
        accelerations[i] = [ax, ay, az, 0.0];
    }
}

/// Float `at` of the accelerations, on the CPU and in higher precision, and the sum of its terms' magnitudes.
///
/// The terms cancel, so rounding errors are in proportion to the second number.
pub fn expected(bodies: &[f32], at: usize) -> (f64, f64) {
    let (bodies, _) = bodies.as_chunks::<4>();
    bodies.iter().fold((0.0, 0.0), |(sum, scale), other| {
        let [dx, dy, dz] = [0, 1, 2].map(|axis| f64::from(other[axis]) - f64::from(bodies[at / 4][axis]));
        let squared = dx * dx + dy * dy + dz * dz + f64::from(SOFTENING);
        let term = [dx, dy, dz, 0.0][at % 4] * f64::from(other[3]) / (squared * squared.sqrt());
        (sum + term, scale + term.abs())
    })
}
