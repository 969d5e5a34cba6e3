//! Calls of `#[device] macro_rules!`. rustc expands those of the plain function, so `agree!` compares ours with its.

use warpsmith::prelude::*;
use warpsmith::{FaultKind, Result};
use warpsmith_tests::exported::clamped_sum;
use warpsmith_tests::{agree, stream};

// ANCHOR: marked
#[device]
macro_rules! horner {
    ($x:expr; $last:expr) => { $last };
    ($x:expr; $first:expr, $($rest:expr),+) => { $first + $x * horner!($x; $($rest),+) };
}

#[kernel]
fn cubic(values: &mut [f32]) {
    let i = global_idx().x;
    values[i] = horner!(values[i] - 1.0; 1.0, 2.0, 0.0, 4.0);
}
// ANCHOR_END: marked

#[test]
fn a_kernel_calls_a_recursive_macro() -> Result<()> {
    let stream = stream();
    let mut values = stream.upload(&[1.0, 3.0])?;
    stream.launch(1, 2, cubic(&mut values))?;
    assert_eq!(stream.download(&values)?, [1.0, horner!(2.0; 1.0, 2.0, 0.0, 4.0)]);
    Ok(())
}

#[device]
macro_rules! square {
    ($x:expr) => {
        $x * $x
    };
}

#[device]
macro_rules! small {
    () => {
        0 | 1
    };
    ($name:ident) => {
        $name @ 2..=9
    };
}

#[device]
macro_rules! pair {
    (type $t:ty) => {
        ($t, $t)
    };
    ($a:pat, $b:pat) => {
        ($a, $b)
    };
}

#[device]
macro_rules! declare {
    ($($name:ident $(: $t:ty)? = $value:expr),* $(,)?) => { $(let $name $(: $t)? = $value;)* };
}

#[device]
macro_rules! run {
    ($($statement:stmt);* => $($block:block)*) => { $($statement)* $($block)* };
}

#[device]
macro_rules! fold {
    ($op:tt $start:literal $([$($x:expr),*])*) => { [$($start $($op $x)*),*] };
}

#[device]
macro_rules! repeat {
    ($i:ident < $n:literal, $body:expr) => {
        #[unroll]
        for $i in 0..$n {
            $body
        }
    };
}

mod paths {
    #[warpsmith::device]
    macro_rules! negated {
        ($x:expr) => {
            -$x
        };
    }
    pub(super) use negated;
}

#[device]
fn difference(pair!(a, b): pair!(type i32)) -> i32 {
    a - b
}

#[test]
fn every_position() {
    agree!((a: i32 = 3) -> [i32; 9] {
        declare!(b = a + 1, c: i32 = square!(square!(b - 2)),);
        let pair!(d, mut e): pair!(type i32) = (100 / square!(a - 1), paths::negated!(a - 5).pow(3));
        run!(let f = 2; e += f => { e *= 2; } { e += 1; });
        let kind = match a {
            small!() => 0,
            small!(n) if n > square!(1) => n,
            _ => -1,
        };
        assert!(square!(a + 1) == 16 && matches!(square!(a), small!(_n)), "{}", square!(b));
        let [g, h] = fold!(<< 1 [a, 1 + 1] []);
        let mut sum = 0;
        repeat!(i < 4, sum += i * a);
        [c, d, e, kind, g, h, sum, difference((a, 1)), clamped_sum!(a, 20, 300)]
    } => [16, 25, 21, 3, 32, 1, 18, 2, 127]);
}

#[device]
macro_rules! nest {
    ([] $($seen:expr),*) => { 0 $(+ $seen)* };
    ([$first:literal $($rest:tt)*] $($seen:expr),*) => {{
        let t = $first;
        nest!([$($rest)*] $($seen,)* t)
    }};
}

#[device]
macro_rules! twice {
    ($body:block) => {
        'outer: for _ in 0..2 {
            if false {
                break 'outer;
            }
            $body
        }
    };
}

#[device]
macro_rules! shadow {
    ($out:ident) => {
        let t = 1000;
        $out += t;
    };
}

#[device]
macro_rules! sort_of {
    ($x:ident) => {
        1
    };
    ($x:literal) => {
        2
    };
    ($x:ty) => {
        3
    };
    ($x:expr) => {
        4
    };
}

#[device]
macro_rules! forwarded {
    ($e:expr, $t:ty, $tree:tt) => {
        sort_of!($e) * 100 + sort_of!($t) * 10 + sort_of!($tree)
    };
}

#[device]
macro_rules! here {
    () => {
        line!()
    };
}

