//! Times GPT-2 small against PyTorch on one GPU, checks both sides' logits, and prints a Markdown table.
//!
//! `peer.py` runs first, and leaves the seeded weights in a temporary folder. `PYTHON` names its interpreter.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use gpt2::{Checkpoint, Model};
use serde::Deserialize;
use warpsmith::{Device, Stream};

// As in peer.py.
const ROUNDS: usize = 15;
const REPLAYS: u32 = 20;

#[derive(Deserialize)]
struct Peer {
    version: String,
    /// The prompt, and then the token to decode.
    tokens: Vec<u32>,
    prefill: Measurement,
    decode: Measurement,
}

#[derive(Deserialize)]
struct Measurement {
    milliseconds: f64,
    attention: String,
    logits: Vec<f32>,
    /// From the same model in `f32`.
    exact_logits: Vec<f32>,
}

fn main() -> Result<()> {
    let device = Device::cuda(0).context("the benchmark needs a GPU")?;
    let folder = tempfile::tempdir()?;
    let peer = run_peer(folder.path())?;
    let (&token, prompt) = peer.tokens.split_last().context("peer.py gave no tokens")?;

    let stream = device.default_stream();
    let mut model = Model::load(&stream, &Checkpoint::find(&folder)?)?;
    let time = milliseconds(&stream, || model.prefill(prompt))?;
    let prefill = row(&format!("Prefill of {} tokens", prompt.len()), time, &model.logits()?, &peer.prefill)?;
    model.decode(token)?;
    let time = milliseconds(&stream, || Ok(stream.replay(model.decode_graph())?))?;
    let decode = row(&format!("Decode step at position {}", prompt.len()), time, &model.logits()?, &peer.decode)?;

    println!("| GPT-2 small | warpsmith, ms | PyTorch, ms | Ratio | warpsmith's error | PyTorch's error |");
    println!("|---|---|---|---|---|---|\n{decode}\n{prefill}\n");
    println!(
        "One run on an {}, with PyTorch {}. Its fastest attention was {} for the step and {} for the prefill.",
        device.info().name,
        peer.version,
        peer.decode.attention,
        peer.prefill.attention
    );
    Ok(())
}

fn run_peer(folder: &Path) -> Result<Peer> {
    const ADVICE: &str = "set PYTHON to a Python of 3.11 or later that has safetensors, and PyTorch with CUDA";
    let python = env::var_os("PYTHON").unwrap_or("python3".into());
    let output =
        Command::new(&python).args(["-c", include_str!("peer.py")]).arg(folder).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {}; {ADVICE}", python.display()))?;
    ensure!(output.status.success(), "peer.py failed; {ADVICE}");
    serde_json::from_slice(&output.stdout).context("cannot read peer.py's report")
}

/// The median time that the GPU takes for what `queue` queues.
fn milliseconds(stream: &Stream, mut queue: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut round = || -> Result<Duration> {
        // An untimed run keeps the GPU busy while the timed ones are queued.
        queue()?;
        let start = stream.record()?;
        (0..REPLAYS).try_for_each(|_| queue())?;
        let end = stream.record()?;
        end.synchronize()?;
        Ok(end.elapsed_since(&start)? / REPLAYS)
    };
    let mut times = (0..ROUNDS).map(|_| round()).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[ROUNDS / 2].as_secs_f64() * 1e3)
}

/// A row of the table, unless our logits are further from the exact ones than `bf16` explains.
fn row(case: &str, time: f64, logits: &[f32], peer: &Measurement) -> Result<String> {
    let (ours, theirs) = (error(logits, &peer.exact_logits), error(&peer.logits, &peer.exact_logits));
    ensure!(theirs < 0.1, "{case}: PyTorch's own logits are off by {theirs}, so they check nothing");
    ensure!(ours <= 1.5 * theirs, "{case}: the logits are off by {ours}, and PyTorch's by only {theirs}");
    let (their_time, ratio) = (peer.milliseconds, time / peer.milliseconds);
    Ok(format!("| {case} | {time:.4} | {their_time:.4} | {ratio:.3} | {ours:.4} | {theirs:.4} |"))
}

/// The norm of the difference, over that of `exact`.
fn error(logits: &[f32], exact: &[f32]) -> f32 {
    let difference: f32 = logits.iter().zip(exact).map(|(a, b)| (a - b).powi(2)).sum();
    (difference / exact.iter().map(|x| x * x).sum::<f32>()).sqrt()
}
