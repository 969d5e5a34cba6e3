//! Keeping the cache under its limit, least recently used first.
//!
//! Listing a large folder costs as much as a compilation, so each write only adds to a tally that all processes share.
//! A sweep leaves an eighth of the limit free, and the next comes when the tally says that this has been used.
//! The folder may be anyone's: an entry is removed only if both its name and its first bytes are ours.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use super::entry::{SIGNATURE, is_our_name};
use crate::cuda::listing::list;

/// Its length is the number of blocks written since the last sweep, which appending can raise without a lock.
pub const TALLY: &str = "warpsmith-cache.tally";
/// Sizes count in whole blocks, as a disk does.
pub const BLOCK: u64 = 4096;

fn slack(limit: u64) -> u64 {
    limit / 8
}

/// Whether an entry of `bytes` is small enough to keep without pushing out most others.
pub fn admits(limit: u64, bytes: u64) -> bool {
    bytes <= limit / 2
}

/// Notes that an entry of `bytes` was written, and sweeps if that is due, or if there is no telling.
pub fn grew(folder: &Path, limit: u64, bytes: u64) {
    let path = folder.join(TALLY);
    match add(&path, bytes.div_ceil(BLOCK)) {
        Ok(blocks) if blocks.saturating_mul(BLOCK) <= slack(limit) => return,
        // This comes first, so that what others write during the sweep counts towards the next.
        Ok(_) => drop(fs::remove_file(&path)),
        Err(_) => {}
    }
    sweep(folder, limit - slack(limit));
}

fn add(tally: &Path, blocks: u64) -> io::Result<u64> {
    if fs::symlink_metadata(tally).is_ok_and(|found| !found.is_file()) {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut file = File::options().append(true).create(true).open(tally)?;
    file.write_all(&vec![b'.'; blocks as usize])?;
    Ok(file.metadata()?.len())
}

/// Keeps the newest files that fit in `room`. Drafts count, so those of killed processes go in their turn.
fn sweep(folder: &Path, room: u64) {
    let mut files: Vec<_> = list(folder, &is_our_name)
        .iter()
        .filter_map(|file| {
            let found = file.metadata().ok().filter(fs::Metadata::is_file)?;
            Some((found.modified().ok()?, found.len().max(1).next_multiple_of(BLOCK), file.path()))
        })
        .collect();
    files.sort_unstable();
    let mut total = 0_u64;
    for (_, bytes, path) in files.into_iter().rev() {
        total = total.saturating_add(bytes);
        if total > room && is_signed(&path) {
            // Another process may have been first.
            let _ = fs::remove_file(path);
        }
    }
}

/// Whether the file starts as an entry does, or was cut before it could differ.
fn is_signed(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(SIGNATURE.len() as u64).read_to_end(&mut start));
    read.is_ok() && SIGNATURE.starts_with(&start)
}
