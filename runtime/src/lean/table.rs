//! A hash map that only grows, through one copy of std's.

use std::hash::{BuildHasher, Hash};
use std::ops::Index;

use rustc_hash::{FxBuildHasher, FxHashMap};

pub struct Table<K, V> {
    entries: Vec<(K, V)>,
    places: Places,
}

impl<K, V> Default for Table<K, V> {
    #[inline]
    fn default() -> Self {
        Self { entries: Vec::new(), places: Places::default() }
    }
}

impl<K: Hash + Eq, V> Table<K, V> {
    /// The key's place, or else its hash.
    #[inline]
    fn find(&self, key: &K) -> Result<usize, u64> {
        let hash = FxBuildHasher.hash_one(key);
        let mut next = self.places.newest(hash);
        while let Some(place) = next {
            if self.entries[place].0 == *key {
                return Ok(place);
            }
            next = self.places.older[place];
        }
        Err(hash)
    }

    #[inline]
    fn add(&mut self, hash: u64, key: K, value: V) -> usize {
        self.entries.push((key, value));
        self.places.add(hash)
    }

    #[inline]
    pub fn get(&self, key: &K) -> Option<&V> {
        Some(&self.entries[self.find(key).ok()?].1)
    }

    /// Gives the value that this replaces.
    #[inline]
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        match self.find(&key) {
            Ok(place) => return Some(std::mem::replace(&mut self.entries[place].1, value)),
            Err(hash) => self.add(hash, key, value),
        };
        None
    }

    #[inline]
    pub fn get_or_insert_with(&mut self, key: K, make: impl FnOnce() -> V) -> &mut V {
        let place = match self.find(&key) {
            Ok(place) => place,
            Err(hash) => self.add(hash, key, make()),
        };
        &mut self.entries[place].1
    }

    /// In the order in which the keys came.
    #[inline]
    pub fn entries(&self) -> &[(K, V)] {
        &self.entries
    }
}

impl<K: Hash + Eq, V> Index<&K> for Table<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: &K) -> &V {
        self.get(key).expect("the key was added")
    }
}

/// Chains the places of the entries that have one hash.
#[derive(Default)]
struct Places {
    newest: FxHashMap<u64, usize>,
    older: Vec<Option<usize>>,
}

impl Places {
    fn newest(&self, hash: u64) -> Option<usize> {
        self.newest.get(&hash).copied()
    }

    fn add(&mut self, hash: u64) -> usize {
        let place = self.older.len();
        self.older.push(self.newest.insert(hash, place));
        place
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;
    use std::hash::Hasher;

    use super::*;

    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    struct Colliding(u32);

    impl Hash for Colliding {
        fn hash<H: Hasher>(&self, state: &mut H) {
            state.write_u32(self.0 % 5);
        }
    }

    #[test]
    fn agrees_with_a_hash_map_when_hashes_collide() {
        let (mut ours, mut stds) = (Table::default(), HashMap::new());
        for step in 0..500 {
            let key = Colliding(step * step % 61);
            assert_eq!(ours.get(&key), stds.get(&key));
            match step % 2 {
                0 => assert_eq!(ours.insert(key, step), stds.insert(key, step)),
                _ => assert_eq!(ours.get_or_insert_with(key, || step), stds.entry(key).or_insert(step)),
            }
        }
        assert_eq!(ours.entries().iter().copied().collect::<HashMap<_, _>>(), stds);
        assert_eq!(ours.entries().len(), stds.len());
    }
}
