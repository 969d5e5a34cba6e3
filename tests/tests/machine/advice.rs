//! Failures of the machine name their own cause and fix.

use std::ffi::c_int;

use warpsmith::Error;
use warpsmith::prelude::*;

use super::mock::{on_each, on_mock, set};
use super::{GIB, Outcome, touch};

const DRIVER: &[&str] = &["driver"];

#[test]
#[ignore = "needs g++"]
fn a_driver_that_cannot_start_is_an_error() -> Outcome {
    let cases = [(803, "of different versions"), (804, "only data-centre GPUs"), (3, "forked"), (12345, "error 12345")];
    on_each(&cases.map(|case| (DRIVER, case)), |(status, advice)| {
        set(c"init status", status);
        let error = Device::auto().unwrap_err();
        assert!(matches!(error, Error::Driver { call: "cuInit", .. }) && error.to_string().contains(advice), "{error}");
        Ok(())
    })
}

#[test]
#[ignore = "needs g++"]
fn only_errors_that_end_the_context_lose_the_device() -> Outcome {
    on_mock(|| {
        let stream = Device::auto()?.default_stream();
        for (status, advice) in [(702, Some("watchdog")), (810, Some("MPS")), (700, Some("Unsafe code")), (701, None)] {
            set(c"wait status", status);
            let error = stream.synchronize().unwrap_err();
            assert_eq!(matches!(error, Error::DeviceLost { .. }), advice.is_some(), "{error}");
            for cause in ["watchdog", "MPS", "Unsafe code"] {
                assert_eq!(error.to_string().contains(cause), advice == Some(cause), "{error}");
            }
        }
        Ok(())
    })
}

/// Whether a forked child is told that it cannot use `stream`, and why.
pub fn a_fork_is_blamed(stream: &Stream) -> bool {
    unsafe extern "C" {
        fn fork() -> c_int;
        fn waitpid(child: c_int, status: *mut c_int, options: c_int) -> c_int;
        fn _exit(status: c_int) -> !;
    }
    let mut status = 1;
    // SAFETY: no other thread is using warpsmith, and the child ends without running its parent's destructors.
    unsafe {
        match fork() {
            0 => _exit(!stream.zeros::<u32>(1).is_err_and(|error| error.to_string().contains("forked")) as c_int),
            child => waitpid(child, &mut status, 0) == child && status == 0,
        }
    }
}

#[test]
#[ignore = "needs g++"]
fn use_after_a_fork_is_named() -> Outcome {
    on_mock(|| {
        assert!(a_fork_is_blamed(&Device::auto()?.default_stream()));
        Ok(())
    })
}

#[test]
#[ignore = "needs g++"]
fn local_arrays_must_fit_the_card() -> Outcome {
    // The first never fits, and the second does not fit beside what else is there.
    on_each(&[(DRIVER, (400_000, 0, 317_750)), (DRIVER, (100_000, 60, 79_437))], |(local, used, room)| {
        let stream = Device::auto()?.default_stream();
        set(c"local bytes", local);
        set(c"used outside the pool", used * GIB);
        let error = stream.launch(1, 1, touch(&mut stream.zeros(1)?)).unwrap_err();
        let text = format!("needs {local} bytes of local memory per thread, and the mock GPU has room for {room}");
        assert!(matches!(error, Error::InvalidLaunch { .. }) && error.to_string().contains(&text), "{error}");
        Ok(())
    })
}
