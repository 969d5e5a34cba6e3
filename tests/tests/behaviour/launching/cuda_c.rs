//! The book's side-by-side program, in both languages.

// ANCHOR: kernel
use warpsmith::prelude::*;

const BLOCK: usize = 256;

#[kernel(block = BLOCK)]
fn sum(values: &[u32], total: &mut u32) {
    let partial = shared![u32; BLOCK];
    let (t, i) = (thread_idx().x, global_idx().x);
    partial[t] = if i < values.len() { values[i] } else { 0 };
    sync_threads();
    let mut half = BLOCK / 2;
    while half > 0 {
        if t < half {
            partial[t] += partial[t + half];
        }
        sync_threads();
        half /= 2;
    }
    if t == 0 {
        atomic::add(total, partial[0]);
    }
}
// ANCHOR_END: kernel

// ANCHOR: host
fn main() -> warpsmith::Result<()> {
    let host: Vec<u32> = (1..=1000).collect();
    let stream = Device::auto()?.default_stream();
    let values = stream.upload(&host)?;
    let mut total = stream.zeros::<u32>(1)?;
    stream.launch(host.len().div_ceil(BLOCK), BLOCK, sum(&values, &mut total))?;
    assert_eq!(stream.download(&total)?, [500_500]);
    Ok(())
}
// ANCHOR_END: host

#[test]
fn the_rust_program_finds_the_sum() -> warpsmith::Result<()> {
    main()
}

mod gpu {
    use std::fs;
    use std::process::Command;

    #[test]
    #[ignore = "needs a GPU and nvcc"]
    fn at_scale_the_cuda_c_program_finds_the_sum() {
        let folder = tempfile::tempdir().unwrap();
        let (source, program) = (folder.path().join("sum.cu"), folder.path().join("sum"));
        fs::write(&source, include_str!("cuda_c.cu")).unwrap();
        let built = Command::new("nvcc").args(["-arch=native", "-o"]).args([&program, &source]).status();
        assert!(built.expect("nvcc on PATH").success());
        assert!(Command::new(program).status().unwrap().success());
    }
}
