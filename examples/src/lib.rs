//! Kernels that the benchmark times on a GPU and the tests run on either back end.

pub mod collectives;
pub mod plain;
pub mod transpose;
