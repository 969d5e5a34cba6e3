//! Which library is taken for the driver, and when the simulator stands in.

use std::fs;

use cudarc::driver::sys;
use warpsmith::Error;
use warpsmith::prelude::*;

use super::Outcome;
use super::mock::{on_each, on_mock, set};

fn is_loaded(folder: &str) -> bool {
    fs::read_to_string("/proc/self/maps").unwrap().contains(&format!("/{folder}/libcuda.so"))
}

#[test]
#[ignore = "needs g++"]
fn a_stub_does_not_hide_the_driver_from_us_or_from_others() -> Outcome {
    on_each(&[(&["stubs", "driver"], ()), (&["driver", "stubs"], ()), (&["linked", "stubs", "driver"], ())], |()| {
        let stream = Device::auto()?.default_stream();
        assert_eq!(stream.device().info().name, "mock GPU");
        assert_eq!(stream.download(&stream.upload(&[1u32, 2])?)?, [1, 2]);
        assert!(is_loaded("driver") && !is_loaded("stubs") && !is_loaded("linked"));
        Ok(())
    })
}

#[test]
#[ignore = "needs g++"]
fn a_stub_that_another_library_loaded_is_passed_over() -> Outcome {
    on_each(&[(&["stubs", "driver"], ())], |()| {
        // SAFETY: the stub only returns a status.
        assert_eq!(unsafe { sys::cuInit(0) }, sys::CUresult::CUDA_ERROR_STUB_LIBRARY);
        assert_eq!(Device::auto()?.info().name, "mock GPU");
        Ok(())
    })
}

#[test]
#[ignore = "needs g++"]
fn a_stub_alone_is_no_driver() -> Outcome {
    on_each(&[(&["stubs"], "stubs"), (&["linked"], "linked")], |folder| {
        // This machine may have a driver of its own, which is then found.
        if let Err(error) = warpsmith::diagnose().driver {
            assert!(matches!(error, Error::NoDriver { .. }) && error.to_string().contains("toolkit's stub"), "{error}");
        }
        assert!(!is_loaded(folder));
        Ok(())
    })
}

#[test]
#[ignore = "needs g++"]
fn an_old_driver_is_an_error() -> Outcome {
    on_each(&[(&["old"], ()), (&["stubs", "old"], ())], |()| {
        assert!(matches!(Device::auto(), Err(Error::OldDriver { version: (11, 2), .. })));
        assert!(matches!(Device::cuda_count(), Err(Error::OldDriver { .. })));
        Ok(())
    })
}

#[test]
#[ignore = "needs g++"]
fn a_driver_with_no_gpu_gives_the_simulator() -> Outcome {
    on_mock(|| {
        set(c"init status", sys::CUresult::CUDA_ERROR_NO_DEVICE as usize);
        assert!(Device::auto()?.is_simulator() && Device::cuda_count()? == 0);
        Ok(())
    })
}
