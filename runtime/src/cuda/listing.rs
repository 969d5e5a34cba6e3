//! Listing folders that may be missing or unreadable.

use std::fs::{self, DirEntry};
use std::path::Path;

/// The entries of `folder` that can be read and whose names are `wanted`, in no order.
pub fn list(folder: &Path, wanted: &dyn Fn(&str) -> bool) -> Vec<DirEntry> {
    let mut found = Vec::new();
    let Ok(entries) = fs::read_dir(folder) else { return found };
    for entry in entries {
        match entry {
            Ok(entry) if wanted(&entry.file_name().to_string_lossy()) => found.push(entry),
            _ => {}
        }
    }
    found
}
