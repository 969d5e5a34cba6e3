use warpsmith::prelude::*;

#[device(ptx = "brev.b32 {return}, {x};")] fn safe(x: u32) -> u32 { x }
#[device(ptx = "brev.b32 {return}, {y};")] unsafe fn unknown(x: u32) -> u32 { x }
#[device(ptx = "mov.b32 {return}, {x.2};")] unsafe fn past_the_end(x: [u32; 2]) -> u32 { x[0] }
#[device(ptx = "{ .reg .b32 t;")] unsafe fn unopened() {}
#[device(ptx = "mov.b32 {return}, 0; }")] unsafe fn unclosed() -> u32 { 0 }
#[device(ptx = "nanosleep.u32 {x};")] unsafe fn unset(x: u32) -> u32 { x }
#[device(ptx = "mov.b32 {return.0}, {x};")] unsafe fn half_set(x: u32) -> (u32, u32) { (x, x) }
#[device(ptx = "")] unsafe fn types(_: &[u32], _: &mut bool, _: [u8; 129], _: Dim3) {}
#[device(ptx = "")] unsafe fn lends(x: &u32) -> &u32 { x }
#[device(ptx = "")] unsafe fn generic<T: Number>(_: T) {}
#[device(ptx = "")] unsafe fn generic_length<const N: usize>(_: [u32; N]) {}
#[device(ptx)] unsafe fn no_text() {}
#[device(ptx = "", ptx = "")] unsafe fn twice() {}

#[derive(DeviceType)]
struct Unit;

#[device(ptx = "")] impl Unit {}

#[device(ptx = "")] unsafe fn fine() {}

#[kernel]
fn without_unsafe() {
    fine();
}

fn main() {}
