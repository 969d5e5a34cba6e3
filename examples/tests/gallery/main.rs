//! The gallery's kernels against the CPU, at awkward sizes and on views that are not aligned.

mod histogram;
mod product;
mod rows;
mod scan;
mod sum;
mod tiles;
mod transpose;
