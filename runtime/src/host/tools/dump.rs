//! Writes out what each launch runs, into the folder that `WARPSMITH_DUMP` names.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::{env, fs, io};

use rustc_hash::FxBuildHasher;
use warpsmith_compiler::pipeline::Tactics;
use warpsmith_compiler::target::Target;

use crate::host::backend::Job;
use crate::host::{Plan, lock};
use crate::{Error, Result};

const VARIABLE: &str = "WARPSMITH_DUMP";

static FOLDER: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| env::var_os(VARIABLE).filter(|value| !value.is_empty()).map(PathBuf::from));

#[inline]
pub fn write(job: Job<'_>, target: &Target) -> Result<()> {
    FOLDER.as_deref().map_or(Ok(()), |folder| write_if_new(folder, job, target))
}

#[cold]
fn write_if_new(folder: &Path, job: Job<'_>, target: &Target) -> Result<()> {
    static WRITTEN: LazyLock<Mutex<HashSet<(usize, Tactics)>>> = LazyLock::new(Mutex::default);

    // The simulator stands for a GPU that runs inline PTX.
    let target = &Target { runs_ptx: true, ..*target };
    let variant = job.kernel.planner.variant(job.request, target);
    let key = (std::ptr::from_ref(variant).addr(), variant.choose(job.request, target, job.wish).tactics);
    if !lock(&WRITTEN).contains(&key) {
        write_files(folder, job, &Plan::of(job, target)).map_err(|_| Error::InvalidSetting {
            name: VARIABLE,
            value: folder.display().to_string(),
            expected: "a folder that can be made and written to, or unset",
        })?;
        lock(&WRITTEN).insert(key);
    }
    Ok(())
}

fn write_files(folder: &Path, job: Job<'_>, plan: &Plan) -> io::Result<()> {
    let ([gx, gy, gz], [bx, by, bz]) = (job.launch.config.grid, job.launch.config.block);
    let mut text = format!(
        "Kernel `{}`, first launched on ({gx}, {gy}, {gz}) blocks of ({bx}, {by}, {bz}) threads.\n\n",
        plan.kernel
    );
    text.extend(plan.optimisations().iter().map(|line| format!("{line}\n")));
    text += &format!("\nKept checks: {}\n", plan.kept_checks().len());
    text.extend(plan.kept_checks().iter().map(|check| format!("  {check}\n")));
    text += &match plan.report(&plan.program.architecture.to_string()) {
        Ok(report) => format!("\n{report}\n"),
        Err(error) => format!("\nThere is no report of registers and occupancy: {error}\n"),
    };
    let name =
        folder.join(format!("{}-{:08x}", plan.program.entry, FxBuildHasher.hash_one(&plan.program.source) as u32));
    fs::create_dir_all(folder)?;
    fs::write(name.with_extension("cu"), &plan.program.source)?;
    fs::write(name.with_extension("txt"), text)
}
