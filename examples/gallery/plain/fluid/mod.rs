//! A step of the lattice Boltzmann method on a D2Q9 lattice whose opposite edges meet.
//!
//! A lattice is nine planes of `rows` by `cols` floats: how much fluid in each cell moves in each direction.

pub mod cases;

use warpsmith::prelude::*;

/// The directions, as steps in x and y. Direction `8 - d` is the opposite of `d`.
const STEPS: [(i32, i32); 9] = [(-1, -1), (0, -1), (1, -1), (-1, 0), (0, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];
/// Each direction's share of a fluid at rest.
const WEIGHTS: [f32; 9] =
    [1.0 / 36.0, 1.0 / 9.0, 1.0 / 36.0, 1.0 / 9.0, 4.0 / 9.0, 1.0 / 9.0, 1.0 / 36.0, 1.0 / 9.0, 1.0 / 36.0];

/// What flows into a cell from its neighbours.
#[device]
pub fn inflow(lattice: &[f32], rows: usize, cols: usize, row: usize, col: usize) -> [f32; 9] {
    let around =
        |at: usize, len: usize| [if at + 1 == len { 0 } else { at + 1 }, at, if at == 0 { len - 1 } else { at - 1 }];
    let (ys, xs) = (around(row, rows), around(col, cols));
    let mut flows = [0.0; 9];
    #[unroll]
    for d in 0..9 {
        flows[d] = lattice[(d * rows + ys[d / 3]) * cols + xs[d % 3]];
    }
    flows
}

/// A wall sends each flow back. Elsewhere the flows move towards equilibrium, by the share `rate`.
#[device]
pub fn collide(mut flows: [f32; 9], is_wall: bool, rate: f32) -> [f32; 9] {
    if is_wall {
        flows.reverse();
        return flows;
    }
    let (mut density, mut vx, mut vy) = (0.0, 0.0, 0.0);
    #[unroll]
    for d in 0..9 {
        density += flows[d];
        vx = flows[d].mul_add(STEPS[d].0 as f32, vx);
        vy = flows[d].mul_add(STEPS[d].1 as f32, vy);
    }
    let (vx, vy) = (vx / density, vy / density);
    let still = vx.mul_add(vx, vy * vy).mul_add(-1.5, 1.0);
    #[unroll]
    for d in 0..9 {
        let along = vx.mul_add(STEPS[d].0 as f32, vy * STEPS[d].1 as f32);
        let shape = along.mul_add(along.mul_add(4.5, 3.0), still);
        flows[d] = (WEIGHTS[d] * density).mul_add(shape, -flows[d]).mul_add(rate, flows[d]);
    }
    flows
}

/// One thread for each cell.
#[kernel]
pub fn fluid_step(lattice: &[f32], walls: &[u8], next: &mut [f32], rows: usize, cols: usize, rate: f32) {
    let (row, col) = (global_idx().y, global_idx().x);
    if row < rows && col < cols {
        let flows = collide(inflow(lattice, rows, cols, row, col), walls[row * cols + col] != 0, rate);
        #[unroll]
        for d in 0..9 {
            next[(d * rows + row) * cols + col] = flows[d];
        }
    }
}
