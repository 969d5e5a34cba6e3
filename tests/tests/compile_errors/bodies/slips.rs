//! Mistakes that are not about the device, and forms that must not upset the macro.

use warpsmith::prelude::*;

#[kernel]
fn slips(out: &mut [f32]) {
    out[0] = sqrtf(out[1]);
    out[1] = missing;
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
