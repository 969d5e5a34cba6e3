//! A loop runs all its passes when it tests a sum or difference of its counter for overflow, which NVRTC can get wrong.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::stream;

const PASSES: usize = 5;

macro_rules! cases {
    ($($name:ident: $ty:ty, |$a:ident, $i:ident| $checked:expr;)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            #[kernel]
            fn count($a: $ty, end: $ty, out: &mut [$ty]) {
                for $i in 0..end {
                    let Some(result) = $checked else { return };
                    out[$i as usize] = result;
                }
            }

            let stream = stream();
            for $a in [0, 100, <$ty>::MAX - 2, <$ty>::MIN + 2] {
                let mut out = stream.upload(&[7; PASSES])?;
                stream.launch(1, 1, count($a, PASSES as $ty, &mut out))?;
                let mut expected: Vec<$ty> = (0..PASSES as $ty).map_while(|$i| $checked).collect();
                expected.resize(PASSES, 7);
                assert_eq!(stream.download(&out)?, expected, "from {}", $a);
            }
            Ok(())
        }
    )*};
}

cases! {
    usize_plus_counter: usize, |a, i| a.checked_add(i);
    counter_plus_usize: usize, |a, i| i.checked_add(a);
    usize_minus_counter: usize, |a, i| a.checked_sub(i);
    u32_plus_counter: u32, |a, i| a.checked_add(i);
    counter_plus_u32: u32, |a, i| i.checked_add(a);
    u8_plus_counter: u8, |a, i| a.checked_add(i);
    i16_minus_counter: i16, |a, i| a.checked_sub(i);
    i32_plus_counter: i32, |a, i| a.checked_add(i);
    counter_minus_i32: i32, |a, i| i.checked_sub(a);
    i64_plus_counter: i64, |a, i| a.checked_add(i);
    i64_minus_counter: i64, |a, i| a.checked_sub(i);
    u32_carry_by_hand: u32, |a, i| Some(a.wrapping_add(i)).filter(|&sum| sum >= a);
    usize_carry_by_hand: usize, |a, i| Some(a.wrapping_add(2 * i)).filter(|&sum| a <= sum);
    u64_borrow_by_hand: u64, |a, i| Some(a.wrapping_sub(3 * i)).filter(|&rest| rest <= a);
    i32_overflow_by_hand: i32, |a, i| Some(a.wrapping_add(i)).filter(|&sum| sum >= a);
    u8_carry_by_hand: u8, |a, i| Some(a.wrapping_add(i)).filter(|&sum| sum >= a);
    u32_greater_of_the_two: u32, |a, i| Some(a.wrapping_add(i).max(a));
    usize_saturating: usize, |a, i| Some(a.wrapping_sub(3 * i).saturating_sub(a));
}
