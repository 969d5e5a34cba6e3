//! `Wrapping`, `Saturating` and `NonZero`, against std's.
#![allow(clippy::all, reason = "each form is there to be tested")]

use std::num::{NonZero, NonZeroI128, NonZeroU8, NonZeroU32, Saturating, Wrapping};

use warpsmith::prelude::*;
use warpsmith_tests::grid::Flat;
use warpsmith_tests::{agree, grid, stream};

use super::samples::samples;

macro_rules! wrapping_and_saturating {
    ($($ty:ident: $a:ident [$($own:expr),*];)*) => {$({
        use {Saturating as S, Wrapping as W};
        grid!(samples::<$ty>(), |$a, b: $ty| [
            (((W($a) + W(b)).0, (W($a) - &W(b)).0), ((&W($a) * W(b)).0, ((-W($a)).0, (!&W($a)).0))),
            (W($a) / W(b)).0, (W($a) % W(b)).0, ((W($a) << b as usize).0, (W($a) >> b as usize).0),
            ((W($a) & W(b) | W(3) ^ W($a)).0, W($a).reverse_bits().0),
            { let mut w = W($a); w += W(b); w *= b; w -= &W(7); w ^= $a; w <<= 9; let W(inner) = w; inner },
            ((W($a) < W(b), W($a) == W(b)), (W($a).max(W(b)).0, S($a).cmp(&S(b)) as i8)),
            (((S($a) + S(b)).0, (S($a) - S(b)).0), ((S($a) * S(b)).0, (!S($a) & S(b)).0)), (S($a) / S(b)).0, (S($a) % S(b)).0,
            { let mut s = S($a); s += b; s *= S(2); s -= &S(b); s.0 },
            ((S($a).count_ones(), S($a).count_zeros()), (S($a).leading_zeros(), S($a).trailing_zeros())),
            ((S($a).rotate_left(b as u32).0, S($a).rotate_right(b as u32).0), (S($a).reverse_bits().0, S($a).pow(b as u32).0)),
            ((S($a).swap_bytes().0, (S($a).to_be().0, S($a).to_le().0)), (S::<$ty>::from_be(S($a)).0, S::<$ty>::from_le(S($a)).0)),
            ([W($a), W(b)].iter().sum::<W<$ty>>().0, [W($a), W(b), W(3)].into_iter().product::<W<$ty>>().0),
            $($own),*
        ]);
    })*};
}

#[test]
fn operators_wrap_or_saturate() {
    wrapping_and_saturating! {
        i16: a [((-S(a)).0, (S(a).abs().0, S(a).signum().0)), (S(a).is_positive(), S(a).is_negative())];
        u32: a [S(a).is_power_of_two()];
        i128: a [(-S(a)).0];
    }
}

macro_rules! nonzero {
    ($($ty:ident: |$a:ident, $b:ident, $n:ident, $m:ident| [$($own:expr),* $(,)?];)*) => {$(
        grid!(samples::<$ty>(), |$a, $b: $ty| [$(
            match (NonZero::new($a), NonZero::<$ty>::new($b)) {
                (Some($n), Some($m)) => { let _ = ($n, $m); Some($own) }
                _ => None,
            }
        ),*]);
    )*};
}

#[test]
fn nonzero_integers() {
    nonzero! {
        u8: |a, b, n, m| [
            ((a / m, a % m), ((n | m).get(), ((n | b).get(), (a | m).get()))), { let mut c = n; c |= b; c.get() },
            ((n < m, n == m), (n.min(m).get(), matches!(n, NonZeroU8::MAX))),
            (u8::from(n), (NonZeroU32::from(n).get(), NonZeroI128::from(m).get())),
            ((n.leading_zeros(), n.trailing_zeros()), (n.count_ones().get(), (n.ilog2(), n.ilog10()))),
            (n.checked_add(b).map(NonZero::get), (n.saturating_add(b).get(), n.cast_signed().get())),
            (n.checked_mul(m).map(NonZero::get), (n.saturating_mul(m).get(), n.midpoint(m).get())),
            (n.checked_pow(b as u32).map(NonZero::get), (n.saturating_pow(b as u32).get(), n.isqrt().get())),
            (n.checked_next_power_of_two().map(NonZero::get), n.is_power_of_two()),
            // SAFETY: it is odd.
            unsafe { NonZeroU8::new_unchecked(a | 1) }.get(),
        ];
        i128: |a, b, n, m| [
            (-n).get(), n.abs().get(), (n.is_positive(), (n.is_negative(), n >= m)),
            ((n.checked_abs().map(NonZero::get), n.overflowing_abs().1), (n.saturating_abs().get(), n.wrapping_abs().get())),
            ((n.checked_neg().map(NonZero::get), n.overflowing_neg().1), (n.saturating_neg().get(), n.wrapping_neg().get())),
            (n.unsigned_abs().get(), n.cast_unsigned().get()),
            (NonZeroU8::try_from(n).ok().map(NonZero::get), NonZeroI128::try_from(a & b).is_ok()),
            (NonZero::<u128>::try_from(n).is_ok(), (u64::try_from(a).ok(), u128::try_from(a).ok())),
        ];
    }
}

#[rustversion::since(1.92)]
#[test]
fn nonzero_division_rounds_up_and_totals_saturate() {
    agree!((a: u8 = 200) -> [u8; 2] {
        let items = [Saturating(a); 2];
        [items.iter().sum::<Saturating<u8>>().0, items.into_iter().product::<Saturating<u8>>().0]
    } => [255; 2]);
    agree!((a: NonZeroU32 = NonZeroU32::MAX) -> u32 { a.div_ceil(a.isqrt()).get() } => 65_537);
}

#[test]
fn they_are_stored_passed_and_printed() -> warpsmith::Result<()> {
    // ANCHOR: wrapping
    #[kernel]
    fn advance(states: &mut [Wrapping<u64>], dice: &mut [u64], sides: NonZero<u64>) {
        let i = global_idx().x;
        states[i] = states[i] * Wrapping(6_364_136_223_846_793_005) + Wrapping(1);
        dice[i] = (states[i].0 >> 32) % sides;
    }
    // ANCHOR_END: wrapping

    let stream = stream();
    let (mut states, mut dice) = (stream.upload(&[Wrapping(u64::MAX)])?, stream.zeros::<u64>(1)?);
    stream.launch(1, 1, advance(&mut states, &mut dice, NonZero::new(6).unwrap()))?;
    let expected = Wrapping(1u64) - Wrapping(6_364_136_223_846_793_005);
    assert_eq!((stream.download(&states)?[0], stream.download(&dice)?[0]), (expected, (expected.0 >> 32) % 6));

    let fault = agree!((a: u8 = 0) -> u8 { panic!("{:?} {:?} {}", NonZero::new(a), Saturating(a), NonZeroU8::MIN) } => fault Panic);
    assert!(fault.to_string().contains("None 0 1"), "{fault}");
    Ok(())
}
