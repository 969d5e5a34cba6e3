//! Random programs that shadow, rename, re-export and wrap items. Each has a `#[device] fn f(x: u32) -> u32`.
//!
//! Every function in a program computes something of its own, so reaching the wrong one changes the result.

mod items;
mod methods;
mod wrappers;

use crate::random::Random;

pub struct Program {
    /// The items of a module.
    pub source: String,
    /// Whether all the code that it reaches is marked, and the book lists no reason to refuse it.
    pub must_run: bool,
}

/// It may not be valid Rust, as when two traits tie for a method.
pub fn program(seed: u64) -> Program {
    let mut random = Random(seed);
    let kinds: [fn(&mut Random) -> Program; 12] = [
        items::function,
        items::function,
        items::variant,
        items::local,
        items::macro_call,
        methods::own,
        methods::own,
        methods::own,
        methods::of_std_types,
        methods::of_std_traits,
        wrappers::deref,
        wrappers::deref,
    ];
    random.pick(&kinds)(&mut random)
}

fn attribute(is_marked: bool) -> &'static str {
    if is_marked { "#[device]" } else { "" }
}

/// The function that is compared, with this body.
fn subject(body: &str) -> String {
    format!("#[device]\npub fn f(x: u32) -> u32 {{ {body} }}\n")
}

/// Modules that pass `path` on by up to two re-exports, and the path at their end.
fn reexported(random: &mut Random, prefix: &str, path: &str) -> (String, String) {
    let (mut modules, mut path) = (String::new(), path.to_owned());
    for level in 0..random.below(3) {
        let (parent, name) = path.rsplit_once("::").expect("a path through a module");
        let (import, name) = match random.below(3) {
            0 => (format!("{parent}::*"), name.to_owned()),
            1 => (path.clone(), name.to_owned()),
            _ => (format!("{path} as {name}{level}"), format!("{name}{level}")),
        };
        modules += &format!("mod {prefix}{level} {{ pub use super::{import}; }}\n");
        path = format!("{prefix}{level}::{name}");
    }
    (modules, path)
}
