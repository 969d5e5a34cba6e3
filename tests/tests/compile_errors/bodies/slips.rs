//! Mistakes that are not about the device, and forms that must not upset the macro.

use warpsmith::prelude::*;

#[kernel]
fn slips(out: &mut [f32]) {
    out[0] = sqrtf(out[1]);
    out[1] = missing;
}

#[kernel]
fn mistyped(out: &mut [f32], x: u32) {
    let q: u32 = 1.5;
    out[q as usize] = x;
    out[0] = halved(x) * x;
    out[1] = out[0].maximum_of(1.0);
}

#[device]
fn halved(x: f32) -> u32 {
    x / 2.0
}

#[device]
trait r#Trait {
    fn r#fn(&self) -> u32 { 1 }
}

#[device]
impl r#Trait for u32 {}

#[device]
fn r#match(r#in: &(impl r#Trait + Copy), r#type: u32) -> u32 {
    assert!(r#type > 0, "{type} {{type}} {:1$}", 1, 2);
    r#in.r#fn() + <u32 as r#Trait>::r#fn(&r#type) + <u32>::max(r#type, 1)
}

fn main() {}
