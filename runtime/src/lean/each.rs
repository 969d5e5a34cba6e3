//! `map` for pairs and triples, without the guards that std's needs for arrays of any length.

pub trait Each<T, const N: usize> {
    /// Goes from the first item to the last.
    fn each<U>(self, change: impl FnMut(T) -> U) -> [U; N];
}

impl<T> Each<T, 2> for [T; 2] {
    #[inline]
    fn each<U>(self, mut change: impl FnMut(T) -> U) -> [U; 2] {
        let [a, b] = self;
        [change(a), change(b)]
    }
}

impl<T> Each<T, 3> for [T; 3] {
    #[inline]
    fn each<U>(self, mut change: impl FnMut(T) -> U) -> [U; 3] {
        let [a, b, c] = self;
        [change(a), change(b), change(c)]
    }
}
