//! A small model with seeded weights, which a test may alter and then save.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use fastrand::Rng;
use gpt2::{Checkpoint, Model};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};
use tempfile::TempDir;
use warpsmith::Device;
use warpsmith::half::{bf16, f16};

/// A token for each byte, and one that ends a text.
pub const VOCABULARY: usize = 257;
pub const END: u32 = 256;

#[derive(Clone)]
pub struct Tensor {
    pub shape: Vec<usize>,
    pub dtype: Dtype,
    pub numbers: Vec<f32>,
}

#[derive(Clone)]
pub struct Toy {
    pub config: Value,
    pub tensors: BTreeMap<String, Tensor>,
}

impl Toy {
    pub fn small() -> Self {
        Self::new(64, 1, 8)
    }

    pub fn new(width: usize, layers: usize, positions: usize) -> Self {
        let (mut random, mut tensors) = (Rng::with_seed(1), BTreeMap::new());
        let mut add = |name: String, shape: &[usize], mean: f32, spread: f32| {
            // Each of the three precisions holds these numbers exactly.
            let mut draw = || bf16::from_f32(((mean + spread * (2.0 * random.f32() - 1.0)) * 4096.0).round() / 4096.0);
            let numbers = (0..shape.iter().product()).map(|_| draw().to_f32()).collect();
            tensors.insert(name, Tensor { shape: shape.into(), dtype: Dtype::F32, numbers });
        };
        add("wte.weight".into(), &[VOCABULARY, width], 0.0, 0.5);
        add("wpe.weight".into(), &[positions, width], 0.1, 0.5);
        let norms = (0..layers).flat_map(|layer| [1, 2].map(|norm| format!("h.{layer}.ln_{norm}")));
        for norm in norms.chain(["ln_f".into()]) {
            add(format!("{norm}.weight"), &[width], 1.0, 0.5);
            add(format!("{norm}.bias"), &[width], 0.0, 0.3);
        }
        for layer in 0..layers {
            for (name, inputs, outputs) in
                [("attn.c_attn", 1, 3), ("attn.c_proj", 1, 1), ("mlp.c_fc", 1, 4), ("mlp.c_proj", 4, 1)]
            {
                let (inputs, outputs) = (inputs * width, outputs * width);
                add(format!("h.{layer}.{name}.weight"), &[inputs, outputs], 0.0, 2.0 / (inputs as f32).sqrt());
                add(format!("h.{layer}.{name}.bias"), &[outputs], 0.0, 0.3);
            }
        }
        let config = json!({
            "model_type": "gpt2", "n_embd": width, "n_head": width / 64, "n_layer": layers, "n_positions": positions,
            "vocab_size": VOCABULARY, "bos_token_id": END, "eos_token_id": END, "n_inner": null,
        });
        Self { config, tensors }
    }

    pub fn tensor(&mut self, name: &str) -> &mut Tensor {
        self.tensors.get_mut(name).unwrap()
    }

    pub fn save(&self) -> TempDir {
        let folder = TempDir::new().unwrap();
        let write = |name: &str, text: String| fs::write(folder.path().join(name), text).unwrap();
        write("config.json", self.config.to_string());
        write("vocab.json", vocabulary().to_string());
        write("merges.txt", "#version: 0.2\n".into());
        save_tensors(&self.tensors, &folder.path().join("model.safetensors"));
        folder
    }

    pub fn model(&self) -> Model {
        load(self.save().path()).unwrap()
    }
}

pub fn load(folder: &Path) -> anyhow::Result<Model> {
    Model::load(&Device::auto()?.default_stream(), &Checkpoint::find(folder)?)
}

pub fn save_tensors(tensors: &BTreeMap<String, Tensor>, path: &Path) {
    let encode = |Tensor { dtype, numbers, .. }: &Tensor| -> Vec<u8> {
        match dtype {
            Dtype::F32 => numbers.iter().flat_map(|x| x.to_le_bytes()).collect(),
            Dtype::F16 => numbers.iter().flat_map(|&x| f16::from_f32(x).to_le_bytes()).collect(),
            Dtype::BF16 => numbers.iter().flat_map(|&x| bf16::from_f32(x).to_le_bytes()).collect(),
            _ => numbers.iter().map(|&x| x as u8).collect(),
        }
    };
    let bytes: Vec<_> = tensors.values().map(encode).collect();
    let views = tensors
        .iter()
        .zip(&bytes)
        .map(|((name, tensor), bytes)| (name, TensorView::new(tensor.dtype, tensor.shape.clone(), bytes).unwrap()));
    safetensors::serialize_to_file(views, None, path).unwrap();
}

/// Token `i` is the byte `i`. A byte-level vocabulary spells each unprintable byte as a letter from U+0100 on.
pub fn vocabulary() -> Value {
    let mut stand_ins = '\u{100}'..;
    let spell = |byte: u8| match byte {
        33..=126 | 161..=172 | 174.. => char::from(byte).to_string(),
        _ => stand_ins.next().unwrap().to_string(),
    };
    (0..=255).map(spell).chain(["<|endoftext|>".into()]).zip(0..).collect()
}
