//! `match`, and the patterns of `let`.
#![allow(clippy::all, reason = "the inputs are odd on purpose")]

use warpsmith::prelude::*;
use warpsmith_tests::agree;

const LIMIT: i32 = 100;

#[device]
fn classify(n: i32) -> i32 {
    match n {
        i32::MIN => 0,
        ..-9 => 1,
        -9..0 | 7 => 2,
        0 | 1 | 2 => 3,
        digit @ (3..=6 | 8 | 9) if digit % 2 == 0 => digit * 10,
        LIMIT => 5,
        10..LIMIT => 6,
        other @ 101.. => other,
        _ => 7,
    }
}

#[test]
fn numbers_match_literals_ranges_and_constants() {
    agree!((inputs: [i32; 12] = [i32::MIN, -10, -9, -1, 7, 2, 4, 5, 99, 100, 101, 8]) -> [i32; 12] {
        inputs.map(classify)
    } => [0, 1, 2, 2, 2, 3, 40, 7, 6, 5, 101, 80]);
    agree!((bytes: [u8; 4] = *b"a7Z ") -> [u8; 4] {
        bytes.map(|byte| match byte { b'a'..=b'z' | b'A'..=b'Z' => 1, b'0'..=b'9' => 2, _ => 0 })
    } => [1, 2, 1, 0]);
    agree!((values: [f32; 4] = [-0.0, 0.5, -2.0, f32::NAN]) -> [u8; 4] {
        values.map(|x| match x { 0.0 => 0, 0.0..=1.0 => 1, -2.0 => 2, _ => 3 })
    } => [0, 1, 2, 3]);
    agree!((a: bool = true, b: bool = false) -> u8 {
        match (a, b) { (true, true) => 0, (false, _) => 1, (true, false) => 2 }
    } => 2);
}

#[derive(Clone, Copy, DeviceType)]
enum Shape {
    Dot,
    Circle(f32),
    Rect { w: f32, h: f32 },
    Path([u8; 20], Option<u16>),
}

#[device]
fn measure(shape: &Shape) -> f32 {
    use Shape::*;
    match shape {
        Dot => 0.0,
        Circle(r) | Rect { w: r, h: 0.0 } => *r,
        &Rect { w, h } if w == h => -w,
        Rect { w, .. } => *w * 2.0,
        Path([first, .., last], Some(n @ 1..)) => (*first + *last) as f32 * *n as f32,
        Path(..) => -1.0,
    }
}

#[test]
fn enums_match_by_variant_and_payload() {
    agree!((shapes: [Shape; 7] = [
        Shape::Dot,
        Shape::Circle(2.0),
        Shape::Rect { w: 3.0, h: 0.0 },
        Shape::Rect { w: 4.0, h: 4.0 },
        Shape::Rect { w: 5.0, h: 1.0 },
        Shape::Path([3; 20], Some(2)),
        Shape::Path([3; 20], Some(0)),
    ]) -> [f32; 7] {
        shapes.map(|shape| measure(&shape))
    } => [0.0, 2.0, 3.0, -4.0, 10.0, 12.0, -1.0]);
}

#[test]
fn bindings_borrow_through_references() {
    agree!((start: Shape = Shape::Rect { w: 1.0, h: 2.0 }) -> f32 {
        let mut shape = start;
        if let Shape::Rect { w, h } = &mut shape {
            *w += *h;
        }
        match shape {
            Shape::Rect { ref mut h, w } => *h = w * 10.0,
            ref mut other => *other = Shape::Dot,
        }
        let (ref a, mut b) = (shape, 1.0);
        b += measure(a);
        b
    } => 7.0);
}

#[test]
fn a_guard_is_tried_for_each_alternative() {
    agree!((pair: (u32, u32) = (1, 5)) -> [u32; 2] {
        let mut tries = 0;
        let found = match pair {
            (x, _) | (_, x) if { tries += 1; x > 3 } => x,
            _ => 0,
        };
        [found, tries]
    } => [5, 2]);
}

#[device]
fn summary(items: &[u32]) -> u32 {
    match items {
        [] => 0,
        [only] => *only,
        [1, rest @ ..] => rest.len() as u32,
        [.., 9, 9] => 99,
        [first, middle @ .., last] => first + last + middle.iter().sum::<u32>() * 100,
    }
}

#[test]
fn slices_match_by_length() {
    agree!((a: [u32; 5] = [1, 2, 3, 9, 9]) -> [u32; 6] {
        let [_, tail @ ..] = a;
        [summary(&[]), summary(&a[2..3]), summary(&a), summary(&tail), summary(&a[1..4]), tail[1]]
    } => [0, 3, 4, 99, 311, 3]);
    agree!((word: [u8; 3] = *b"GET") -> u8 {
        match &word[..] { b"GE" => 1, b"PUT" => 2, b"GET" => 3, _ => 4 }
    } => 3);
}

#[derive(Clone, Copy, PartialEq, Eq, DeviceType)]
enum Axis {
    X = 5,
    Y = -1,
    Z,
}

const ORIGIN: (u8, Option<Axis>) = (0, Some(Axis::Y));

#[test]
fn constants_match_by_structure() {
    agree!((cases: [(u8, Option<Axis>); 4] = [ORIGIN, (0, None), (0, Some(Axis::X)), (1, Some(Axis::Z))]) -> [i32; 4] {
        cases.map(|case| match case {
            ORIGIN => 100,
            (_, Some(axis @ (Axis::X | Axis::Z))) => axis as i32,
            _ => matches!(case, (0, None)) as i32,
        })
    } => [100, 1, 5, 0]);
}
