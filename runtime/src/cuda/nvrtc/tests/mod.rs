//! Which copies of NVRTC are accepted, and how they are told apart.

#[cfg(target_os = "linux")]
mod routes;

use super::*;

#[test]
fn nvrtc_must_suit_the_driver_and_the_gpu() {
    let check = |driver, architecture, version| Requirement { driver, architecture }.check(version, &[75, 80, 90]);
    assert_eq!(check((13, 0), 90, (13, 0)), Ok(()));
    assert_eq!(check((12, 2), 90, (12, 9)), Ok(()), "a cubin needs only the major version");
    assert_eq!(check((13, 0), 120, (12, 4)), Ok(()), "a newer GPU takes PTX");
    assert!(check((12, 8), 90, (13, 0)).unwrap_err().contains("newer than the driver"));
    assert!(check((12, 2), 89, (12, 9)).unwrap_err().contains("newer than the driver"));
    assert!(check((13, 0), 70, (13, 0)).unwrap_err().contains("sm_70"));
}

#[test]
#[ignore = "needs NVRTC"]
fn builds_of_one_version_are_told_apart() {
    let nvrtc = Nvrtc::any().unwrap();
    let file = nvrtc.file.as_ref().unwrap();
    assert!(file.to_string_lossy().contains("nvrtc"), "{file:?}");
    assert!(nvrtc.identity.contains(&format!(" {} ", file.metadata().unwrap().len())), "{}", nvrtc.identity);
}

#[test]
fn a_file_that_is_not_a_library_is_refused() {
    assert!(Nvrtc::open(&Path::new(env!("CARGO_MANIFEST_DIR")).join("Cargo.toml")).is_err());
}
