//! The one list of kernels, from which the tests, the benchmark and the book's figures take their cases.

use super::workload::Case;
use super::*;

/// A line for each kernel's folder, in the order of the book's tables.
const KERNELS: &[&[Case]] = &[
    plain::vector_add::cases::ALL,
    plain::dot::cases::ALL,
    plain::tree_sum::cases::ALL,
    plain::histogram::cases::ALL,
    plain::product::cases::ALL,
    plain::transpose::cases::ALL,
    plain::image::cases::ALL,
    plain::nbody::cases::ALL,
    plain::montgomery::cases::ALL,
    plain::bitonic::cases::ALL,
    plain::sparse::cases::ALL,
    plain::collectives::cases::ALL,
    sum::cases::ALL,
    scan::cases::ALL,
    histogram::cases::ALL,
    transpose::cases::ALL,
    softmax::cases::ALL,
    layer_norm::cases::ALL,
    product::cases::ALL,
];

pub fn cases() -> impl Iterator<Item = &'static Case> {
    KERNELS.iter().copied().flatten()
}
