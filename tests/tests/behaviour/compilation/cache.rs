//! The disk cache, as separate processes see it. Each child is this binary, running [`child`].
#![cfg(unix)]

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use tempfile::tempdir;
use warpsmith::prelude::*;

const JOB: &str = "WARPSMITH_TEST_CACHE_JOB";
/// The test that turns into [`child`] when [`JOB`] is set.
const HOST: &str = "compilation::cache::sixteen_processes_share_a_cold_cache";

#[kernel]
fn count(out: &mut [usize]) {
    out[thread_idx().x] = thread_idx().x;
}

/// Does a job of the form `BLOCK TARGET`, and prints a digest of the result. The target `gpu` launches.
fn child(job: &str) -> warpsmith::Result<()> {
    let words: Vec<_> = job.split(' ').collect();
    let (block, target) = (words[0].parse::<usize>().unwrap(), words[1]);
    let stream = if target == "gpu" { Device::cuda(0)? } else { Device::simulator() }.default_stream();
    let (mut out, mut digest) = (stream.zeros(block)?, DefaultHasher::new());
    if target == "gpu" {
        stream.launch(1, block, count(&mut out))?;
        assert_eq!(stream.download(&out)?, Vec::from_iter(0..block));
    } else {
        let plan = count(&mut out).plan(1, block)?;
        if words.contains(&"unprivileged") {
            // This loads NVRTC, which only root may be able to reach.
            plan.compile("sm_0").unwrap_err();
            give_up_root();
            assert!(fs::write(Path::new(&env::var_os("WARPSMITH_CACHE").unwrap()).join("probe"), "").is_err());
        }
        let cubin = plan.compile(target)?;
        assert!(cubin.starts_with(b"\x7fELF"));
        cubin.hash(&mut digest);
    }
    println!("<{:x}>", digest.finish());
    Ok(())
}

/// Root may write to a read-only folder.
fn give_up_root() {
    unsafe extern "C" {
        safe fn geteuid() -> u32;
        safe fn setuid(user: u32) -> i32;
    }
    const NOBODY: u32 = 65_534;
    assert!(geteuid() != 0 || setuid(NOBODY) == 0);
}

fn command(cache: &Path, job: &str) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--ignored", "--nocapture", "--exact", HOST]).env(JOB, job).env("WARPSMITH_CACHE", cache);
    command.env("CUDA_CACHE_DISABLE", "1").stdout(Stdio::piped());
    command
}

fn digest(child: Child) -> String {
    let output = child.wait_with_output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{text}");
    text.split(['<', '>']).nth(1).expect("a digest").to_owned()
}

fn run(cache: impl AsRef<Path>, job: &str) -> String {
    digest(command(cache.as_ref(), job).spawn().unwrap())
}

/// Each file but the tally, with its inode, which changes when it is written again.
fn entries(folder: impl AsRef<Path>) -> BTreeMap<PathBuf, u64> {
    let paths = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let entries = paths.filter(|path| !path.ends_with("warpsmith-cache.tally"));
    entries.map(|path| (path.clone(), path.metadata().unwrap().ino())).collect()
}

fn survives_a_cut(job: &str) {
    let cache = tempdir().unwrap();
    let expected = run(&cache, job);
    let cold = entries(&cache);
    assert_eq!((run(&cache, job), &entries(&cache)), (expected.clone(), &cold), "a warm run writes nothing");
    let path = cold.keys().next().unwrap();
    let whole = fs::read(path).unwrap();
    fs::write(path, &whole[..whole.len() - 100]).unwrap();
    assert_eq!(run(&cache, job), expected);
    assert_eq!(fs::read(path).unwrap(), whole);
}

#[test]
#[ignore = "needs NVRTC"]
fn sixteen_processes_share_a_cold_cache() {
    if let Ok(job) = env::var(JOB) {
        return child(&job).unwrap();
    }
    let parent = tempdir().unwrap();
    let (cache, expected) = (parent.path().join("not/made/yet"), run("off", "32 sm_90"));
    let children: Vec<_> = (0..16).map(|_| command(&cache, "32 sm_90").spawn().unwrap()).collect();
    assert_eq!(children.into_iter().map(digest).collect::<Vec<_>>(), vec![expected; 16]);
    assert_eq!(entries(&cache).len(), 1);
}

#[test]
#[ignore = "needs NVRTC"]
fn a_whole_entry_is_used_and_a_cut_one_replaced() {
    survives_a_cut("32 sm_90");
}

#[test]
#[ignore = "needs NVRTC"]
fn another_source_or_target_is_another_entry() {
    let cache = tempdir().unwrap();
    for job in ["32 sm_90", "64 sm_90", "32 sm_80"] {
        assert_eq!(run(&cache, job), run("off", job), "{job}");
    }
    assert_eq!(entries(&cache).len(), 3);
}

#[test]
#[ignore = "needs NVRTC"]
fn a_folder_that_cannot_be_written_or_made_is_no_error() {
    let (cache, expected) = (tempdir().unwrap(), run("off", "32 sm_90"));
    fs::set_permissions(&cache, fs::Permissions::from_mode(0o555)).unwrap();
    assert_eq!(run(&cache, "32 sm_90 unprivileged"), expected);
    assert!(entries(&cache).is_empty());
    assert_eq!(run(env::current_exe().unwrap().join("under-a-file"), "32 sm_90"), expected);
}

#[test]
#[ignore = "needs NVRTC"]
fn off_writes_nothing_and_the_default_is_the_platforms_folder() {
    let home = tempdir().unwrap();
    let run_at_home = |setting: &str| {
        let mut command = command(Path::new(setting), "32 sm_90");
        // With another home, NVRTC from `pip install --user` is found only through this.
        let packages = env::var_os("PYTHONUSERBASE").map(PathBuf::from).or(env::home_dir().map(|at| at.join(".local")));
        command.envs(packages.map(|folder| ("PYTHONUSERBASE", folder)));
        digest(command.current_dir(&home).env("HOME", home.path()).env_remove("XDG_CACHE_HOME").spawn().unwrap())
    };
    run_at_home("off");
    assert!(entries(&home).is_empty());
    run_at_home("");
    let caches = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    assert_eq!(entries(home.path().join(caches).join("warpsmith")).len(), 1);
}

mod gpu {
    #[test]
    #[ignore = "needs a GPU"]
    fn a_launch_uses_a_whole_entry_and_replaces_a_cut_one() {
        super::survives_a_cut("32 gpu");
    }
}