#[test]
fn hygiene_and_the_choice_of_rule_are_rusts() {
    agree!((t: u32 = 7) -> [u32; 5] {
        let mut total = 0;
        shadow!(total);
        total += t;
        let mut turns = 0;
        'outer: for _ in 0..3 {
            twice!({
                turns += 1;
                if turns == 3 {
                    break 'outer;
                }
            });
        }
        [nest!([1 20 300] t), total, turns, forwarded!(t, u8, t), forwarded!(5, Option<Option<u8>>, [u8; 1])]
    } => [328, 1007, 3, 431, 233]);
}

#[test]
fn a_macro_in_a_function_uses_its_variables() {
    agree!((a: u32 = 3) -> [u32; 3] {
        let mut total = 1;
        macro_rules! square {
            () => {
                let t = total + a;
                total = t * t;
            };
        }
        let t = 5;
        square!();
        for total in 0..2 {
            assert!(total < t);
        }
        square!();
        [total, t, horner!(a; 1, 2)]
    } => [361, 5, 7]);
}

#[device]
macro_rules! require {
    ($value:expr, $limit:literal) => {
        let t = $value;
        assert!(t < $limit, "{} is {t}", stringify!($value));
    };
}

#[test]
fn a_message_names_the_macros_own_variable() {
    let fault = agree!((t: u32 = 7) -> u32 {
        require!(t + 1, 8);
        t
    } => fault Panic);
    assert!(fault.to_string().contains("t + 1 is 8"), "{fault}");
}

#[device]
macro_rules! element {
    ($values:ident, $i:expr) => {
        $values[$i]
    };
}
const LINE_OF_INDEX: u32 = line!() - 3;

#[kernel]
fn located(out: &mut [u32], i: usize) {
    element!(out, i) = here!();
}
const LINE_OF_CALL: u32 = line!() - 2;

#[test]
fn lines_are_those_of_the_source() -> Result<()> {
    let stream = stream();
    let mut out = stream.upload(&[9])?;
    stream.launch(1, 1, located(&mut out, 0))?;
    assert_eq!(stream.download(&out)?, [LINE_OF_CALL]);
    stream.launch(1, 1, located(&mut out, 1))?;
    let error = stream.download(&out).unwrap_err();
    let fault = error.fault().unwrap();
    assert_eq!((fault.kind(), fault.line()), (FaultKind::OutOfBounds, LINE_OF_INDEX));
    Ok(())
}

#[device]
macro_rules! step {
    ($a:ident $b:ident) => {
        let t = $a ^ ($b >> 3);
        $a = $b;
        $b = t ^ (t << 5);
    };
}

#[device]
macro_rules! four_times {
    ([] $($call:tt)*) => { $($call)*; };
    ([$_first:tt $($rest:tt)*] $($call:tt)*) => {
        four_times!([$($rest)*] $($call)*);
        four_times!([$($rest)*] $($call)*);
        four_times!([$($rest)*] $($call)*);
        four_times!([$($rest)*] $($call)*);
    };
}

#[test]
fn hundreds_of_calls_fit_the_default_recursion_limit() {
    agree!((a: u32 = 0x1234_5678, b: u32 = 0x9abc_def1) -> [u32; 2] {
        let (mut a, mut b) = (a, b);
        four_times!([* * * *] step!(a b));
        [a, b]
    });
}

#[device]
macro_rules! getters {
    ($($name:ident = $index:tt),*) => { $(fn $name(&self) -> u32 { square!(self.$index + 1) })* };
}

#[device]
macro_rules! required {
    ($name:ident) => {
        fn $name(&self) -> u32;
    };
}

#[derive(DeviceType)]
struct Sides<T>(u32, u32, T);

#[device]
impl<T> Sides<T> {
    getters!(first = 0);
    #[cfg(false)]
    absent!();
}

#[device]
trait Second {
    required!(second);

    fn fourth_power(&self) -> u32 {
        square!(self.second())
    }
}

#[device]
impl<T> Second for Sides<T> {
    getters!(second = 1);
}

#[device]
impl Second for u32 {
    fn second(&self) -> u32 {
        square!(*self)
    }
}

#[device]
impl std::ops::Neg for Sides<u8> {
    type Output = u32;

    fn neg(self) -> u32 {
        square!(self.0)
    }
}

#[test]
fn macros_make_methods_and_methods_call_macros() {
    agree!((a: u32 = 2) -> [u32; 5] {
        let sides = Sides(a, a + 1, 0u8);
        [sides.first(), sides.second(), sides.fourth_power(), a.fourth_power(), -sides]
    } => [9, 16, 256, 16, 4]);
}

#[device]
fn squares(n: u32) -> impl Iterator<Item = u32> {
    (0..n).map(|i| square!(i + 1))
}

#[device]
fn squared(f: impl Fn(u32) -> u32) -> u32 {
    square!(f(1))
}

#[test]
fn functions_with_impl_trait_call_macros() {
    agree!((a: u32 = 3) -> [u32; 2] { [squares(a).sum(), squared(|x| x + a)] } => [14, 16]);
}
