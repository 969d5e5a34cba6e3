//! A path tracer: matte, metal and glass spheres over a grey ground, under a white sky.

pub mod cases;
mod scene;
mod vector;

use vector::Vector;
use warpsmith::prelude::*;

/// A warp covers a patch of 8 by 4 pixels, whose rays stay close together.
pub const BLOCK: (usize, usize) = (8, 16);

const BOUNCES: u32 = 6;
/// A ray ignores anything closer than this, so that it does not hit the surface that it leaves.
const NEAREST: f32 = 0.002;
/// Any other material is matte.
const METAL: u32 = 2;
const GLASS: u32 = 3;

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
pub struct Sphere {
    centre: Vector,
    radius: f32,
    colour: Vector,
    material: u32,
}

/// A box around `count` spheres from `first` on. If `count` is 0, it is around node `first` and the next.
#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
pub struct Node {
    low: Vector,
    first: u32,
    high: Vector,
    count: u32,
}

/// Uniform in `0.0..1.0`.
#[device]
fn random(state: &mut u32) -> f32 {
    *state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    ((*state ^ (*state >> 15)).wrapping_mul(0x85eb_ca6b) >> 8) as f32 / 16_777_216.0
}

/// The first sphere that a ray hits before `distance`, which becomes that of the hit.
#[device]
fn first_hit(nodes: &[Node], spheres: &[Sphere], origin: Vector, way: Vector, distance: &mut f32) -> Option<usize> {
    let inverse = Vector::new(1.0 / way.x, 1.0 / way.y, 1.0 / way.z);
    let (mut stack, mut depth, mut hit) = ([0u32; 16], 1, None);
    while depth > 0 {
        depth -= 1;
        let node = nodes[stack[depth] as usize];
        let (a, b) = ((node.low - origin) * inverse, (node.high - origin) * inverse);
        let (enters, leaves) = (a.least(b), a.most(b));
        if enters.x.max(enters.y).max(enters.z).max(0.0) > leaves.x.min(leaves.y).min(leaves.z).min(*distance) {
            continue;
        }
        if node.count == 0 {
            (stack[depth], stack[depth + 1]) = (node.first, node.first + 1);
            depth += 2;
        }
        for i in node.first as usize..(node.first + node.count) as usize {
            let (offset, radius) = (spheres[i].centre - origin, spheres[i].radius);
            let middle = offset.dot(way);
            let square = middle.mul_add(middle, radius.mul_add(radius, -offset.dot(offset)));
            if square > 0.0 {
                let half = square.sqrt();
                let along = if middle - half > NEAREST { middle - half } else { middle + half };
                if along > NEAREST && along < *distance {
                    (*distance, hit) = (along, Some(i));
                }
            }
        }
    }
    hit
}

/// Where a ray goes on from a surface, at any length.
#[device]
fn scatter(way: Vector, normal: Vector, material: u32, state: &mut u32) -> Vector {
    let noise = Vector::new(random(state) - 0.5, random(state) - 0.5, random(state) - 0.5).unit();
    let cosine = way.dot(normal);
    let mirrored = normal.scale_add(-2.0 * cosine, way);
    match material {
        METAL => noise.scale_add(0.1, mirrored),
        GLASS => {
            let ratio: f32 = if cosine < 0.0 { 1.0 / 1.5 } else { 1.5 };
            let square = (ratio * ratio).mul_add(cosine.mul_add(cosine, -1.0), 1.0);
            if square < 0.0 {
                return mirrored;
            }
            normal.scale_add((-ratio).mul_add(cosine, square.sqrt().copysign(cosine)), way * Vector::splat(ratio))
        }
        _ => noise.scale_add(0.99, normal),
    }
}

/// The light that comes to the camera along `way`.
#[device]
fn trace(nodes: &[Node], spheres: &[Sphere], mut way: Vector, state: &mut u32) -> Vector {
    let (mut origin, mut light) = (Vector::new(0.0, 4.0, 12.0), Vector::splat(1.0));
    for _ in 0..BOUNCES {
        way = way.unit();
        let mut distance = if way.y < 0.0 { -origin.y / way.y } else { f32::INFINITY };
        let hit = first_hit(nodes, spheres, origin, way, &mut distance);
        if distance == f32::INFINITY {
            return light;
        }
        origin = way.scale_add(distance, origin);
        let (normal, colour, material) = match hit {
            Some(i) => ((origin - spheres[i].centre).unit(), spheres[i].colour, spheres[i].material),
            None => (Vector::new(0.0, 1.0, 0.0), Vector::splat(0.5), 0),
        };
        light = light * colour;
        way = scatter(way, normal, material, state);
    }
    Vector::splat(0.0)
}

/// The mean of `samples` paths through a pixel of a picture that is `cols` wide.
#[device]
pub fn pixel(nodes: &[Node], spheres: &[Sphere], row: usize, col: usize, cols: usize, samples: u32) -> [f32; 3] {
    let (mut state, mut sum) = (((row * cols + col) as u32).wrapping_mul(0x9e37_79b1), Vector::splat(0.0));
    for _ in 0..samples {
        let x = (col as f32 + random(&mut state)) / cols as f32;
        let y = (row as f32 + random(&mut state)) / cols as f32;
        sum = sum + trace(nodes, spheres, Vector::new(x - 0.5, -y, -1.0), &mut state);
    }
    [sum.x / samples as f32, sum.y / samples as f32, sum.z / samples as f32]
}

/// One thread for each pixel.
#[kernel(block = BLOCK)]
pub fn render(nodes: &[Node], spheres: &[Sphere], image: &mut [[f32; 3]], rows: usize, cols: usize, samples: u32) {
    let (row, col) = (global_idx().y, global_idx().x);
    if row < rows && col < cols {
        image[row * cols + col] = pixel(nodes, spheres, row, col, cols, samples);
    }
}

/// [`render`], with approximate quotients and roots.
#[kernel(block = BLOCK, fast_math)]
pub fn render_fast(nodes: &[Node], spheres: &[Sphere], image: &mut [[f32; 3]], rows: usize, cols: usize, samples: u32) {
    let (row, col) = (global_idx().y, global_idx().x);
    if row < rows && col < cols {
        image[row * cols + col] = pixel(nodes, spheres, row, col, cols, samples);
    }
}
