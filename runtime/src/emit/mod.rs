//! Prints a kernel as CUDA C.

pub mod abi;

use crate::ir::Kernel;
use crate::plan::{Parameters, Variant};

/// All that NVRTC and the driver need for one variant of a kernel.
#[derive(Clone, Debug)]
pub struct Program {
    pub source: String,
    /// The name of the `extern "C"` function.
    pub entry: String,
    /// NVRTC's flags, but for the architecture.
    pub options: Vec<&'static str>,
    pub abi: abi::Abi,
}

pub fn program(kernel: &Kernel, _variant: &Variant) -> Program {
    let parameters = Parameters::new(kernel);
    let floats = if kernel.options.fast_math { "--use_fast_math" } else { "--fmad=false" };
    Program {
        source: "#error the body of the kernel is not printed\n".into(),
        entry: kernel.name.into(),
        options: vec!["--std=c++17", "--generate-line-info", floats],
        abi: abi::Abi::new(kernel, parameters),
    }
}
