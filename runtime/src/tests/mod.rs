//! Tests of the compiler that need the simulator, g++ or NVRTC.

mod emit;
