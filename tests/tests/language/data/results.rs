//! `Result`, `?`, fallible conversions, and the methods of `Option` that lead to them.

use std::ops::ControlFlow;

use warpsmith::prelude::*;
use warpsmith_tests::agree;

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
enum Problem {
    Odd(u32),
    TooLarge,
}

#[derive(DeviceType)]
struct Odd(u32);

#[device]
impl From<Odd> for Problem {
    fn from(Odd(n): Odd) -> Self {
        Self::Odd(n)
    }
}

#[device]
fn halve(n: u32) -> Result<u32, Odd> {
    if n.is_multiple_of(2) { Ok(n / 2) } else { Err(Odd(n)) }
}

#[device]
fn quarter(n: u32) -> Result<u8, Problem> {
    halve(halve(n)?)?.try_into().map_err(|_| Problem::TooLarge)
}

#[test]
fn a_question_mark_converts_the_error() {
    agree!((n: u32 = 20) -> [u32; 4] {
        [n, n + 2, n + 1, n * 100].map(|n| match quarter(n) {
            Ok(value) => value.into(),
            Err(Problem::Odd(n)) => 100 + n,
            Err(Problem::TooLarge) => 0,
        })
    } => [5, 111, 121, 0]);
}

#[test]
fn a_question_mark_leaves_a_closure_or_a_generic_function() {
    #[device]
    fn both<T, E>(a: Result<T, E>, b: Result<T, E>) -> Result<[T; 2], E> {
        Ok([a?, b?])
    }

    agree!((n: u32 = 6) -> [u32; 4] {
        let tried = |n| -> Result<u32, Problem> { Ok(halve(n)? + 1) };
        let flow = |n: u32| {
            let kept = if n > 6 { ControlFlow::Break(n) } else { ControlFlow::Continue(1) }?;
            ControlFlow::Continue(kept + 1)
        };
        [
            both(tried(n), tried(8)).map_or(0, |[a, b]| a * b),
            both(tried(n), tried(7)).is_err_and(|problem| problem == Problem::Odd(7)) as u32,
            flow(n).continue_value().unwrap_or(0),
            flow(n + 1).map_break(|n| n * 2).break_value().unwrap_or(0),
        ]
    } => [20, 1, 2, 14]);
}

#[test]
fn results_have_their_methods() {
    agree!((n: i32 = 3) -> [[i32; 16]; 2] {
        [Ok(n), Err(-n)].map(|mut result: Result<i32, i32>| {
            let mut seen = 0;
            result.iter_mut().for_each(|value| *value += 1);
            [
                result.is_ok() as i32 + 2 * result.is_err() as i32 + 4 * result.is_ok_and(|n| n > 3) as i32,
                result.ok().unwrap_or(7) * result.err().unwrap_or(11),
                result.as_ref().copied().unwrap_or_default(),
                result.as_mut().cloned().unwrap_or(5),
                result.map(|n| n * 2).unwrap_or_else(|n| n * 3),
                result.map_or_else(|n| n - 1, |n| n + 1),
                result.and(Ok(9)).or(Err::<_, i32>(8)).unwrap_or_else(|n| n),
                result.and_then(|n| Err::<i32, _>(n + 1)).or_else(|n| Ok::<_, ()>(n * 5)).unwrap(),
                result.inspect(|n| seen += n).inspect_err(|n| seen -= 2 * n).into_iter().sum::<i32>() + seen,
                result.map(Some).transpose().map_or(0, |result| result.unwrap_or(1)),
                Some(result).transpose().map_or(2, |value| value.unwrap_or(1)),
                result.ok().ok_or(4).unwrap_or_else(|n| n),
                result.err().ok_or_else(|| n * n).unwrap_or_else(|n| n),
                (result < Ok(5)) as i32 + 2 * (result == Err(-3)) as i32,
                [result, Ok(2)].into_iter().sum::<Result<i32, i32>>().unwrap_or_else(|n| n),
                [result.ok(), Some(2)].into_iter().product::<Option<i32>>().unwrap_or(-1),
            ]
        })
    });
    agree!((n: u32 = 3) -> u8 { quarter(n).unwrap() } => fault Panic);
    agree!((n: u32 = 4) -> u32 { quarter(n).expect_err("a multiple of four"); n } => fault Panic);
}

#[test]
fn options_have_their_methods() {
    agree!((n: u32 = 3) -> [[u32; 9]; 2] {
        [Some(n), None].map(|option| {
            let (mut a, mut b, mut c, mut d) = (option, option, option, option);
            *a.get_or_insert(7) += 1;
            *b.get_or_insert_default() += 2;
            *c.insert(4) += n;
            d.as_mut_slice().fill(6);
            let (first, second) = option.map(|n| (n, n + 1)).unzip();
            [
                a.unwrap(),
                b.unwrap(),
                c.take_if(|n| *n > 5).unwrap_or(0) + c.unwrap_or(100),
                d.unwrap_or(0),
                option.as_slice().len() as u32,
                option.iter().chain(&a).rev().fold(0, |digits, n| digits * 10 + n),
                Some(option).flatten().unwrap_or(1),
                first.unwrap_or(0) * second.unwrap_or(0),
                b.as_mut().as_deref().map_or(0, |n| n + 1),
            ]
        })
    });
}

#[test]
fn integers_convert_only_if_they_fit() {
    agree!((n: i64 = 128) -> [[i64; 5]; 6] {
        [n - 1, n, -n, -n - 1, n << 25, i64::MIN].map(|n| {
            [
                i8::try_from(n).map_or(7, i64::from),
                u8::try_from(n).map_or(7, i64::from),
                u32::try_from(n).map_or(7, i64::from),
                i64::try_from(n as u64).unwrap_or(7),
                usize::try_from(n as i16).map_or(7, |n| n as i64),
            ]
        })
    });
}

#[test]
fn slices_become_arrays_of_their_own_length() {
    agree!((len: usize = 2) -> [u8; 4] {
        let mut bytes = [1u8, 2, 3, 4];
        let pair: &mut [u8; 2] = (&mut bytes[1..][..len]).try_into().unwrap();
        pair[1] = 9;
        let copy: [u8; 2] = bytes[len..].try_into().unwrap();
        let (a, b) = copy.into();
        [a, b, <&[u8; 3]>::try_from(&bytes[..len]).is_err() as u8, bytes[2]]
    } => [9, 4, 1, 9]);
}
