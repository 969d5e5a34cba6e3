//! A failed assertion or a panic is a fault with Rust's own message, at the user's line.

use std::panic::catch_unwind;

use warpsmith::prelude::*;
use warpsmith_tests::{agree, stream};

/// Runs `$subject(3)` natively and in a kernel, which must fault on `$line` with the same text.
macro_rules! same_message {
    ($subject:ident, $line:expr) => {{
        #[kernel]
        fn run(x: u32) {
            $subject(x);
        }

        let payload = catch_unwind(|| $subject(3)).expect_err("Rust itself panics");
        let text = payload.downcast_ref::<&str>().map(|text| text.to_string());
        let expected = text.or(payload.downcast_ref::<String>().cloned()).unwrap();
        let stream = stream();
        stream.launch(1, 1, run(3)).unwrap();
        let error = stream.synchronize().unwrap_err();
        let fault = error.fault().unwrap_or_else(|| panic!("not a fault: {error}"));
        assert_eq!((fault.kind(), fault.line()), (FaultKind::Panic, $line), "{fault}");
        assert!(fault.to_string().contains(&expected), "{fault}\nlacks\n{expected}");
    }};
}

/// The line of this file on which the case `name` stands. `line!()` would give that of `cases!`.
fn line_of(name: &str) -> u32 {
    let is_case = |line: &str| line.trim_start().starts_with(&format!("{name}:"));
    include_str!("messages.rs").lines().position(is_case).unwrap() as u32 + 1
}

/// A test for each function, whose last statement panics.
macro_rules! cases {
    ($($(#[$attr:meta])* $name:ident: |$x:ident| $body:block)*) => {$(
        #[test]
        $(#[$attr])*
        fn $name() {
            #[device]
            fn subject($x: u32) $body

            same_message!(subject, line_of(stringify!($name)));
        }
    )*};
}

#[derive(Clone, Copy, Debug, DeviceType)]
struct Point {
    x: f32,
    y: i8,
}

#[derive(Clone, Copy, Debug, DeviceType)]
enum Shape {
    Empty,
    Dot(Point),
    Ring { radius: u32 },
}

cases! {
    a_bare_assert_quotes_its_condition: |x| { assert!(![x, 1][0].is_power_of_two() && -(x as i32) > i32::MAX - 1); }
    an_assert_formats_its_arguments: |x| { assert!(x > 5, "{} of {1} or {0:#06x} {{ok}}", x, x + 1); }
    names_are_captured: |x| { let (w, p, r#type) = (9, 2, x as f32 / 7.0); panic!("[{type:>w$.p$}] [{x:<+5}] {n:e}", n = 1500.0); }
    a_precision_can_be_positional: |x| { panic!("{:.*}|{:3$}|", x as usize, 0.1f64, true, 7); }
    assert_eq_shows_both_sides: |x| { assert_eq!((x, -0.0f32), (4, 1.0)); }
    assert_ne_adds_the_detail: |x| { assert_ne!(x, 3, "x was {x}, not {}", "four"); }
    derived_types_print_as_on_the_host: |x| { let p = Point { x: 0.5, y: -2 }; panic!("{:?} {:?}", [Shape::Empty, Shape::Dot(p), Shape::Ring { radius: x }], p); }
    options_print_as_on_the_host: |x| { panic!("{:?} {:?}", x.checked_sub(4), Some(&x)); }
    a_bare_panic_is_explicit: |x| { if x == 3 { panic!() } }
    unreachable_has_its_prefix: |x| { unreachable!("{x}"); }
    a_bare_unreachable_has_a_message: |x| { if x == 3 { unreachable!() } }
    arguments_are_evaluated_only_on_failure: |x| { let mut n = 0; assert!(x == 3, "{}", { n += 1; n / (x - 3) }); assert_eq!(x, 3, "{}", { n += 1; n }); panic!("n = {n}."); }
    #[cfg(debug_assertions)]
    debug_assert_is_checked: |x| { debug_assert!([x][0] > 5); }
    #[cfg(debug_assertions)]
    debug_assert_eq_is_checked: |x| { debug_assert_ne!(x, 4); debug_assert_eq!(x, 4, "{x:02}"); }
}

#[test]
fn a_width_or_precision_that_is_too_large_is_a_fault() {
    let fault = agree!((width: usize = 70_000) -> u32 { assert!(width < 80, "{:width$}", 1u32); 0 } => fault Panic);
    assert!(fault.to_string().contains("at most 65535, but this is 70000"), "{fault}");
    agree!((digits: usize = usize::MAX) -> u32 { print!("{:.*}", digits, 1.5f32); 0 } => fault Panic);
}

#[test]
fn a_display_impl_that_panics_does_not_unwind_out_of_a_wait() {
    #[derive(Clone, Copy, warpsmith::DeviceType)]
    struct Secret(u32);

    impl std::fmt::Display for Secret {
        fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            panic!("not telling {}", self.0)
        }
    }

    #[kernel]
    fn subject(x: u32) {
        assert!(x > 9, "{}", Secret(x));
    }

    let stream = stream();
    let error = stream.launch(1, 1, subject(4)).and_then(|()| stream.synchronize()).unwrap_err();
    assert_eq!(error.fault().map(Fault::kind), Some(FaultKind::Panic));
    assert!(error.to_string().contains("formatting this message panicked: not telling 4"), "{error}");
}
