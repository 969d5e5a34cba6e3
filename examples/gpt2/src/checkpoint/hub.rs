//! Downloads from Hugging Face, into the cache that its other clients share.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClientSync, HFError, HFRepositorySync, RepoTypeModel};
use indicatif::{ProgressBar, ProgressStyle};

pub struct Repository(HFRepositorySync<RepoTypeModel>);

impl Repository {
    pub fn open(name: &str) -> Result<Self> {
        let (owner, model) = hf_hub::split_id(name);
        Ok(Self(HFClientSync::new().context("cannot set up a client for Hugging Face")?.model(owner, model)))
    }

    /// The path of a file in the cache, or `None` if the model does not have it.
    pub fn fetch(&self, file: &str) -> Result<Option<PathBuf>> {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes} of {total_bytes}, {eta} left")?;
        let bar = ProgressBar::no_length().with_style(style).with_message(file.to_owned());
        let result = self.0.download_file().filename(file).progress(Bar(bar.clone())).send();
        bar.finish_and_clear();
        let name = self.0.repo_path();
        match result {
            Ok(path) => Ok(Some(path)),
            Err(HFError::EntryNotFound { .. }) => Ok(None),
            Err(HFError::RepoNotFound { .. } | HFError::AuthRequired { .. } | HFError::Forbidden { .. }) => bail!(
                "{name} is neither a folder nor a model that Hugging Face gives access to; \
                 check the name, or set HF_TOKEN if the model is private"
            ),
            Err(error) => Err(error).with_context(|| {
                format!("cannot download {file} of {name}; check the connection, or name a folder that holds the model")
            }),
        }
    }
}

struct Bar(ProgressBar);

impl ProgressHandler for Bar {
    fn on_progress(&self, event: &ProgressEvent) {
        let (done, total) = match event {
            ProgressEvent::Download(DownloadEvent::Progress { files }) if !files.is_empty() => {
                (files[0].bytes_completed, files[0].total_bytes)
            }
            ProgressEvent::Download(DownloadEvent::AggregateProgress { bytes_completed, total_bytes, .. }) => {
                (*bytes_completed, *total_bytes)
            }
            _ => return,
        };
        self.0.set_length(total);
        self.0.set_position(done);
    }
}
