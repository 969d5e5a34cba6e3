//! The driver's streams behind a device's queues, of which there are only so many.
//!
//! The driver's time and memory grow with the square of the number of its streams that wait for each other. So past a
//! limit, queues share them. That only adds order, and cannot deadlock: a queue waits only for work that is already
//! queued.

use std::sync::{Arc, Mutex};

use crate::host::lock;
use crate::{Result, cuda};

/// How many queues get one of the driver's streams to themselves: the engine's two, and one for each kernel that a GPU
/// can run at once.
const PRIVATE: usize = 2 + 128;

/// How many streams all later queues take in turn. A GPU is fed through at most this many connections.
const SHARED: usize = 32;

#[derive(Default)]
pub struct Streams(Mutex<State>);

#[derive(Default)]
struct State {
    queues: usize,
    shared: Vec<Arc<cuda::Stream>>,
}

impl Streams {
    /// The stream for a new queue.
    pub fn next(&self, context: &'static cuda::Context) -> Result<Arc<cuda::Stream>> {
        let State { queues, shared } = &mut *lock(&self.0);
        let turn = queues.checked_sub(PRIVATE).map(|later| later % SHARED);
        let stream = match turn.and_then(|turn| shared.get(turn)) {
            Some(stream) => Arc::clone(stream),
            None => {
                let stream = Arc::new(cuda::Stream::new(context)?);
                shared.extend(turn.map(|_| Arc::clone(&stream)));
                stream
            }
        };
        *queues += 1;
        Ok(stream)
    }
}
