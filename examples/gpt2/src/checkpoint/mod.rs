//! A model's files, in Hugging Face's layout.

mod config;
#[cfg(feature = "hub")]
mod hub;
mod tensors;
mod tokenizer;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;

pub use config::Config;
pub(crate) use tensors::Tensors;

/// Where a model's files come from. Each is read, or downloaded, when it is first needed.
pub struct Checkpoint {
    name: String,
    source: Source,
}

enum Source {
    Folder(PathBuf),
    #[cfg(feature = "hub")]
    Hub(hub::Repository),
}

impl Checkpoint {
    /// The folder of that name if there is one, and otherwise the model of that name on Hugging Face.
    pub fn find(name: impl AsRef<Path>) -> Result<Self> {
        let path = name.as_ref();
        let name = path.display().to_string();
        if path.is_dir() {
            return Ok(Self { name, source: Source::Folder(path.into()) });
        }
        if path.exists() {
            bail!("{name} is a file; name the folder that holds config.json and the weights");
        }
        if !is_model_name(&name) {
            bail!("there is no folder {name:?}; name a folder, or a model such as openai-community/gpt2");
        }
        #[cfg(feature = "hub")]
        return Ok(Self { source: Source::Hub(hub::Repository::open(&name)?), name });
        #[cfg(not(feature = "hub"))]
        bail!("there is no folder {name:?}; to download models by name, build with the feature `hub`");
    }

    /// The path of a file, or `None` if the model does not have it.
    fn file(&self, name: &str) -> Result<Option<PathBuf>> {
        match &self.source {
            Source::Folder(folder) => Ok(Some(folder.join(name)).filter(|path| path.exists())),
            #[cfg(feature = "hub")]
            Source::Hub(repository) => repository.fetch(name),
        }
    }
}

/// Whether `name` has the form `model` or `owner/model`, and not that of a path such as `./model`.
fn is_model_name(name: &str) -> bool {
    let is_word = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.splitn(2, '/').all(is_word)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&read(path)?).with_context(|| damaged(path))
}

fn damaged(path: &Path) -> String {
    format!("{} is damaged or incomplete; delete it, then download or save it again", path.display())
}
