//! `config.json`, and which of its settings the kernels support.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Checkpoint, read_json};
use crate::kernels::{HEAD, THREADS};

/// A thread holds its share of a row in registers, so there is a kernel for each multiple of `THREADS` up to this.
const MOST_WIDTH: usize = 8 * THREADS;

/// A supported model's settings, under transformers' names and with its defaults.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Config {
    pub n_embd: usize,
    pub n_head: usize,
    pub n_layer: usize,
    pub n_positions: usize,
    pub vocab_size: usize,
    pub layer_norm_epsilon: f32,
    pub tie_word_embeddings: bool,
    pub bos_token_id: Option<u32>,
    pub eos_token_id: Option<u32>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            n_embd: 768,
            n_head: 12,
            n_layer: 12,
            n_positions: 1024,
            vocab_size: 50257,
            layer_norm_epsilon: 1e-5,
            tie_word_embeddings: true,
            bos_token_id: Some(50256),
            eos_token_id: Some(50256),
        }
    }
}

impl Checkpoint {
    pub fn config(&self) -> Result<Config> {
        let Some(path) = self.file("config.json")? else {
            bail!("{} has no config.json; name a model, or a folder that `save_pretrained` wrote", self.name);
        };
        parse(&read_json(&path)?).with_context(|| format!("{} is not supported", path.display()))
    }
}

fn parse(settings: &Map<String, Value>) -> Result<Config> {
    let require = |name: &str, allowed: &[Value]| match settings.get(name) {
        Some(value) if !allowed.contains(value) => bail!("`{name}` is {value}, and must be {}", allowed[0]),
        _ => Ok(()),
    };
    require("model_type", &[json!("gpt2")])?;
    require("activation_function", &[json!("gelu_new"), json!("gelu_pytorch_tanh"), json!("gelu_fast")])?;
    require("scale_attn_weights", &[json!(true)])?;
    require("scale_attn_by_inverse_layer_idx", &[json!(false)])?;
    require("add_cross_attention", &[json!(false)])?;
    require("pruned_heads", &[json!({})])?;
    require("quantization_config", &[Value::Null])?;

    // serde's errors do not name the field, so each is tried alone first.
    for (name, value) in settings {
        Config::deserialize(json!({ name: value })).with_context(|| format!("`{name}` is {value}"))?;
    }
    let config = Config::deserialize(settings)?;
    for (name, value, most) in [
        ("n_embd", config.n_embd, MOST_WIDTH),
        ("n_layer", config.n_layer, 1 << 10),
        ("n_positions", config.n_positions, 1 << 16),
        ("vocab_size", config.vocab_size, 1 << 24),
    ] {
        ensure!((1..=most).contains(&value), "`{name}` is {value}, and must be from 1 to {most}");
    }
    let Config { n_embd, n_head, layer_norm_epsilon, .. } = config;
    ensure!(
        n_head.checked_mul(HEAD) == Some(n_embd),
        "`n_embd` is {n_embd} and `n_head` is {n_head}, but each head must have {HEAD} numbers"
    );
    ensure!(layer_norm_epsilon >= 0.0, "`layer_norm_epsilon` is {layer_norm_epsilon}, and must not be negative");
    require("n_inner", &[json!(4 * n_embd), Value::Null])?;
    Ok(config)
}
