//! The crates' types in memory, arguments, constants, patterns, messages and users' own types.

use std::ops::Mul;

use warpsmith::glam::*;
use warpsmith::num_complex::{Complex, Complex32};
use warpsmith::prelude::*;
use warpsmith_tests::{agree, stream};

// ANCHOR: particles
#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Particle {
    position: Vec3,
    velocity: Vec3,
}

#[kernel]
fn advance(particles: &mut [Particle], swirl: Quat, dt: f32) {
    if let Some(Particle { position, velocity }) = particles.get_mut(global_idx().x) {
        *velocity = (swirl * *velocity + 9.8 * dt * Vec3::NEG_Y).clamp_length_max(20.0);
        *position += *velocity * dt;
    }
}
// ANCHOR_END: particles

#[test]
fn particles_move() {
    let (stream, swirl) = (stream(), Quat::from_xyzw(0.0, 1.0, 0.0, 0.0));
    let mut particles = stream.upload(&[Particle { position: Vec3::ONE, velocity: vec3(2.0, 4.9, 0.0) }]).unwrap();
    stream.launch_over(1, advance(&mut particles, swirl, 0.5)).unwrap();
    let expected = Particle { position: vec3(0.0, 1.0, 1.0), velocity: vec3(-2.0, 0.0, 0.0) };
    assert_eq!(stream.download(&particles).unwrap(), [expected]);
}

/// The bytes put each field where only the host's own alignment and padding would find it.
#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(C)]
struct Padded(u8, Vec3A, u8, Mat2, Vec3, Affine3A, u8, Complex<f64>, Affine2, [Mat3A; 2], Quat);

#[kernel]
fn through_shared_memory(input: &[Padded], argument: Padded, mask: BVec3A, output: &mut [Padded]) {
    let (staged, t) = (shared![Padded; 2], thread_idx().x);
    staged[t] = if t == 0 { input[1] } else { argument };
    sync_threads();
    output[t] = staged[1 - t];
    output[t].1 = Vec3A::select(mask, warp::shuffle_xor(staged[t].1, 1), Vec3A::ZERO);
    output[t].9[1].z_axis.y += 1.0;
}

#[test]
fn the_layout_is_the_hosts() {
    let padded = |seed: u8| {
        let n: [f32; 40] = std::array::from_fn(|i| f32::from(seed) + i as f32);
        let (z, matrices) = (Complex::new(seed.into(), -1.0), [20, 29].map(|at| Mat3A::from_cols_slice(&n[at..])));
        let (v, m, a) = (Vec3A::from_slice(&n), Mat2::from_cols_slice(&n[3..]), Affine3A::from_cols_slice(&n[7..]));
        Padded(seed, v, 1, m, -Vec3::from(v), a, 2, z, Affine2::from_cols_slice(&n), matrices, Quat::from_slice(&n))
    };
    let stream = stream();
    let (input, mut output) = (stream.upload(&[padded(0), padded(50)]).unwrap(), stream.zeros(2).unwrap());
    let mask = BVec3A::new(true, false, true);
    stream.launch(1, 2, through_shared_memory(&input, padded(100), mask, &mut output)).unwrap();
    let expected = [100, 50].map(padded).map(|mut item| {
        item.1.y = 0.0;
        item.9[1].z_axis.y += 1.0;
        item
    });
    assert_eq!(stream.download(&output).unwrap(), expected);
}

#[derive(Clone, Copy, DeviceType)]
struct Twice;

#[device]
impl Mul<Twice> for Vec3 {
    type Output = Self;

    fn mul(self, _: Twice) -> Self {
        self * 2.0
    }
}

#[device]
fn squared<T: Copy + Mul<Output = T>>(value: T) -> T {
    value * value
}

const STEPS: [IVec2; 2] = [IVec2::X, IVec2::new(-3, 4)];

#[test]
fn constants_patterns_and_users_own_code() {
    agree!((v: Vec3 = vec3(1.0, 2.0, 3.0), i: usize = 1) -> [f32; 9] {
        let (Vec3 { x, z, .. }, Complex { re, im }) = (v * Twice, squared(Complex32::new(v.y, 1.0)));
        let kind = match STEPS[i] {
            IVec2::X => 1.0,
            IVec2 { x: ..=0, y } => y as f32,
            _ => 0.0,
        };
        let particle = Particle { position: v, velocity: -v };
        let same = f32::from(particle == particle && particle != Particle { velocity: v, ..particle });
        [x, z, re, im, kind, squared(v).z, squared(Mat2::from_diagonal(v.truncate())).y_axis.y, Quat::default().w, same]
    } => [2.0, 6.0, 3.0, 4.0, 4.0, 9.0, 4.0, 1.0, 1.0]);
}

#[kernel]
fn failing(which: u32, v: Vec3A, n: IVec2, items: &[f32], out: &mut f32) {
    *out = match which {
        0 => panic!("{v} {:?} {:.1} {} {}", v.cmplt(Vec3A::splat(2.0)), Complex::new(v.x, -v.y), Mat2::IDENTITY, n),
        1 => Mat2::IDENTITY.col(n.y as usize).x,
        2 => v[n.y as usize + 1],
        3 => Vec3::from_slice(items).x,
        _ => (n / IVec2::X).x as f32,
    };
}

#[test]
fn messages_and_faults() {
    let fault = |which| {
        let stream = stream();
        let (items, mut out) = (stream.zeros(2).unwrap(), stream.zeros(1).unwrap());
        stream.launch(1, 1, failing(which, vec3a(1.0, 2.0, 3.0), ivec2(-1, 2), &items, &mut out)).unwrap();
        stream.synchronize().unwrap_err().to_string()
    };
    let shown = format!("[1, 2, 3] {:?} 1.0-2.0i [[1, 0], [0, 1]] [-1, 2]", BVec3A::new(true, false, false));
    for (which, expected) in (0..).zip([
        &shown,
        "len is 2 but the index is 2",
        "len is 3 but the index is 3",
        "out of range",
        "divide by zero",
    ]) {
        let message = fault(which);
        assert!(message.contains(expected) && message.contains("values.rs"), "{message}");
    }
}
