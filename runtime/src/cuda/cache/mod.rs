//! Compiled kernels, kept on disk between runs.
//!
//! The cache only ever saves time: whatever goes wrong with it is a miss, never an error or another kernel's code.
//! Processes share it without locks, since an entry appears by one rename and is checked whole before it is used.

mod entry;
mod eviction;
mod location;
#[cfg(test)]
mod tests;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};
use std::time::SystemTime;

pub use self::entry::Key;
use crate::Result;

const LIMIT: u64 = 256 << 20;

/// Shared by the threads that want one key at one time. It holds the image once the first of them has compiled it.
type Turn = Mutex<Option<Vec<u8>>>;

pub struct Cache {
    /// Absent when the cache is off.
    folder: Option<PathBuf>,
    /// The most bytes that the entries may take.
    limit: u64,
    turns: Mutex<Vec<(Key, Weak<Turn>)>>,
}

impl Cache {
    /// The cache that the environment named when this was first called.
    pub fn of_process() -> &'static Self {
        static CACHE: LazyLock<Cache> =
            LazyLock::new(|| Cache::new(location::folder(std::env::consts::OS, &|name| std::env::var_os(name)), LIMIT));
        &CACHE
    }

    fn new(folder: Option<PathBuf>, limit: u64) -> Self {
        Self { folder, limit, turns: Mutex::default() }
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// How many entries `folder` holds, or why none could be added. This leaves nothing behind.
    pub fn inspect(folder: &Path) -> io::Result<usize> {
        // The folder is made by the first write, so until then what counts is the nearest one above it.
        let draft = folder.ancestors().find(|above| above.exists()).unwrap_or(folder).join(entry::draft_name());
        File::create_new(&draft)?;
        fs::remove_file(&draft)?;
        Ok(super::listing::list(folder, &entry::is_our_name).len())
    }

    /// Gives what `load` makes of the image for `key`. One that is missing, or that `load` refuses, is compiled anew.
    pub fn get<T>(
        &self,
        key: &Key,
        compile: impl FnOnce() -> Result<Vec<u8>>,
        load: impl Fn(&[u8]) -> Result<T>,
    ) -> Result<T> {
        let turn = self.turn(key);
        let mut compiled = turn.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(image) = &*compiled {
            return load(image);
        }
        if let Some(loaded) = self.read(key).and_then(|image| load(&image).ok()) {
            return Ok(loaded);
        }
        let image = compiled.insert(compile()?);
        let loaded = load(image)?;
        if let Some(folder) = &self.folder {
            // A folder that cannot be written costs the next run a compilation, and nothing else.
            let _ = self.write(folder, key, image);
        }
        Ok(loaded)
    }

    fn turn(&self, key: &Key) -> Arc<Turn> {
        let mut turns = self.turns.lock().unwrap_or_else(PoisonError::into_inner);
        turns.retain(|(_, turn)| turn.strong_count() > 0);
        turns.iter().filter(|(other, _)| other == key).find_map(|(_, turn)| turn.upgrade()).unwrap_or_else(|| {
            let turn = Arc::default();
            turns.push((key.clone(), Arc::downgrade(&turn)));
            turn
        })
    }

    fn read(&self, key: &Key) -> Option<Vec<u8>> {
        let path = self.folder.as_ref()?.join(key.file_name());
        // Opening a pipe would hang, and a huge file would exhaust memory.
        fs::metadata(&path).ok().filter(|found| found.is_file() && found.len() <= self.limit)?;
        let (mut file, mut bytes) = (File::open(&path).ok()?, Vec::new());
        file.read_to_end(&mut bytes).ok()?;
        let image = entry::decode(key, &bytes)?.to_vec();
        // Eviction goes by this time, as access times are often not kept. Windows sets it only through a writer.
        let now = SystemTime::now();
        let _ = file.set_modified(now).or_else(|_| File::options().write(true).open(&path)?.set_modified(now));
        Some(image)
    }

    fn write(&self, folder: &Path, key: &Key, image: &[u8]) -> io::Result<()> {
        let bytes = entry::encode(key, image);
        if !eviction::admits(self.limit, bytes.len() as u64) {
            return Ok(());
        }
        let mut builder = fs::DirBuilder::new();
        // Entries hold the user's source, and code that will be run.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;

        let draft = folder.join(entry::draft_name());
        // There is no flush to the disk, because the checksum catches what a power cut leaves.
        let written = File::create_new(&draft)?.write_all(&bytes);
        written.and_then(|()| fs::rename(&draft, folder.join(key.file_name()))).inspect_err(|_| {
            let _ = fs::remove_file(&draft);
        })?;
        eviction::grew(folder, self.limit, bytes.len() as u64);
        Ok(())
    }
}
