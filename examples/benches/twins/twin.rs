//! Launches and times a CUDA C kernel through cudarc, with nothing of warpsmith's in between.

use std::sync::Arc;

use cudarc::driver::sys::CUevent_flags;
use cudarc::driver::{CudaEvent, CudaFunction, CudaSlice, CudaStream, DevicePtr, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;

use crate::Result;
use crate::timing::Clock;

pub struct Twin {
    stream: Arc<CudaStream>,
    function: CudaFunction,
}

impl Twin {
    pub fn load(stream: &Arc<CudaStream>, name: &str, cubin: Vec<u8>) -> Result<Self> {
        let function = stream.context().load_module(Ptx::from_binary(cubin))?.load_function(name)?;
        Ok(Self { stream: stream.clone(), function })
    }

    /// `grid` and `block` have one to three dimensions.
    ///
    /// # Safety
    /// `arguments` must match the C signature, and the kernel must stay inside its arrays.
    pub unsafe fn launch<const G: usize, const B: usize>(
        &self,
        grid: [usize; G],
        block: [usize; B],
        arguments: &[&dyn Word],
    ) -> Result<()> {
        let words: Vec<u64> = arguments.iter().map(|argument| argument.word()).collect();
        let mut builder = self.stream.launch_builder(&self.function);
        for word in &words {
            builder.arg(word);
        }
        let config = LaunchConfig { grid_dim: dim3(&grid)?, block_dim: dim3(&block)?, shared_mem_bytes: 0 };
        // SAFETY: the caller vouches for the kernel and its arguments.
        unsafe { builder.launch(config) }?;
        Ok(())
    }
}

fn dim3(sizes: &[usize]) -> Result<(u32, u32, u32)> {
    let size = |axis: usize| u32::try_from(sizes.get(axis).copied().unwrap_or(1));
    Ok((size(0)?, size(1)?, size(2)?))
}

/// A kernel argument in the low bytes of a word. The driver reads only as many bytes as the parameter has.
pub trait Word {
    fn word(&self) -> u64;
}

impl Word for i32 {
    fn word(&self) -> u64 {
        self.cast_unsigned().into()
    }
}

impl<T> Word for CudaSlice<T> {
    fn word(&self) -> u64 {
        self.device_ptr(self.stream()).0
    }
}

impl Clock for CudaStream {
    type Event = CudaEvent;

    fn now(&self) -> Result<CudaEvent> {
        Ok(self.record_event(Some(CUevent_flags::CU_EVENT_DEFAULT))?)
    }

    fn milliseconds(start: &CudaEvent, end: &CudaEvent) -> Result<f64> {
        Ok(start.elapsed_ms(end)?.into())
    }
}
