//! The host code that lays out the spheres, and builds a bounding volume hierarchy over them.

use warpsmith::glam::{Vec3, vec3};

use super::tracer::{Material, Node, Sphere};

const SPHERES_PER_LEAF: usize = 2;

pub struct World {
    pub nodes: Vec<Node>,
    pub spheres: Vec<Sphere>,
    pub materials: Vec<Material>,
}

impl World {
    /// Three large spheres among some hundreds of small ones, on a sphere so large that it looks flat.
    pub fn new() -> Self {
        let ground = vec3(0.0, -200.0, 0.0);
        let on_ground =
            |x: f32, z: f32, radius: f32| ground + (vec3(x, 0.0, z) - ground).normalize() * (200.0 + radius);
        let mut balls = vec![
            (ground, 200.0, Material::Lambert { albedo: Vec3::splat(0.45) }),
            (on_ground(-2.3, -0.5, 1.0), 1.0, Material::Lambert { albedo: vec3(0.7, 0.15, 0.1) }),
            (on_ground(0.0, 0.5, 1.0), 1.0, Material::Glass { index: 1.5 }),
            (on_ground(2.3, -0.5, 1.0), 1.0, Material::Metal { albedo: vec3(0.9, 0.8, 0.6), fuzz: 0.0 }),
        ];
        let mut random = fastrand::Rng::with_seed(7);
        for cell in 0..20 * 20 {
            let [x, z] = [cell % 20 - 10, cell / 20 - 14].map(|corner| corner as f32 + 0.6 * random.f32());
            let (centre, colour) = (on_ground(x, z, 0.2), vec3(random.f32(), random.f32(), random.f32()));
            let material = match random.u8(..20) {
                0 => Material::Light(2.0 + 4.0 * colour),
                1..3 => Material::Glass { index: 1.5 },
                3..7 => Material::Metal { albedo: colour.midpoint(Vec3::ONE), fuzz: 0.3 * random.f32() },
                _ => Material::Lambert { albedo: colour * colour },
            };
            if balls[1..4].iter().all(|large| large.0.distance(centre) > 1.3) {
                balls.push((centre, 0.2, material));
            }
        }
        let sphere = |(&(centre, radius, _), material)| Sphere { centre, radius, material };
        let mut spheres: Vec<_> = balls.iter().zip(0..).map(sphere).collect();
        Self { nodes: hierarchy(&mut spheres), spheres, materials: balls.iter().map(|ball| ball.2).collect() }
    }
}

fn bounds(points: impl Iterator<Item = Vec3>) -> (Vec3, Vec3) {
    points.fold((Vec3::INFINITY, Vec3::NEG_INFINITY), |(low, high), point| (low.min(point), high.max(point)))
}

fn leaf(spheres: &[Sphere], first: usize) -> Node {
    let (low, high) = bounds(spheres.iter().flat_map(|ball| [ball.centre - ball.radius, ball.centre + ball.radius]));
    Node { low, high, first: first as u32, count: spheres.len() as u32 }
}

/// Splits each leaf in half along its longest axis until all are small, and reorders `spheres` to match.
fn hierarchy(spheres: &mut [Sphere]) -> Vec<Node> {
    let (mut nodes, mut next) = (vec![leaf(spheres, 0)], 0);
    while let Some(&node) = nodes.get(next) {
        let (first, count) = (node.first as usize, node.count as usize);
        if count > SPHERES_PER_LEAF {
            let inside = &mut spheres[first..][..count];
            let (low, high) = bounds(inside.iter().map(|sphere| sphere.centre));
            let axis = (high - low).max_position();
            inside.sort_by(|a, b| a.centre[axis].total_cmp(&b.centre[axis]));
            let (left, right) = inside.split_at(count / 2);
            nodes[next] = Node { first: nodes.len() as u32, count: 0, ..node };
            nodes.extend([leaf(left, first), leaf(right, first + left.len())]);
        }
        next += 1;
    }
    nodes
}
