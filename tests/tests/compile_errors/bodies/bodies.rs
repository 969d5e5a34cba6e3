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
    let _ = 'a';
    let _ = c"text";
    let _ = x as u128;
    let _ = 0xffff_ffff_ffff_ffff_ffff_ffff_ffff_ffff_u128;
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
