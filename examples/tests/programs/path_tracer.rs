//! The `path_tracer` program, against its own device code run as plain Rust.

#[path = "../../programs/path_tracer/tracer.rs"]
#[allow(dead_code, reason = "the program launches the kernel")]
mod tracer;
#[path = "../../programs/path_tracer/world.rs"]
mod world;

use warpsmith::glam::{Vec3, vec3};

use self::tracer::{Ray, Scene};
use self::world::World;
use crate::{example, failed, succeeded};

fn scene(world: &World) -> Scene<'_> {
    Scene { nodes: &world.nodes, spheres: &world.spheres, materials: &world.materials }
}

#[test]
fn the_picture_is_what_plain_rust_draws() {
    let (folder, world) = (tempfile::tempdir().unwrap(), World::new());
    let arguments = ["small.png", "--width", "30", "--samples", "2"];
    let summary = succeeded(example("path_tracer").current_dir(&folder).args(arguments).output().unwrap());
    assert!(summary.contains("30 x 17 pixels, 2 samples each"), "{summary}");
    let picture = image::open(folder.path().join("small.png")).unwrap().into_rgb8();
    assert_eq!(picture.dimensions(), (30, 17));
    for (x, y, found) in picture.enumerate_pixels() {
        let light = scene(&world).pixel(x as usize, y as usize, 30, 17, 2);
        assert_eq!(found.0, light.to_array().map(|part| (part.min(1.0).sqrt() * 255.0).round() as u8), "at {x}, {y}");
    }
    assert!(picture.pixels().collect::<std::collections::HashSet<_>>().len() > 200, "the picture is nearly blank");
}

#[test]
fn the_hierarchy_finds_the_nearest_of_all_spheres() {
    let (world, mut random) = (World::new(), fastrand::Rng::with_seed(3));
    let mut point = || vec3(random.f32() * 16.0 - 8.0, random.f32(), random.f32() * 16.0 - 12.0);
    for _ in 0..500 {
        let origin = point() + Vec3::Y;
        let ray = Ray { origin, direction: (point() - origin).normalize() };
        let nearest = world.spheres.iter().filter_map(|sphere| sphere.hit(&ray, f32::INFINITY)).reduce(f32::min);
        assert_eq!(scene(&world).hit(&ray).map(|hit| hit.0), nearest);
    }
}

#[test]
fn a_bad_argument_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for (arguments, cause) in [
        (&[][..], "expected an output"),
        (&["new.png", "--width", "0"], "--width is \"0\""),
        (&["new.png", "--samples", "0"], "from 1 to 65536"),
        (&["absent/new.png"], "cannot write \"absent/new.png\""),
    ] {
        let message = failed(example("path_tracer").current_dir(&folder).args(arguments).output().unwrap());
        assert!(message.contains(cause), "{message}");
    }
}
