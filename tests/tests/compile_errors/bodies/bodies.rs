use warpsmith::prelude::*;

#[device]
fn statements(x: u32) {
    #[unroll]
    while x > 0 {}
    #[unroll(x)]
    for _ in 0..4 {}
}

#[device]
fn expressions(x: u32) {
    let _ = async {};
    let _ = async || {};
    let _ = &raw const x;
    let _ = c"text";
    let _ = _;
}

#[device]
fn messages(x: u32) {
    assert!(x > 0, concat!("not ", "positive"));
    assert!(x > 1, "{x'} {");
    assert!(x > 2, "{_}");
}

#[device]
fn patterns(x: u32) {
    let box _ = x;
}

fn main() {}
