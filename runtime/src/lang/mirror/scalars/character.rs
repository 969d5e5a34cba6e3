//! `char`, which is held as a `u32`, and the ASCII methods that it shares with `u8`.

use warpsmith_compiler::ir::Scalar;
use warpsmith_macros::library;

use super::ordered;
use crate::front::ty::Ty;
use crate::front::{Decoder, Encoder, Printable, Types};
use crate::lang::mirror::primitives::{converted, select};
use crate::{Argument, DeviceType};

impl DeviceType for char {
    const WORDS: usize = 1;

    fn describe(_: &mut Types) -> Ty {
        Ty::Scalar(Scalar::U32)
    }

    #[inline]
    fn encode(&self, out: &mut Encoder<'_>) {
        out.word((*self).into());
    }

    fn specimen(_: usize) -> Option<Box<Self>> {
        Some(Box::new(Self::MIN))
    }
}

// SAFETY: a `char` holds no reference.
unsafe impl Argument for char {}

impl Printable for char {
    type Owned = Self;

    fn decode(words: &mut Decoder<'_>) -> Self {
        Self::from_u32(words.word() as u32).unwrap_or(Self::REPLACEMENT_CHARACTER)
    }
}

ordered!([] char);

/// The bit that tells a lower-case ASCII letter from its capital.
const CASE: u32 = 0x20;

#[library(twins)]
fn code<T>(character: &T) -> u32 {
    converted(character)
}

#[library(twins)]
fn is_between<T>(character: &T, first: char, last: char) -> bool {
    code(character).wrapping_sub(first as u32) <= (last as u32).wrapping_sub(first as u32)
}

#[rustfmt::skip]
#[library(twins)]
pub trait AsciiTwins: DeviceType + Copy {
    fn is_ascii(&self) -> bool { code(self) < 0x80 }
    fn is_ascii_uppercase(&self) -> bool { is_between(self, 'A', 'Z') }
    fn is_ascii_lowercase(&self) -> bool { is_between(self, 'a', 'z') }
    fn is_ascii_alphabetic(&self) -> bool { is_between(&(code(self) | CASE), 'a', 'z') }
    fn is_ascii_digit(&self) -> bool { is_between(self, '0', '9') }
    fn is_ascii_hexdigit(&self) -> bool { self.is_ascii_digit() | is_between(&(code(self) | CASE), 'a', 'f') }
    fn is_ascii_alphanumeric(&self) -> bool { self.is_ascii_alphabetic() | self.is_ascii_digit() }
    fn is_ascii_graphic(&self) -> bool { is_between(self, '!', '~') }
    fn is_ascii_punctuation(&self) -> bool { self.is_ascii_graphic() & !self.is_ascii_alphanumeric() }
    fn is_ascii_whitespace(&self) -> bool { matches!(code(self), 0x09 | 0x0a | 0x0c | 0x0d | 0x20) }
    fn is_ascii_control(&self) -> bool { (code(self) < 0x20) | (code(self) == 0x7f) }

    fn to_ascii_uppercase(&self) -> Self { converted(code(self) ^ select(self.is_ascii_lowercase(), CASE, 0)) }
    fn to_ascii_lowercase(&self) -> Self { converted(code(self) ^ select(self.is_ascii_uppercase(), CASE, 0)) }
    fn make_ascii_uppercase(&mut self) { *self = Self::to_ascii_uppercase(self); }
    fn make_ascii_lowercase(&mut self) { *self = Self::to_ascii_lowercase(self); }
    fn eq_ignore_ascii_case(&self, other: &Self) -> bool { code(&self.to_ascii_lowercase()) == code(&other.to_ascii_lowercase()) }
}

impl AsciiTwins for u8 {}
impl AsciiTwins for char {}

#[rustfmt::skip]
#[library(extension)]
impl CharTwins for char {
    fn from_u32_unchecked(code: u32) -> char { converted(code) }
    fn from_u32(code: u32) -> Option<char> { matches!(code, ..0xd800 | 0xe000..=0x10_ffff).then_some(converted(code)) }

    fn from_digit(digit: u32, radix: u32) -> Option<char> {
        assert!(radix <= 36, "`from_digit` takes a radix of at most 36, but this is {radix}");
        (digit < radix).then_some(converted(digit.wrapping_add(select(digit < 10, '0' as u32, const { 'a' as u32 - 10 }))))
    }

    fn to_digit(self, radix: u32) -> Option<u32> {
        assert!(matches!(radix, 2..=36), "a digit's radix must be from 2 to 36, but this is {radix}");
        let letter = select(self.is_ascii_alphabetic(), (self as u32 | CASE).wrapping_sub(const { 'a' as u32 - 10 }), radix);
        let digit = select(self.is_ascii_digit(), (self as u32).wrapping_sub('0' as u32), letter);
        (digit < radix).then_some(digit)
    }

    fn is_digit(self, radix: u32) -> bool { self.to_digit(radix).is_some() }
    fn is_control(self) -> bool { matches!(self as u32, ..0x20 | 0x7f..0xa0) }

    fn is_whitespace(self) -> bool {
        matches!(self as u32, 0x09..=0x0d | 0x20 | 0x85 | 0xa0 | 0x1680 | 0x2000..=0x200a | 0x2028 | 0x2029 | 0x202f | 0x205f | 0x3000)
    }

    fn len_utf8(self) -> usize { match self as u32 { ..0x80 => 1, 0x80..0x800 => 2, 0x800..0x1_0000 => 3, _ => 4 } }
    fn len_utf16(self) -> usize { select((self as u32) < 0x1_0000, 1, 2) }

    fn encode_utf16(self, units: &mut [u16]) -> &mut [u16] {
        let (len, room) = (self.len_utf16(), units.len());
        assert!(len <= room, "`encode_utf16` needs room for {len} units, but the slice has {room}");
        if len == 1 {
            units[0] = self as u16;
        } else {
            let beyond = (self as u32).wrapping_sub(0x1_0000);
            (units[0], units[1]) = (0xd800 | beyond.wrapping_shr(10) as u16, 0xdc00 | (beyond as u16 & 0x3ff));
        }
        &mut units[..len]
    }
}
