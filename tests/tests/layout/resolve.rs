//! Finds the module that defines what a path names, through any number of imports and re-exports.

use crate::modules::{Modules, Segments};

/// The module that `path` names when it is written in `from`, or that defines the item that it names.
///
/// There is none if the path leads out of the crate, or starts with a local or a generic parameter.
pub fn owner(modules: &Modules, from: &Segments, path: &[String]) -> Option<Segments> {
    match (Resolver { modules, open: Vec::new() }).path(from, path, false)? {
        Target::Module(module) | Target::ItemOf(module) => Some(module),
        Target::Foreign => None,
    }
}

enum Target {
    Module(Segments),
    ItemOf(Segments),
    /// Something that is imported from another crate.
    Foreign,
}

struct Resolver<'a> {
    modules: &'a Modules,
    /// The look-ups in progress, since globs may lead back to where they started.
    open: Vec<(Segments, String)>,
}

impl Resolver<'_> {
    /// `is_prefix` says that more segments follow, so that the last name is not that of a function or a macro.
    fn path(&mut self, from: &Segments, path: &[String], is_prefix: bool) -> Option<Target> {
        let mut module = from.clone();
        for (index, name) in path.iter().enumerate() {
            match name.as_str() {
                "crate" => module.truncate(1),
                "super" => module.truncate(1.max(module.len() - 1)),
                "self" => {}
                _ => match self.name(&module, name, is_prefix || index + 1 < path.len()) {
                    Some(Target::Module(inner)) => module = inner,
                    // A name that cannot be found in a module of this crate was defined there by a macro.
                    None if index > 0 => return Some(Target::ItemOf(module)),
                    other => return other,
                },
            }
        }
        Some(Target::Module(module))
    }

    /// What `name` means in the module `at`.
    fn name(&mut self, at: &Segments, name: &str, is_prefix: bool) -> Option<Target> {
        let (module, child) = (&self.modules[at], [&at[..], &[name.to_owned()]].concat());
        let child = self.modules.contains_key(&child).then_some(Target::Module(child));
        if is_prefix && child.is_some() {
            return child;
        }
        if module.defined.contains(name) {
            return Some(Target::ItemOf(at.clone()));
        }
        let look_up = (at.clone(), name.to_owned());
        if self.open.contains(&look_up) {
            return child;
        }
        self.open.push(look_up);
        let target = match module.imports.iter().find(|(imported, _)| imported == name) {
            Some((_, path)) => self.path(at, path, is_prefix).or(Some(Target::Foreign)),
            None => child.or_else(|| module.globs.iter().find_map(|glob| self.through_glob(at, glob, name, is_prefix))),
        };
        self.open.pop();
        target
    }

    fn through_glob(&mut self, at: &Segments, glob: &[String], name: &str, is_prefix: bool) -> Option<Target> {
        let Target::Module(source) = self.path(at, glob, true)? else { return None };
        self.name(&source, name, is_prefix)
    }
}
