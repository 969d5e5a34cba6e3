//! What the host spends on planning a launch, with new sizes and with repeated ones, and on a kernel's first use.
//!
//!     cargo bench --bench proofs -- [FILTER]...
//!
//! It times the simulator's `prepare`, which plans a launch and runs nothing, so it needs no GPU.
#![allow(clippy::redundant_closure, clippy::needless_range_loop, reason = "these forms are what is measured")]

mod growth;
mod hard;

use std::error::Error;
use std::time::Instant;

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_examples::cases;
use warpsmith_examples::workload::Case;

const SIZES: usize = 1000;

fn main() -> std::result::Result<(), Box<dyn Error>> {
    let (flags, filters): (Vec<String>, Vec<String>) =
        std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).partition(|arg| arg.starts_with('-'));
    if let ([flag], [name, size]) = (&flags[..], &filters[..])
        && flag == growth::SAMPLE
    {
        return growth::sample(name, size);
    }
    // `cargo bench` passes this flag, and `cargo test --all-targets` does not.
    if !flags.iter().any(|flag| flag == "--bench") {
        eprintln!("proofs: nothing is timed without --bench.");
        return Ok(());
    }
    let is_wanted = |group: &str, name: &str| {
        filters.is_empty() || filters.iter().any(|filter| format!("{group}/{name}").contains(filter))
    };

    println!("Microseconds in `prepare`, over {SIZES} sizes, each new and then repeated.\n");
    println!("{:<28} {:>11} {:>9} {:>9}", "kernel", "new, median", "new, 99%", "repeated");
    let row = |name: String, Samples { new, repeated, .. }: &Samples| {
        let [median, slow, repeated] = [percentile(new, 50), percentile(new, 99), percentile(repeated, 50)];
        println!("{name:<28} {median:>11.2} {slow:>9.2} {repeated:>9.2}");
    };
    for case in cases::all().filter(|case| is_wanted("proofs", case.name)) {
        let kernels = measure(case)?;
        for samples in &kernels {
            row(format!("proofs/{}", if kernels.len() == 1 { case.name } else { samples.kernel }), samples);
        }
    }
    for &(name, kernel) in hard::CASES.iter().filter(|case| is_wanted("hard", case.0)) {
        row(format!("hard/{name}"), &hard::measure(name, kernel)?);
    }

    println!("\nThe first use of a kernel with 200 statements and with 2,000, and the ratio.\n");
    println!("{:<28} {:>24} {:>24}", "kernel", "milliseconds", "peak MiB");
    for (name, _) in growth::CASES.iter().filter(|case| is_wanted("growth", case.0)) {
        let [small, large] = growth::measure(name)?;
        let [time, memory] =
            [0, 1].map(|at| format!("{:>8.2} {:>8.2} {:>6.1}", small[at], large[at], large[at] / small[at]));
        println!("{:<28} {time} {memory}", format!("growth/{name}"));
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

fn percentile(samples: &[f64], percent: usize) -> f64 {
    let mut samples = samples.to_vec();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() * percent / 100]
}
