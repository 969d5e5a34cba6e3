//! Random inputs, fresh in every run, and checks of an output against the CPU's result. NaN passes no check.

use std::fmt::Debug;

use crate::Result;

/// Uniform in `0.0..1.0`.
pub fn random_floats(n: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::new();
    (0..n).map(|_| rng.f32()).collect()
}

pub fn random_words(n: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::new();
    (0..n).map(|_| rng.u32(..)).collect()
}

pub fn exactly<T: PartialEq + Debug>(expected: Vec<T>) -> impl Fn(&[T]) -> Result<()> {
    move |found| check(found, &expected, |found, expected| found == expected)
}

/// Each item is within the relative `tolerance` of a reference in higher precision.
pub fn near(expected: Vec<f64>, tolerance: f64) -> impl Fn(&[f32]) -> Result<()> {
    move |found| {
        check(found, &expected, |&found, expected| (f64::from(found) - expected).abs() <= tolerance * expected.abs())
    }
}

fn check<T: Debug, U: Debug>(found: &[T], expected: &[U], agree: impl Fn(&T, &U) -> bool) -> Result<()> {
    if found.len() != expected.len() {
        return Err(format!("{} items, expected {}", found.len(), expected.len()).into());
    }
    match found.iter().zip(expected).position(|(found, expected)| !agree(found, expected)) {
        Some(i) => Err(format!("item {i} is {:?}, expected {:?}", found[i], expected[i]).into()),
        None => Ok(()),
    }
}
