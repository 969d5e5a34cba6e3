use warpsmith::prelude::*;

#[device(ptx = "", in_out(x))] unsafe fn by_value(x: u32) -> u32 { x }
#[device(ptx = "", in_out(x))] unsafe fn read_only(x: &u32) -> u32 { *x }
#[device(ptx = "", in_out(x))] unsafe fn slice(x: &mut [u32]) { x[0] = 1 }
#[device(ptx = "", constant(x))] unsafe fn address(x: &u32) -> u32 { *x }
#[device(ptx = "", in_out(y))] unsafe fn unknown(x: &mut u32) { *x = 1 }
#[device(ptx = "", in_out(x), constant(x))] unsafe fn both(x: &mut u32) { *x = 1 }
#[device(ptx = "", in_out = x)] unsafe fn no_list(x: &mut u32) { *x = 1 }
#[device(ptx = "", inout(x))] unsafe fn misspelt(x: &mut u32) { *x = 1 }
#[device(in_out(x))] unsafe fn no_text(x: &mut u32) { *x = 1 }
#[device(ptx = "mov.b32 {return.0}, {x};", in_out(x))] unsafe fn half_set(x: &mut u32) -> [u32; 2] { [*x; 2] }
#[device(ptx = "mov.b32 {return}, {M};")] unsafe fn other_generic<const N: u32>() -> u32 { N }

fn main() {
    let _ = math::dp4a(1u64, 2, 3);
}
