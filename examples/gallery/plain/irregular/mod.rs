//! Kernels that follow what they load through a graph, a hash table or a grid of cells.

pub mod cases;

use warpsmith::prelude::*;

/// Adds one to the counter that each key names. One thread for each key.
#[kernel]
pub fn count_keys(keys: &[u32], counts: &mut [u32]) {
    let i = global_idx().x;
    if i < keys.len() {
        atomic::add(&mut counts[keys[i] as usize], 1);
    }
}

/// A level of a breadth-first search: no neighbour of the `frontier` is further than `level`. One thread for each
/// vertex of the frontier. The neighbours of `v` are the `targets` at `starts[v]..starts[v + 1]`.
#[kernel]
pub fn visit(starts: &[u32], targets: &[u32], frontier: &[u32], distances: &mut [u32], level: u32) {
    let i = global_idx().x;
    if i < frontier.len() {
        let vertex = frontier[i] as usize;
        for &target in &targets[starts[vertex] as usize..starts[vertex + 1] as usize] {
            atomic::min(&mut distances[target as usize], level);
        }
    }
}

/// What a slot with no key holds.
pub const EMPTY: u32 = u32::MAX;

/// The slot that holds `key`, or else the empty one where it belongs, by linear probing. One slot must be empty.
#[device]
pub fn slot_for(slots: &[u32], key: u32) -> usize {
    let mixed = key.wrapping_mul(0x9e37_79b1);
    let mut at = math::mul_high((mixed ^ (mixed >> 15)).wrapping_mul(0x85eb_ca6b), slots.len() as u32) as usize;
    while slots[at] != key && slots[at] != EMPTY {
        at = if at + 1 == slots.len() { 0 } else { at + 1 };
    }
    at
}

/// Finds the slot for each key. One thread for each key.
#[kernel]
pub fn look_up(slots: &[u32], keys: &[u32], found: &mut [u32]) {
    let i = global_idx().x;
    if i < found.len() {
        found[i] = slot_for(slots, keys[i]) as u32;
    }
}

/// The density of particles at a `point` of the unit cube, which is cut into `side` cells along each axis. The
/// particles of cell `c` are the `offsets` at `starts[c]..starts[c + 1]`, from its corner. Their reach is one cell.
#[device]
pub fn density_at(starts: &[u32], offsets: &[[f32; 3]], side: usize, point: [f32; 3]) -> f32 {
    let [x, y, z] = point.map(|coordinate| coordinate * side as f32);
    let around = |coordinate: f32| (coordinate as usize).saturating_sub(1)..(coordinate as usize + 2).min(side);
    let mut density = 0.0;
    for k in around(z) {
        for j in around(y) {
            for i in around(x) {
                let cell = (k * side + j) * side + i;
                for offset in &offsets[starts[cell] as usize..starts[cell + 1] as usize] {
                    let (dx, dy, dz) = (x - i as f32 - offset[0], y - j as f32 - offset[1], z - k as f32 - offset[2]);
                    density += (1.0 - dx.mul_add(dx, dy.mul_add(dy, dz * dz))).max(0.0);
                }
            }
        }
    }
    density
}

/// One thread for each point.
#[kernel]
pub fn densities(starts: &[u32], offsets: &[[f32; 3]], points: &[[f32; 3]], output: &mut [f32], side: usize) {
    let i = global_idx().x;
    if i < output.len() {
        output[i] = density_at(starts, offsets, side, points[i]);
    }
}
