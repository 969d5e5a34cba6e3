//! What the blocks around a macro call declare.
//!
//! A macro that is defined in a function may name the variables that are in scope at its definition. Those names keep
//! their hygiene in each expansion, so they mean whatever they mean at the call. That is right unless the name has been
//! bound again in between, which is refused. The binding of an arm counts until its `match` ends.

use std::collections::HashMap;
use std::rc::Rc;

use proc_macro2::{Ident, TokenStream};
use syn::ext::IdentExt;
use syn::{Item, UseTree};

use super::rules::{self, Rules};
use super::tokens::context;
use crate::spelling::is_capitalised;

#[derive(Default)]
pub struct Scope {
    /// The names that `use` and `mod` declare.
    imports: Vec<Ident>,
    macros: Vec<(Ident, Rc<Rules>)>,
    bindings: Vec<Ident>,
    /// For each name in a macro's text that means one of the function's variables, the index of that binding.
    captures: HashMap<String, usize>,
}

/// How much of a [`Scope`] is from outside a block.
pub struct Outer(usize, usize, usize);

impl Scope {
    pub fn open(&self) -> Outer {
        Outer(self.imports.len(), self.macros.len(), self.bindings.len())
    }

    pub fn close(&mut self, Outer(imports, macros, bindings): Outer) {
        self.imports.truncate(imports);
        self.macros.truncate(macros);
        self.bindings.truncate(bindings);
    }

    pub fn import(&mut self, item: &Item) {
        match item {
            Item::Mod(module) => self.imports.push(module.ident.clone()),
            Item::Use(import) => imported(&import.tree, None, &mut self.imports),
            _ => {}
        }
    }

    pub fn is_imported(&self, path: &syn::Path) -> bool {
        path.leading_colon.is_none() && path.segments.first().is_some_and(|first| self.imports.contains(&first.ident))
    }

    pub fn define(&mut self, name: &Ident, rules: TokenStream) {
        let rules = Rules::parse(rules::quoted(rules), &mut |name| {
            self.binding_of(name).inspect(|&index| _ = self.captures.insert(token_key(name), index)).is_some()
        });
        self.macros.push((name.clone(), Rc::new(rules)));
    }

    pub fn local_macro(&self, path: &syn::Path) -> Option<Rc<Rules>> {
        self.macros.iter().rfind(|(name, _)| path.is_ident(name)).map(|(_, rules)| Rc::clone(rules))
    }

    pub fn bind(&mut self, name: &Ident) {
        // Any other name in a pattern is a variant or a constant.
        self.bindings.extend((!is_capitalised(name)).then(|| name.clone()));
    }

    /// Whether a macro has taken `name` from its surroundings, and it now means another variable.
    pub fn is_hidden(&self, name: &Ident) -> bool {
        !self.captures.is_empty()
            && self.captures.get(&token_key(name)).is_some_and(|&index| self.binding_of(name) != Some(index))
    }

    fn binding_of(&self, name: &Ident) -> Option<usize> {
        let is_same = |bound: &Ident| bound.unraw() == name.unraw() && context(bound.span()) == context(name.span());
        self.bindings.iter().rposition(is_same)
    }
}

/// Tells one token from all others.
fn token_key(name: &Ident) -> String {
    format!("{name} {:?}", name.span())
}

/// Adds the names that `tree`, which follows `parent` in a `use`, brings into scope.
fn imported(tree: &UseTree, parent: Option<&Ident>, names: &mut Vec<Ident>) {
    match tree {
        UseTree::Path(path) => imported(&path.tree, Some(&path.ident), names),
        UseTree::Name(name) if name.ident == "self" => names.extend(parent.cloned()),
        UseTree::Name(name) => names.push(name.ident.clone()),
        UseTree::Rename(rename) => names.push(rename.rename.clone()),
        UseTree::Group(group) => group.items.iter().for_each(|tree| imported(tree, parent, names)),
        UseTree::Glob(_) => {}
    }
}
