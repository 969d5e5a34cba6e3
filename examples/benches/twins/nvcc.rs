//! Finds `nvcc` and builds CUDA C with it. Sources are embedded, so the binary needs no checkout beside it.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use crate::Result;

pub struct Nvcc {
    path: PathBuf,
    /// As in "release 13.0, V13.0.88".
    pub version: String,
}

impl Nvcc {
    pub fn find() -> Result<Self> {
        let homes = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(env::var_os);
        let mut paths: Vec<PathBuf> = homes.map(|home| PathBuf::from(home).join("bin/nvcc")).collect();
        paths.extend(["nvcc".into(), "/usr/local/cuda/bin/nvcc".into()]);
        let found = paths.iter().find_map(|path| {
            let banner = String::from_utf8(Command::new(path).arg("--version").output().ok()?.stdout).ok()?;
            let version = banner[banner.find("release")?..].lines().next()?.to_owned();
            Some(Self { path: path.clone(), version })
        });
        found.ok_or_else(|| {
            format!("the CUDA C twins need nvcc; tried {paths:?}. Install the CUDA toolkit, or set CUDA_HOME to it.")
                .into()
        })
    }

    pub fn cubin(&self, name: &str, source: &str, arch: &str) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        let input = folder.path().join(format!("{name}.cu"));
        let cubin = input.with_extension("cubin");
        fs::write(&input, source)?;
        let output =
            Command::new(&self.path).args(["-O3", "-cubin", "-arch", arch, "-o"]).args([&cubin, &input]).output()?;
        if !output.status.success() {
            return Err(format!("nvcc failed on {name}.cu:\n{}", String::from_utf8_lossy(&output.stderr)).into());
        }
        Ok(fs::read(cubin)?)
    }
}
