//! Faults that users of similar systems have hit: each is a way in which C differs from Rust.
#![allow(clippy::all, unused_assignments, reason = "the inputs are odd on purpose")]

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::{agree, stream};

#[test]
fn names_do_not_capture_each_other() {
    agree!((start: u32 = 3) -> u32 {
        let mut s = 0;
        let x = start;
        let x = x + 1;
        for x in 0..x {
            let x = x * 2;
            s += x;
        }
        s + x
    } => 16);
}

#[derive(Clone, Copy, DeviceType)]
struct Keywords {
    class: u32,
    r#struct: u32,
    länge: u32,
}

#[kernel]
#[allow(non_snake_case)]
fn exp(float: &mut [Keywords], int: u32) {
    let class = int + 1;
    let mut NULL = class * 2;
    let r#for = NULL + 1;
    let (threadIdx, size_t) = (block_idx().x, r#for);
    NULL += float[threadIdx].class;
    float[threadIdx] = Keywords { class, r#struct: NULL, länge: size_t };
}

#[kernel]
fn größe(out: &mut u32) {
    *out = 7;
}

#[test]
fn any_rust_name_will_do() -> Result<()> {
    let stream = stream();
    let (mut fields, mut size) = (stream.zeros(1)?, stream.zeros(1)?);
    stream.launch(1, 1, exp(&mut fields, 2))?;
    stream.launch(1, 1, größe(&mut size))?;
    let Keywords { class, r#struct, länge } = stream.download(&fields)?[0];
    assert_eq!([class, r#struct, länge, stream.download(&size)?[0]], [3, 6, 7, 7]);
    Ok(())
}

#[test]
fn a_read_is_a_copy() {
    agree!((one: u32 = 1, two: u32 = 2) -> [[u32; 2]; 2] {
        let mut a = [one, two];
        let b = a;
        a[0] = 9;
        [a, b]
    } => [[9, 2], [1, 2]]);
    agree!((i: usize = 33) -> [u32; 2] {
        let mut a = [1; 40];
        let b = a;
        a[i] = 9;
        [a[i], b[i]]
    } => [9, 1]);
}

#[test]
fn evaluation_is_in_rusts_order() {
    agree!((start: i32 = 1) -> i32 {
        let mut x = start;
        x + { x = 20; 3 }
    } => 4);
    agree!((d: i32 = 0) -> [u8; 2] { [(d != 0 && 10 / d > 1) as u8, (d == 0 || 10 / d > 1) as u8] } => [0, 1]);
    agree!((start: usize = 0) -> [usize; 3] {
        let (mut a, mut i) = ([0; 3], start);
        a[i] = { i += 1; 5 };
        a[i] += { i += 1; 7 };
        a
    } => [0, 5, 7]);
}

#[device]
fn add_while_moving<T: Number>(a: &mut [T; 2], value: T) {
    let mut i = 0;
    a[i] += {
        i += 1;
        value
    };
}

#[test]
fn a_generic_compound_assignment_takes_its_place_first() {
    agree!((value: u32 = 7) -> [u32; 2] {
        let mut a = [0; 2];
        add_while_moving(&mut a, value);
        a
    } => [7, 0]);
}

#[test]
fn a_for_loop_is_not_cs() {
    agree!((start: u32 = 5) -> u32 {
        let (mut n, mut c) = (start, 0);
        for mut i in 0..n {
            n -= 1;
            i += 1;
            c += i;
        }
        c
    } => 15);
    agree!((low: u8 = 250, high: u8 = 255) -> u32 {
        let mut passes = 0;
        for _ in low..=high {
            passes += 1;
        }
        passes
    } => 6);
    agree!((high: usize = usize::MAX, step: usize = 1 << 63) -> usize { (5..high).step_by(step).count() } => 2);
}

#[test]
fn each_jump_goes_to_its_own_loop() {
    agree!((n: u32 = 6) -> u32 {
        let mut trace = 0;
        'outer: for i in 0..n {
            for j in 0..n {
                match (i, j) {
                    (_, 3) => break,
                    (1, _) => continue 'outer,
                    (_, 1) => continue,
                    (4, 2) => break 'outer,
                    _ => trace = trace * 3 + i + j,
                }
            }
            trace += 1;
        }
        trace
    });
}

#[test]
fn integers_are_not_promoted() {
    agree!((a: u8 = 200, b: u8 = 100) -> u8 { a.wrapping_add(b) / 2 } => 22);
    agree!((a: u8 = 200) -> u8 { !a >> 4 } => 3);
    agree!((a: u32 = 1, n: u32 = 33) -> u32 { a.wrapping_shl(n) } => 2);
    agree!((a: u16 = 65535) -> u16 { a.wrapping_mul(a) } => 1);
}

#[test]
fn negating_the_lowest_i16_wraps_however_it_is_written() {
    agree!((a: i16 = i16::MIN, zero: i16 = 0) -> [i32; 8] {
        [
            a.wrapping_neg(),
            a.wrapping_abs(),
            0i16.wrapping_sub(a),
            a.wrapping_mul(-1),
            (!a).wrapping_add(1),
            (a as u16).wrapping_neg() as i16,
            -(a as i32) as i16,
            -(a as i64).abs() as i16,
        ]
        .map(|negated| if negated < zero { negated as i32 } else { 1 })
    } => [-32768; 8]);
    agree!((a: i16 = i16::MIN) -> i16 { a.checked_neg().unwrap_or(7) } => 7);
}

#[test]
fn casts_saturate() {
    agree!((x: f32 = 300.0) -> u8 { x as u8 } => 255);
    agree!((x: f32 = f32::NAN) -> i64 { x as i64 } => 0);
    agree!((x: f64 = f64::NAN) -> i32 { x as i32 } => 0);
}

#[test]
fn constants_are_exact_and_typed_as_rustc_types_them() {
    agree!((x: f32 = f32::NEG_INFINITY, y: f32 = -0.0) -> [f32; 2] { [x, y] } => [f32::NEG_INFINITY, -0.0]);
    agree!((x: i64 = i64::MIN) -> [i64; 2] { [x, -9223372036854775808] } => [i64::MIN; 2]);
    agree!((x: i32 = 5) -> i32 {
        #[allow(double_negations)]
        let y = - -x;
        y
    } => 5);
    agree!(() -> u64 {
        let mut out = [0u64];
        let j = 1 << 40;
        out[0] = j;
        out[0]
    } => 1 << 40);
    agree!(() -> [u64; 4] { [3_000_000_000 as u64, !0 as u64, { 1 << 31 } as u64, -1.5 as i8 as u64] });
    agree!(() -> [f64; 3] { [0.1 as f32 as f64, 16_777_217.000_000_001f32 as f64, 5e-324] });
}

#[test]
fn float_methods_are_rusts() {
    agree!((nan: f32 = f32::NAN, half: f32 = 2.5, zero: f32 = 0.0, minus: f32 = -7.0) -> [f32; 5] {
        [nan.min(2.0), nan.clamp(0.0, 1.0), half.round(), zero.signum(), minus % 4.0]
    } => [2.0, f32::NAN, 3.0, 1.0, -3.0]);
}

#[device]
fn table() -> &'static [u32] {
    &[1, 2, 3]
}

#[test]
fn a_borrowed_constant_outlives_its_function() {
    agree!((i: usize = 2) -> u32 {
        let items = table();
        let other = [9, 9, 9, 9];
        items[i] + other[i]
    } => 12);
}

#[derive(Clone, Copy, Debug, DeviceType)]
struct P {
    a: u8,
    b: u64,
    c: u16,
}

#[test]
fn a_struct_has_rustcs_layout() {
    agree!((p: P = P { a: 1, b: u64::MAX - 1, c: 515 }) -> [P; 2] { [p, P { a: p.a + 1, ..p }] });
}
