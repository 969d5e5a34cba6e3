//! Passing NCCL's unique id from rank 0 to the others, through a file that all can see.

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use cudarc::nccl::Id;

const ID_BYTES: usize = 128;

fn header(world: usize) -> String {
    format!("NCCL id for {world} ranks\n")
}

/// Removes the file when dropped, as an id serves one run only.
pub struct Published(PathBuf);

impl Drop for Published {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

pub fn publish(path: &Path, world: usize, id: &Id) -> Result<Published, String> {
    let failed = |error: std::io::Error| match error.kind() {
        ErrorKind::AlreadyExists => format!("{path:?} exists; give each run a new id file, or remove the old one"),
        _ => format!("cannot write {path:?}: {error}"),
    };
    let mut file = File::create_new(path).map_err(failed)?;
    let published = Published(path.to_owned());
    let text = [header(world).as_bytes(), &id.internal().map(|byte| byte.to_ne_bytes()[0])].concat();
    file.write_all(&text).map_err(failed)?;
    Ok(published)
}

pub fn wait_for(path: &Path, world: usize, timeout: Duration) -> Result<Id, String> {
    let (header, began) = (header(world), Instant::now());
    loop {
        let mut text = Vec::new();
        match File::open(path).and_then(|file| file.take(1024).read_to_end(&mut text)) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(format!("cannot read {path:?}: {error}")),
            _ => {}
        }
        match text.strip_prefix(header.as_bytes()) {
            Some(id) if id.len() == ID_BYTES => return Ok(Id::uninit(std::array::from_fn(|i| id[i] as _))),
            // Rank 0 has not finished writing it.
            Some(id) if id.len() < ID_BYTES => {}
            None if header.as_bytes().starts_with(&text) => {}
            _ => return Err(format!("{path:?} is not an id for {world} ranks; give every rank the same --world")),
        }
        if began.elapsed() >= timeout {
            return Err(format!(
                "no id came in {path:?} within {timeout:?}; start rank 0, with a file that all can see"
            ));
        }
        thread::sleep(Duration::from_millis(50));
    }
}
