//! A map and a set in sorted vectors. Adding keys in rising order, as a walk over a kernel does, moves nothing.

use std::cmp::Ordering;
use std::ops::Index;

/// The place below `len` that compares as equal, or else the place for a new key.
fn search(len: usize, compare: &dyn Fn(usize) -> Ordering) -> Result<usize, usize> {
    let (mut low, mut high) = (0, len);
    while low < high {
        let middle = low.midpoint(high);
        match compare(middle) {
            Ordering::Less => low = middle + 1,
            Ordering::Equal => return Ok(middle),
            Ordering::Greater => high = middle,
        }
    }
    Err(low)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Map<K, V>(Vec<(K, V)>);

impl<K, V> Default for Map<K, V> {
    #[inline]
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Ord, V> Map<K, V> {
    #[inline]
    fn find(&self, key: &K) -> Result<usize, usize> {
        search(self.0.len(), &|at| self.0[at].0.cmp(key))
    }

    #[inline]
    pub fn get(&self, key: &K) -> Option<&V> {
        self.find(key).ok().map(|at| &self.0[at].1)
    }

    #[inline]
    pub fn insert(&mut self, key: K, value: V) {
        match self.find(&key) {
            Ok(at) => self.0[at].1 = value,
            Err(at) => self.0.insert(at, (key, value)),
        }
    }

    #[inline]
    pub fn get_or_insert_with(&mut self, key: K, make: impl FnOnce() -> V) -> &mut V {
        let at = self.find(&key).unwrap_or_else(|at| {
            self.0.insert(at, (key, make()));
            at
        });
        &mut self.0[at].1
    }

    #[inline]
    pub fn remove(&mut self, key: &K) -> Option<V> {
        self.find(key).ok().map(|at| self.0.remove(at).1)
    }

    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// In the order of the keys.
    #[inline]
    pub fn entries(&self) -> &[(K, V)] {
        &self.0
    }
}

impl<K: Ord, V> Index<&K> for Map<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: &K) -> &V {
        self.get(key).expect("the key was added")
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Set<K>(Vec<K>);

impl<K> Default for Set<K> {
    #[inline]
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Ord> Set<K> {
    #[inline]
    fn find(&self, key: &K) -> Result<usize, usize> {
        search(self.0.len(), &|at| self.0[at].cmp(key))
    }

    #[inline]
    pub fn contains(&self, key: &K) -> bool {
        self.find(key).is_ok()
    }

    /// Gives whether the key is new.
    #[inline]
    pub fn insert(&mut self, key: K) -> bool {
        self.find(&key).map_err(|at| self.0.insert(at, key)).is_err()
    }

    /// Gives whether the key was there.
    #[inline]
    pub fn remove(&mut self, key: &K) -> bool {
        self.find(key).map(|at| self.0.remove(at)).is_ok()
    }

    #[inline]
    pub fn add_all(&mut self, keys: impl IntoIterator<Item = K>) {
        for key in keys {
            self.insert(key);
        }
    }

    /// In order.
    #[inline]
    pub fn keys(&self) -> &[K] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn agree_with_a_tree() {
        let (mut map, mut set, mut tree) = (Map::default(), Set::default(), BTreeMap::new());
        for step in 0..500 {
            let key = step * step % 61;
            if step % 3 == 0 {
                assert_eq!(set.remove(&key), tree.contains_key(&key));
                assert_eq!(map.remove(&key), tree.remove(&key));
            } else {
                assert_eq!(set.insert(key), tree.insert(key, step).is_none());
                map.insert(key, step);
            }
            assert_eq!(map.entries(), Vec::from_iter(tree.clone()));
            assert_eq!(set.keys(), Vec::from_iter(tree.keys().copied()));
        }
    }
}
