//! The device and streams that tests launch on.
//!
//! When `WARPSMITH_TEST_ARCHS` names architectures (`sm_80,sm_90`), every kernel launched on a [`TestStream`] is also
//! compiled to a cubin for each. That needs NVRTC but no GPU, so CI checks the emitted C of every test kernel.

pub mod agree;
pub mod grid;
pub mod vector;

use std::collections::BTreeSet;
use std::env;
use std::ops::Deref;
use std::sync::{LazyLock, Mutex};

use warpsmith::{Call, Device, Dim3, Plan, Result, Stream};

/// The device of the whole test process: `Device::auto()`.
pub fn device() -> &'static Device {
    static DEVICE: LazyLock<Result<Device>> = LazyLock::new(Device::auto);
    DEVICE.as_ref().unwrap_or_else(|error| panic!("no device to test on: {error}"))
}

/// A new stream on [`device`], so that one test's fault cannot surface in another.
pub fn stream() -> TestStream {
    TestStream(device().new_stream().expect("a new stream"))
}

/// A [`Stream`] whose launches also compile their kernels. Tests use it just as they would the stream.
#[derive(Clone)]
pub struct TestStream(pub Stream);

impl Deref for TestStream {
    type Target = Stream;

    fn deref(&self) -> &Stream {
        &self.0
    }
}

impl TestStream {
    #[track_caller]
    pub fn launch(&self, grid: impl Into<Dim3>, block: impl Into<Dim3>, call: Call<'_>) -> Result<()> {
        let (grid, block) = (grid.into(), block.into());
        let plan = (!ARCHS.is_empty()).then(|| call.plan(grid, block));
        self.0.launch(grid, block, call)?;
        compile(plan);
        Ok(())
    }

    #[track_caller]
    pub fn launch_over(&self, extent: impl Into<Dim3>, call: Call<'_>) -> Result<()> {
        let extent = extent.into();
        let plan = (!ARCHS.is_empty()).then(|| call.plan_over(extent));
        self.0.launch_over(extent, call)?;
        compile(plan);
        Ok(())
    }
}

static ARCHS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let list = env::var("WARPSMITH_TEST_ARCHS").unwrap_or_default();
    list.split([',', ' ']).filter(|arch| !arch.is_empty()).map(str::to_owned).collect()
});

/// Panics on failure, where an `Err` could satisfy a test that expects its launch to fail.
#[track_caller]
fn compile(plan: Option<Result<Plan>>) {
    static COMPILED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

    let Some(plan) = plan else { return };
    let plan = plan.expect("a call that launches has a plan");
    let source = plan.cuda_source();
    if !COMPILED.lock().unwrap().insert(source.clone()) {
        return;
    }
    for arch in ARCHS.iter() {
        match plan.compile(arch) {
            Ok(cubin) => assert!(cubin.starts_with(b"\x7fELF"), "the output for {arch} is not a cubin"),
            Err(error) => panic!("the kernel does not compile for {arch}: {error}\n{source}"),
        }
    }
}
