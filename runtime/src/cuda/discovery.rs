//! Where NVRTC may be. This looks only at the environment and at file names; opening a candidate is the caller's job.

use super::listing::list;
use crate::lean::{AddAll, Arrange, Gather};
use std::ffi::OsString;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

/// Reads an environment variable.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<OsString>;

/// The bare names to give the system's loader.
const LOADER_NAMES: &[&str] = if cfg!(windows) {
    &["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"]
} else {
    &["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"]
};

/// Where a toolkit, a conda prefix or one of NVIDIA's wheels keeps its libraries.
const LIBRARY_FOLDERS: &[&str] = &["", "lib64", "lib", "bin/x64", "bin/x86_64", "bin", "Library/bin"];

/// One place to look, and the libraries there, newest first.
struct Place {
    description: String,
    libraries: Vec<PathBuf>,
}

/// Gives the first library that `open` accepts, or a line on each thing tried.
pub fn search<T>(env: Environment, mut open: impl FnMut(&Path) -> Result<T, String>) -> Result<T, Vec<String>> {
    let env = |name: &str| env(name).filter(|value| !value.is_empty());
    let (mut tried, mut seen) = (Vec::new(), Vec::new());
    let mut visit = |place: Place| {
        if place.libraries.is_empty() {
            tried.push(place.description);
        }
        for library in place.libraries {
            // A bare name is the loader's to resolve, not a file in the working directory.
            let identity = library.canonicalize().ok().filter(|_| library.is_absolute()).unwrap_or(library.clone());
            if !seen.contains(&identity) {
                seen.push(identity);
                match open(&library) {
                    Ok(found) => return Some(found),
                    Err(reason) => tried.push(format!("{}: {reason}", library.display())),
                }
            }
        }
        None
    };
    let found = if env("WARPSMITH_NVRTC").is_some() {
        // A choice made on purpose is never quietly replaced by another copy.
        visit(named_by("WARPSMITH_NVRTC", &env))
    } else {
        let loader = LOADER_NAMES.iter().map(PathBuf::from).gather();
        ["WARPSMITH_NVRTC", "CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"]
            .into_iter()
            .find_map(|variable| visit(named_by(variable, &env)))
            .or_else(|| visit(Place { description: String::new(), libraries: loader }))
            .or_else(|| visit(wheels(&env)))
            .or_else(|| visit(toolkits()))
    };
    found.ok_or(tried)
}

/// The library of built-in functions that belongs beside `nvrtc`, which opens it by bare name.
pub fn builtins(nvrtc: &Path) -> Vec<PathBuf> {
    let prefix = if cfg!(windows) { "nvrtc-builtins64_" } else { "libnvrtc-builtins.so." };
    let real = nvrtc.is_absolute().then(|| nvrtc.canonicalize().ok()).flatten();
    real.as_deref().and_then(Path::parent).map_or_else(Vec::new, |folder| entries(folder, prefix))
}

fn named_by(variable: &str, env: Environment) -> Place {
    let Some(value) = env(variable) else {
        return Place { description: format!("{variable}: not set"), libraries: Vec::new() };
    };
    let path = absolute(Path::new(&value));
    let finding = if path.exists() { "no NVRTC there" } else { "no such file or folder" };
    let description = format!("{variable}={}: {finding}", value.display());
    Place { description, libraries: if path.is_file() { vec![path] } else { libraries_under(&path) } }
}

fn toolkits() -> Place {
    let roots = [entries(Path::new("/usr/local"), "cuda"), vec![PathBuf::from("/opt/cuda")]].concat();
    Place {
        description: "/usr/local/cuda*, /opt/cuda: no NVRTC there".to_owned(),
        libraries: roots.iter().flat_map(|root| libraries_under(root)).gather(),
    }
}

/// NVIDIA's pip wheels, wherever the Pythons that this user can run keep their packages. No Python is started.
fn wheels(env: Environment) -> Place {
    let paths = |name| env(name).map_or_else(Vec::new, |value| std::env::split_paths(&value).gather());
    let mut prefixes: Vec<PathBuf> =
        ["VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONUSERBASE"].into_iter().filter_map(env).map(PathBuf::from).gather();
    prefixes.add_all(env("HOME").map(|home| Path::new(&home).join(".local")));
    for folder in paths("PATH").into_iter().filter(|folder| folder.is_absolute()) {
        if folder.join("python.exe").exists() {
            prefixes.push(folder);
        } else if folder.join("python3").exists() {
            prefixes.add_all(folder.parent().map(Path::to_owned));
            // Debian's Python lives in /usr, and its pip installs under /usr/local.
            prefixes.add_all(folder.parent().map(|prefix| prefix.join("local")));
            // pyenv puts only stand-ins on PATH, and keeps its Pythons beside them.
            if folder.ends_with("shims") {
                prefixes.add_all(entries(&folder.with_file_name("versions"), ""));
            }
        }
    }
    let mut sites: Vec<PathBuf> = paths("PYTHONPATH").into_iter().filter(|site| site != Path::new("")).gather();
    for prefix in prefixes {
        for python in ["lib", "lib64"].iter().flat_map(|lib| entries(&prefix.join(lib), "python3")) {
            sites.add_all([python.join("site-packages"), python.join("dist-packages")]);
        }
        sites.push(prefix.join("Lib/site-packages"));
    }
    Place {
        description: "pip packages of VIRTUAL_ENV, PYTHONPATH, ~/.local and each Python on PATH: no NVRTC there".into(),
        libraries: (sites.iter())
            .flat_map(|site| entries(&absolute(site).join("nvidia"), "cu"))
            .flat_map(|package| libraries_under(&package))
            .gather(),
    }
}

