//! `#[device]` on a module: marks each of its items, except those that are plainly host code or are marked `#[host]`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, ImplItem, Item, ItemImpl, ItemMod, Meta, Stmt, parse_quote, parse_quote_spanned};

use crate::errors::Errors;
use crate::{bounds, operators};

/// Traits of std and of common crates whose impls have no use in device code.
#[rustfmt::skip]
const HOST_TRAITS: &[&str] = &[
    "Binary", "Debug", "Display", "LowerExp", "LowerHex", "Octal", "Pointer", "UpperExp", "UpperHex", "Write", "Read",
    "Error", "FromStr", "ToString", "ToOwned", "Hash", "BuildHasher", "Extend", "FromIterator", "Future",
    "Termination", "Drop", "Copy", "Send", "Sync", "Unpin", "UnwindSafe", "RefUnwindSafe",
    "Serialize", "Deserialize", "Pod", "Zeroable", "Arbitrary", "DeviceRepr", "ValidAsZeroBits",
];

pub fn expand(mut module: ItemMod, errors: &mut Errors) -> TokenStream {
    if module.content.is_none() {
        errors.on(&module.ident, "`#[device]` needs the module's items between braces; or mark each in its file");
    }
    Marker { traits: Vec::new(), errors }.visit_item_mod_mut(&mut module);
    module.into_token_stream()
}

struct Marker<'a> {
    /// The traits that the module declares, whose names may also be those of host traits.
    traits: Vec<Ident>,
    errors: &'a mut Errors,
}

impl Marker<'_> {
    /// Marks `item`, and gives any item that has to follow it.
    fn mark(&mut self, item: &mut Item) -> Option<Item> {
        let is_host_impl = matches!(item, Item::Impl(block) if self.is_host_impl(block));
        let attrs = attributes(item)?;
        if self.take_host(attrs) || is_host_impl || attrs.iter().any(is_for_tests) {
            return None;
        }
        let is_marked =
            attrs.iter().any(|attr| ["device", "kernel", "DeviceType"].iter().any(|name| applies(attr, name)));
        if is_marked && matches!(item, Item::Mod(_)) {
            return None;
        }
        let rest = if let Item::Impl(block) = item { self.split_off_host_methods(block) } else { None };
        visit_mut::visit_item_mut(self, item);
        let device = |span: Span| parse_quote_spanned!(Span::call_site().located_at(span)=> #[::warpsmith::device]);
        let mark = match &*item {
            _ if is_marked => None,
            Item::Fn(function) => Some(device(function.sig.ident.span())),
            Item::Impl(block) => Some(device(block.impl_token.span)),
            Item::Trait(declaration) => Some(device(declaration.ident.span())),
            Item::Macro(definition) => definition.ident.as_ref().map(|name| device(name.span())),
            Item::Struct(data) => Some(derive(&data.attrs)),
            Item::Enum(data) if !data.variants.is_empty() => Some(derive(&data.attrs)),
            _ => None,
        };
        attributes(item)?.extend(mark);
        rest
    }

    fn is_host_impl(&self, block: &ItemImpl) -> bool {
        let Some((_, path, _)) = &block.trait_ else { return false };
        let is_own = path.get_ident().is_some_and(|name| self.traits.contains(name));
        let is_listed = HOST_TRAITS.iter().any(|name| operators::is_named(path, name));
        !is_own && (is_listed || operators::refusal(path).is_some())
    }

    /// Removes `#[host]`, and says whether it was there.
    fn take_host(&mut self, attrs: &mut Vec<Attribute>) -> bool {
        let Some(index) = attrs.iter().position(|attr| attr.path().is_ident("host")) else { return false };
        let attr = attrs.remove(index);
        if !matches!(attr.meta, Meta::Path(_)) {
            self.errors.on(attr, "`#[host]` takes no arguments");
        }
        true
    }

    /// Moves the `#[host]` functions of an inherent impl into an unmarked one.
    fn split_off_host_methods(&mut self, block: &mut ItemImpl) -> Option<Item> {
        let mut moved = Vec::new();
        for mut item in std::mem::take(&mut block.items) {
            let attrs = match &mut item {
                ImplItem::Fn(method) => Some(&mut method.attrs),
                ImplItem::Macro(call) => Some(&mut call.attrs),
                _ => None,
            };
            let is_for_tests = attrs.as_ref().is_some_and(|attrs| attrs.iter().any(is_for_tests));
            let is_host = attrs.is_some_and(|attrs| self.take_host(attrs));
            if is_host && block.trait_.is_some() {
                self.errors.on(&item, "one function of a trait cannot be host code; put `#[host]` on the whole `impl`");
            }
            if (is_host || is_for_tests) && block.trait_.is_none() { &mut moved } else { &mut block.items }.push(item);
        }
        let attrs = block.attrs.iter().filter(|attr| !applies(attr, "device")).cloned().collect();
        (!moved.is_empty()).then(|| Item::Impl(ItemImpl { attrs, items: moved, ..block.clone() }))
    }
}

