//! The listing of the book's language reference.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::stream;

// ANCHOR: listing
#[derive(Clone, Copy, DeviceType)]
struct Point<T> {
    x: T,
    y: T,
}

#[device]
impl<T: Float> Point<T> {
    fn distance(self, other: Self) -> T {
        (self.x - other.x).hypot(self.y - other.y)
    }
}

#[kernel]
fn nearest<T: Float>(points: &[Point<T>], centres: &[Point<T>], labels: &mut [u32]) {
    for i in grid_stride(points.len()) {
        let distances = centres.iter().map(|&centre| points[i].distance(centre));
        labels[i] = match distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((label, _)) => label as u32,
            None => u32::MAX,
        };
    }
}
// ANCHOR_END: listing

#[test]
fn the_listing_runs() -> Result<()> {
    let stream = stream();
    let points = stream.upload(&[0.0f32, 9.0, 4.0].map(|x| Point { x, y: 1.0 }))?;
    let centres = stream.upload(&[10.0f32, 0.0].map(|x| Point { x, y: 0.0 }))?;
    let mut labels = stream.zeros(3)?;
    stream.launch(1, 32, nearest(&points, &centres, &mut labels))?;
    assert_eq!(stream.download(&labels)?, [1, 0, 1]);
    Ok(())
}