fn libraries_under(root: &Path) -> Vec<PathBuf> {
    let prefix = if cfg!(windows) { "nvrtc64_" } else { "libnvrtc.so" };
    let mut libraries = LIBRARY_FOLDERS.iter().flat_map(|folder| entries(&root.join(folder), prefix)).gather();
    libraries.retain(|library| !library.to_string_lossy().ends_with(".alt.dll"));
    libraries
}

/// What `folder` holds whose name starts with `prefix`, last name first, which puts newer versions first.
fn entries(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let mut paths = list(folder, &|name| name.starts_with(prefix)).iter().map(DirEntry::path).gather();
    paths.arrange_by(|a, b| b.cmp(a));
    paths
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    /// A folder of empty files, removed on drop.
    struct Tree(PathBuf);

    impl Tree {
        fn new(name: &str, files: &[&str]) -> Self {
            let root = std::env::temp_dir().join(format!("warpsmith-{name}-{}", std::process::id()));
            for file in files {
                fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
                fs::write(root.join(file), "").unwrap();
            }
            Self(root)
        }

        /// Searches with each variable set to a path in the tree, accepting only the tree's files for CUDA `major`.
        fn search(&self, variables: &[(&str, &str)], major: &str) -> Result<String, String> {
            let env = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, to)| self.0.join(to).into());
            let open = |library: &Path| match library.strip_prefix(&self.0).map(|path| path.display().to_string()) {
                Ok(path) if path.ends_with(major) => Ok(path),
                _ => Err("refused".to_owned()),
            };
            search(&env, open).map_err(|tried| tried.join("\n").replace(&*self.0.to_string_lossy(), "ROOT"))
        }
    }

    impl Drop for Tree {
        fn drop(&mut self) {
            fs::remove_dir_all(&self.0).unwrap();
        }
    }

    #[test]
    fn every_kind_of_install_is_found() {
        let cases = [
            ("WARPSMITH_NVRTC", "odd/renamed.13", "odd/renamed.13"),
            ("WARPSMITH_NVRTC", "folder", "folder/libnvrtc.so.13"),
            ("CUDA_HOME", "home", "home/lib64/libnvrtc.so.13"),
            ("CUDA_PATH", "path", "path/lib64/libnvrtc.so.13"),
            ("CONDA_PREFIX", "conda", "conda/lib/libnvrtc.so.13"),
            ("VIRTUAL_ENV", "venv", "venv/lib/python3.12/site-packages/nvidia/cu13/lib/libnvrtc.so.13"),
            ("HOME", "me", "me/.local/lib/python3.9/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.13"),
            ("PYTHONPATH", "target", "target/nvidia/cu13/lib/libnvrtc.so.13"),
            ("PATH", "usr/bin", "usr/local/lib/python3.11/dist-packages/nvidia/cu13/lib/libnvrtc.so.13"),
            (
                "PATH",
                "pyenv/shims",
                "pyenv/versions/3.12.1/lib/python3.12/site-packages/nvidia/cu13/lib/libnvrtc.so.13",
            ),
        ];
        let pythons = ["usr/bin/python3", "pyenv/shims/python3"];
        let tree = Tree::new("kinds", &[&cases.map(|case| case.2)[..], &pythons].concat());
        for (variable, value, library) in cases {
            assert_eq!(tree.search(&[(variable, value)], "13").as_deref(), Ok(library));
        }
    }

    #[test]
    fn an_unusable_copy_gives_way_to_the_next_unless_it_was_chosen() {
        let tree = Tree::new("order", &["new/lib/libnvrtc.so.13", "old/lib/libnvrtc.so.12"]);
        let found = tree.search(&[("CUDA_HOME", "new"), ("CONDA_PREFIX", "old")], "12");
        assert_eq!(found.unwrap(), "old/lib/libnvrtc.so.12");
        let found = tree.search(&[("WARPSMITH_NVRTC", "new"), ("CONDA_PREFIX", "old")], "12");
        assert_eq!(found.unwrap_err(), "ROOT/new/lib/libnvrtc.so.13: refused");
    }

    #[test]
    fn a_failure_lists_every_place() {
        let tree = Tree::new("failure", &["empty/README"]);
        let tried = tree.search(&[("CUDA_HOME", "empty"), ("CUDA_PATH", "gone")], "13").unwrap_err();
        for line in [
            "CUDA_HOME=ROOT/empty: no NVRTC there",
            "CUDA_PATH=ROOT/gone: no such file or folder",
            "CONDA_PREFIX: not set",
            "libnvrtc.so.13: refused",
            "pip packages",
        ] {
            assert!(tried.contains(line), "{tried}");
        }
    }
}
