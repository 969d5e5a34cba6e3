//! The back end that runs kernels on an NVIDIA GPU.
//!
//! Each queue has one fault record in device memory. A launch's tag names its kernel and its ticket, so the host keeps
//! nothing for a launch, however many are queued. A graph has a record of its own, from which a relay behind each
//! replay moves any fault to the queue's. Behind each record is a route to the queue's log, which for a graph is set
//! before each replay.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use super::backend::{Backend, Job, Memory, Move, Region, Step, Word};
use super::kernels::Lowered;
use super::memo::Memo;
use super::multiprocessor::Footprint;
use super::order::Ticket;
use super::tag::{KERNEL_MASK, tag, untag};
use super::{DeviceInfo, budget, gpu_log};
use crate::emit::abi::{Abi, FaultRecord, FaultTarget, REPORT_BYTES, ROUTE_OFFSET};
use crate::lean::Each;
use crate::log::Log;
use crate::plan::Limits;
use crate::{Fault, Result, cuda, emit};

/// One variant of a kernel, loaded on one GPU.
pub struct Executable {
    function: cuda::Function,
    abi: Abi,
    can_fault: bool,
}

impl Executable {
    /// # Safety
    /// This must come from `job`, whose views and `target` must be valid when the launch runs.
    #[inline]
    unsafe fn launch(&self, stream: &cuda::Stream, job: Job<'_>, target: FaultTarget) -> Result<()> {
        let (Job { request, launch, .. }, Self { function, abi, .. }) = (job, self);
        abi.with_parameters(request, &launch.shared, &target, |parameters| {
            // SAFETY: the parameters follow the function's own ABI, and the caller vouches for the views.
            unsafe { function.launch(stream, launch.grid, launch.block, launch.shared.bytes, parameters) }
        })
    }
}

/// # Safety
/// The memory must be valid when the change runs.
unsafe fn apply(stream: &cuda::Stream, change: Move) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe {
        match change {
            Move::Copy { from, to, bytes } => stream.copy(from, to, bytes),
            Move::Fill { to, bytes, word: Word::U8(value) } => stream.set_u8(to, value, bytes),
            Move::Fill { to, bytes, word: Word::U16(value) } => stream.set_u16(to, value, bytes / 2),
            Move::Fill { to, bytes, word: Word::U32(value) } => stream.set_u32(to, value, bytes / 4),
        }
    }
}

pub struct Graph {
    graph: cuda::Graph,
    /// The address of a [`FaultRecord`], whose tags name a kernel and a step of the graph.
    record: u64,
    /// Absent if no step can fault.
    relay: Option<&'static cuda::Relay>,
    prints: bool,
}

pub struct Queue {
    pub stream: cuda::Stream,
    /// The address of a [`FaultRecord`].
    record: u64,
    /// The address of the log that was opened last.
    log: AtomicU64,
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: only this stream's launches use the record. A failure means that the context, and it, are gone.
        let _ = unsafe { self.stream.free(self.record) };
    }
}

/// Every `Device` on one GPU shares its context and compiled kernels.
pub struct Gpu {
    index: usize,
    context: &'static cuda::Context,
    /// Reads fault records and logs without waiting for the work queued behind them.
    reader: cuda::Stream,
}

impl Gpu {
    pub fn open(index: usize) -> Result<Self> {
        static CONTEXTS: LazyLock<Memo<usize, cuda::Context>> = LazyLock::new(Memo::default);
        let context = CONTEXTS.get(index, || cuda::Context::open(index))?;
        Ok(Self { index, context, reader: cuda::Stream::new(context)? })
    }

    pub fn info(&self) -> DeviceInfo {
        let gpu: &cuda::Properties = &self.context.properties;
        DeviceInfo {
            name: gpu.name.clone(),
            compute_capability: Some((gpu.architecture / 10, gpu.architecture % 10)),
            warp_size: 32,
            multiprocessors: gpu.multiprocessors as usize,
            memory: gpu.memory,
            limits: Limits {
                threads_per_block: gpu.max_threads_per_block as usize,
                block: gpu.max_block.each(|n| n as usize),
                grid: gpu.max_grid.each(|n| n as usize),
                parameter_bytes: gpu.max_parameter_bytes as usize,
                shared_bytes: gpu.max_shared_bytes as usize,
                ..Limits::HOPPER
            },
        }
    }

