//! A table of slow results, each made once however many threads ask, and kept for the life of the process.
//!
//! Every launch looks here, so finding a result takes no lock and writes nothing. The table is a tree that only grows:
//! a key lives in the first node that was vacant along the path that its hash spells.

use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, OnceLock};

use rustc_hash::FxBuildHasher;

use crate::Result;
use crate::host::lock;

/// How many bits of a hash choose each branch.
const BRANCH_BITS: u32 = 2;
const BRANCHES: usize = 1 << BRANCH_BITS;

struct Node<K: 'static, V: 'static> {
    key: K,
    value: OnceLock<V>,
    making: Mutex<()>,
    branches: [Memo<K, V>; BRANCHES],
}

pub struct Memo<K: 'static, V: 'static>(OnceLock<&'static Node<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<K: Clone + Eq + Hash, V> Memo<K, V> {
    /// Only threads that want the same key wait for `make`. A failure is not kept, since its cause may pass.
    #[inline]
    pub fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<&'static V> {
        let node = self.node(&key);
        node.value.get().map_or_else(|| node.fill(make), Ok)
    }

    /// As [`get`](Self::get), for a value that can always be made.
    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> V) -> &'static V {
        self.node(&key).value.get_or_init(make)
    }

    /// The value, if it has been made. Unlike `get`, this keeps nothing of a key that has none.
    #[inline]
    pub fn peek(&self, key: &K) -> Option<&'static V> {
        let (mut node, mut path) = (*self.0.get()?, FxBuildHasher.hash_one(key));
        while node.key != *key {
            node = node.branches[path as usize % BRANCHES].0.get()?;
            path = path.rotate_right(BRANCH_BITS);
        }
        node.value.get()
    }

    /// The first finished value that `matches`.
    pub fn find(&self, matches: impl Fn(&V) -> bool + Copy) -> Option<&'static V> {
        let node = *self.0.get()?;
        let here = node.value.get().filter(|value| matches(value));
        here.or_else(|| node.branches.iter().find_map(|branch| branch.find(matches)))
    }

    #[inline]
    fn node(&self, key: &K) -> &'static Node<K, V> {
        let (mut tree, mut path) = (self, FxBuildHasher.hash_one(key));
        loop {
            let node = *tree.0.get_or_init(|| {
                let (value, making, branches) = Default::default();
                Box::leak(Box::new(Node { key: key.clone(), value, making, branches }))
            });
            if node.key == *key {
                return node;
            }
            tree = &node.branches[path as usize % BRANCHES];
            path = path.rotate_right(BRANCH_BITS);
        }
    }
}

impl<K, V> Node<K, V> {
    #[cold]
    fn fill(&self, make: impl FnOnce() -> Result<V>) -> Result<&V> {
        let _making = lock(&self.making);
        match self.value.get() {
            Some(value) => Ok(value),
            None => make().map(|value| self.value.get_or_init(|| value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::thread;
    use std::time::Duration;

    use super::*;
    use crate::Error;

    #[test]
    fn many_threads_make_a_value_once() {
        let (memo, made) = (Memo::default(), AtomicUsize::new(0));
        let make = || {
            thread::sleep(Duration::from_millis(20));
            Ok(made.fetch_add(1, Ordering::Relaxed))
        };
        thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| assert_eq!(memo.get(7, make).unwrap(), &0)))));
        assert_eq!(made.into_inner(), 1);
    }

    #[test]
    fn keys_added_by_racing_threads_each_keep_one_value() {
        let (memo, made) = (Memo::default(), AtomicUsize::new(0));
        let add = |key: usize| {
            let make = || {
                made.fetch_add(1, Ordering::Relaxed);
                Ok(key)
            };
            assert_eq!(memo.get(key, make).unwrap(), &key);
        };
        thread::scope(|scope| {
            for step in [1, 3, 7, 999] {
                scope.spawn(move || (0..1000).for_each(|i| add(i * step % 1000)));
            }
        });
        assert_eq!(made.into_inner(), 1000);
        assert!((0..=1000).all(|key| memo.peek(&key) == (key < 1000).then_some(&key)));
        assert!((0..=1000).all(|key| memo.find(|&value| value == key).is_some() == (key < 1000)));
    }

    #[test]
    fn a_failure_is_tried_again() {
        let memo = Memo::default();
        assert!(memo.get(1, || Err(Error::NoGpu { index: 0, count: 0 })).is_err());
        assert_eq!(memo.get(1, || Ok("made")).unwrap(), &"made");
    }
}
