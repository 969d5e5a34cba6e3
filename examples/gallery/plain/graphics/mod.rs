//! Video frames, photographs and animated meshes.

pub mod cases;

use warpsmith::prelude::*;

#[device]
fn to_byte(fixed: i32) -> u8 {
    ((fixed + 128) >> 8).clamp(0, 255) as u8
}

/// Converts a frame from NV12 to packed RGB, by BT.601. Each 2 × 2 square of pixels shares a pair of `chroma` bytes.
#[kernel]
pub fn nv12_to_rgb(luma: &[u8], chroma: &[u8], rgb: &mut [u8], height: usize, width: usize) {
    let (x, y) = (global_idx().x, global_idx().y);
    if x >= width || y >= height {
        return;
    }
    let pixel = y * width + x;
    let pair = y / 2 * width.div_ceil(2) + x / 2;
    let light = 298 * (luma[pixel] as i32 - 16);
    let u = chroma[2 * pair] as i32 - 128;
    let v = chroma[2 * pair + 1] as i32 - 128;
    rgb[3 * pixel] = to_byte(light + 409 * v);
    rgb[3 * pixel + 1] = to_byte(light - 100 * u - 208 * v);
    rgb[3 * pixel + 2] = to_byte(light + 516 * u);
}

/// Smooths an image but keeps its edges. A neighbour's weight falls with its squared distance at the rate `space`, and
/// with its squared difference at the rate `range`. Neighbours outside the image are left out.
#[kernel]
pub fn bilateral(input: &[f32], output: &mut [f32], height: i32, width: i32, radius: i32, space: f32, range: f32) {
    let (x, y) = (global_idx().x as i32, global_idx().y as i32);
    if x >= width || y >= height {
        return;
    }
    let centre = input[(y * width + x) as usize];
    let (mut sum, mut weights) = (0.0f32, 0.0f32);
    for dy in -radius..=radius {
        for dx in -radius..=radius {
            let (nx, ny) = (x + dx, y + dy);
            if nx < 0 || nx >= width || ny < 0 || ny >= height {
                continue;
            }
            let value = input[(ny * width + nx) as usize];
            let difference = value - centre;
            let weight = (-space * (dx * dx + dy * dy) as f32 - range * difference * difference).exp();
            sum += weight * value;
            weights += weight;
        }
    }
    output[(y * width + x) as usize] = sum / weights;
}

/// Moves each vertex by a weighted blend of four joints. A joint's pose is a matrix of 3 rows and 4 columns.
#[kernel]
pub fn skin(rest: &[f32], joints: &[u32], weights: &[f32], poses: &[f32], moved: &mut [f32]) {
    let vertex = global_idx().x;
    if vertex >= moved.len() / 3 {
        return;
    }
    let (x, y, z) = (rest[3 * vertex], rest[3 * vertex + 1], rest[3 * vertex + 2]);
    let mut blend = [0.0f32; 3];
    for k in 0..4 {
        let joint = joints[4 * vertex + k] as usize;
        let weight = weights[4 * vertex + k];
        let pose = &poses[12 * joint..12 * joint + 12];
        for axis in 0..3 {
            let row = 4 * axis;
            blend[axis] += weight * (pose[row] * x + pose[row + 1] * y + pose[row + 2] * z + pose[row + 3]);
        }
    }
    for axis in 0..3 {
        moved[3 * vertex + axis] = blend[axis];
    }
}
