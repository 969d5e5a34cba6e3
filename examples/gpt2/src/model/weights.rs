//! A model's weights on a device.
//!
//! Each parameter of the layers is one buffer, with the layer as its first axis. Matrices are `bf16`, row-major
//! `[out, in]`. What is only added or scales, and so takes little memory, stays `f32`.

use anyhow::Result;
use warpsmith::half::bf16;
use warpsmith::prelude::*;
use warpsmith::{Binding, TensorView};

use crate::checkpoint::{Config, Tensors};
use crate::kernels;

pub struct Weights {
    /// `[token, width]`
    pub tokens: Buffer<bf16>,
    /// `[position, width]`
    pub positions: Buffer<f32>,
    pub attention_norm: Norm,
    pub qkv: Linear,
    pub project: Linear,
    pub mlp_norm: Norm,
    pub up: Linear,
    pub down: Linear,
    pub final_norm: Norm,
    /// `None` if it is tied to `tokens`.
    head: Option<Buffer<bf16>>,
}

pub struct Linear {
    /// `[layer, out, in]`
    pub weight: Buffer<bf16>,
    /// `[layer, out]`
    pub bias: Buffer<f32>,
}

pub struct Norm {
    /// `[layer, width]`, as `bias` is.
    pub weight: Buffer<f32>,
    pub bias: Buffer<f32>,
    pub epsilon: f32,
}

impl Weights {
    pub fn upload(stream: &Stream, config: &Config, tensors: &Tensors) -> Result<Self> {
        let width = config.n_embd;
        let of_layers = |name: &str| (0..config.n_layer).map(|layer| format!("h.{layer}.{name}")).collect::<Vec<_>>();
        let vectors = |modules: &[String], name: &str, len: usize| {
            stack(stream, modules, |module| tensors.get(&format!("{module}.{name}"), &[len]))
        };
        let norm = |modules: &[String]| -> Result<Norm> {
            let (weight, bias) = (vectors(modules, "weight", width)?, vectors(modules, "bias", width)?);
            Ok(Norm { weight, bias, epsilon: config.layer_norm_epsilon })
        };
        let linear = |name: &str, inputs: usize, outputs: usize| -> Result<Linear> {
            let modules = of_layers(name);
            // A checkpoint has these as `[in, out]`.
            let weight = stack(stream, &modules, |module| {
                Ok(transpose(&round(tensors.get(&format!("{module}.weight"), &[inputs, outputs])?), outputs))
            })?;
            Ok(Linear { weight, bias: vectors(&modules, "bias", outputs)? })
        };

        // A tied matrix may be saved under either name, or under both.
        let table = |name: &str| tensors.get(name, &[config.vocab_size, width]).map(round);
        let only_head = config.tie_word_embeddings && tensors.has("lm_head.weight") && !tensors.has("wte.weight");
        let tokens = table(if only_head { "lm_head.weight" } else { "wte.weight" })?;
        let has_head = tensors.has("lm_head.weight") || !config.tie_word_embeddings;
        let head = has_head.then(|| table("lm_head.weight")).transpose()?.filter(|head| *head != tokens);

        Ok(Self {
            tokens: stream.upload(&tokens)?,
            positions: stream.upload(&tensors.get("wpe.weight", &[config.n_positions, width])?)?,
            attention_norm: norm(&of_layers("ln_1"))?,
            qkv: linear("attn.c_attn", width, 3 * width)?,
            project: linear("attn.c_proj", width, width)?,
            mlp_norm: norm(&of_layers("ln_2"))?,
            up: linear("mlp.c_fc", width, 4 * width)?,
            down: linear("mlp.c_proj", 4 * width, width)?,
            final_norm: norm(&["ln_f".into()])?,
            head: head.map(|head| stream.upload(&head)).transpose()?,
        })
    }

    /// For tests that plan launches and run none.
    #[cfg(test)]
    pub fn zeros(stream: &Stream, kernels::Shape { layers, width, positions }: kernels::Shape) -> Result<Self> {
        let vectors = |len: usize| stream.zeros(layers * len);
        let norm = || anyhow::Ok(Norm { weight: vectors(width)?, bias: vectors(width)?, epsilon: 1e-5 });
        let linear = |inputs: usize, outputs: usize| {
            anyhow::Ok(Linear { weight: stream.zeros(layers * outputs * inputs)?, bias: vectors(outputs)? })
        };
        Ok(Self {
            tokens: stream.zeros(width)?,
            positions: stream.zeros(positions * width)?,
            attention_norm: norm()?,
            qkv: linear(width, 3 * width)?,
            project: linear(width, width)?,
            mlp_norm: norm()?,
            up: linear(width, 4 * width)?,
            down: linear(4 * width, width)?,
            final_norm: norm()?,
            head: None,
        })
    }

    /// The matrix that gives the logits, as `[token, width]`.
    pub fn head(&self) -> &Buffer<bf16> {
        self.head.as_ref().unwrap_or(&self.tokens)
    }

    pub fn bind_layers(&self) -> Binding<'_, kernels::Layers<'_>> {
        bind!(kernels::Layers {
            attention_norm: self.attention_norm.bind(),
            qkv: self.qkv.bind(),
            project: self.project.bind(),
            mlp_norm: self.mlp_norm.bind(),
            up: self.up.bind(),
            down: self.down.bind(),
        })
    }
}

impl Linear {
    /// One layer's matrix and bias.
    pub fn layer(&self, layer: usize, [outputs, inputs]: [usize; 2]) -> (TensorView<'_, bf16, 2>, View<'_, f32>) {
        let rows = layer * outputs..(layer + 1) * outputs;
        (self.weight.tensor([self.bias.len(), inputs]).narrow(0, rows.clone()), self.bias.slice(rows))
    }

    fn bind(&self) -> Binding<'_, kernels::Linear<'_>> {
        bind!(kernels::Linear { weight: &self.weight, bias: &self.bias })
    }
}

impl Norm {
    pub fn bind(&self) -> Binding<'_, kernels::Norm<'_>> {
        bind!(kernels::Norm { weight: &self.weight, bias: &self.bias, epsilon: self.epsilon })
    }
}

/// One buffer of each module's numbers in turn.
fn stack<T: Element>(
    stream: &Stream,
    modules: &[String],
    numbers: impl Fn(&str) -> Result<Vec<T>>,
) -> Result<Buffer<T>> {
    let mut all = Vec::new();
    for module in modules {
        all.append(&mut numbers(module)?);
    }
    Ok(stream.upload(&all)?)
}

fn round(numbers: Vec<f32>) -> Vec<bf16> {
    numbers.into_iter().map(bf16::from_f32).collect()
}

fn transpose(matrix: &[bf16], columns: usize) -> Vec<bf16> {
    (0..columns).flat_map(|column| matrix[column..].iter().step_by(columns).copied()).collect()
}
