//! Accesses of different widths to the same nested structs keep their order. NVRTC would reorder some.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::stream;

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(C)]
struct Triple {
    x: u32,
    y: u32,
    z: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(C)]
struct Body {
    position: Triple,
    velocity: Triple,
    rest: [u16; 4],
}

/// The access that `choice` picks, which is a constant.
#[device]
fn access(choice: u32, body: &mut [Body], seen: u32) -> u32 {
    let Body { position, velocity, rest } = &mut body[0];
    let (next, word) = (seen.wrapping_mul(31), (choice >> 8) as usize % 3);
    match (choice >> 16) % 12 {
        0 => velocity.x = next,
        1 => position.z = next,
        2 => *velocity = Triple { x: next, y: !next, z: seen },
        3 => *position = Triple { x: position.x ^ velocity.x, y: position.y ^ velocity.y, z: position.z ^ next },
        4 => (position.z, velocity.x) = (next, position.y),
        5 => (rest[word], rest[word + 1], velocity.z) = (next as u16, rest[0], seen),
        6 => cast_slice_mut::<_, u64>(body)[word] = u64::from(next) << 20,
        7 => return next ^ velocity.x,
        8 => return next ^ position.z ^ velocity.x.rotate_left(3),
        9 => return next ^ u32::from(rest[word]) ^ velocity.z,
        _ => return next ^ (cast_slice::<_, u64>(body)[word] >> 20) as u32,
    }
    seen ^ choice
}

#[device]
fn accesses<const SEED: u32>(body: &mut [Body], mut seen: u32) -> u32 {
    let choice = |step: u32| {
        let mixed = (SEED * 8 + step + 1).wrapping_mul(0x9e37_79b9);
        (mixed ^ (mixed >> 15)).wrapping_mul(0x85eb_ca6b)
    };
    let mut two = |step: u32| {
        seen = access(choice(step), body, seen);
        seen = access(choice(step + 1), body, seen);
    };
    two(0);
    two(2);
    two(4);
    two(6);
    seen
}

#[kernel]
fn each<const SEED: u32>(bodies: &mut [Body], seen: &mut [u32]) {
    let i = global_idx().x;
    seen[i] = accesses::<SEED>(&mut bodies[i..][..1], seen[i]);
}

fn check<const SEED: u32>() -> Result<()> {
    let triple = |first: u32| Triple { x: first, y: first + 1, z: first + 2 };
    let body = |i: u32| Body { position: triple(9 * i), velocity: triple(1000 * i), rest: [3, 5, 7, 11] };
    let (stream, mut expected) = (stream(), Vec::from_iter((1..=4).map(body)));
    let (mut bodies, mut seen) = (stream.upload(&expected)?, stream.upload(&[77; 4])?);
    stream.launch(1, 4, each::<SEED>(&mut bodies, &mut seen))?;
    let expected_seen = Vec::from_iter(expected.chunks_mut(1).map(|body| accesses::<SEED>(body, 77)));
    assert_eq!((stream.download(&bodies)?, stream.download(&seen)?), (expected, expected_seen), "seed {SEED}");
    Ok(())
}

#[test]
fn mixed_accesses_give_what_rust_gives() -> Result<()> {
    macro_rules! seeds {
        ($($seed:literal)*) => { [$(check::<$seed>),*] };
    }
    seeds!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23)
        .into_iter()
        .try_for_each(|check: fn() -> _| check())
}
