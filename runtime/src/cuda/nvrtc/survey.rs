//! Which NVRTC would be used, and whether it works.

use std::path::PathBuf;

use super::{Nvrtc, Output, Requirement};
use crate::{Error, Result};

/// A copy of NVRTC that has compiled a kernel.
#[derive(Clone, Debug)]
pub struct Survey {
    pub version: (u32, u32),
    pub file: Option<PathBuf>,
    /// The oldest and the newest; 90 is `sm_90`.
    pub architectures: (u32, u32),
}

impl Survey {
    pub fn take(requirement: Option<Requirement>) -> Result<Self> {
        let nvrtc = Nvrtc::find(requirement)?;
        let file = nvrtc.file.clone();
        // NVRTC opens its library of built-in functions only now, so a copy without that has passed so far.
        if let Err(log) = nvrtc.run("__global__ void trial() {}", "trial.cu", &[], Output::Ptx) {
            let tried =
                vec![format!("{}: it cannot compile an empty kernel: {log}", file.unwrap_or_default().display())];
            let fix = "Install NVRTC again, and keep its library of built-in functions beside it.".to_owned();
            return Err(Error::NoNvrtc { tried, fix });
        }
        // No copy with an empty list is ever found.
        let architectures = (nvrtc.architectures[0], nvrtc.architectures[nvrtc.architectures.len() - 1]);
        Ok(Self { version: nvrtc.version, file, architectures })
    }
}
