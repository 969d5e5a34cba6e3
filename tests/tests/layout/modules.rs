//! Reads a crate's modules: the names that each defines and imports, and the paths that it mentions.
//!
//! Test code is left out, and syn drops comments. Macros are not expanded.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, ExprLit, Item, Lit, Meta, UseTree};

/// The segments of a path, such as `["crate", "host", "Device"]`.
pub type Segments = Vec<String>;

/// A crate's modules by their paths, each of which starts with `crate`.
pub type Modules = BTreeMap<Segments, Module>;

#[derive(Default)]
pub struct Module {
    pub file: PathBuf,
    pub is_folder: bool,
    /// Whether it holds anything but `use` and `mod` items.
    pub has_code: bool,
    pub defined: BTreeSet<String>,
    /// Each name that a `use` brings in, and the path that it stands for.
    pub imports: Vec<(String, Segments)>,
    /// The paths of its `use path::*` items.
    pub globs: Vec<Segments>,
    pub mentions: BTreeSet<Segments>,
}

/// Reads the crate whose `lib.rs` is in `sources`.
pub fn read(sources: &Path) -> Modules {
    let (mut modules, file) = (Modules::new(), sources.join("lib.rs"));
    add_module(&mut modules, vec!["crate".to_owned()], sources, &file, &parse(&file));
    modules
}

fn parse(file: &Path) -> Vec<Item> {
    let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    syn::parse_file(&text).unwrap_or_else(|error| panic!("{}: {error}", file.display())).items
}

/// Adds the module at `path`, and its children, whose files are in `folder`.
fn add_module(modules: &mut Modules, path: Segments, folder: &Path, file: &Path, items: &[Item]) {
    modules.insert(path.clone(), Module { file: file.to_owned(), is_folder: folder.is_dir(), ..Module::default() });
    let mut reader = Reader { modules, path, folder, in_block: false };
    items.iter().for_each(|item| reader.visit_item(item));
}

struct Reader<'a> {
    modules: &'a mut Modules,
    path: Segments,
    folder: &'a Path,
    /// A name that a block defines or imports is not one of the module's.
    in_block: bool,
}

