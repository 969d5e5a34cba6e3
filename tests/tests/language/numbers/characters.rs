//! `char` and the ASCII methods, against std's.
#![allow(clippy::all, reason = "each form is there to be tested")]

use warpsmith::prelude::*;
use warpsmith_tests::grid::{Flat, mix};
use warpsmith_tests::{agree, grid, stream};

macro_rules! ascii {
    ($name:ident: $ty:ty) => {
        #[device]
        fn $name(c: $ty, other: $ty) -> u64 {
            let (mut upper, mut lower) = (c, c);
            upper.make_ascii_uppercase();
            lower.make_ascii_lowercase();
            #[rustfmt::skip]
            let tests = [
                c.is_ascii(), c.is_ascii_alphabetic(), c.is_ascii_uppercase(), c.is_ascii_lowercase(), c.is_ascii_digit(),
                c.is_ascii_alphanumeric(), c.is_ascii_hexdigit(), c.is_ascii_punctuation(), c.is_ascii_graphic(),
                c.is_ascii_whitespace(), c.is_ascii_control(), c.eq_ignore_ascii_case(&other),
            ];
            let cases = [upper, lower, c.to_ascii_uppercase(), c.to_ascii_lowercase()];
            tests.iter().map(|&holds| holds as u32).fold(cases.iter().map(|&case| case as u32).fold(0, mix), mix)
        }
    };
}

ascii!(of_byte: u8);
ascii!(of_char: char);

#[device]
fn properties(code: u32) -> Option<[u64; 6]> {
    let (c, mut units) = (char::from_u32(code)?, [0; 2]);
    Some([
        of_byte(code as u8, code as u8 ^ 0x20),
        of_char(c, char::from(code as u8 ^ 0x20)),
        c.is_whitespace() as u64 | (c.is_control() as u64) << 1 | (c.is_digit(11) as u64) << 2,
        (c.len_utf8() * 8 + c.len_utf16()) as u64,
        c.encode_utf16(&mut units).iter().copied().fold(0, mix),
        c.to_digit(36).unwrap_or(99).into(),
    ])
}

#[test]
fn the_properties_of_characters() -> warpsmith::Result<()> {
    #[kernel]
    fn each(codes: &[u32], out: &mut [[u64; 6]]) {
        for i in grid_stride(codes.len()) {
            out[i] = properties(codes[i]).unwrap_or([0; 6]);
        }
    }

    let edges = [0xd7ff, 0xd800, 0xdfff, 0xe000, 0xfeff, 0xffff, 0x1_0000, 0x1_f980, 0x10_ffff, 0x11_0000, u32::MAX];
    let (stream, codes) = (stream(), Vec::from_iter((0..=0x3001).chain(edges)));
    let mut out = stream.zeros(codes.len())?;
    stream.launch(8, 32, each(&stream.upload(&codes)?, &mut out))?;
    for (&code, found) in codes.iter().zip(stream.download(&out)?) {
        assert_eq!(found, properties(code).unwrap_or([0; 6]), "for {code:#x}");
    }
    Ok(())
}

#[device]
fn letter(code: u32) -> char {
    char::from_u32(code).unwrap_or('\u{1f980}')
}

#[test]
fn comparisons_patterns_casts_and_digits() {
    const STOP: char = 'z';
    grid!([0, 1, 2, 9, 10, 16, 35, 36, 37, 48, 57, 70, 97, 122, 0xe9, 0xd800], |a, b: u32| [
        ((letter(a) < letter(b), letter(a) == letter(b)), (letter(a).max(letter(b)) as u32, letter(a).cmp(&'a') as i8)),
        match letter(a) {
            '\0' => 0,
            '0'..='9' | 'é' => 1,
            'a'..STOP => 2,
            STOP => 3,
            '\u{1f980}'.. => 4,
            _ => 5,
        },
        ((letter(a) as i8, letter(a) as u128), (u64::from(letter(a)), a as u8 as char as u32)),
        (97 as char as u32, (!158 as char as u32, char::MAX as u32)),
        char::from_digit(a, b).map(u32::from),
        letter(a).to_digit(b),
        letter(a).encode_utf16(&mut [0]).len(),
        (char::try_from(a).ok().map(u128::from), (u8::try_from(letter(a)).ok(), u16::try_from(letter(a)).is_err())),
        (std::char::from_u32(a).is_some(), core::char::from_digit(a, 10).is_some()),
        // SAFETY: no surrogate is this low.
        unsafe { char::from_u32_unchecked(a & 0xfff) } as u32,
    ]);
}

#[test]
fn a_character_is_an_argument_and_is_printed() {
    let fault =
        agree!((c: char = 'é', rest: [char; 2] = ['\n', 'x']) -> u8 { panic!("{c:>2} {rest:?}") } => fault Panic);
    assert!(fault.to_string().contains(r" é ['\n', 'x']"), "{fault}");
}
