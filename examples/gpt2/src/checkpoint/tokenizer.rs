//! A model's tokenizer, from `tokenizer.json` or from the two older files.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Map, Value, json};
use tokenizers::Tokenizer;

use super::{Checkpoint, damaged, read, read_json};

const END_OF_TEXT: &str = "<|endoftext|>";

impl Checkpoint {
    pub fn tokenizer(&self) -> Result<Tokenizer> {
        if let Some(path) = self.file("tokenizer.json")? {
            return tokenizers::from_bytes(read(&path)?).map_err(|error| anyhow!(error).context(damaged(&path)));
        }
        match (self.file("vocab.json")?, self.file("merges.txt")?) {
            (Some(vocabulary), Some(merges)) => byte_level_bpe(&vocabulary, &merges),
            _ => bail!(
                "{} has neither tokenizer.json nor both vocab.json and merges.txt; \
                 copy them from the model that it was trained from",
                self.name
            ),
        }
    }
}

/// GPT-2's tokenizer. The crate reads only the form of `tokenizer.json`, so the two files are put in that.
fn byte_level_bpe(vocabulary_path: &Path, merges_path: &Path) -> Result<Tokenizer> {
    let vocabulary: Map<String, Value> = read_json(vocabulary_path)?;
    let merges = String::from_utf8(read(merges_path)?).with_context(|| damaged(merges_path))?;
    let merges: Vec<_> = merges.lines().filter(|line| !line.is_empty() && !line.starts_with("#version")).collect();
    let special = vocabulary.get(END_OF_TEXT).map(|id| {
        json!({
            "id": id, "content": END_OF_TEXT, "special": true,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        })
    });
    let bytes = json!({ "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": true });
    let whole = json!({
        "version": "1.0",
        "added_tokens": special.as_slice(),
        "pre_tokenizer": bytes,
        "decoder": bytes,
        "model": { "type": "BPE", "vocab": vocabulary, "merges": merges },
    });
    tokenizers::from_str(&whole.to_string()).map_err(|error| {
        anyhow!(error).context(format!("{} does not fit vocab.json; download both again", merges_path.display()))
    })
}
