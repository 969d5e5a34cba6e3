use warpsmith::prelude::*;

macro_rules! shared { ($($any:tt)*) => { &mut [7u32; 4] }; }

#[kernel]
fn own_macro(out: &mut [u32]) { out[0] = shared![u32; 4][0]; }

macro_rules! panic { ($($any:tt)*) => { 0 }; }

#[device]
fn own_panic(x: u32) -> u32 { if x > 1 { x } else { panic!() } }

fn main() {}