    fn read_record(&self, queue: &Queue) -> Result<FaultRecord> {
        let mut record = FaultRecord::CLEAR;
        // SAFETY: both sides are records, and any bytes are a valid one.
        unsafe { self.reader.download(queue.record, (&raw mut record).cast(), size_of::<FaultRecord>()) }?;
        Ok(record)
    }
}

impl Backend for Gpu {
    type Queue = Queue;
    type Marker = cuda::Event;
    type Staged = &'static Executable;
    type Graph = Graph;
    type Log = u64;

    const STAGING_RUNS: bool = false;

    fn new_queue(&self) -> Result<Queue> {
        let stream = cuda::Stream::new(self.context)?;
        let queue = Queue { record: stream.allocate(REPORT_BYTES)?, stream, log: AtomicU64::new(0) };
        self.clear_fault(&queue)?;
        Ok(queue)
    }

    fn synchronize(&self, queue: &Queue) -> Result<()> {
        queue.stream.synchronize()
    }

    fn is_idle(&self, queue: &Queue) -> Result<bool> {
        queue.stream.is_idle()
    }

    fn new_marker(&self, timed: bool) -> Result<cuda::Event> {
        cuda::Event::new(self.context, timed)
    }

    fn record(&self, queue: &Queue, marker: &cuda::Event) -> Result<()> {
        queue.stream.record(marker)
    }

    fn wait(&self, queue: &Queue, marker: &cuda::Event) -> Result<()> {
        queue.stream.wait(marker)
    }

    fn synchronize_marker(&self, marker: &cuda::Event) -> Result<()> {
        marker.synchronize()
    }

    fn elapsed(&self, start: &cuda::Event, end: &cuda::Event) -> Result<Duration> {
        Ok(Duration::try_from_secs_f64(f64::from(end.milliseconds_since(start)?) / 1e3).unwrap_or_default())
    }

    fn allocate(&self, queue: &Queue, memory: Memory, bytes: usize) -> Result<u64> {
        match memory {
            Memory::Device => queue.stream.allocate(bytes),
            Memory::Pinned => budget::take(bytes, "the host", || self.context.allocate_pinned(bytes)),
            Memory::Managed => budget::take(bytes, "the host", || self.context.allocate_managed(bytes)),
            Memory::Foreign => unreachable!("another library's memory is adopted"),
        }
    }

