//! Where pip puts packages, worked out from folders alone. No Python is started.

use std::path::{Path, PathBuf};

use super::{Environment, entries};

/// Below the home folder, where we advise installing when the system's Python refuses pip.
const OWN_SITE: &str = ".local/share/warpsmith";

/// The folders that may hold this user's packages.
pub fn sites(env: Environment) -> Vec<PathBuf> {
    let mut sites = paths(env, "PYTHONPATH");
    for prefix in prefixes(env) {
        for library in standard_libraries(&prefix) {
            sites.extend([library.join("site-packages"), library.join("dist-packages")]);
        }
        sites.push(prefix.join("Lib/site-packages"));
    }
    for base in windows_user_bases(env) {
        sites.extend(entries(&base, "Python3").iter().map(|python| python.join("site-packages")));
    }
    sites.extend(below(env, "HOME", OWN_SITE));
    sites
}

/// A sentence that ends in the command to install `package`.
pub fn how_to_install(env: Environment, package: &str) -> String {
    let python = paths(env, "PATH").into_iter().find(|folder| folder.join("python3").exists());
    let libraries = python.as_deref().and_then(Path::parent).map_or_else(Vec::new, standard_libraries);
    // This file makes pip refuse to install anywhere but in a virtual environment or a named folder (PEP 668).
    if libraries.iter().any(|library| library.join("EXTERNALLY-MANAGED").exists()) {
        format!(
            "This system's Python refuses a plain `pip install`. To install NVRTC where warpsmith looks, run: \
             pip install --upgrade --target ~/{OWN_SITE} {package}"
        )
    } else {
        format!("To install NVRTC, run: pip install {package}")
    }
}

/// The roots of Python installations and environments.
fn prefixes(env: Environment) -> Vec<PathBuf> {
    let mut prefixes: Vec<PathBuf> =
        ["VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONUSERBASE"].into_iter().filter_map(env).map(PathBuf::from).collect();
    prefixes.extend(below(env, "HOME", ".local"));
    for folder in paths(env, "PATH").into_iter().filter(|folder| folder.is_absolute()) {
        if folder.join("python.exe").exists() {
            prefixes.push(folder);
        } else if folder.join("python3").exists() {
            prefixes.extend(folder.parent().map(Path::to_owned));
            // Debian's Python lives in /usr, and its pip installs under /usr/local.
            prefixes.extend(folder.parent().map(|prefix| prefix.join("local")));
            // pyenv puts only stand-ins on PATH, and keeps its Pythons beside them.
            if folder.ends_with("shims") {
                prefixes.extend(entries(&folder.with_file_name("versions"), ""));
            }
        }
    }
    // On Windows, neither the Python install manager nor the older installer puts its Pythons on PATH.
    for folder in ["Python", "Programs/Python"].iter().filter_map(|folder| below(env, "LOCALAPPDATA", folder)) {
        prefixes.extend(entries(&folder, ""));
    }
    prefixes
}

/// Where `pip install --user` makes a folder for each version of Python. The Microsoft Store's Pythons have their own.
fn windows_user_bases(env: Environment) -> Vec<PathBuf> {
    let apps = below(env, "LOCALAPPDATA", "Packages");
    let from_store = apps.map_or_else(Vec::new, |apps| entries(&apps, "PythonSoftwareFoundation.Python."));
    let mut bases: Vec<_> =
        env("PYTHONUSERBASE").map(PathBuf::from).into_iter().chain(below(env, "APPDATA", "Python")).collect();
    bases.extend(from_store.iter().map(|app| app.join("LocalCache/local-packages")));
    bases
}

fn standard_libraries(prefix: &Path) -> Vec<PathBuf> {
    ["lib", "lib64"].iter().flat_map(|lib| entries(&prefix.join(lib), "python3")).collect()
}

fn below(env: Environment, variable: &str, folder: &str) -> Option<PathBuf> {
    env(variable).map(|root| Path::new(&root).join(folder))
}

fn paths(env: Environment, variable: &str) -> Vec<PathBuf> {
    std::env::split_paths(&env(variable).unwrap_or_default()).filter(|path| path != Path::new("")).collect()
}
