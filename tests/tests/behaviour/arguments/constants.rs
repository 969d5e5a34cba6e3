//! Read-only buffers of `bool`s, enums and other types that are not elements.

use warpsmith::prelude::*;
use warpsmith::{Error, Result};
use warpsmith_tests::stream;

// ANCHOR: shapes
#[derive(Clone, Copy, DeviceType)]
enum Shape {
    Point,
    Circle { radius: f32 },
    Rectangle([f32; 2]),
}

#[kernel]
fn areas(shapes: &[Shape], hidden: &[bool], out: &mut [f32]) {
    let i = global_idx().x;
    out[i] = match shapes[i] {
        _ if hidden[i] => -1.0,
        Shape::Point => 0.0,
        Shape::Circle { radius } => 3.0 * radius * radius,
        Shape::Rectangle([width, height]) => width * height,
    };
}
// ANCHOR_END: shapes

#[test]
fn enums_and_bools_are_read_from_constant_buffers() -> Result<()> {
    let stream = stream();
    let mut out = stream.zeros(4)?;
    // ANCHOR: upload
    let all = [Shape::Circle { radius: 2.0 }, Shape::Point, Shape::Rectangle([2.0, 3.5]), Shape::Point];
    let shapes = stream.upload_constant(&all)?;
    let hidden = stream.upload_constant(&[false, false, false, true])?;
    stream.launch(1, 4, areas(&shapes, &hidden, &mut out))?;
    // ANCHOR_END: upload
    assert_eq!(stream.download(&out)?, [12.0, 0.0, 7.0, -1.0]);

    assert_eq!(shapes.len(), 4);
    let fault = super::fault(&stream, areas(&stream.upload_constant(&[])?, &hidden, &mut out));
    assert!(fault.to_string().contains("the len is 0 but the index is 0"), "{fault}");
    let captured = stream.capture(|s| s.upload_constant(&[true]).map(drop));
    assert!(matches!(captured, Err(Error::NotCapturable { call: "upload_constant", .. })));
    Ok(())
}

#[derive(Clone, Copy, DeviceType)]
#[repr(align(512))]
struct Entry {
    is_set: bool,
    parts: (u8, Option<i64>, u16),
}

#[derive(DeviceType)]
struct Table<'a> {
    entries: &'a [Entry],
    start: &'a Option<i64>,
}

#[kernel]
fn total(table: Table<'_>, out: &mut i64) {
    *out = table.start.unwrap_or(0);
    for entry in table.entries.iter().filter(|entry| entry.is_set) {
        *out += i64::from(entry.parts.0) + entry.parts.1.unwrap_or(1000) * i64::from(entry.parts.2);
    }
}

#[test]
fn any_argument_has_the_layout_that_the_kernel_expects() -> Result<()> {
    let (stream, mut random) = (stream(), fastrand::Rng::with_seed(1));
    let mut entry = |_| Entry {
        is_set: random.bool(),
        parts: (random.u8(..), random.bool().then(|| random.i64(-99..99)), random.u16(..)),
    };
    let entries = Vec::from_iter((0..40).map(&mut entry));
    let term = |&Entry { parts: (a, b, c), .. }: &Entry| i64::from(a) + b.unwrap_or(1000) * i64::from(c);
    let expected = entries.iter().filter(|entry| entry.is_set).map(term).sum::<i64>() - 5;
    let (entries, start, mut out) =
        (&stream.upload_constant(&entries)?, &stream.upload_constant(&[Some(-5)])?, stream.zeros(1)?);
    stream.launch(1, 1, total(bind!(Table { entries, start }), &mut out))?;
    assert_eq!(stream.download(&out)?, [expected]);
    Ok(())
}
