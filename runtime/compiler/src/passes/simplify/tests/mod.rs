//! Compares random kernels before and after simplifying, and pins the results for common shapes.

mod invalid;
mod naive;
mod random;
mod reference;
mod shapes;

use super::run_first;
use crate::ir::*;
use crate::verify::verify;

fn simplified(mut kernel: Kernel) -> Kernel {
    run_first(&mut kernel).unwrap();
    verify(&kernel).unwrap_or_else(|why| panic!("{why}\n{kernel}"));
    kernel
}

fn compare(seeds: std::ops::Range<u64>) {
    for seed in seeds {
        let before = random::kernel(seed);
        assert_eq!(verify(&before), Ok(()), "seed {seed}");
        let mut after = simplified(before.clone());
        super::dissolve_arrays(&mut after);
        assert_eq!(verify(&after), Ok(()), "seed {seed}");
        for (a, b) in [(0, 0), (0, 1), (1, 0), (2, 2), (3, 1), (1, 200), (u64::MAX, 2), (128, u64::MAX)] {
            let (expected, actual) = (reference::run(&before, a, b), reference::run(&after, a, b));
            assert_eq!(expected, actual, "seed {seed}, a = {a}, b = {b}\n{before}\n{after}");
        }
        let mut again = after;
        let unsettled = super::forward::run(&mut again) || super::structure::run(&mut again);
        assert!(!unsettled, "seed {seed} does not settle\n{again}");
    }
}

#[test]
fn random_kernels_keep_their_meaning() {
    let scale = std::env::var("WARPSMITH_TEST_SCALE").map_or(Ok(1), |text| text.parse::<u64>());
    compare(0..300 * scale.expect("WARPSMITH_TEST_SCALE must be a whole number"));
}
