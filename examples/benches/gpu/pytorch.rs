//! PyTorch as a peer. `pytorch.py` keeps running in `python3`, so that its batches can take turns with ours.

use std::io::{self, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use warpsmith_examples::gallery::workload::{Case, Host};

use crate::Result;
use crate::harness::timing::LAUNCHES;

const NEEDS: &str = "this case needs a `python3` on PATH that has NumPy, and PyTorch with CUDA";

pub struct PyTorch {
    child: Child,
    requests: ChildStdin,
    replies: ChildStdout,
}

impl PyTorch {
    /// Returns at once, while Python is still importing PyTorch.
    pub fn start(script: &str, case: &Case) -> Result<Self> {
        let mut inputs: Vec<usize> = (case.arrays)(case.size).into_iter().map(|(_, len)| len).collect();
        inputs.pop();
        let mut child = Command::new("python3")
            .args(["-c", include_str!("pytorch.py"), &serde_json::to_string(&(script, case.size, inputs, LAUNCHES))?])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("{NEEDS}: {error}"))?;
        let (requests, replies) = child.stdin.take().zip(child.stdout.take()).ok_or("python3 has no pipes")?;
        Ok(Self { child, requests, replies })
    }

    /// Hands over the inputs, and sets `output` to the baseline's result.
    pub fn run(&mut self, inputs: &[Host], output: &mut Host) -> Result<()> {
        self.ask(&inputs.iter().map(Host::bytes).collect::<Vec<_>>().concat(), output.bytes_mut())
    }

    /// The milliseconds per launch in one batch, after [`run`](Self::run).
    pub fn batch(&mut self) -> Result<f64> {
        let mut reply = [0; 8];
        self.ask(b"\n", &mut reply)?;
        Ok(f64::from_le_bytes(reply))
    }

    fn ask(&mut self, request: &[u8], reply: &mut [u8]) -> Result<()> {
        let stopped = |error: io::Error| format!("Python stopped, with its message above ({error}); {NEEDS}");
        self.requests.write_all(request).map_err(stopped)?;
        Ok(self.replies.read_exact(reply).map_err(stopped)?)
    }
}

impl Drop for PyTorch {
    /// The next case gets the GPU to itself.
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
