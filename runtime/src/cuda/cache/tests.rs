//! The cache against real folders.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use tempfile::TempDir;

use super::eviction::{BLOCK, TALLY};
use super::*;
use crate::Error;

fn cache(limit: u64) -> (TempDir, Cache) {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::new(Some(folder.path().to_owned()), limit);
    (folder, cache)
}

fn key(number: usize) -> Key {
    Key::new(&[&number.to_string()])
}

/// Asks for an image, checks it, and says whether it had to be compiled.
fn misses(cache: &Cache, number: usize) -> bool {
    let (image, missed) = (format!("image {number}").into_bytes(), Cell::new(false));
    let compile = || {
        missed.set(true);
        Ok(image.clone())
    };
    assert_eq!(cache.get(&key(number), compile, |found| Ok(found.to_vec())).unwrap(), image);
    missed.get()
}

fn age(path: &Path, seconds: u64) {
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000 - seconds);
    File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

#[test]
fn a_key_keeps_its_parts_apart() {
    let keys = [&["ab", "c"][..], &["a", "bc"], &["abc"], &["abc", ""]].map(Key::new);
    for (i, written) in keys.iter().enumerate() {
        for (j, wanted) in keys.iter().enumerate() {
            assert_eq!(entry::decode(wanted, &entry::encode(written, &[0; 16])).is_some(), i == j);
        }
    }
}

#[test]
fn any_damage_is_a_miss_and_is_repaired() {
    let (folder, cache) = cache(LIMIT);
    assert!(misses(&cache, 0) && !misses(&cache, 0));
    let path = folder.path().join(key(0).file_name());
    let whole = fs::read(&path).unwrap();
    let mut damaged = vec![[&whole[..], b"\0"].concat(), entry::encode(&key(1), b"image 1")];
    for at in 0..whole.len() {
        let mut flipped = whole.clone();
        flipped[at] ^= 1;
        damaged.extend([flipped, whole[..at].to_vec()]);
    }
    for bytes in damaged {
        fs::write(&path, &bytes).unwrap();
        assert!(misses(&cache, 0), "{bytes:?}");
        assert_eq!(fs::read(&path).unwrap(), whole);
    }
}

#[test]
fn an_image_that_the_driver_refuses_is_replaced_and_never_kept() {
    let (_folder, cache) = cache(LIMIT);
    assert!(misses(&cache, 0));
    let refusal = Error::Driver { call: "cuModuleLoadData", code: 200, message: String::new() };
    let load = |image: &[u8]| if image == b"good" { Ok(()) } else { Err(refusal.clone()) };
    cache.get(&key(0), || Ok(b"good".to_vec()), load).unwrap();
    assert_eq!(cache.read(&key(0)).unwrap(), b"good");
    assert!(cache.get(&key(1), || Ok(b"bad".to_vec()), load).is_err());
    assert_eq!(cache.read(&key(1)), None);
}

#[test]
fn a_folder_in_an_entrys_place_is_left_alone_with_no_draft() {
    let (folder, cache) = cache(LIMIT);
    fs::create_dir(folder.path().join(key(0).file_name())).unwrap();
    assert!(misses(&cache, 0) && misses(&cache, 0));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn many_threads_compile_once() {
    let ((_folder, cache), compiled) = (cache(LIMIT), AtomicUsize::new(0));
    let compile = || {
        compiled.fetch_add(1, Ordering::Relaxed);
        thread::sleep(Duration::from_millis(20));
        Ok(vec![7])
    };
    let ask = || assert_eq!(cache.get(&key(0), compile, |image| Ok(image[0])).unwrap(), 7);
    thread::scope(|scope| (0..16).for_each(|_| drop(scope.spawn(ask))));
    assert_eq!(compiled.into_inner(), 1);
}

#[test]
fn the_limit_holds_and_the_least_recently_used_go_first() {
    let (folder, cache) = cache(32 * BLOCK);
    for number in 0..100 {
        assert!(misses(&cache, number));
        age(&folder.path().join(key(number).file_name()), 1000 - number as u64);
        assert!(!misses(&cache, 0), "an entry in use stays");
        let entries = fs::read_dir(&folder).unwrap().filter(|file| file.as_ref().unwrap().file_name() != TALLY).count();
        assert!((28.min(number + 1)..=32).contains(&entries), "{entries} after {number}");
    }
    assert!((73..100).all(|number| cache.read(&key(number)).is_some()));
    assert!((1..69).all(|number| cache.read(&key(number)).is_none()));

    cache.get(&key(100), || Ok(vec![0; 32 * BLOCK as usize]), |_| Ok(())).unwrap();
    assert!(!misses(&cache, 99), "an entry too big to keep pushes nothing out");
}

#[test]
fn eviction_removes_only_what_the_cache_wrote() {
    let (folder, cache) = cache(8 * BLOCK);
    let signed = entry::encode(&key(0), b"image");
    let files: [(&str, &[u8], bool); 6] = [
        ("notes.txt", b"mine", true),
        ("saved.kernel", &signed, true),
        ("warpsmith-0123456789abcdef.kernel.bak", &signed, true),
        ("warpsmith-0123456789abcdef.kernel", b"mine too", true),
        ("warpsmith-0123456789abcdef.draft", &signed, false),
        ("warpsmith-fedcba9876543210.draft", b"", false),
    ];
    for (name, bytes, _) in files {
        fs::write(folder.path().join(name), bytes).unwrap();
        age(&folder.path().join(name), 0);
    }
    assert!((0..30).all(|number| misses(&cache, number)));
    for (name, bytes, stays) in files {
        assert_eq!(fs::read(folder.path().join(name)).ok().as_deref(), stays.then_some(bytes), "{name}");
    }
}
