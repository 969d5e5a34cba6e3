//! Finds each launch's variant, and remembers those of recent launches so that a repeat needs no proofs.

use std::hash::Hasher;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::proof::Prover;
use super::shape::Shape;
use super::{Request, Variant};
use crate::ir::Kernel;
use crate::lean::Map;

/// A launch is remembered in the row that its hash picks, in place of the oldest there.
const ROWS: usize = 128;
const WAYS: usize = 4;

type Row = [Option<(Box<[u64]>, Arc<Variant>)>; WAYS];

pub struct Verdicts {
    general: Arc<Prover>,
    shapes: Mutex<Map<[u32; 3], Arc<Shape>>>,
    recent: Mutex<Vec<Row>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Verdicts {
    pub fn new(kernel: Arc<Kernel>) -> Self {
        let recent = Mutex::new(vec![Row::default(); ROWS]);
        Self { general: Arc::new(Prover::new(kernel)), shapes: Mutex::default(), recent }
    }

    /// All that can be proven of a request that is within a device's limits, and not empty.
    #[inline]
    pub fn ideal(&self, request: &Request<'_>) -> Arc<Variant> {
        let (mut key, mut hasher) = (SmallVec::<[u64; 24]>::new(), FxHasher::default());
        self.general.key(request, |word| {
            key.push(word);
            hasher.write_u64(word);
        });
        let row = hasher.finish() as usize % ROWS;
        if let Some((_, variant)) = lock(&self.recent)[row].iter().flatten().find(|entry| *entry.0 == *key) {
            return Arc::clone(variant);
        }
        self.prove(request, row, &key)
    }

    #[inline(never)]
    fn prove(&self, request: &Request<'_>, row: usize, key: &[u64]) -> Arc<Variant> {
        let shape = self.shape(request.block.map(|threads| threads as u32));
        let verdict = shape.prover.prove(request);
        // Simplifying for a block's shape can bring an argument into the proofs that the key leaves out.
        let is_keyed = shape.prover.is_keyed_by(&self.general);
        let variant = Arc::new(Variant::new(shape, verdict));
        if is_keyed {
            let row = &mut lock(&self.recent)[row];
            row.rotate_right(1);
            row[0] = Some((key.into(), Arc::clone(&variant)));
        }
        variant
    }

    /// The variant that suits every launch with this block.
    pub fn general(&self, block: [u32; 3]) -> Arc<Variant> {
        let shape = self.shape(block);
        let none = shape.prover.claims.none();
        Arc::new(Variant::new(shape, none))
    }

    fn shape(&self, block: [u32; 3]) -> Arc<Shape> {
        Arc::clone(lock(&self.shapes).get_or_insert_with(block, || Arc::new(Shape::new(&self.general, block))))
    }
}
