//! Random programs on three threads and three streams, against a model that follows each fault element by element.
//!
//! A read must fail exactly when the model has a fault there that its thread has not had. The threads take turns.

use std::ops::Range;
use std::sync::mpsc;
use std::thread;

use fastrand::Rng;
use warpsmith::Result;
use warpsmith::prelude::*;

const THREADS: usize = 3;
const LEN: usize = 6;
const FAULTS: usize = 6;

/// Each fault has a line of its own, which tells it from the others.
const FIRST_LINE: u32 = line!() + 4;
#[kernel]
fn step(fault: &usize, from: &[u32], to: &mut [u32]) {
    let fault = *fault;
    assert!(fault != 0);
    assert!(fault != 1);
    assert!(fault != 2);
    assert!(fault != 3);
    assert!(fault != 4);
    assert!(fault != 5);
    to[0] = from[0];
}

/// A bit for each fault.
type Faults = u8;

struct World {
    rng: Rng,
    streams: [Stream; 3],
    /// Holds 0 to `FAULTS`, of which the last makes no fault.
    numbers: Buffer<usize>,
    buffers: [PinnedBuffer<u32>; 4],
    stains: [[Faults; LEN]; 4],
    /// The thread and the stream of each fault so far.
    origins: Vec<(usize, usize)>,
    seen: [Faults; THREADS],
    errors: usize,
}

impl World {
    fn new(seed: u64) -> Result<Self> {
        let device = Device::auto()?;
        Ok(Self {
            rng: Rng::with_seed(seed),
            streams: [(); 3].map(|()| device.new_stream().unwrap()),
            numbers: device.default_stream().upload(&Vec::from_iter(0..=FAULTS))?,
            buffers: [(); 4].map(|()| device.pinned(LEN).unwrap()),
            stains: Default::default(),
            origins: Vec::new(),
            seen: Default::default(),
            errors: 0,
        })
    }

    fn range(&mut self, len: usize) -> Range<usize> {
        let start = self.rng.usize(..=LEN - len);
        start..start + len
    }

    fn unseen(&self, thread: usize, buffer: usize, range: &Range<usize>) -> Faults {
        self.stains[buffer][range.clone()].iter().fold(0, |all, faults| all | faults) & !self.seen[thread]
    }

    /// What a wait on `stream` may give: faults that no thread has had, and the thread's own.
    fn due(&self, thread: usize, stream: usize) -> Faults {
        let by_any = self.seen.iter().fold(0, |all, faults| all | faults);
        let origins = self.origins.iter().enumerate().filter(|(_, origin)| origin.1 == stream);
        origins.fold(0, |due, (i, origin)| due | 1 << i & !if origin.0 == thread { self.seen[thread] } else { by_any })
    }

    /// The `result` must be the earliest of the `expected` faults.
    fn expect(&mut self, thread: usize, result: Result<()>, expected: Faults) {
        let found = result.err().map(|error| error.fault().expect("a fault").line() - FIRST_LINE);
        assert_eq!(found, (expected != 0).then(|| expected.trailing_zeros()));
        self.seen[thread] |= found.map_or(0, |fault| 1 << fault);
        self.errors += usize::from(found.is_some());
    }

    fn operate(&mut self, thread: usize) -> Result<()> {
        let (lane, source, len) = (self.rng.usize(..3), self.rng.usize(..4), self.rng.usize(1..=LEN / 2));
        let (target, from, to) = ((source + self.rng.usize(1..4)) % 4, self.range(len), self.range(len));
        let (stream, unseen) = (self.streams[lane].clone(), self.unseen(thread, source, &from));
        let inherited = unseen | self.unseen(thread, target, &to);
        let [input, output] = self.buffers.get_disjoint_mut([source, target]).unwrap();
        match self.rng.u8(..100) {
            way @ 0..45 => {
                let faults = self.origins.len() < FAULTS && self.rng.u8(..6) == 0;
                let number = if faults { self.origins.len() } else { FAULTS };
                let mut launch = |stream: &Stream| {
                    let (fault, mut to) = (self.numbers.slice(number..=number), output.slice_mut(to.clone()));
                    stream.launch(1, 1, step(&fault, &input.slice(from.clone()), &mut to))
                };
                if way < 40 { launch(&stream) } else { stream.replay(&stream.capture(launch)?) }?;
                self.stains[target][to].fill(inherited | u8::from(faults) << number);
                self.origins.extend(faults.then_some((thread, lane)));
            }
            45..70 => {
                stream.copy(&input.slice(from.clone()), &mut output.slice_mut(to.clone()))?;
                let copied = self.stains[source];
                self.stains[target][to].copy_from_slice(&copied[from]);
            }
            70..80 => {
                stream.fill(&mut output.slice_mut(to.clone()), 0)?;
                self.stains[target][to].fill(0);
            }
            80..88 => {
                let result = input.read(from).map(drop);
                self.expect(thread, result, unseen);
            }
            88..95 => {
                let result = stream.download(&input.slice(from)).map(drop);
                self.expect(thread, result, if unseen == 0 { self.due(thread, lane) } else { unseen });
            }
            _ => self.expect(thread, stream.record()?.synchronize(), self.due(thread, lane)),
        }
        Ok(())
    }
}

#[test]
fn reads_and_waits_fail_exactly_as_the_model_says() -> Result<()> {
    thread::scope(|scope| {
        let workers = [0, 1, 2].map(|thread| {
            let ((to_worker, inbox), (outbox, from_worker)) = (mpsc::channel::<World>(), mpsc::channel());
            scope.spawn(move || {
                for mut world in inbox {
                    (0..3).try_for_each(|_| world.operate(thread)).unwrap();
                    outbox.send(world).unwrap();
                }
            });
            (to_worker, from_worker)
        });
        let mut errors = 0;
        for seed in 0..60 {
            let mut world = World::new(seed)?;
            for _ in 0..40 {
                let (to_worker, from_worker) = &workers[world.rng.usize(..THREADS)];
                to_worker.send(world).unwrap();
                world = from_worker.recv().unwrap_or_else(|_| panic!("seed {seed} differs from its model"));
            }
            while world.numbers.device().synchronize().is_err_and(|error| error.fault().is_some()) {}
            errors += world.errors;
        }
        assert!(errors > 300, "only {errors} faults came back");
        Ok(())
    })
}
