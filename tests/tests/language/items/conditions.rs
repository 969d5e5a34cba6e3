//! `#[cfg]` and `#[cfg_attr]` inside device code.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::{agree, stream};

// ANCHOR: conditions
#[kernel]
fn count(out: &mut [u32], #[cfg(test)] start: u32, #[cfg(not(test))] log: &mut [u32]) {
    #[cfg(test)]
    let mut total = start;
    #[cfg(not(test))]
    let mut total = log[0];
    #[cfg_attr(not(debug_assertions), unroll)]
    for i in 0..4 {
        total += i;
    }
    out[0] = total;
}
// ANCHOR_END: conditions

#[test]
fn a_kernel_has_only_the_parameters_that_hold() -> Result<()> {
    let stream = stream();
    let mut out = stream.zeros(1)?;
    stream.launch(1, 1, count(&mut out, 10))?;
    assert_eq!(stream.download(&out)?, [16]);
    Ok(())
}

#[derive(DeviceType)]
struct Partial {
    kept: u32,
    #[cfg(false)]
    dropped: u32,
}

#[device]
impl Partial {
    fn plus(&self, #[cfg(false)] dropped: u32, #[cfg(true)] kept: u32) -> u32 {
        #[cfg(false)]
        {
            dropped
        }
        #[cfg(true)]
        {
            self.kept + kept
        }
    }
}

#[device]
macro_rules! add_if {
    ($total:ident: $($predicate:meta => $value:expr),*) => {$(
        #[cfg($predicate)]
        #[cfg_attr($predicate, unroll)]
        for _ in 0..2 {
            $total += $value;
        }
    )*};
}

#[test]
fn every_position() {
    agree!((a: u32 = 3) -> [u32; 6] {
        let mut total = 0;
        #[cfg(false)]
        absent!(Vec::new());
        #[cfg_attr(true, cfg_attr(test, allow(unused), cfg(false)))]
        let a = "dropped";
        add_if!(total: test => a, not(test) => 100, all(test, true) => 10);
        let arm = match a {
            #[cfg(false)]
            3 => 0,
            #[cfg(test)]
            3 => 1,
            _ => 2,
        };
        let partial = Partial { #[cfg(true)] kept: a, #[cfg(false)] dropped: 0 };
        let Partial { kept, #[cfg(false)] dropped } = partial;
        let (only,) = (#[cfg(false)] 1, a);
        let next = |#[cfg(false)] dropped: u32, x: u32| x + 1;
        assert!([#[cfg(false)] 0, 1][0] == 1);
        [#[cfg(false)] 9, total, arm, kept, only, next(#[cfg(false)] 0, a), #[cfg(test)] partial.plus(#[cfg(false)] 0, 5)]
    } => [26, 1, 3, 3, 4, 8]);
}

/// Doubles a list of predicates for each `*`, and then makes a function that counts those that hold.
macro_rules! counter {
    ([] $(($($predicate:tt)*))*) => {
        #[device]
        fn holding(mut count: u32) -> u32 {
            $(#[cfg($($predicate)*)] { count += 1; })*
            count
        }
    };
    ([* $($rest:tt)*] $($predicate:tt)*) => { counter!([$($rest)*] $((all $predicate) (not $predicate))*); };
}

counter!([* * * * * * * *] (test));

#[test]
fn hundreds_of_predicates_fit_the_default_recursion_limit() {
    agree!((start: u32 = 0) -> u32 { holding(start) } => 128);
}
