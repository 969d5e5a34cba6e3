//! PyTorch as a peer. `torch.py` keeps running in `python3`, so that its batches can take turns with ours.

use std::io::{self, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use crate::Result;
use crate::timing::LAUNCHES;

const NEEDS: &str = "this case needs a `python3` on PATH that has NumPy, and PyTorch with CUDA";

pub struct Torch {
    child: Child,
    requests: ChildStdin,
    replies: ChildStdout,
}

impl Torch {
    /// Returns at once. Importing PyTorch takes seconds, in which the caller can make the data.
    pub fn start(operation: &str, (rows, columns): (usize, usize), epsilon: f32) -> Result<Self> {
        let mut child = Command::new("python3")
            .args(["-c", include_str!("torch.py"), operation])
            .args([rows.to_string(), columns.to_string(), epsilon.to_string(), LAUNCHES.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("{NEEDS}: {error}"))?;
        let (requests, replies) = child.stdin.take().zip(child.stdout.take()).ok_or("python3 has no pipes")?;
        Ok(Self { child, requests, replies })
    }

    /// Hands over the data, and gives the operation's result.
    pub fn run(&mut self, input: &[f32], weight: &[f32], bias: &[f32]) -> Result<Vec<f32>> {
        let request: Vec<[u8; 4]> = input.iter().chain(weight).chain(bias).map(|x| x.to_le_bytes()).collect();
        let mut reply = vec![[0; 4]; input.len()];
        self.ask(request.as_flattened(), reply.as_flattened_mut())?;
        Ok(reply.into_iter().map(f32::from_le_bytes).collect())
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

impl Drop for Torch {
    /// The next case gets the GPU to itself.
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
