//! The `plain/` cases: each of `warpsmith_examples::cases` beside its twin, with the same data and launch shapes.

use std::collections::HashMap;
use std::thread;

use cudarc::driver::CudaSlice;
use warpsmith_examples::workload::{Case, Host, Size};

use crate::Result;
use crate::bench::Bench;
use crate::timing::{self, Comparison};
use crate::twin::{Twin, Word};

/// Each file, with the kernels that it defines.
const SOURCES: &[(&[&str], &str)] = &[
    (&["vector_add"], include_str!("cuda/vector_add.cu")),
    (&["dot"], include_str!("cuda/dot.cu")),
    (&["tree_sum"], include_str!("cuda/tree_sum.cu")),
    (&["histogram"], include_str!("cuda/histogram.cu")),
    (&["naive_product", "tiled_product", "register_product"], include_str!("cuda/product.cu")),
    (&["transpose"], include_str!("cuda/transpose.cu")),
    (&["stencil", "convolve"], include_str!("cuda/image.cu")),
    (&["nbody"], include_str!("cuda/nbody.cu")),
    (&["sort_tiles", "merge_step", "merge_tiles"], include_str!("cuda/bitonic.cu")),
    (&["csr_product", "gather"], include_str!("cuda/sparse.cu")),
];

/// Every twin, by name.
pub struct Twins(HashMap<&'static str, Twin>);

impl Twins {
    /// Runs `nvcc` on all the files at once.
    pub fn build(bench: &Bench) -> Result<Self> {
        let cubins: Vec<_> = thread::scope(|scope| {
            let build = |name, source| bench.cubin(name, source).map_err(|error| error.to_string());
            let builds: Vec<_> =
                SOURCES.iter().map(|(names, text)| scope.spawn(move || build(names[0], text))).collect();
            builds.into_iter().map(|build| build.join().expect("a build does not panic")).collect()
        });
        let mut twins = HashMap::new();
        for ((names, _), cubin) in SOURCES.iter().zip(cubins) {
            let cubin = cubin?;
            for name in *names {
                twins.insert(*name, Twin::load(&bench.twin, name, cubin.clone())?);
            }
        }
        Ok(Self(twins))
    }

    /// Runs each side once on a poisoned output, checks what it wrote, and then times both.
    pub fn compare(&self, bench: &Bench, case: &Case, size: Size) -> Result<Comparison> {
        let mut rng = fastrand::Rng::new();
        let data = case.data(size, &mut rng);
        let mut arrays = data.iter().map(|host| host.upload(&bench.ours)).collect::<warpsmith::Result<Vec<_>>>()?;
        let twin_arrays = data.iter().map(|host| TwinArray::upload(bench, host)).collect::<Result<Vec<_>>>()?;
        let output = data.len() - 1;

        let mut steps = Vec::new();
        (case.launch)(size, &mut arrays, &mut |step, call| {
            let [grid, block] = [step.grid, step.block].map(|shape| [shape.x, shape.y, shape.z]);
            steps.push((&self.0[step.twin], grid, block, step.ints.iter().map(|&int| int as i32).collect::<Vec<_>>()));
            bench.ours.launch(step.grid, step.block, call)
        })?;
        let found = arrays[output].download(&bench.ours)?;
        case.check(size, &data, &found, &mut rng).map_err(|error| format!("warpsmith's result: {error}"))?;

        let run_twin = || {
            steps.iter().try_for_each(|(twin, grid, block, ints)| {
                let pointers = twin_arrays.iter().map(|array| array as &dyn Word);
                let arguments: Vec<_> = pointers.chain(ints.iter().map(|int| int as &dyn Word)).collect();
                // SAFETY: each twin takes its case's arrays and then these numbers, and indexes as the Rust kernel
                // does, which has just run on the same data without a fault.
                unsafe { twin.launch(*grid, *block, &arguments) }
            })
        };
        run_twin()?;
        let found = twin_arrays[output].download(bench)?;
        case.check(size, &data, &found, &mut rng).map_err(|error| format!("the twin's result: {error}"))?;

        let comparison = timing::interleave(
            || timing::batch(&bench.ours, || Ok(case.run(size, &mut arrays, &bench.ours)?)),
            || timing::batch(&*bench.twin, run_twin),
        )?;
        // A kernel that faulted while being timed may have skipped its work.
        bench.ours.synchronize()?;
        Ok(comparison)
    }
}

enum TwinArray {
    Floats(CudaSlice<f32>),
    Words(CudaSlice<u32>),
    Bytes(CudaSlice<u8>),
}

impl TwinArray {
    fn upload(bench: &Bench, host: &Host) -> Result<Self> {
        let array = match host {
            Host::Floats(items) => Self::Floats(bench.twin.clone_htod(items)?),
            Host::Words(items) => Self::Words(bench.twin.clone_htod(items)?),
            Host::Bytes(items) => Self::Bytes(bench.twin.clone_htod(items)?),
        };
        bench.twin.synchronize()?;
        Ok(array)
    }

    fn download(&self, bench: &Bench) -> Result<Host> {
        let host = match self {
            Self::Floats(items) => Host::Floats(bench.twin.clone_dtoh(items)?),
            Self::Words(items) => Host::Words(bench.twin.clone_dtoh(items)?),
            Self::Bytes(items) => Host::Bytes(bench.twin.clone_dtoh(items)?),
        };
        bench.twin.synchronize()?;
        Ok(host)
    }
}

impl Word for TwinArray {
    fn word(&self) -> u64 {
        match self {
            Self::Floats(items) => items.word(),
            Self::Words(items) => items.word(),
            Self::Bytes(items) => items.word(),
        }
    }
}
