//! Kernels, functions and types that `macro_rules!` makes.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::{agree, stream};

macro_rules! map_kernel {
    ($name:ident, $slice:ty, |$x:ident| $body:expr) => {
        #[kernel]
        fn $name(data: $slice) {
            let x = 2;
            let $x = data[thread_idx().x];
            data[thread_idx().x] = $body * x;
        }
    };
}

map_kernel!(shifted, &mut [i32], |x| x + 1);
map_kernel!(negated, &mut [i32], |data| -data);

#[test]
fn arguments_keep_their_grouping_and_hygiene() -> Result<()> {
    let stream = stream();
    let mut data = stream.upload(&[10, 20])?;
    stream.launch(1, 2, shifted(&mut data))?;
    stream.launch(1, 2, negated(&mut data))?;
    assert_eq!(stream.download(&data)?, [-44, -84]);
    Ok(())
}

macro_rules! fragments {
    ($e:expr, $negative:literal, $choice:expr, $pattern:pat, $function:path, $f:expr, $binding:stmt, $block:block) => {
        agree!((a: i32 = 2) -> [i32; 7] {
            let hit = match a {
                n @ $pattern => n,
                _ => 0,
            };
            $binding;
            assert!($e * 2 == 6 && $block + 1 == 2);
            let product = $choice * 3;
            [$e * a, $negative.pow(2), product, hit, $function(a, 1), $f(a), [0; $e * 2].len() as i32]
        } => [6, 9, 3, 2, 1, 4, 6])
    };
}

#[test]
fn every_kind_of_fragment() {
    fragments!(1 + 2, -3i32, if true { 1 } else { 2 }, 2 | 7, i32::min, |x| x * 2, let _unused = 1, { 1 });
}

macro_rules! nested_loops {
    ($label:lifetime, $jump:stmt) => {
        agree!((n: u32 = 3) -> u32 {
            let mut count = 0;
            $label: for _ in 0..n {
                'outer: for i in 0..n {
                    count += 1;
                    if i == 1 {
                        $jump
                    }
                    if i == 2 {
                        break 'outer;
                    }
                }
            }
            count
        } => 2)
    };
}

#[test]
fn labels_are_hygienic() {
    nested_loops!('outer, break 'outer);
}

macro_rules! vector {
    ($name:ident: $ty:ty, $($field:ident)*; $trait:ident $method:ident $op:tt) => {
        #[derive(Clone, Copy, Debug, DeviceType)]
        struct $name { $($field: $ty),* }

        #[device]
        impl std::ops::$trait for $name {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self { $($field: self.$field $op other.$field + <$ty>::from(1u8)),* }
            }
        }
    };
}

vector!(Pair: u32, x y; Mul mul *);

#[test]
fn types_and_impls() {
    agree!((a: Pair = Pair { x: 2, y: 3 }) -> Pair { a * a } => Pair { x: 5, y: 10 });
}
