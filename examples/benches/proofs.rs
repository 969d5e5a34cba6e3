//! What the host spends on planning a launch of each everyday kernel, with new sizes and with repeated ones.
//!
//!     cargo bench --bench proofs -- [FILTER]...
//!
//! It times the simulator's `prepare`, which plans a launch and runs nothing, so it needs no GPU.

use std::time::Instant;

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_examples::cases;
use warpsmith_examples::workload::Case;

const SIZES: usize = 1000;

fn main() -> Result<()> {
    let (flags, filters): (Vec<String>, Vec<String>) =
        std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).partition(|arg| arg.starts_with('-'));
    // `cargo bench` passes this flag, and `cargo test --all-targets` does not.
    if !flags.iter().any(|flag| flag == "--bench") {
        eprintln!("proofs: nothing is timed without --bench.");
        return Ok(());
    }
    println!("Microseconds in `prepare`: medians over {SIZES} sizes, each new and then repeated.\n");
    println!("{:<28} {:>9} {:>9}", "kernel", "new", "repeated");
    for case in cases::all() {
        let name = format!("proofs/{}", case.name);
        if !filters.is_empty() && !filters.iter().any(|filter| name.contains(filter)) {
            continue;
        }
        let kernels = measure(case)?;
        for Samples { kernel, new, repeated } in &kernels {
            let name = if kernels.len() == 1 { name.clone() } else { format!("proofs/{kernel}") };
            println!("{name:<28} {:>9.2} {:>9.2}", median(new), median(repeated));
        }
    }
    Ok(())
}

/// Microseconds, for each size.
struct Samples {
    kernel: &'static str,
    new: Vec<f64>,
    repeated: Vec<f64>,
}

/// Times the first launch of each of the case's kernels, at the sizes just below the benchmark's.
fn measure(case: &Case) -> Result<Vec<Samples>> {
    let (device, largest) = (Device::simulator(), case.timed[0].1);
    let mut arrays = case.blank_arrays(largest, &device.default_stream())?;
    let mut kernels: Vec<Samples> = Vec::new();
    for less in 0..SIZES {
        let size = largest.map(|number| number.saturating_sub(less));
        arrays.iter_mut().zip((case.arrays)(size)).for_each(|(array, (_, len))| array.len = len);
        (case.launch)(size, &mut arrays, &mut |step, call| {
            let index = kernels.iter().position(|samples| samples.kernel == step.twin).unwrap_or_else(|| {
                kernels.push(Samples { kernel: step.twin, new: Vec::new(), repeated: Vec::new() });
                kernels.len() - 1
            });
            let Samples { new, repeated, .. } = &mut kernels[index];
            for times in [new, repeated].into_iter().filter(|times| times.len() == less) {
                let start = Instant::now();
                device.prepare(step.grid, step.block, &call)?;
                times.push(start.elapsed().as_secs_f64() * 1e6);
            }
            Ok(())
        })?;
    }
    Ok(kernels)
}

fn median(samples: &[f64]) -> f64 {
    let mut samples = samples.to_vec();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
