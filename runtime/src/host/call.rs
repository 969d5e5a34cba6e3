//! A kernel with its arguments, and what launching it would run.

use std::fmt;

use warpsmith_compiler::emit;
use warpsmith_compiler::launch::{KeptCheck, Launch, Variant, kept_checks};
use warpsmith_compiler::request::{Config, Request};
use warpsmith_compiler::target::Target;

use super::Device;
use super::backend::kernels::Lowered;
use super::backend::occupancy::Footprint;
use super::memory::arguments::{Arguments, Readable, Writable};
use super::memory::globals::with_stand_ins;
use super::order::Access;
use super::parameter::{Parameter, ReadableItem, WritableItem};
use crate::cuda::Nvrtc;
use crate::front::KernelRef;
use crate::front::form::Choice;
use crate::{Argument, Dim3, Error, Result};

/// A kernel with its arguments, which is what calling a `#[kernel]` function on the host gives. It borrows its buffers.
#[must_use = "a kernel runs only when its call is given to `stream.launch` or `stream.launch_over`"]
pub struct Call<'a> {
    kernel: KernelRef,
    arguments: Arguments<'a>,
}

impl Call<'_> {
    /// What launching this on `grid` blocks of `block` threads would run. It needs no GPU, and has an H100's limits.
    ///
    /// ```
    /// # use warpsmith::prelude::*;
    /// #[kernel]
    /// fn clear(values: &mut [f32]) {
    ///     values[thread_idx().x] = 0.0;
    /// }
    ///
    /// # let stream = Device::simulator().default_stream();
    /// let mut values = stream.zeros(64)?;
    /// let fitting = clear(&mut values).plan(1, 64)?;
    /// assert!(fitting.kept_checks().is_empty());
    /// assert!(fitting.cuda_source().contains("__global__"));
    /// assert_eq!(clear(&mut values).plan(1, 128)?.kept_checks().len(), 1);
    /// # Ok::<(), warpsmith::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the launch would be refused.
    pub fn plan(&self, grid: impl Into<Dim3>, block: impl Into<Dim3>) -> Result<Plan> {
        self.plan_for(config(grid, block))
    }

    fn plan_for(&self, config: Config) -> Result<Plan> {
        self.planned(config, |request, launch, variant| {
            let code = variant.code();
            Plan {
                kernel: self.kernel.name,
                program: emit::program(&code, variant.target(), emit::Signature::Used),
                block: Footprint::of(launch),
                kept_checks: kept_checks(&code, variant, (!launch.config.is_empty()).then_some(request)),
            }
        })
    }

    /// Plans this call for an H100, with no device.
    pub(super) fn planned<R>(
        &self,
        config: Config,
        then: impl FnOnce(&Request<'_>, &Launch, &Variant) -> R,
    ) -> Result<R> {
        let kernel = self.lower()?;
        let request = Request { views: &with_stand_ins(kernel, &self.arguments.views), ..self.request(config) };
        let launch = kernel.plan(&request, &Target::HOPPER)?;
        Ok(then(&request, &launch, kernel.planner.variant(&request, &Target::HOPPER)))
    }

    /// As [`plan`](Self::plan), with the grid and block that [`launch_over`](crate::Stream::launch_over) would choose.
    pub fn plan_over(&self, extent: impl Into<Dim3>) -> Result<Plan> {
        self.plan_for(self.lower()?.planner.cover(extent.into().axes()))
    }

    /// The kernel, if both it and the views are sound.
    #[inline]
    pub(super) fn lower(&self) -> Result<&'static Lowered> {
        self.lower_as(self.form())
    }

    /// As [`lower`](Self::lower), for a `form` that takes the same words and views as this call's.
    #[inline]
    pub(super) fn lower_as(&self, form: &[Choice]) -> Result<&'static Lowered> {
        match &self.arguments.error {
            Some(error) => Err(Error::clone(error)),
            None => Lowered::of(&self.kernel, form),
        }
    }

    #[inline]
    pub(super) fn form(&self) -> &[Choice] {
        &self.arguments.form
    }

    #[inline]
    pub(super) fn request(&self, config: Config) -> Request<'_> {
        Request { config, words: &self.arguments.words, views: &self.arguments.views }
    }

    #[inline]
    pub(super) fn accesses_on(&self, device: &Device) -> Result<&[Access]> {
        self.arguments.owner.map_or(Ok(()), |owner| device.check_owner(owner))?;
        Ok(&self.arguments.accesses)
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("kernel", &self.kernel.name).finish_non_exhaustive()
    }
}

pub(super) fn config(grid: impl Into<Dim3>, block: impl Into<Dim3>) -> Config {
    Config { grid: grid.into().axes(), block: block.into().axes() }
}

/// How the expansion of `#[kernel]` makes a [`Call`].
pub struct CallBuilder<'a>(Call<'a>);

impl<'a> CallBuilder<'a> {
    /// # Safety
    /// Before [`finish`](Self::finish), the builder must be given one argument for each of the kernel's parameters, in
    /// order and of its type, with [`view_mut`](Self::view_mut) for each that the kernel may write.
    #[inline]
    pub unsafe fn new(kernel: KernelRef) -> Self {
        Self(Call { kernel, arguments: Arguments::default() })
    }

    /// Adds the argument of a `&[T]` or `&T` parameter.
    pub fn view<T: ReadableItem, V: Readable<T> + ?Sized>(&mut self, view: &'a V) {
        view.__read(&mut self.0.arguments);
    }

    /// Adds the argument of a `&mut [T]` or `&mut T` parameter.
    pub fn view_mut<T: WritableItem, V: Writable<T> + ?Sized>(&mut self, view: &'a mut V) {
        view.__write(&mut self.0.arguments);
    }

    /// Adds the argument of a by-value parameter.
    pub fn value<T: Argument>(&mut self, value: &T) {
        self.0.arguments.value(value);
    }

    /// Adds the argument of a parameter of any type.
    pub fn parameter<P: Parameter<'a, INFERS>, const INFERS: bool>(&mut self, argument: P::Host) {
        P::__pass(argument, &mut self.0.arguments);
    }

    /// The call, which keeps the borrows.
    #[inline]
    pub fn finish(self) -> Call<'a> {
        self.0
    }
}

/// What a launch would run, from [`Call::plan`].
#[derive(Clone)]
pub struct Plan {
    pub(super) kernel: &'static str,
    pub(super) program: emit::Program,
    pub(super) block: Footprint,
    kept_checks: Vec<KeptCheck>,
}

impl Plan {
    /// The CUDA C that NVRTC is given.
    pub fn cuda_source(&self) -> String {
        self.program.source.clone()
    }

    /// The run-time checks left in that code. Each prints as its `file:line` and why it is there.
    pub fn kept_checks(&self) -> &[KeptCheck] {
        &self.kept_checks
    }

    /// The cubin for an `architecture` such as `"sm_90"`. This needs NVRTC, but no GPU or driver.
    ///
    /// It shares the disk cache with launches.
    ///
    /// # Errors
    /// If NVRTC is missing, or does not know that architecture.
    pub fn compile(&self, architecture: &str) -> Result<Vec<u8>> {
        Nvrtc::any()?.cubin(self.kernel, &self.program, architecture)
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut plan = f.debug_struct("Plan");
        plan.field("kernel", &self.kernel).field("kept_checks", &self.kept_checks).finish_non_exhaustive()
    }
}