impl Reader<'_> {
    fn module(&mut self) -> &mut Module {
        self.modules.get_mut(&self.path).unwrap()
    }

    fn add_child(&mut self, child: &syn::ItemMod) {
        let name = child.ident.to_string();
        let (folder, parent_file) = (self.folder.join(&name), self.module().file.clone());
        let path = [&self.path[..], &[name]].concat();
        if let Some((_, items)) = &child.content {
            return add_module(self.modules, path, &folder, &parent_file, items);
        }
        let file = match child.attrs.iter().find_map(path_attribute) {
            Some(file) => parent_file.with_file_name(file),
            None if folder.join("mod.rs").exists() => folder.join("mod.rs"),
            None => folder.with_extension("rs"),
        };
        add_module(self.modules, path, &folder, &file, &parse(&file));
    }

    fn add_use(&mut self, prefix: &[String], tree: &UseTree) {
        let with = |last: &syn::Ident| prefix.iter().cloned().chain((last != "self").then(|| last.to_string()));
        let (path, rename): (Segments, _) = match tree {
            UseTree::Path(tree) => return self.add_use(&[prefix, &[tree.ident.to_string()]].concat(), &tree.tree),
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.add_use(prefix, tree)),
            UseTree::Name(leaf) => (with(&leaf.ident).collect(), None),
            UseTree::Rename(leaf) => (with(&leaf.ident).collect(), Some(leaf.rename.to_string())),
            UseTree::Glob(_) => (prefix.to_vec(), None),
        };
        self.module().mentions.insert(path.clone());
        match tree {
            _ if self.in_block => {}
            UseTree::Glob(_) => self.module().globs.push(path),
            _ => self.module().imports.push((rename.or(path.last().cloned()).unwrap(), path)),
        }
    }

    fn define(&mut self, name: &syn::Ident, attributes: &[Attribute]) {
        self.module().defined.insert(name.to_string());
        if attributes.iter().any(|attribute| attribute.path().is_ident("macro_export")) {
            let path = [&self.path[..], &[name.to_string()]].concat();
            self.modules.get_mut(&self.path[..1]).unwrap().imports.push((name.to_string(), path));
        }
    }

    /// Notes each `a::b::c` among a macro's tokens, and each lone name.
    fn add_tokens(&mut self, tokens: TokenStream) {
        let (mut path, mut colons) = (Segments::new(), 0);
        for token in tokens {
            if matches!(&token, TokenTree::Punct(punct) if punct.as_char() == ':') {
                colons += 1;
                continue;
            }
            match token {
                TokenTree::Ident(name) if colons == 2 => path.push(name.to_string()),
                TokenTree::Ident(name) => self.mention(std::mem::replace(&mut path, vec![name.to_string()])),
                TokenTree::Group(group) if colons == 2 && !path.is_empty() => {
                    let prefix = std::mem::take(&mut path);
                    match syn::parse2(TokenTree::Group(group.clone()).into()) {
                        Ok(tree) => self.in_block(|reader| reader.add_use(&prefix, &tree)),
                        Err(_) => self.add_tokens(group.stream()),
                    }
                    self.mention(prefix);
                }
                TokenTree::Group(group) => {
                    self.mention(std::mem::take(&mut path));
                    self.add_tokens(group.stream());
                }
                _ => self.mention(std::mem::take(&mut path)),
            }
            colons = 0;
        }
        self.mention(path);
    }

    fn mention(&mut self, path: Segments) {
        // A lone name in lower case is most often a local, which may share its name with a module or a function.
        if path.len() > 1 || path.first().is_some_and(|name| name.starts_with(char::is_uppercase)) {
            self.module().mentions.insert(path);
        }
    }

    fn in_block(&mut self, read: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.in_block, true);
        read(self);
        self.in_block = outer;
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_item(&mut self, item: &Item) {
        let (attributes, name) = attributes_and_name(item);
        match item {
            _ if is_for_tests(attributes) => {}
            Item::Mod(child) => self.add_child(child),
            Item::Use(item) if item.leading_colon.is_some() => {}
            Item::Use(item) => self.add_use(&[], &item.tree),
            _ => {
                self.module().has_code = true;
                if let Some(name) = name.filter(|_| !self.in_block) {
                    self.define(name, attributes);
                }
                self.in_block(|reader| visit::visit_item(reader, item));
            }
        }
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        if !is_for_tests(&function.attrs) {
            visit::visit_impl_item_fn(self, function);
        }
    }

    fn visit_field(&mut self, field: &syn::Field) {
        if !is_for_tests(&field.attrs) {
            visit::visit_field(self, field);
        }
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        // A lone name that is called counts whatever its case, since it is seldom a local.
        if let Expr::Path(callee) = &*call.func {
            self.module().mentions.extend(callee.path.get_ident().map(|name| vec![name.to_string()]));
        }
        visit::visit_expr_call(self, call);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.leading_colon.is_none() {
            self.mention(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        // What `quote!` and its relatives hold is code for another crate.
        if !call.path.segments.last().unwrap().ident.to_string().contains("quote") {
            self.add_tokens(call.tokens.clone());
        }
    }
}

fn attributes_and_name(item: &Item) -> (&[Attribute], Option<&syn::Ident>) {
    match item {
        Item::Const(item) => (&item.attrs, Some(&item.ident)),
        Item::Enum(item) => (&item.attrs, Some(&item.ident)),
        Item::Fn(item) => (&item.attrs, Some(&item.sig.ident)),
        Item::Macro(item) => (&item.attrs, item.ident.as_ref()),
        Item::Static(item) => (&item.attrs, Some(&item.ident)),
        Item::Struct(item) => (&item.attrs, Some(&item.ident)),
        Item::Trait(item) => (&item.attrs, Some(&item.ident)),
        Item::Type(item) => (&item.attrs, Some(&item.ident)),
        Item::Union(item) => (&item.attrs, Some(&item.ident)),
        Item::Impl(item) => (&item.attrs, None),
        Item::Mod(item) => (&item.attrs, None),
        Item::Use(item) => (&item.attrs, None),
        _ => (&[], None),
    }
}

/// Whether a `cfg` among `attributes` asks for `test`, `doctest` or the feature `testing`.
fn is_for_tests(attributes: &[Attribute]) -> bool {
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    conditions.filter_map(|attribute| attribute.meta.require_list().ok()).any(|condition| {
        let text = condition.tokens.to_string();
        let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        words.take_while(|word| *word != "not").any(|word| ["test", "doctest", "testing"].contains(&word))
    })
}

/// The file that `#[path = "file"]` names.
fn path_attribute(attribute: &Attribute) -> Option<String> {
    let Meta::NameValue(pair) = &attribute.meta else { return None };
    let Expr::Lit(ExprLit { lit: Lit::Str(file), .. }) = &pair.value else { return None };
    pair.path.is_ident("path").then(|| file.value())
}
