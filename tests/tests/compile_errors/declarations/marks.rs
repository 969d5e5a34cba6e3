use warpsmith::prelude::*;

#[derive(DeviceType)]
struct Counter<T>(T);

trait Step { fn step(&self) -> u32; }

#[device]
impl Step for Counter<u32> { fn step(&self) -> u32 { self.0 + 1 } }

#[device]
trait Size { fn size(self) -> u32; fn new() -> Self; }

impl Size for Counter<u32> { fn size(self) -> u32 { 1 } fn new() -> Self { Self(0) } }

#[device]
mod marked {
    #[host(always)]
    fn with_arguments() {}

    trait Half { fn one(&self) {} }

    impl Half for u32 { #[host] fn one(&self) {} }
}

macro_rules! ignore { ($($any:tt)*) => {}; }

#[kernel]
fn takes_anything(out: &mut [u32]) { ignore!(out); out[0] = 1; }

fn main() {}
