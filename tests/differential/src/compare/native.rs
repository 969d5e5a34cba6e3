//! Runs a function as plain Rust, and tells from a panic's message which fault it should be.

use std::cell::Cell;
use std::panic;
use std::sync::Once;

use warpsmith::FaultKind;

use super::{Case, Input, Outcome};

thread_local! {
    static MAY_PANIC: Cell<bool> = const { Cell::new(false) };
}

pub fn run(case: &Case, input: Input) -> Outcome {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !MAY_PANIC.get() {
                report(info);
            }
        }));
    });
    MAY_PANIC.set(true);
    let result = panic::catch_unwind(|| (case.native)(input));
    MAY_PANIC.set(false);
    result.map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str);
        kind(message.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default())
    })
}

fn kind(message: &str) -> FaultKind {
    match message {
        _ if message.starts_with("attempt to") && message.ends_with("zero") => FaultKind::DivideByZero,
        _ if message.starts_with("attempt to") && message.ends_with("overflow") => FaultKind::Overflow,
        _ if ["index out of", "range ", "slice index"].iter().any(|start| message.starts_with(start)) => {
            FaultKind::OutOfBounds
        }
        _ => FaultKind::Panic,
    }
}
