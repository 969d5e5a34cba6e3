use warpsmith::prelude::*;

macro_rules! twice { ($x:expr) => { 2 * $x }; }

#[device]
macro_rules! square { ($x:expr) => { $x * $x }; }

#[device]
fn unmarked(x: u32) -> u32 { twice!(x) }

#[device]
fn no_rule(x: u32) -> u32 { square!(x, x) }

#[device]
fn inside(x: u32) -> u32 {
    macro_rules! first { () => { x }; }
    let x = x + 1;
    first!() + x
}

mod other { pub(crate) use square as renamed; }

#[device]
fn imported(x: u32) -> u32 {
    use other::renamed;
    renamed!(x)
}

#[device]
macro_rules! on_the_heap { () => { vec![1u32] }; }

#[device]
fn refused_within() -> u32 { on_the_heap!()[0] }

fn main() {
    let _ = (unmarked(1), no_rule(1), inside(1), imported(1), refused_within());
}
