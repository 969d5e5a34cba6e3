use warpsmith::prelude::*;

fn brighten(x: f32) -> f32 {
    x * 1.5
}

#[kernel]
fn adjust(pixels: &mut [f32]) {
    pixels[0] = brighten(pixels[0]);
}

fn main() {}
