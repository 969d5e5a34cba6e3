//! References, slices, options and the parameters of kernels.

mod arguments;
mod options;
mod references;
mod results;
mod slice_methods;
mod slices;
mod wrappers;
