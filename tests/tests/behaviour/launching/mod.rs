//! Launching a kernel: its shape, the limits that it must keep to, and choosing among launches.

mod cuda_c;
mod launch_shapes;
mod limits;
mod tuning;
