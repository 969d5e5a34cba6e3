//! The back end that runs kernels on the host.
//!
//! Each operation runs before its call returns, which is one of the orders that a GPU may choose, so queues hold
//! nothing but a fault. The borrows that a call holds keep other threads off its memory meanwhile.

use std::alloc::{self, Layout};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};
use std::{fs, ptr};

use super::backend::{ALIGNMENT, Backend, Job, Word};
use super::order::Ticket;
use super::{DeviceInfo, lock};
use crate::plan::Limits;
use crate::{Error, Fault, Result, sim};

const NAME: &str = "simulator";

/// What all simulators together may allocate: half of the host's memory. A system that overcommits grants far more
/// than it has, and kills the process once the pages are touched.
static CAPACITY: LazyLock<usize> = LazyLock::new(|| host_memory().map_or(8 << 30, |bytes| bytes / 2));
static ALLOCATED: AtomicUsize = AtomicUsize::new(0);

/// On Linux, the smaller of the machine's memory and the container's limit.
fn host_memory() -> Option<usize> {
    let number_after = |path: &str, label: &str| -> Option<usize> {
        fs::read_to_string(path).ok()?.strip_prefix(label)?.split_whitespace().next()?.parse().ok()
    };
    let machine = number_after("/proc/meminfo", "MemTotal:").map(|kib| kib.saturating_mul(1024));
    let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    limits.iter().filter_map(|path| number_after(path, "")).chain(machine).min()
}

fn pointer(address: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

pub struct Simulator;

impl Simulator {
    pub fn info() -> DeviceInfo {
        DeviceInfo {
            name: NAME.to_owned(),
            compute_capability: None,
            warp_size: 32,
            // Programs size their grids by this, and here more blocks only cost time.
            multiprocessors: 4,
            memory: *CAPACITY,
            limits: Limits::HOPPER,
        }
    }
}

impl Backend for Simulator {
    type Queue = Mutex<Option<(Ticket, Fault)>>;
    type Marker = Mutex<Instant>;
    type Staged = Option<Fault>;

    fn new_queue(&self) -> Result<Self::Queue> {
        Ok(Mutex::default())
    }

    fn synchronize(&self, _: &Self::Queue) -> Result<()> {
        Ok(())
    }

    fn is_idle(&self, _: &Self::Queue) -> Result<bool> {
        Ok(true)
    }

    fn new_marker(&self, _timed: bool) -> Result<Self::Marker> {
        Ok(Mutex::new(Instant::now()))
    }

    fn record(&self, _: &Self::Queue, marker: &Self::Marker) -> Result<()> {
        *lock(marker) = Instant::now();
        Ok(())
    }

    fn wait(&self, _: &Self::Queue, _: &Self::Marker) -> Result<()> {
        Ok(())
    }

    fn synchronize_marker(&self, _: &Self::Marker) -> Result<()> {
        Ok(())
    }

    fn elapsed(&self, start: &Self::Marker, end: &Self::Marker) -> Result<Duration> {
        // The two may be the same marker, so they are not locked together.
        let start = *lock(start);
        Ok(lock(end).saturating_duration_since(start))
    }

    fn allocate(&self, _: &Self::Queue, bytes: usize) -> Result<u64> {
        let full = || Error::OutOfMemory { bytes, place: format!("the {NAME}") };
        let layout = Layout::from_size_align(bytes, ALIGNMENT).map_err(|_| full())?;
        let reserve = |used: usize| used.checked_add(bytes).filter(|&total| total <= *CAPACITY);
        ALLOCATED.fetch_update(Ordering::Relaxed, Ordering::Relaxed, reserve).map_err(|_| full())?;
        // SAFETY: sizes are never zero.
        let memory = unsafe { alloc::alloc(layout) };
        if memory.is_null() {
            ALLOCATED.fetch_sub(bytes, Ordering::Relaxed);
            return Err(full());
        }
        Ok(memory.expose_provenance() as u64)
    }

    unsafe fn free(&self, _: &Self::Queue, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: `allocate` made this memory with this layout.
        unsafe { alloc::dealloc(pointer(address), Layout::from_size_align_unchecked(bytes, ALIGNMENT)) };
        ALLOCATED.fetch_sub(bytes, Ordering::Relaxed);
        Ok(())
    }

    unsafe fn upload(&self, _: &Self::Queue, from: *const u8, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise. The copy is untyped, so padding is not read as a value.
        unsafe { ptr::copy_nonoverlapping(from, pointer(to), bytes) };
        Ok(())
    }

    unsafe fn download(&self, _: &Self::Queue, from: u64, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: as in `upload`.
        unsafe { ptr::copy_nonoverlapping(pointer(from), to, bytes) };
        Ok(())
    }

    unsafe fn copy(&self, _: &Self::Queue, from: u64, to: u64, bytes: usize) -> Result<()> {
        // SAFETY: as in `upload`.
        unsafe { ptr::copy_nonoverlapping(pointer(from), pointer(to), bytes) };
        Ok(())
    }

    unsafe fn fill(&self, _: &Self::Queue, to: u64, bytes: usize, word: Word) -> Result<()> {
        let to = pointer(to);
        // SAFETY: the caller's promise.
        unsafe {
            match word {
                Word::U8(value) => to.write_bytes(value, bytes),
                Word::U16(value) => (0..bytes / 2).for_each(|i| to.cast::<u16>().add(i).write(value)),
                Word::U32(value) => (0..bytes / 4).for_each(|i| to.cast::<u32>().add(i).write(value)),
            }
        }
        Ok(())
    }

    fn prepare(&self, Job { kernel, launch, .. }: Job<'_>) -> Result<crate::Occupancy> {
        kernel.interpreted.get_or_init(|| sim::Program::new(Arc::clone(kernel.ir())));
        Ok(crate::Occupancy::simulated(launch))
    }

    unsafe fn stage(&self, Job { kernel, request, launch }: Job<'_>) -> Result<(Self::Staged, bool)> {
        let program = kernel.interpreted.get_or_init(|| sim::Program::new(Arc::clone(kernel.ir())));
        let views = request.views.iter().map(|view| sim::RawView { ptr: pointer(view.address), len: view.len });
        // SAFETY: the views are borrowed, and all earlier work on them has finished.
        let fault = unsafe { program.run(launch, request.words, &views.collect::<Vec<_>>()) }.err();
        let faulted = fault.is_some();
        Ok((fault, faulted))
    }

    unsafe fn launch(&self, queue: &Self::Queue, _: Job<'_>, fault: Self::Staged, ticket: Ticket) -> Result<()> {
        if let Some(fault) = fault {
            lock(queue).get_or_insert((ticket, fault));
        }
        Ok(())
    }

    fn has_fault(&self, queue: &Self::Queue) -> Result<bool> {
        Ok(lock(queue).is_some())
    }

    fn fault(&self, queue: &Self::Queue, _newest: Ticket) -> Result<Option<(Ticket, Fault)>> {
        Ok(lock(queue).clone())
    }

    fn clear_fault(&self, queue: &Self::Queue) -> Result<()> {
        *lock(queue) = None;
        Ok(())
    }
}
