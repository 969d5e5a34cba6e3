//! Continuing a text, token by token.

use std::io::Write;

use anyhow::{Context, Result, anyhow};
use tokenizers::{DecodeOptions, EncodeOptions, Tokenizer};

use crate::model::Model;
use crate::sampler::Sampler;

/// Why [`generate`] stopped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    /// It gave as many tokens as were asked for.
    Count,
    /// The model ended the text.
    EndOfText,
    /// The text has filled the model's context.
    ContextFull,
}

/// Writes `prompt` and then up to `count` more tokens, each as soon as it is picked. An empty prompt starts a new text.
pub fn generate(
    model: &mut Model,
    tokenizer: &Tokenizer,
    sampler: &mut Sampler,
    prompt: &str,
    count: usize,
    output: &mut impl Write,
) -> Result<Stop> {
    let encoded = tokenizer.encode(prompt, &EncodeOptions::default()).wait().map_err(|error| anyhow!(error));
    let mut tokens: Vec<u32> =
        encoded.context("cannot tokenize the prompt")?.iter().flat_map(|encoding| encoding.ids()).copied().collect();
    if tokens.is_empty() {
        let start = model.config().bos_token_id.filter(|&token| (token as usize) < model.config().vocab_size);
        tokens.push(start.context("the model has no usable `bos_token_id` to start a text with; give a prompt")?);
    }
    model.prefill(&tokens).context("cannot read the prompt")?;

    let mut write = |text: &str| output.write_all(text.as_bytes()).and_then(|()| output.flush());
    write(prompt)?;
    // A character may span tokens, so this holds back those that end inside one.
    let mut text = tokenizer.decode_stream(tokens, DecodeOptions::default());
    for left in (0..count).rev() {
        let token = sampler.pick(&model.logits()?)?;
        if Some(token) == model.config().eos_token_id {
            return Ok(Stop::EndOfText);
        }
        if let Some(piece) = text.step(&[token]).map_err(|error| anyhow!(error))? {
            write(&piece)?;
        }
        if left > 0 {
            if model.is_full() {
                return Ok(Stop::ContextFull);
            }
            model.decode(token)?;
        }
    }
    Ok(Stop::Count)
}
