//! The search, on made-up folders.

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
        ("HOME", "debian", "debian/.local/share/warpsmith/nvidia/cu13/lib/libnvrtc.so.13"),
        ("PYTHONPATH", "target", "target/nvidia/cu13/lib/libnvrtc.so.13"),
        ("PATH", "usr/bin", "usr/local/lib/python3.11/dist-packages/nvidia/cu13/lib/libnvrtc.so.13"),
        ("PATH", "pyenv/shims", "pyenv/versions/3.12.1/lib/python3.12/site-packages/nvidia/cu13/lib/libnvrtc.so.13"),
    ];
    let pythons = ["usr/bin/python3", "pyenv/shims/python3"];
    let tree = Tree::new("kinds", &[&cases.map(|case| case.2)[..], &pythons].concat());
    for (variable, value, library) in cases {
        assert_eq!(tree.search(&[(variable, value)], "13").as_deref(), Ok(library));
    }
}

/// The folders are those of Windows, and the library's name is this system's.
#[test]
fn every_kind_of_install_on_windows_is_found() {
    const STORE: &str = "Packages/PythonSoftwareFoundation.Python.3.13_qbz5n2kfra8p0/LocalCache/local-packages";
    let wheel = |site: &str| format!("{site}/site-packages/nvidia/cu13/bin/x86_64");
    let cases = [
        ("CONDA_PREFIX", "Library/bin/x64".to_owned()),
        ("CONDA_PREFIX", "Library/bin".to_owned()),
        ("VIRTUAL_ENV", wheel("Lib")),
        ("APPDATA", wheel("Python/Python312")),
        ("PYTHONUSERBASE", wheel("Python312")),
        ("LOCALAPPDATA", wheel("Python/pythoncore-3.14-64/Lib")),
        ("LOCALAPPDATA", wheel("Programs/Python/Python312/Lib")),
        ("LOCALAPPDATA", wheel(&format!("{STORE}/Python313"))),
    ];
    for (variable, folder) in cases {
        let library = format!("root/{folder}/libnvrtc.so.13");
        assert_eq!(Tree::new("windows", &[&library]).search(&[(variable, "root")], "13"), Ok(library));
    }
}

#[test]
fn a_python_that_refuses_pip_gets_a_command_that_it_allows() {
    let files =
        ["usr/bin/python3", "usr/lib/python3.12/EXTERNALLY-MANAGED", "venv/bin/python3", "venv/lib/python3.12/x"];
    let tree = Tree::new("managed", &files);
    let advice = |folders: &[&str]| {
        let path = std::env::join_paths(folders.iter().map(|folder| tree.0.join(folder))).unwrap();
        how_to_install(&|name| (name == "PATH").then(|| path.clone()), "wheel")
    };
    assert!(advice(&["bin", "usr/bin"]).ends_with(": pip install --upgrade --target ~/.local/share/warpsmith wheel"));
    assert!(advice(&["venv/bin", "usr/bin"]).ends_with(": pip install wheel"));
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
