//! A [`Log`] in a GPU's memory.

use crate::log::{CAPACITY, Log};
use crate::{Result, cuda};

/// The words that open `ws::Log`: how many words threads have asked for, and how many lines were lost.
type Counters = [u64; 2];

const BYTES: usize = size_of::<Counters>() + CAPACITY * size_of::<u64>();

/// Gives the address of a log that later work on `stream` finds empty.
pub fn allocate(stream: &cuda::Stream) -> Result<u64> {
    let log = stream.allocate(BYTES)?;
    // All of it, since zeros are what tell a reader that a line has not been written yet.
    // SAFETY: the memory was just allocated on this stream, and nothing else knows of it.
    unsafe { stream.set_u8(log, 0, BYTES).inspect_err(|_| _ = stream.free(log)) }?;
    Ok(log)
}

/// The log from word `start` on.
///
/// # Safety
/// `log` must be live, and a stream must have finished clearing it.
pub unsafe fn read(reader: &cuda::Stream, log: u64, start: usize) -> Result<Log> {
    let mut counters = Counters::default();
    // SAFETY: the log opens with its counters.
    unsafe { reader.download(log, counters.as_mut_ptr().cast(), size_of::<Counters>()) }?;
    let [reserved, lost] = counters;
    let mut words = vec![0u64; (reserved.min(CAPACITY as u64) as usize).saturating_sub(start)];
    if !words.is_empty() {
        let from = log + (size_of::<Counters>() + start * size_of::<u64>()) as u64;
        // SAFETY: these words end within the capacity.
        unsafe { reader.download(from, words.as_mut_ptr().cast(), size_of_val(words.as_slice())) }?;
    }
    Ok(Log { words, lost })
}
