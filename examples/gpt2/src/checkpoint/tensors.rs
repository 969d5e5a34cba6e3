//! The tensors in a model's safetensors files, whatever their prefix and precision.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, bail, ensure};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use warpsmith::half::{bf16, f16};

use super::{Checkpoint, damaged, read, read_json};

pub struct Tensors {
    checkpoint: String,
    files: Vec<Vec<u8>>,
    /// By name, without `transformer.`.
    entries: HashMap<String, Entry>,
}

struct Entry {
    file: usize,
    bytes: std::ops::Range<usize>,
    dtype: Dtype,
    shape: Vec<usize>,
}

/// Which file holds each tensor of a sharded model.
#[derive(Deserialize)]
struct Index {
    weight_map: HashMap<String, String>,
}

impl Checkpoint {
    pub(crate) fn tensors(&self) -> Result<Tensors> {
        let paths = if let Some(path) = self.file("model.safetensors")? {
            vec![path]
        } else if let Some(index) = self.file("model.safetensors.index.json")? {
            let shards: BTreeSet<_> = read_json::<Index>(&index)?.weight_map.into_values().collect();
            let missing = |shard| format!("{} has no {shard}, which its index lists; download it again", self.name);
            shards.iter().map(|shard| self.file(shard)?.with_context(|| missing(shard))).collect::<Result<_>>()?
        } else {
            bail!(
                "{} has no model.safetensors; to convert weights such as pytorch_model.bin, \
                 load them with transformers and call `save_pretrained`",
                self.name
            );
        };

        let mut tensors = Tensors { checkpoint: self.name.clone(), files: Vec::new(), entries: HashMap::new() };
        for (file, path) in paths.iter().enumerate() {
            let contents = read(path)?;
            let (header, metadata) = SafeTensors::read_metadata(&contents).with_context(|| damaged(path))?;
            // The header follows its own length, and offsets count from its end.
            let start = size_of::<u64>() + header;
            for (name, info) in metadata.tensors() {
                let bytes = start + info.data_offsets.0..start + info.data_offsets.1;
                let name = name.strip_prefix("transformer.").unwrap_or(&name).to_owned();
                tensors.entries.insert(name, Entry { file, bytes, dtype: info.dtype, shape: info.shape.clone() });
            }
            tensors.files.push(contents);
        }
        Ok(tensors)
    }
}

impl Tensors {
    pub fn has(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    /// The numbers of a tensor that must have this shape, in row-major order.
    pub fn get(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let checkpoint = &self.checkpoint;
        let Some(entry) = self.entries.get(name) else {
            bail!("{checkpoint} has no tensor `{name}`; check that its weights and config.json are of one GPT-2 model");
        };
        ensure!(
            entry.shape == shape,
            "`{name}` in {checkpoint} has the shape {:?}, where config.json implies {shape:?}; \
             check that they are of one model",
            entry.shape
        );
        let bytes = &self.files[entry.file][entry.bytes.clone()];
        let numbers: Vec<f32> = match entry.dtype {
            Dtype::F32 => bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(),
            Dtype::F16 => bytes.as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes).to_f32()).collect(),
            Dtype::BF16 => bytes.as_chunks().0.iter().map(|&bytes| bf16::from_le_bytes(bytes).to_f32()).collect(),
            other => bail!("`{name}` in {checkpoint} is of type {other}; save the model as F32, F16 or BF16"),
        };
        ensure!(
            numbers.iter().all(|number| number.is_finite()),
            "`{name}` in {checkpoint} holds a NaN or an infinity; download or save the model again"
        );
        Ok(numbers)
    }
}
