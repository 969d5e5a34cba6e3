//! A small kernel's first launch in a process, by the host's clock. Each sample is a new process, with the GPU open.
//!
//! Our side is all of `launch`, and the wait for the kernel. The baseline only compiles the same source, or reads its
//! cubin from a file, and loads the module. NVRTC's and the driver's own caches are off for both.

use std::ffi::{CString, c_char, c_int, c_void};
use std::path::Path;
use std::time::Instant;
use std::{env, fs, ptr};

use cudarc::driver::{CudaContext, result::module};
use libloading::Library;
use warpsmith::prelude::*;
use warpsmith_examples::plain::BLOCK;
use warpsmith_examples::plain::vector_add::vector_add;

use crate::Result;
use crate::gpu::Gpu;
use crate::harness::process::{self, PROCESSES};
use crate::harness::timing::Comparison;
use crate::registry::Entry;

const ENTRY: &str = "vector_add_kernel";
/// The options that warpsmith gives NVRTC. The baseline checks that its cubin is the same.
const OPTIONS: [&str; 3] = ["--std=c++17", "--generate-line-info", "--fmad=false"];

pub fn cases() -> Vec<Entry> {
    vec![
        Entry::runtime("first_launch/cold", "A small kernel's first launch", cold),
        Entry::runtime("first_launch/warm", "The same, from the disk cache", warm),
    ]
}

fn cold(_: &Gpu) -> Result<Comparison> {
    compare(|| time("launch", tempfile::tempdir()?.path()), || time("compile", tempfile::tempdir()?.path()))
}

fn warm(_: &Gpu) -> Result<Comparison> {
    let folder = tempfile::tempdir()?;
    time("compile", folder.path())?;
    compare(|| time("launch", folder.path()), || time("read", folder.path()))
}

fn compare(ours: impl Fn() -> Result<f64>, baseline: impl Fn() -> Result<f64>) -> Result<Comparison> {
    let mut times = Comparison::default();
    for _ in 0..PROCESSES {
        times.ours.0.push(ours()?);
        times.baseline.0.push(baseline()?);
    }
    Ok(times)
}

/// The milliseconds that a new process takes for `side`, with its cache in `folder`.
fn time(side: &str, folder: &Path) -> Result<f64> {
    let variables = [("WARPSMITH_CACHE", folder.as_os_str()), ("CUDA_CACHE_DISABLE", "1".as_ref())];
    process::sample(["first_launch", side], &variables).map(|[ms]| ms)
}

/// What that process does.
pub fn sample(side: &str) -> Result<Vec<f64>> {
    let stream = Device::cuda(0)?.default_stream();
    let (a, mut sum) = (stream.upload(&[1.5_f32; BLOCK])?, stream.zeros(BLOCK)?);
    stream.synchronize()?;
    if side == "launch" {
        let start = Instant::now();
        stream.launch(1, BLOCK, vector_add(&a, &a, &mut sum))?;
        stream.synchronize()?;
        let ms = start.elapsed().as_secs_f64() * 1e3;
        return if stream.download(&sum)? == [3.0; BLOCK] { Ok(vec![ms]) } else { Err("the sums are wrong".into()) };
    }

    let context = CudaContext::new(0)?;
    let (major, minor) = context.compute_capability()?;
    let plan = vector_add(&a, &a, &mut sum).plan(1, BLOCK)?;
    let (nvrtc, source, target) = (loaded_nvrtc()?, plan.cuda_source(), format!("sm_{major}{minor}"));
    let (saved, entry) = (Path::new(&env::var("WARPSMITH_CACHE")?).join("baseline.cubin"), CString::new(ENTRY)?);
    let start = Instant::now();
    let cubin = if side == "compile" { compile(&nvrtc, &source, &target)? } else { fs::read(&saved)? };
    // SAFETY: the cubin is whole, and the context is current.
    unsafe { module::get_function(module::load_data(cubin.as_ptr().cast())?, entry) }?;
    let ms = start.elapsed().as_secs_f64() * 1e3;
    // This also leaves warpsmith's entry in the cache, for the warm case.
    if cubin != plan.compile(&target)? {
        return Err("the baseline's cubin is not warpsmith's, so their options or compilers differ".into());
    }
    fs::write(saved, cubin)?;
    Ok(vec![ms])
}

/// The copy of NVRTC that opening the device loaded. cudarc could pick another.
fn loaded_nvrtc() -> Result<Library> {
    let maps = fs::read_to_string("/proc/self/maps").map_err(|error| format!("this case needs Linux: {error}"))?;
    let path =
        maps.lines().filter_map(|line| Some(&line[line.find('/')?..])).find(|path| path.contains("/libnvrtc.so"));
    // SAFETY: the library is already loaded, so nothing of it runs.
    Ok(unsafe { Library::new(path.ok_or("no libnvrtc.so is loaded")?) }?)
}

fn compile(nvrtc: &Library, source: &str, target: &str) -> Result<Vec<u8>> {
    type Program = *mut c_void;
    type Text = *const c_char;
    type Create = unsafe extern "C" fn(*mut Program, Text, Text, c_int, *const Text, *const Text) -> c_int;
    type Compile = unsafe extern "C" fn(Program, c_int, *const Text) -> c_int;
    type Get<T> = unsafe extern "C" fn(Program, *mut T) -> c_int;

    let (source, name) = (CString::new(source)?, CString::new(format!("{ENTRY}.cu"))?);
    let target = format!("--gpu-architecture={target}");
    let options = OPTIONS.into_iter().chain([&*target]).map(CString::new);
    let options = options.collect::<std::result::Result<Vec<_>, _>>()?;
    let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    let check = |status| if status == 0 { Ok(()) } else { Err(format!("NVRTC failed with status {status}")) };
    let (mut program, mut size, none) = (ptr::null_mut(), 0, ptr::null());
    // SAFETY: the types are those in nvrtc.h, the strings outlive the calls, and the cubin has the size asked for.
    unsafe {
        check(nvrtc.get::<Create>("nvrtcCreateProgram")?(&mut program, source.as_ptr(), name.as_ptr(), 0, none, none))?;
        check(nvrtc.get::<Compile>("nvrtcCompileProgram")?(program, options.len() as c_int, options.as_ptr()))?;
        check(nvrtc.get::<Get<usize>>("nvrtcGetCUBINSize")?(program, &mut size))?;
        let mut cubin = vec![0; size];
        check(nvrtc.get::<Get<u8>>("nvrtcGetCUBIN")?(program, cubin.as_mut_ptr()))?;
        Ok(cubin)
    }
}
