//! The spheres that the tracer draws, and the tree of boxes around them.

use fastrand::Rng;

use super::vector::Vector;
use super::{Node, Sphere};

pub const SPHERES: usize = 1024;
const LEAF: usize = 4;
pub const NODES: usize = 2 * SPHERES / LEAF - 1;

/// Always the same spheres, strewn over the ground.
pub fn scene() -> (Vec<Node>, Vec<Sphere>) {
    let mut rng = Rng::with_seed(7);
    let mut sphere = |index: usize| {
        let mut between = |low: f32, high: f32| low + (high - low) * rng.f32();
        Sphere {
            centre: Vector::new(between(-10.0, 10.0), between(0.3, 1.5), between(-10.0, 10.0)),
            radius: between(0.15, 0.3),
            colour: Vector::new(between(0.2, 1.0), between(0.2, 1.0), between(0.2, 1.0)),
            material: index as u32 % 4,
        }
    };
    let mut spheres: Vec<Sphere> = (0..SPHERES).map(&mut sphere).collect();
    // The tree is complete and lies level by level, so the children of node `i` are `2 * i + 1` and the next.
    let node = |index: usize| {
        let level = (index + 1).ilog2();
        let count = SPHERES >> level;
        let first = (index + 1 - (1 << level)) * count;
        let inside = &mut spheres[first..][..count];
        let key = |sphere: &Sphere| [sphere.centre.x, sphere.centre.z][level as usize % 2];
        inside.sort_by(|a, b| key(a).total_cmp(&key(b)));
        let corners = |sign: f32| inside.iter().map(move |sphere| sphere.centre + Vector::splat(sign * sphere.radius));
        let low = corners(-1.0).fold(Vector::splat(f32::INFINITY), Vector::least);
        let high = corners(1.0).fold(Vector::splat(f32::NEG_INFINITY), Vector::most);
        let (first, count) = if count > LEAF { (2 * index + 1, 0) } else { (first, count) };
        Node { low, first: first as u32, high, count: count as u32 }
    };
    ((0..NODES).map(node).collect(), spheres)
}
