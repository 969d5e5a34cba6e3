//! GPT-2 in plain Rust and `f32`, on a checkpoint's own layout.

use std::f32::consts::PI;

use crate::toy::Toy;

/// The logits after each of `tokens`.
pub fn logits(toy: &Toy, tokens: &[u32]) -> Vec<Vec<f32>> {
    let width = toy.tensors["wte.weight"].shape[1];
    let rows = |name: &str| toy.tensors[name].numbers.chunks(width).collect::<Vec<_>>();
    let (embeddings, positions) = (rows("wte.weight"), rows("wpe.weight"));
    let mut xs: Vec<_> = tokens.iter().zip(positions).map(|(&token, at)| add(embeddings[token as usize], at)).collect();
    for layer in 0..toy.config["n_layer"].as_u64().unwrap() {
        let name = |module: &str| format!("h.{layer}.{module}");
        let qkv: Vec<_> = xs.iter().map(|x| linear(toy, &name("attn.c_attn"), &norm(toy, &name("ln_1"), x))).collect();
        for (position, x) in xs.iter_mut().enumerate() {
            *x = add(x, &linear(toy, &name("attn.c_proj"), &attend(&qkv[..=position], width)));
            let hidden = linear(toy, &name("mlp.c_fc"), &norm(toy, &name("ln_2"), x));
            *x = add(x, &linear(toy, &name("mlp.c_proj"), &hidden.into_iter().map(gelu).collect::<Vec<_>>()));
        }
    }
    let head = if toy.tensors.contains_key("lm_head.weight") { rows("lm_head.weight") } else { embeddings };
    xs.iter().map(|x| norm(toy, "ln_f", x)).map(|x| head.iter().map(|row| dot(row, &x)).collect()).collect()
}

/// The last position's attention to all of them.
fn attend(qkv: &[Vec<f32>], width: usize) -> Vec<f32> {
    let mut result = Vec::new();
    for head in (0..width).step_by(64) {
        let query = &qkv[qkv.len() - 1][head..][..64];
        let weights: Vec<_> = qkv.iter().map(|row| (dot(query, &row[width + head..]) / 8.0).exp()).collect();
        let total: f32 = weights.iter().sum();
        for column in 2 * width + head..2 * width + head + 64 {
            result.push(qkv.iter().zip(&weights).map(|(row, weight)| row[column] * weight).sum::<f32>() / total);
        }
    }
    result
}

fn linear(toy: &Toy, module: &str, x: &[f32]) -> Vec<f32> {
    let (weight, mut y) = (parameter(toy, module, "weight"), parameter(toy, module, "bias").to_vec());
    for (row, x) in weight.chunks(y.len()).zip(x) {
        y.iter_mut().zip(row).for_each(|(y, weight)| *y += x * weight);
    }
    y
}

fn norm(toy: &Toy, module: &str, x: &[f32]) -> Vec<f32> {
    let mean = x.iter().sum::<f32>() / x.len() as f32;
    let variance = x.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / x.len() as f32;
    let epsilon = toy.config["layer_norm_epsilon"].as_f64().unwrap_or(1e-5) as f32;
    let (weight, bias) = (parameter(toy, module, "weight"), parameter(toy, module, "bias"));
    (0..x.len()).map(|i| (x[i] - mean) / (variance + epsilon).sqrt() * weight[i] + bias[i]).collect()
}

fn parameter<'a>(toy: &'a Toy, module: &str, name: &str) -> &'a [f32] {
    &toy.tensors[&format!("{module}.{name}")].numbers
}

fn gelu(x: f32) -> f32 {
    0.5 * x * (1.0 + ((2.0 / PI).sqrt() * (x + 0.044715 * x.powi(3))).tanh())
}

fn add(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
