//! Which folder holds the cache.

use std::path::{self, PathBuf};

use crate::cuda::discovery::Environment;

/// The folder on the system `os`, unless the cache is off or the user has no home.
pub fn folder(os: &str, env: Environment) -> Option<PathBuf> {
    if let Some(chosen) = env("WARPSMITH_CACHE").filter(|value| !value.is_empty()) {
        // An absolute path stays put when the working directory changes.
        return if chosen.eq_ignore_ascii_case("off") { None } else { path::absolute(chosen).ok() };
    }
    let named = |variable| env(variable).map(PathBuf::from).filter(|folder| folder.is_absolute());
    let caches = match os {
        "windows" => named("LOCALAPPDATA"),
        "macos" => named("HOME").map(|home| home.join("Library/Caches")),
        _ => named("XDG_CACHE_HOME").or_else(|| named("HOME").map(|home| home.join(".cache"))),
    };
    Some(caches?.join("warpsmith"))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_platform_decides_unless_the_user_does() {
        let home = ("HOME", "/me");
        let here = std::env::current_dir().unwrap().join("here");
        let cases: &[(_, &[_], _)] = &[
            ("linux", &[home], Some("/me/.cache/warpsmith")),
            ("linux", &[home, ("XDG_CACHE_HOME", "/xdg")], Some("/xdg/warpsmith")),
            ("linux", &[home, ("XDG_CACHE_HOME", "relative")], Some("/me/.cache/warpsmith")),
            ("macos", &[home], Some("/me/Library/Caches/warpsmith")),
            ("windows", &[home, ("LOCALAPPDATA", "/local")], Some("/local/warpsmith")),
            ("linux", &[("HOME", "")], None),
            ("linux", &[home, ("WARPSMITH_CACHE", "")], Some("/me/.cache/warpsmith")),
            ("linux", &[home, ("WARPSMITH_CACHE", "/moved")], Some("/moved")),
            ("linux", &[home, ("WARPSMITH_CACHE", "here")], here.to_str()),
            ("linux", &[home, ("WARPSMITH_CACHE", "Off")], None),
        ];
        for (os, variables, expected) in cases {
            let env = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.into());
            assert_eq!(folder(os, &env), expected.map(PathBuf::from), "{os} {variables:?}");
        }
    }
}
