//! Collecting into a vector by a plain loop, where `collect` brings a dozen specialised functions for each iterator.

use std::fmt::{Display, Write};

pub trait Gather: Iterator + Sized {
    #[inline]
    fn gather(self) -> Vec<Self::Item> {
        let mut all = Vec::new();
        all.add_all(self);
        all
    }

    /// Stops at the first error.
    #[inline]
    fn try_gather<T, E>(self) -> Result<Vec<T>, E>
    where
        Self: Iterator<Item = Result<T, E>>,
    {
        let mut all = Vec::new();
        for item in self {
            all.push(item?);
        }
        Ok(all)
    }

    /// Stops at the first `None`.
    #[inline]
    fn gather_some<T>(self) -> Option<Vec<T>>
    where
        Self: Iterator<Item = Option<T>>,
    {
        let mut all = Vec::new();
        for item in self {
            all.push(item?);
        }
        Some(all)
    }

    /// The items' text, with `separator` between them.
    #[inline]
    fn joined(self, separator: &str) -> String
    where
        Self::Item: Display,
    {
        let (mut text, mut gap) = (String::new(), "");
        for item in self {
            append(&mut text, gap, &item);
            gap = separator;
        }
        text
    }
}

impl<I: Iterator> Gather for I {}

pub trait AddAll<T> {
    /// As `extend`.
    fn add_all(&mut self, items: impl IntoIterator<Item = T>);
}

impl<T> AddAll<T> for Vec<T> {
    #[inline]
    fn add_all(&mut self, items: impl IntoIterator<Item = T>) {
        for item in items {
            self.push(item);
        }
    }
}

fn append(text: &mut String, gap: &str, item: &dyn Display) {
    // Writing to a string does not fail.
    let _ = write!(text, "{gap}{item}");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_taken_after_an_error() {
        let mut items = [Ok(1), Err("two"), Ok(3)].into_iter();
        assert_eq!(items.by_ref().try_gather(), Err("two"));
        assert_eq!(items.try_gather(), Ok(vec![3]));
    }

    #[test]
    fn empty_items_are_separated_too() {
        for items in [&[][..], &[""], &["", ""], &["", "a", "", "b"]] {
            assert_eq!(items.iter().joined(", "), items.join(", "));
        }
    }
}
