use warpsmith::prelude::*;

macro_rules! twice { ($x:expr) => { 2 * $x }; }
macro_rules! ignore { ($($any:tt)*) => { () }; }

#[device]
macro_rules! square { ($x:expr) => { $x * $x }; }

#[device]
fn unmarked(x: u32) -> u32 { twice!(x) }

#[kernel]
fn takes_anything(out: &mut [u32]) { ignore!(out); out[0] = unmarked(1); }

#[device]
fn no_rule(x: u32) -> u32 { square!(x, x) }

#[device]
fn inside(x: u32) -> u32 {
    macro_rules! square { ($x:expr) => { $x }; }
    square!(x)
}

#[device]
macro_rules! on_the_heap { () => { vec![1u32] }; }

#[device]
fn refused_within() -> u32 { on_the_heap!()[0] }

fn main() {
    let _ = (unmarked(1), no_rule(1), inside(1), refused_within());
}
