use warpsmith::prelude::*;

struct Plain(u32);

#[derive(Clone, Copy, DeviceType)]
enum Colour { Red }



#[device]
fn underived(p: Plain) -> u32 { p.0 }

#[device]
fn on_the_heap(_values: &Vec<u32>) {}

#[kernel]
fn flags(_seen: &mut [bool]) {}

#[kernel]
fn colours(_all: &mut [Colour]) {}

#[kernel]
fn small_atomic(counts: &mut [u8]) {
    atomic::add(&mut counts[0], 1);
}

#[kernel]
fn whole_slice(values: &[u32]) {
    panic!("{values:?}");
}

#[derive(DeviceType)]
struct Guard(u32);

impl Drop for Guard { fn drop(&mut self) {} }

fn main() {}