impl VisitMut for Marker<'_> {
    fn visit_item_mod_mut(&mut self, module: &mut ItemMod) {
        let Some((_, items)) = &mut module.content else { return };
        let outer = self.traits.len();
        self.traits.extend(items.iter().filter_map(|item| match item {
            Item::Trait(declaration) => Some(declaration.ident.clone()),
            _ => None,
        }));
        for mut item in std::mem::take(items) {
            let rest = self.mark(&mut item);
            items.extend([item].into_iter().chain(rest));
        }
        self.traits.truncate(outer);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        for mut statement in std::mem::take(&mut block.stmts) {
            let rest = match &mut statement {
                Stmt::Item(item) => self.mark(item),
                other => {
                    self.visit_stmt_mut(other);
                    None
                }
            };
            block.stmts.extend([statement].into_iter().chain(rest.map(Stmt::Item)));
        }
    }

    // The host evaluates these.
    fn visit_item_const_mut(&mut self, _: &mut syn::ItemConst) {}
    fn visit_item_static_mut(&mut self, _: &mut syn::ItemStatic) {}
}

fn attributes(item: &mut Item) -> Option<&mut Vec<Attribute>> {
    macro_rules! attrs_of {
        ($($kind:ident)*) => { match item { $(Item::$kind(item) => Some(&mut item.attrs),)* _ => None } };
    }
    attrs_of!(Const Enum Fn Impl Macro Mod Static Struct Trait Type Union Use)
}

/// Whether `attr` is the attribute `name`, or has it in a `derive` or a `cfg_attr`.
fn applies(attr: &Attribute, name: &str) -> bool {
    let is_list = attr.path().is_ident("derive") || attr.path().is_ident("cfg_attr");
    operators::is_named(attr.path(), name) || (is_list && bounds::mentions(&attr.meta, &[name.to_owned()]))
}

fn is_for_tests(attr: &Attribute) -> bool {
    let requires_test = |meta: &Meta| meta.path().is_ident("test");
    let is_condition = match attr.parse_args::<Meta>() {
        Ok(Meta::List(list)) if list.path.is_ident("all") => {
            let parts = super::tokens::split_at_commas(list.tokens);
            parts.into_iter().any(|part| syn::parse2(part).is_ok_and(|meta| requires_test(&meta)))
        }
        other => other.is_ok_and(|meta| requires_test(&meta)),
    };
    operators::is_named(attr.path(), "test") || (attr.path().is_ident("cfg") && is_condition)
}

/// `DeviceType` finds the other derives by reading the source around its own name, so that points into their list.
fn derive(attrs: &[Attribute]) -> Attribute {
    let lists = attrs.iter().filter(|attr| attr.path().is_ident("derive"));
    let first = lists.filter_map(|attr| attr.meta.require_list().ok()?.tokens.clone().into_iter().next()).next();
    let span = first.map_or_else(Span::call_site, |name| Span::call_site().located_at(name.span()));
    let path = quote_spanned!(span=> ::warpsmith::DeviceType);
    parse_quote!(#[derive(#path)])
}
