//! The examples that need cuBLAS or NCCL. The GPU runner runs them in earnest.

use crate::{example, failed};

#[test]
fn with_no_gpu_each_says_so() {
    for name in ["cublas", "nccl"] {
        let error = failed(example(name).env("CUDA_VISIBLE_DEVICES", "").output().unwrap());
        assert!(error.starts_with(&format!("{name}: found no NVIDIA GPU")), "{error}");
    }
}

#[test]
fn nccl_explains_bad_arguments() {
    for (arguments, expected) in [
        ("--rank 0", "needs all of --rank, --world and --id-file"),
        ("--gpu 1", "needs all of --rank, --world and --id-file"),
        ("--rank 2 --world 2 --id-file id", "--rank is 2; with --world 2 it must be from 0 to 1"),
        ("--rank 0 --world 0 --id-file id", "--world is 0"),
        ("--rank 0 --world 4294967296 --id-file id", "--world is 4294967296"),
        ("--rank -1 --world 2 --id-file id", "cannot parse argument \"-1\""),
        ("--timeout 0", "at least 1 second"),
        ("--ranks 2", "invalid option '--ranks'"),
    ] {
        let error = failed(example("nccl").args(arguments.split(' ')).output().unwrap());
        assert!(error.contains(expected) && error.contains("usage: nccl"), "{arguments}: {error}");
    }
}
