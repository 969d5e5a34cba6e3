use warpsmith::prelude::*;

#[kernel(fastmath)] fn unknown_option() {}
#[kernel] struct NotAFunction;
#[kernel] fn returns() -> u32 { 1 }
#[kernel] const fn constant() {}
#[kernel] fn opaque(_x: impl Copy) {}

#[device(fast_math)] fn with_option() {}
#[device] struct Type;
#[device] const LIMIT: u32 = 1;
#[device] use std::mem;
#[device] fn f32() {}
#[device] fn Square() {}
#[device] async fn later() {}
#[device] extern "C" fn foreign() {}
#[device] fn dynamic(_f: &dyn Fn(), _g: &(dyn Send + Sync)) {}
#[device] fn pointers(_f: fn(), _p: *const u32) {}

#[derive(DeviceType)] enum Empty {}
#[derive(DeviceType)] union Either { a: u32, b: f32 }
#[derive(DeviceType)] #[repr(C, packed)] struct Packed(u8, u32);

#[derive(DeviceType)]
struct Grid(u32);

impl Grid {
    #[kernel] fn run(&self) {}
    #[device] fn get(&self) {}
}

#[device] impl Drop for NotAFunction { fn drop(&mut self) {} }

fn main() {
    let _ = (unknown_option(), returns(), constant(), opaque(1));
}
