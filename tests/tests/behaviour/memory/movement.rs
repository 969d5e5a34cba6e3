//! How data moves: wide accesses, copies that are not made, and tables. Each test checks the results, and reads the CUDA C.

use warpsmith::prelude::*;
use warpsmith::{Plan, Result};
use warpsmith_tests::stream;

const THREADS: usize = 64;

fn body(plan: Plan) -> String {
    plan.cuda_source().split_once("__global__").expect("a kernel").1.to_owned()
}

// ANCHOR: pixel
#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Pixel {
    red: u8,
    green: u8,
    blue: u8,
    alpha: u8,
}

#[kernel]
fn swap_red_and_blue(image: &mut [Pixel]) {
    let pixel = &mut image[global_idx().x];
    *pixel = Pixel { red: pixel.blue, green: pixel.green, blue: pixel.red, alpha: !pixel.alpha };
}
// ANCHOR_END: pixel

#[test]
fn a_struct_of_bytes_moves_as_a_word_where_the_launch_is_aligned() -> Result<()> {
    let pixels: Vec<_> = (0..=THREADS as u8).map(|i| Pixel { red: i, green: !i, blue: 3 * i, alpha: i ^ 99 }).collect();
    let swapped = |p: &Pixel| Pixel { red: p.blue, blue: p.red, alpha: !p.alpha, ..*p };
    let stream = stream();
    for (start, wide) in [(0, 2), (1, 0)] {
        let mut image = stream.upload(&pixels)?;
        let source = body(swap_red_and_blue(&mut image.slice_mut(start..)).plan(1, THREADS)?);
        assert_eq!(source.matches("ws::Packed<u8, 4>").count(), wide, "{source}");
        stream.launch(1, THREADS, swap_red_and_blue(&mut image.slice_mut(start..)))?;
        assert!(
            stream.download(&image)?[start..]
                .iter()
                .copied()
                .take(THREADS)
                .eq(pixels[start..][..THREADS].iter().map(swapped))
        );
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(C)]
struct Particle {
    position: f32,
    charge: i16,
    flags: [u8; 2],
    id: u32,
    mass: f32,
}

#[device]
fn advance(particle: &mut Particle, push: &Particle) {
    particle.position += push.position;
    particle.charge = particle.charge.saturating_add(push.charge);
    particle.flags[0] ^= push.flags[1];
    particle.flags[1] = particle.flags[1].saturating_add(push.flags[0]);
    particle.id ^= push.id >> 1;
    particle.mass = -particle.mass;
}

#[kernel]
fn advance_all(particles: &mut [Particle], pushes: &[Particle]) {
    let i = global_idx().x;
    advance(&mut particles[i], &pushes[i]);
}

#[test]
fn mixed_fields_that_are_used_one_by_one_move_together() -> Result<()> {
    let particle = |i: u8| Particle {
        position: i.into(),
        charge: (i16::from(i) - 32) * 1000,
        flags: [4 * i, 200 - i],
        id: i.into(),
        mass: 0.5,
    };
    let (stream, mut expected) = (stream(), Vec::from_iter((0..THREADS as u8).map(particle)));
    let (mut particles, pushes) = (stream.upload(&expected)?, stream.upload(&expected)?);
    let source = body(advance_all(&mut particles, &pushes).plan(1, THREADS)?);
    assert_eq!(source.matches("ws::Wide<u32, 4>").count(), 3, "{source}");
    stream.launch(1, THREADS, advance_all(&mut particles, &pushes))?;
    expected.iter_mut().for_each(|particle| advance(particle, &particle.clone()));
    assert_eq!(stream.download(&particles)?, expected);
    Ok(())
}

/// Two threads share each pixel.
#[kernel]
fn paint_in_pairs(image: &mut [Pixel]) {
    let pixel = &mut image[global_idx().x / 2];
    if global_idx().x.is_multiple_of(2) {
        (pixel.red, pixel.green, pixel.alpha) = (1, 2, 4);
    } else {
        pixel.blue = 3;
    }
}

#[test]
fn a_store_leaves_the_other_fields_to_other_threads() -> Result<()> {
    let stream = stream();
    let mut image = stream.zeros(THREADS / 2)?;
    assert!(!body(paint_in_pairs(&mut image).plan(1, THREADS)?).contains("<u8, 4>"));
    stream.launch(1, THREADS, paint_in_pairs(&mut image))?;
    assert_eq!(stream.download(&image)?, [Pixel { red: 1, green: 2, blue: 3, alpha: 4 }; THREADS / 2]);
    Ok(())
}

#[kernel]
fn reverse_through_shared(items: &mut [u32]) {
    let (tile, i) = (shared![u32; THREADS], thread_idx().x);
    tile[i] = items[i];
    sync_threads();
    items[i] = tile[THREADS - 1 - i];
}

#[test]
fn a_writable_buffer_is_restricted_unless_threads_can_see_each_other() -> Result<()> {
    let stream = stream();
    assert!(body(swap_red_and_blue(&mut stream.zeros(THREADS)?).plan(1, THREADS)?).contains("__restrict__ image"));
    assert!(!body(reverse_through_shared(&mut stream.zeros(THREADS)?).plan(1, THREADS)?).contains("__restrict__"));
    Ok(())
}

// ANCHOR: grading
#[derive(Clone, Copy, DeviceType)]
struct Grading {
    offset: u32,
    curve: [u32; 100],
    tints: [[u32; 3]; 2],
}

#[device]
impl Grading {
    fn apply(&self, level: usize) -> u32 {
        self.curve[level % 100] + self.tints[level % 2][level % 3] + self.offset
    }
}

#[kernel]
fn grade_by_copy(out: &mut [u32], gradings: &[Grading]) {
    let grading = gradings[block_idx().x];
    out[global_idx().x] = grading.apply(global_idx().x);
}
// ANCHOR_END: grading

#[kernel]
fn grade_by_value(out: &mut [u32], grading: Grading) {
    out[global_idx().x] = grading.apply(global_idx().x) + grading.curve[block_idx().x % 100];
}

fn grading(seed: u32) -> Grading {
    Grading {
        offset: seed,
        curve: std::array::from_fn(|i| (i * i) as u32 ^ seed),
        tints: [[1, 20, 300], [seed, 5, 60]],
    }
}

#[test]
fn a_copy_that_is_only_read_is_not_made() -> Result<()> {
    let (stream, gradings) = (stream(), [grading(7), grading(1000)]);
    let (mut out, on_device) = (stream.zeros(2 * THREADS)?, stream.upload(&gradings)?);
    let source = body(grade_by_copy(&mut out, &on_device).plan(2, THREADS)?);
    assert!(!source.contains("for (") && !source.contains("Grading grading"), "{source}");
    stream.launch(2, THREADS, grade_by_copy(&mut out, &on_device))?;
    assert!(stream.download(&out)?.into_iter().eq((0..2 * THREADS).map(|i| gradings[i / THREADS].apply(i))));
    Ok(())
}

#[test]
fn a_table_passed_by_value_leaves_the_constant_bank_only_where_lanes_differ() -> Result<()> {
    let (stream, grading) = (stream(), grading(7));
    let mut out = stream.zeros(2 * THREADS)?;
    let source = body(grade_by_value(&mut out, grading).plan(2, THREADS)?);
    let counts = ["for (", "grading_curve.value[", "ws::cached("].map(|text| source.matches(text).count());
    assert_eq!(counts, [0, 2, 2], "{source}");
    stream.launch(2, THREADS, grade_by_value(&mut out, grading))?;
    assert!(
        stream.download(&out)?.into_iter().eq((0..2 * THREADS).map(|i| grading.apply(i) + grading.curve[i / THREADS]))
    );
    Ok(())
}

type Row = [u32; 20];

/// Each copy but the first differs from its original by the time that it is read.
#[device]
fn shuffle_rows(rows: &mut [Row], at: usize) -> u32 {
    let unchanged = rows[0];
    let mut sum = unchanged[at];

    let overwritten = rows[0];
    rows[0][at] += 100;
    sum += overwritten[at];

    let overwritten_in_a_loop = rows[0];
    for step in 0..at {
        sum += overwritten_in_a_loop[step];
        rows[0][step + 1] += 1;
    }

    let mut changed = rows[1];
    changed[at / 2] = 9;
    sum += changed[at];

    let mut replaced = rows[0];
    if at.is_multiple_of(2) {
        replaced = rows[1];
    }
    sum += replaced[at];

    let mut lagging = rows[0];
    for step in 0..at {
        sum += lagging[step];
        lagging = rows[step % 2];
    }
    sum
}

#[kernel]
fn shuffle_all(rows: &mut [[Row; 2]], out: &mut [u32]) {
    let i = thread_idx().x;
    let neighbours = rows[(i + 1) % block_dim().x][0];
    sync_threads();
    out[i] = shuffle_rows(&mut rows[i], i % 20) + neighbours[(i + 1) % 20];
}

#[test]
fn a_copy_stays_if_it_or_its_original_changes() -> Result<()> {
    let row = |seed: usize| std::array::from_fn(|i| ((i + 3) * (seed + 1)) as u32);
    let (stream, initial) = (stream(), Vec::from_iter((0..THREADS).map(|i| [row(i), row(i + 500)])));
    let (mut rows, mut out) = (stream.upload(&initial)?, stream.zeros(THREADS)?);
    let source = body(shuffle_all(&mut rows, &mut out).plan(1, THREADS)?);
    assert_eq!(
        source.lines().filter(|line| line.trim().starts_with("u32 ") && line.ends_with("[20];")).count(),
        6,
        "{source}"
    );
    stream.launch(1, THREADS, shuffle_all(&mut rows, &mut out))?;
    let expected =
        |i: usize| shuffle_rows(&mut initial[i].clone(), i % 20) + initial[(i + 1) % THREADS][0][(i + 1) % 20];
    assert!(stream.download(&out)?.into_iter().eq((0..THREADS).map(expected)));
    Ok(())
}

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Mixed {
    pair: [u32; 2],
    last: u32,
}

#[kernel]
fn pick_from_fields(extra: u32, at: usize, out: &mut u32) {
    let mut mixed = Mixed { pair: [1, 2], last: 3 };
    let Mixed { pair: [first, second], last } = &mut mixed;
    for field in [first, second, last] {
        *field += extra;
    }
    *out = [mixed.pair[0], mixed.pair[1], mixed.last][at];
}

#[derive(Clone, Copy, DeviceType)]
#[repr(C, align(16))]
struct Quad(f32, f32, f32, f32);

#[kernel]
fn pick_from_numbers(m: &[f32], at: usize, out: &mut f32) {
    let row = [Quad(m[1], m[2], m[3], m[4]), Quad(m[5], m[6], m[7], m[8])][at];
    *out = row.0 + row.1 + row.2 + row.3;
}

#[test]
fn a_copy_of_neighbours_that_are_no_such_array_is_made() -> Result<()> {
    let stream = stream();
    let (mut field, mut sum) = (stream.zeros(1)?, stream.zeros(1)?);
    stream.launch(1, 1, pick_from_fields(10, 2, &mut field))?;
    assert_eq!(stream.download(&field)?, [13]);

    let numbers = stream.upload(&std::array::from_fn::<_, 9, _>(|i| i as f32))?;
    let call = pick_from_numbers(&numbers, 1, &mut sum);
    let source = body(call.plan(1, 1)?);
    assert!(!source.contains("Quad*)&m["), "{source}");
    stream.launch(1, 1, call)?;
    assert_eq!(stream.download(&sum)?, [26.0]);
    Ok(())
}

#[derive(Clone, Copy, DeviceType)]
#[repr(align(16))]
struct Chunk([u32; 4]);

#[derive(Clone, Copy, DeviceType)]
struct Held {
    rows: [[Chunk; 4]; 12],
}

#[kernel(block = 32)]
fn hold(chunks: &[Chunk], out: &mut [u32]) {
    let t = thread_idx().x;
    let held = Held { rows: std::array::from_fn(|row| std::array::from_fn(|i| chunks[(row * 4 + i) * 32 + t])) };
    sync_threads();
    out[t] = held.rows.iter().flatten().fold(0, |all, chunk| all ^ chunk.0[0] ^ chunk.0[3]);
}

/// An address that is hidden from the CUDA compiler can keep a local array out of registers.
#[test]
fn an_access_within_one_struct_keeps_its_plain_address() {
    let stream = Device::simulator().default_stream();
    let source =
        hold(&stream.zeros(48 * 32).unwrap(), &mut stream.zeros(32).unwrap()).plan(1, 32).unwrap().cuda_source();
    assert!(source.contains("ws::Wide<u32, 4>") && !source.contains("untyped("), "{source}");
}
