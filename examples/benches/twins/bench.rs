//! What a case works with: one GPU, a stream on it for each side, and the same data on both.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use cudarc::driver::{CudaContext, CudaSlice, CudaStream, DeviceRepr};
use warpsmith::prelude::*;

use crate::Result;
use crate::gallery::cub::Cub;
use crate::nvcc::Nvcc;
use crate::raw;
use crate::timing::{self, Clock, Comparison};
use crate::twin::Twin;

pub struct Bench {
    pub ours: Stream,
    pub twin: Arc<CudaStream>,
    nvcc: Nvcc,
    arch: String,
    cub: OnceLock<std::result::Result<Cub, String>>,
}

/// The same items on the host and in each side's device memory.
pub struct Mirrored<T: Element> {
    pub host: Vec<T>,
    pub ours: Buffer<T>,
    pub twin: CudaSlice<T>,
}

impl Bench {
    pub fn new() -> Result<Self> {
        // This comes first because cudarc panics where there is no driver.
        let device = Device::cuda(0).map_err(|error| format!("the benchmark needs a GPU: {error}"))?;
        let nvcc = Nvcc::find()?;
        let context = CudaContext::new(0)?;
        // SAFETY: the cases order the twins' work themselves. Tracking would slow each of their launches.
        unsafe { context.disable_event_tracking() };
        let (major, minor) = context.compute_capability()?;
        Ok(Self {
            ours: device.default_stream(),
            twin: context.new_stream()?,
            nvcc,
            arch: format!("sm_{major}{minor}"),
            cub: OnceLock::new(),
        })
    }

    pub fn description(&self) -> String {
        format!("{} ({}); twins built by nvcc -O3, {}", self.ours.device().info().name, self.arch, self.nvcc.version)
    }

    pub fn upload<T: Element + DeviceRepr>(&self, host: Vec<T>) -> Result<Mirrored<T>> {
        let (ours, twin) = (self.ours.upload(&host)?, self.twin.clone_htod(&host)?);
        self.twin.synchronize()?;
        Ok(Mirrored { host, ours, twin })
    }

    /// Builds `source` for this GPU.
    pub fn cubin(&self, name: &str, source: &str) -> Result<Vec<u8>> {
        self.nvcc.cubin(name, source, &self.arch)
    }

    /// Builds `source`, with its host code, for this GPU. The library goes into `folder`.
    pub fn shared_library(&self, name: &str, source: &str, folder: &Path) -> Result<PathBuf> {
        let library = folder.join(format!("{name}.so"));
        self.nvcc.build(source, &["-shared", "-Xcompiler", "-fPIC", "-arch", &self.arch], &library)?;
        Ok(library)
    }

    /// The first call builds it.
    pub fn cub(&self) -> Result<&Cub> {
        let cub = self.cub.get_or_init(|| Cub::load(self).map_err(|error| error.to_string()));
        Ok(cub.as_ref().map_err(String::as_str)?)
    }

    /// Builds `source` and loads its `extern "C"` kernel `name`.
    pub fn twin(&self, name: &str, source: &str) -> Result<Twin> {
        Twin::load(&self.twin, name, self.cubin(name, source)?)
    }

    /// As [`twin`](Self::twin), for launching straight through the driver.
    pub fn raw(&self, name: &str, source: &str) -> Result<raw::Function> {
        raw::Function::load(name, &self.cubin(name, source)?)
    }

    /// `count` new streams for each side.
    pub fn streams(&self, count: usize) -> Result<(Vec<Stream>, Vec<Arc<CudaStream>>)> {
        (0..count).map(|_| Ok((self.ours.device().new_stream()?, self.twin.context().new_stream()?))).collect()
    }

    /// Checks what each side holds. The twin's work on other streams must have finished.
    pub fn check<T: Element + DeviceRepr>(&self, data: &Mirrored<T>, check: impl Fn(&[T]) -> Result<()>) -> Result<()> {
        check(&self.ours.download(&data.ours)?).map_err(|error| format!("warpsmith's result: {error}"))?;
        let found = self.twin.clone_dtoh(&data.twin)?;
        self.twin.synchronize()?;
        Ok(check(&found).map_err(|error| format!("the twin's result: {error}"))?)
    }

    /// Runs each side once on an output that holds `poison`, checks what it wrote, and then times both.
    pub fn compare<T: Element + DeviceRepr>(
        &self,
        poison: Vec<T>,
        check: impl Fn(&[T]) -> Result<()>,
        ours: impl Fn(&Stream, &mut Buffer<T>) -> warpsmith::Result<()>,
        twin: impl Fn(&mut CudaSlice<T>) -> Result<()>,
    ) -> Result<Comparison> {
        let mut output = self.upload(poison)?;
        ours(&self.ours, &mut output.ours)?;
        twin(&mut output.twin)?;
        self.check(&output, check)?;

        let comparison = timing::interleave(
            || timing::batch(&self.ours, || Ok(ours(&self.ours, &mut output.ours)?)),
            || timing::batch(&*self.twin, || twin(&mut output.twin)),
        )?;
        // A kernel that faulted while being timed may have skipped its work.
        self.ours.synchronize()?;
        Ok(comparison)
    }
}

impl Clock for Stream {
    type Event = Event;

    fn now(&self) -> Result<Event> {
        Ok(self.record()?)
    }

    fn milliseconds(start: &Event, end: &Event) -> Result<f64> {
        end.synchronize()?;
        Ok(end.elapsed_since(start)?.as_secs_f64() * 1e3)
    }
}
