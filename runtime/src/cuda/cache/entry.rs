//! An entry's name and bytes: a signature, a checksum of the rest, the whole key, and the image.
//!
//! The key is compared in full, so the hash only has to spread names and notice damage. If a new Rust changes it,
//! old entries are merely missed.

use std::hash::{BuildHasher, DefaultHasher, Hasher, RandomState};

pub const SIGNATURE: &[u8] = b"warpsmith kernel\n";
const PREFIX: &str = "warpsmith-";

/// Everything that decides an image. No key is the start of another.
#[derive(Clone, PartialEq, Eq)]
pub struct Key(Vec<u8>);

impl Key {
    pub fn new(parts: &[&str]) -> Self {
        let mut bytes = parts.len().to_le_bytes().to_vec();
        for part in parts {
            bytes.extend_from_slice(&part.len().to_le_bytes());
            bytes.extend_from_slice(part.as_bytes());
        }
        Self(bytes)
    }

    pub(super) fn file_name(&self) -> String {
        format!("{PREFIX}{:016x}.kernel", hash(&self.0))
    }
}

/// A name to write an entry under until it is whole. It is random, since containers share process numbers.
pub fn draft_name() -> String {
    format!("{PREFIX}{:016x}.draft", RandomState::new().hash_one(std::process::id()))
}

/// Whether an entry or a draft could have this name.
pub fn is_our_name(name: &str) -> bool {
    name.strip_prefix(PREFIX).and_then(|rest| rest.split_once('.')).is_some_and(|(number, kind)| {
        let is_hex = number.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
        number.len() == 16 && is_hex && matches!(kind, "kernel" | "draft")
    })
}

pub fn encode(key: &Key, image: &[u8]) -> Vec<u8> {
    let body = [&key.0, image].concat();
    [SIGNATURE, &hash(&body).to_le_bytes(), &body].concat()
}

/// The image, if `bytes` are a whole entry for `key`.
pub fn decode<'a>(key: &Key, bytes: &'a [u8]) -> Option<&'a [u8]> {
    let (checksum, body) = bytes.strip_prefix(SIGNATURE)?.split_first_chunk()?;
    body.strip_prefix(&*key.0).filter(|_| hash(body) == u64::from_le_bytes(*checksum))
}

fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}
