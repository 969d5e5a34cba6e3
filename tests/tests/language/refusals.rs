//! What only lowering can see is refused by the first plan or launch, and ordinary long code is not.

use warpsmith::prelude::*;
use warpsmith::{Call, Result};
use warpsmith_tests::{agree, stream};

/// Checks that a plan and a launch both fail, with `expected` and a test's file in the text.
#[track_caller]
pub fn assert_refused(call: Call<'_>, expected: &str) {
    let planned = call.plan(1, 1).expect_err("the plan is refused").to_string();
    let launched = stream().launch(1, 1, call).unwrap_err().to_string();
    assert_eq!(planned, launched);
    assert!(launched.contains(expected) && launched.contains("tests/language/"), "{launched}");
}

/// Checks the refusal of a kernel with this body.
macro_rules! refused {
    (|$x:ident| $body:expr, $expected:expr) => {{
        #[kernel]
        fn subject(out: &mut u32, $x: u32) {
            *out = $body;
        }

        crate::refusals::assert_refused(subject(&mut warpsmith_tests::stream().zeros(1).unwrap(), 3), $expected);
    }};
}
pub(crate) use refused;

#[test]
fn direct_recursion_is_named() {
    #[device]
    fn factorial(n: u32) -> u32 {
        if n == 0 { 1 } else { n * factorial(n - 1) }
    }

    refused!(|x| factorial(x), "`factorial` calls `factorial`; write a loop");
}

#[test]
fn mutual_recursion_is_named() {
    #[device]
    fn even(n: u32) -> bool {
        n == 0 || odd(n - 1)
    }

    #[device]
    fn odd(n: u32) -> bool {
        n != 0 && even(n - 1)
    }

    refused!(|x| even(x) as u32, "`even` calls `odd` calls `even`");
}

#[device]
fn apply(x: u32, f: impl Fn(u32) -> u32) -> u32 {
    f(x)
}

#[test]
fn recursion_through_a_closure_is_named() {
    #[device]
    fn descend(n: u32) -> u32 {
        if n == 0 { 0 } else { apply(n, |n| descend(n - 1)) }
    }

    refused!(|x| descend(x), "`descend` calls `apply` calls `descend`");
}

#[test]
fn generic_recursion_is_named() {
    #[device]
    fn gcd<T: Integer>(a: T, b: T) -> T {
        if b == T::ZERO { a } else { gcd(b, a % b) }
    }

    refused!(|x| gcd(x, 12), "`gcd` calls `gcd`");
}

#[test]
fn a_function_in_its_own_closure_argument_is_not_recursion() {
    agree!((x: u32 = 3) -> u32 { apply(x, |x| apply(x + 1, |x| x * 2)) } => 8);
}

/// Defines each function as `$body`, in which `$next` is the function after it.
macro_rules! chain {
    (|$x:ident, $next:ident| $body:block $last:ident) => {
        #[device]
        fn $last($x: u32) -> u32 {
            $x ^ ($x >> 1)
        }
    };
    (|$x:ident, $next:ident| $body:block $name:ident $callee:ident $($rest:ident)*) => {
        #[device]
        fn $name($x: u32) -> u32 {
            use $callee as $next;
            let result = $body;
            result ^ 1
        }
        chain!(|$x, $next| $body $callee $($rest)*);
    };
}

#[test]
fn exponential_inlining_is_refused() {
    chain!(|x, next| { let y = next(next(x)); next(next(y)) } a b c d e f g h i j k l m n o p);
    refused!(|x| a(x), "operations, which is the limit");
}

#[test]
fn deep_inlining_is_refused() {
    chain!(|x, next| {
        let mut sum = 0;
        for _ in 0..x { for _ in 0..x { for _ in 0..x { for _ in 0..x { for _ in 0..x { for _ in 0..x {
        for _ in 0..x { for _ in 0..x { for _ in 0..x { for _ in 0..x { sum ^= next(x) } } } } } } } } } }
        sum
    } a b c d e f g h i j k l m n o p);
    refused!(|x| a(x), "nested past the limit");
}

#[test]
fn a_huge_local_array_is_refused() {
    #[device]
    fn scratch(x: u32) -> u32 {
        let mut table = [0; 1 << 28];
        table[x as usize] = x;
        table[x as usize / 2]
    }

    refused!(|x| scratch(x), "bytes of local memory per thread");
}

#[test]
fn huge_constants_are_refused() {
    static TABLE: [u8; (4 << 20) + 1] = [1; (4 << 20) + 1];
    static PARTS: [&[u8]; 2] = [&[1], &TABLE];
    static LOW: &[u8] = TABLE.split_at(3 << 20).0;
    static HIGH: &[u8] = TABLE.split_at(2 << 20).0;

    let limit = "more than 4194304 numbers, which is the limit";
    refused!(|x| TABLE[x as usize].into(), limit);
    refused!(|x| PARTS[x as usize][0].into(), limit);
    refused!(|x| (LOW[x as usize] + HIGH[x as usize]).into(), limit);
}

#[test]
fn a_message_with_too_many_numbers_is_refused() {
    refused!(|x| if x > 5 { panic!("{:?}", [x; 100]) } else { x }, "a message can show at most");
}

#[test]
fn ordinary_long_code_is_accepted() -> Result<()> {
    macro_rules! long_kernel {
        ($($n:literal)*) => {
            $(#[doc = "Ten lines"] #[doc = "of"] #[doc = "text"] #[doc = "for"] #[doc = "each"] #[doc = "arm"]
            #[doc = "of"] #[doc = "the"] #[doc = "chain"] #[doc = stringify!($n)])*
            #[kernel]
            fn long(values: &mut [u32]) {
                $(if values[0] + 1 > $n && values[0] * 2 <= 2 * $n { values[1] = $n; } else)* { values[1] = 0; }
                $(values[2] += $n; values[2] ^= 1; if values[0] == $n { values[3] += 1; } values[2] ^= 1;)*
            }
        };
    }
    long_kernel!(
        2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
        32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61
    );

    let stream = stream();
    let mut values = stream.upload(&[59, 0, 0, 0])?;
    stream.launch(1, 1, long(&mut values))?;
    assert_eq!(stream.download(&values)?, [59, 59, (2..=61).sum(), 1]);
    Ok(())
}
