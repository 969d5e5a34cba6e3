//! A table of slow results, each made once however many threads ask, and kept for the life of the process.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, OnceLock, PoisonError, RwLock};

use super::lock;
use crate::Result;

struct Slot<V> {
    value: OnceLock<V>,
    making: Mutex<()>,
}

pub struct Memo<K, V: 'static>(RwLock<HashMap<K, &'static Slot<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: Eq + Hash, V> Memo<K, V> {
    /// Only threads that want the same key wait for `make`. A failure is not kept, since its cause may pass.
    pub fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<&'static V> {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&key).copied();
        let slot = known.unwrap_or_else(|| {
            let mut slots = self.0.write().unwrap_or_else(PoisonError::into_inner);
            *slots.entry(key).or_insert_with(|| Box::leak(Box::new(Slot { value: OnceLock::new(), making: ().into() })))
        });
        if let Some(value) = slot.value.get() {
            return Ok(value);
        }
        let _making = lock(&slot.making);
        match slot.value.get() {
            Some(value) => Ok(value),
            None => make().map(|value| slot.value.get_or_init(|| value)),
        }
    }

    /// The first finished value that `matches`.
    pub fn find(&self, matches: impl Fn(&V) -> bool) -> Option<&'static V> {
        let slots = self.0.read().unwrap_or_else(PoisonError::into_inner);
        slots.values().copied().filter_map(|slot| slot.value.get()).find(|value| matches(value))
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
    fn a_failure_is_tried_again() {
        let memo = Memo::default();
        assert!(memo.get(1, || Err(Error::NoGpu { index: 0, count: 0 })).is_err());
        assert_eq!(memo.get(1, || Ok("made")).unwrap(), &"made");
    }
}
