//! The command line.

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use gpt2::{Checkpoint, Model, Sampler, Stop, generate};
use warpsmith::Device;

/// Continues a text with GPT-2, on a GPU if there is one and otherwise on warpsmith's simulator.
#[derive(Parser)]
struct Options {
    /// The text to continue. With none, the model starts its own.
    prompt: Option<String>,
    /// A model's name on Hugging Face, or a folder that holds one
    #[arg(short, long, default_value = "openai-community/gpt2")]
    model: PathBuf,
    /// The most tokens to add
    #[arg(short = 'n', long, default_value_t = 100)]
    tokens: usize,
    /// Lower is more predictable, and 0 always takes the likeliest token
    #[arg(short, long, default_value_t = 0.8, allow_negative_numbers = true)]
    temperature: f32,
    /// Draw from this many of the likeliest tokens, or from all if it is 0
    #[arg(short = 'k', long, default_value_t = 50)]
    top_k: usize,
    /// Makes the text repeatable [default: a random one]
    #[arg(short, long)]
    seed: Option<u64>,
}

fn main() -> ExitCode {
    match run(Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has seen enough, as `head` does.
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            error.chain().skip(1).for_each(|cause| eprintln!("  cause: {cause}"));
            ExitCode::FAILURE
        }
    }
}

fn run(options: Options) -> Result<()> {
    let seed = options.seed.unwrap_or_else(|| fastrand::u64(..));
    let mut sampler = Sampler::new(options.temperature, options.top_k, seed)?;
    let checkpoint = Checkpoint::find(&options.model)?;
    // The small files come first, so that a model that cannot run is refused before its weights are downloaded.
    let config = checkpoint.config()?;
    let tokenizer = checkpoint.tokenizer()?;
    let mut model = Model::load(&Device::auto()?.default_stream(), &checkpoint)?;

    let (prompt, mut output) = (options.prompt.unwrap_or_default(), io::stdout());
    let stop = generate(&mut model, &tokenizer, &mut sampler, &prompt, options.tokens, &mut output)?;
    writeln!(output)?;
    if stop == Stop::ContextFull {
        eprintln!("stopped early: the text has filled the model's context of {} tokens", config.n_positions);
    }
    Ok(())
}
