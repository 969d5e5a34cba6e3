//! Signal processing and simulation.

pub mod cases;

use warpsmith::prelude::*;

/// Pads the list of an atom that has fewer neighbours than the others.
pub const NO_ATOM: u32 = u32::MAX;

/// Applies a finite impulse response filter, and keeps one sample in every `factor`. Each output has a thread.
#[kernel]
pub fn decimate(signal: &[f32], taps: &[f32], output: &mut [f32], factor: usize) {
    let i = global_idx().x;
    if i < output.len() {
        let window = &signal[i * factor..i * factor + taps.len()];
        output[i] = window.iter().zip(taps).map(|(sample, tap)| sample * tap).sum();
    }
}

/// Solves tridiagonal systems by the Thomas algorithm, with a thread for each. The systems are interleaved, so that a
/// row of one lies beside the same row of the next.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub fn tridiagonal(
    lower: &[f32],
    diagonal: &[f32],
    upper: &[f32],
    right: &[f32],
    ratios: &mut [f32],
    solution: &mut [f32],
    systems: usize,
    rows: usize,
) {
    let system = global_idx().x;
    if system >= systems {
        return;
    }
    let (mut ratio, mut value) = (0.0f32, 0.0f32);
    for row in 0..rows {
        let at = row * systems + system;
        let pivot = diagonal[at] - lower[at] * ratio;
        ratio = upper[at] / pivot;
        value = (right[at] - lower[at] * value) / pivot;
        ratios[at] = ratio;
        solution[at] = value;
    }
    for row in (0..rows - 1).rev() {
        let at = row * systems + system;
        value = solution[at] - ratios[at] * value;
        solution[at] = value;
    }
}

/// Adds up the Lennard-Jones forces on each atom, in reduced units. `neighbours` has a column of `slots` for each atom.
#[kernel]
pub fn lennard_jones(
    positions: &[f32],
    neighbours: &[u32],
    forces: &mut [f32],
    atoms: usize,
    slots: usize,
    cutoff: f32,
) {
    let i = global_idx().x;
    if i >= atoms {
        return;
    }
    let (x, y, z) = (positions[3 * i], positions[3 * i + 1], positions[3 * i + 2]);
    let (mut fx, mut fy, mut fz) = (0.0f32, 0.0f32, 0.0f32);
    for slot in 0..slots {
        let neighbour = neighbours[slot * atoms + i];
        if neighbour == NO_ATOM {
            continue;
        }
        let j = neighbour as usize;
        let (dx, dy, dz) = (x - positions[3 * j], y - positions[3 * j + 1], z - positions[3 * j + 2]);
        let square = dx * dx + dy * dy + dz * dz;
        if square < cutoff * cutoff {
            let inverse = 1.0 / square;
            let sixth = inverse * inverse * inverse;
            let push = 24.0 * inverse * sixth * (2.0 * sixth - 1.0);
            fx += push * dx;
            fy += push * dy;
            fz += push * dz;
        }
    }
    forces[3 * i] = fx;
    forces[3 * i + 1] = fy;
    forces[3 * i + 2] = fz;
}
