//! Compares what a function gives in a kernel with what it gives as plain Rust.

use std::fmt::Debug;
use std::panic::{self, UnwindSafe};

use warpsmith::{Buffer, Call, Element, Fault};

/// Runs a function natively and in two kernels, which get its inputs as run-time arguments and as literals.
///
/// `agree!((a: u8 = 200) -> u8 { a / 2 } => 100)` also states the result. `=> fault Kind` states that Rust panics and
/// that the kernels fault, and gives the fault.
#[macro_export]
macro_rules! agree {
    (($($name:ident: $ty:ty = $value:expr),* $(,)?) -> $result:ty $body:block $(=> $($expected:tt)+)?) => {{
        #[::warpsmith::device]
        fn subject($($name: $ty),*) -> $result $body

        #[::warpsmith::kernel]
        fn with_arguments(out: &mut $result, $($name: $ty),*) {
            *out = subject($($name),*);
        }

        #[::warpsmith::kernel]
        fn with_literals(out: &mut $result) {
            *out = subject($($value),*);
        }

        let outcomes = $crate::agree::Outcomes::new(
            || subject($($value),*),
            |out| with_arguments(out, $($value),*),
            |out| with_literals(out),
        );
        $crate::agree!(@expect outcomes $($($expected)+)?)
    }};
    (@expect $outcomes:ident) => { $outcomes.value() };
    (@expect $outcomes:ident fault $kind:ident) => {{
        let fault = $outcomes.fault();
        assert_eq!(fault.kind(), ::warpsmith::FaultKind::$kind, "{fault}");
        fault
    }};
    (@expect $outcomes:ident $expected:expr) => { $outcomes.is($expected) };
}

pub struct Outcomes<T> {
    /// `None` if it panicked.
    native: Option<T>,
    kernels: [Result<T, Fault>; 2],
}

impl<T: Element + Debug> Outcomes<T> {
    #[track_caller]
    pub fn new(
        native: impl FnOnce() -> T + UnwindSafe,
        with_arguments: impl FnOnce(&mut Buffer<T>) -> Call<'_>,
        with_literals: impl FnOnce(&mut Buffer<T>) -> Call<'_>,
    ) -> Self {
        Self { native: panic::catch_unwind(native).ok(), kernels: [run(with_arguments), run(with_literals)] }
    }

    /// The result, which all three must share. `Debug` tells the zeros apart, but not one NaN from another.
    #[track_caller]
    pub fn value(self) -> T {
        let native = self.native.expect("Rust itself panics");
        for (outcome, form) in self.kernels.iter().zip(["arguments", "literals"]) {
            assert_eq!(format!("{outcome:?}"), format!("Ok({native:?})"), "the kernel with {form} differs from Rust");
        }
        native
    }

    #[track_caller]
    pub fn is(self, expected: T) {
        assert_eq!(format!("{:?}", self.value()), format!("{expected:?}"), "Rust itself differs from the test");
    }

    #[track_caller]
    pub fn fault(self) -> Fault {
        assert!(self.native.is_none(), "Rust itself gives {:?}", self.native);
        let [first, second] = self.kernels.map(|outcome| outcome.expect_err("Rust panics, but a kernel does not"));
        assert_eq!((first.kind(), first.line()), (second.kind(), second.line()), "{first}\n{second}");
        first
    }
}

#[track_caller]
fn run<T: Element>(call: impl FnOnce(&mut Buffer<T>) -> Call<'_>) -> Result<T, Fault> {
    let stream = crate::stream();
    let mut out = stream.zeros(1).unwrap();
    stream.launch(1, 1, call(&mut out)).unwrap();
    match stream.download(&out) {
        Ok(values) => Ok(values[0]),
        Err(error) => Err(error.fault().unwrap_or_else(|| panic!("not a fault: {error}")).clone()),
    }
}
