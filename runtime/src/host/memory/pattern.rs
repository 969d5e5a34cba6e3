//! Repeating a value through memory, with only the fills of words and the copies that every device has.
//!
//! Nothing here reads host memory once queued, so a fill never waits and can be part of a graph.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;

use crate::Element;
use crate::front::Types;
use crate::host::backend::{Move, Word};

/// The bytes of `value`, with zeros for its padding.
pub fn bytes_of<T: Element>(value: &T) -> Vec<u8> {
    // SAFETY: these are the bytes of a borrowed value, and none is taken to be initialised.
    let raw: &[MaybeUninit<u8>] = unsafe { slice::from_raw_parts((&raw const *value).cast(), size_of::<T>()) };
    let mut bytes = vec![0; raw.len()];
    T::describe(&mut Types::default()).layout().for_each_scalar(0, &mut |offset, scalar| {
        for i in offset as usize..(offset + scalar.size()) as usize {
            // SAFETY: an element is described with rustc's layout, so this byte is part of a number.
            bytes[i] = unsafe { raw[i].assume_init() };
        }
    });
    bytes
}

/// What to do, in order, to repeat `pattern` through `to`, which is a whole number of them and not empty.
pub fn moves(to: Range<u64>, pattern: &[u8]) -> Vec<Move> {
    let total = (to.end - to.start) as usize;
    let fits = |width: &usize| to.start.is_multiple_of(*width as u64) && pattern.len().is_multiple_of(*width);
    let is_uniform = pattern.iter().all(|&byte| byte == pattern[0]);
    let width = if is_uniform { 1 } else { [4, 2].into_iter().find(fits).unwrap_or(1) };

    let mut moves = Vec::new();
    let (mut words, mut done) = (pattern.chunks(width).peekable(), 0);
    while let Some(first) = words.next() {
        let mut bytes = width;
        while words.next_if_eq(&first).is_some() {
            bytes += width;
        }
        if bytes == pattern.len() {
            bytes = total;
        }
        let word = match *first {
            [a, b, c, d] => Word::U32(u32::from_le_bytes([a, b, c, d])),
            [a, b] => Word::U16(u16::from_le_bytes([a, b])),
            _ => Word::U8(first[0]),
        };
        moves.push(Move::Fill { to: to.start + done as u64, bytes, word });
        done += bytes;
    }
    // The first element is set, and each copy doubles how many are.
    while done < total {
        let bytes = done.min(total - done);
        moves.push(Move::Copy { from: to.start, to: to.start + done as u64, bytes });
        done += bytes;
    }
    moves
}