    unsafe fn free(&self, queue: &Queue, Region { memory, address, bytes }: Region) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match memory {
                Memory::Device => return queue.stream.free(address),
                Memory::Pinned => self.context.free_pinned(address)?,
                Memory::Managed => self.context.free_managed(address, bytes)?,
                Memory::Foreign => return Ok(()),
            }
        }
        budget::give_back(bytes);
        Ok(())
    }

    unsafe fn upload(&self, queue: &Queue, from: *const u8, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { queue.stream.upload(from.cast(), to, bytes) }
    }

    unsafe fn download(&self, queue: &Queue, from: u64, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { queue.stream.download(from, to.cast(), bytes) }
    }

    unsafe fn apply(&self, queue: &Queue, change: Move, sides: [Memory; 2]) -> Result<()> {
        let is_pinned = |memory: &Memory| match memory {
            Memory::Device | Memory::Foreign => false,
            Memory::Pinned => true,
            Memory::Managed => !self.context.properties.concurrent_managed_access,
        };
        // SAFETY: the caller's promise.
        unsafe {
            match change {
                Move::Copy { from, to, bytes } if sides.iter().all(is_pinned) => {
                    queue.stream.copy_pinned(from, to, bytes)
                }
                _ => apply(&queue.stream, change),
            }
        }
    }

    fn prepare(&self, job @ Job { launch, .. }: Job<'_>) -> Result<crate::Occupancy> {
        // SAFETY: staging on a GPU touches no argument.
        let (Executable { function, .. }, _) = unsafe { self.stage(job) }?;
        let blocks = function.resident_blocks(self.context, launch.block.iter().product(), launch.shared.bytes)?;
        let threads = self.context.properties.max_threads_per_multiprocessor as usize;
        Ok(crate::Occupancy::new(Footprint::of(launch), blocks, threads))
    }

    unsafe fn stage(&self, Job { kernel, launch, .. }: Job<'_>) -> Result<(Self::Staged, bool)> {
        let executable = kernel.compiled.get((self.index, launch.block, launch.variant.number()), || {
            let program = emit::program(&launch.variant.to_compile(), emit::Signature::Used);
            let function = cuda::Function::build(self.context, kernel.ir().name, &program)?;
            Ok(Executable { function, abi: program.abi, can_fault: program.can_fault })
        })?;
        Ok((executable, executable.can_fault))
    }

    unsafe fn launch(&self, queue: &Queue, job: Job<'_>, executable: Self::Staged, ticket: Ticket) -> Result<()> {
        let target = FaultTarget { record: queue.record, tag: tag(job.kernel.number, ticket) };
        // SAFETY: the caller's promise, and the record lives as long as the queue.
        unsafe { executable.launch(&queue.stream, job, target) }
    }

    unsafe fn instantiate(&self, steps: &[Step], record: u64) -> Result<(Graph, bool)> {
        static RELAYS: LazyLock<Memo<usize, cuda::Relay>> = LazyLock::new(Memo::default);
        // Compiling comes first, to keep the driver's capture short.
        let (mut executables, mut can_fault) = (Vec::new(), false);
        for step in steps {
            if let Step::Launch(saved) = step {
                // SAFETY: staging on a GPU does not use the views.
                let (executable, may_fault) = saved.with(|job| unsafe { self.stage(job) })?;
                executables.push(executable);
                can_fault |= may_fault;
            }
        }
        let relay = can_fault.then(|| RELAYS.get(self.index, || cuda::Relay::load(self.context))).transpose()?;
        let mut executables = executables.into_iter().zip(0..);
        let graph = cuda::Graph::capture(self.context, |stream| {
            // SAFETY: nothing runs now, and each replay vouches for the memory.
            steps.iter().try_for_each(|step| unsafe {
                match step {
                    Step::Move(change) => apply(stream, *change),
                    Step::Launch(saved) => saved.with(|job| {
                        let (executable, step) = executables.next().expect("each launch was staged");
                        executable.launch(stream, job, FaultTarget { record, tag: tag(job.kernel.number, step) })
                    }),
                }
            })
        })?;
        Ok((Graph { graph, record, relay, prints: steps.iter().any(Step::prints) }, can_fault))
    }

    unsafe fn replay(&self, queue: &Queue, graph: &Graph, ticket: Ticket) -> Result<()> {
        let Graph { graph, record, relay, prints } = graph;
        // SAFETY: the caller's promise, and only this stream writes the queue's record.
        unsafe {
            if *prints {
                let log = queue.log.load(Ordering::Relaxed);
                gpu_log::direct(&queue.stream, record + ROUTE_OFFSET, log, KERNEL_MASK, tag(0, ticket))?;
            }
            graph.launch(&queue.stream)?;
            relay
                .map_or(Ok(()), |relay| relay.launch(&queue.stream, *record, queue.record, KERNEL_MASK, tag(0, ticket)))
        }
    }

    fn open_log(&self, queue: &Queue) -> Result<u64> {
        let Queue { stream, record, .. } = queue;
        let log = gpu_log::allocate(stream)?;
        // SAFETY: only this stream's launches use the route, and none is queued to use the log after a failure.
        unsafe { gpu_log::direct(stream, record + ROUTE_OFFSET, log, !0, 0).inspect_err(|_| _ = stream.free(log)) }?;
        queue.log.store(log, Ordering::Relaxed);
        Ok(log)
    }

    unsafe fn read_log(&self, log: &u64, start: usize) -> Result<Log> {
        // SAFETY: the caller's promise, and the log has not been closed.
        unsafe { gpu_log::read(&self.reader, *log, start) }
    }

    unsafe fn close_log(&self, log: u64) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.reader.free(log) }
    }

    fn has_fault(&self, queue: &Queue) -> Result<bool> {
        Ok(self.read_record(queue)?.decode().is_some())
    }

    fn fault(&self, queue: &Queue, newest: Ticket) -> Result<Option<(Ticket, Fault)>> {
        Ok(self.read_record(queue)?.decode().map(|fault| {
            let (number, ticket) = untag(fault.tag, newest);
            let kernel = Lowered::numbered(number).expect("a tag names a kernel that was lowered");
            (ticket, Fault::at_site(kernel.ir(), fault.site, fault.thread, fault.words))
        }))
    }

    fn clear_fault(&self, queue: &Queue) -> Result<()> {
        // SAFETY: the record lives as long as the queue.
        unsafe { queue.stream.set_u8(queue.record, 0, size_of::<FaultRecord>()) }?;
        queue.stream.synchronize()
    }
}
