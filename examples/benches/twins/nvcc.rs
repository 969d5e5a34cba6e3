//! Finds `nvcc` and builds CUDA C with it. Sources are embedded, so the binary needs no checkout beside it.

use std::path::{Path, PathBuf};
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
        let cubin = folder.path().join(format!("{name}.cubin"));
        self.build(source, &["-cubin", "-arch", arch], &cubin)?;
        Ok(fs::read(cubin)?)
    }

    /// Builds `source` into the file `product`, beside which it leaves the source.
    pub fn build(&self, source: &str, options: &[&str], product: &Path) -> Result<()> {
        let input = product.with_extension("cu");
        fs::write(&input, source)?;
        let output = Command::new(&self.path).arg("-O3").args(options).arg("-o").args([product, &input]).output()?;
        if !output.status.success() {
            let (name, log) = (input.file_name().unwrap_or_default(), String::from_utf8_lossy(&output.stderr));
            return Err(format!("nvcc failed on {}:\n{log}", name.display()).into());
        }
        Ok(())
    }
}
