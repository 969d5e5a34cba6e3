//! Which binding or label a name refers to.
//!
//! A macro cannot compare the hygiene of two tokens, so two `x`s from different `macro_rules!` look alike to it. Where
//! more than one binding is in scope, a constant replays the bindings with the user's own tokens, and rustc resolves
//! the use.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use syn::Lifetime;
use syn::ext::IdentExt;

#[derive(Default)]
pub struct Scopes {
    /// The tree's `Local`s.
    locals: Vec<TokenStream>,
    labels: u32,
    /// The bindings in scope for each name, outermost first.
    visible: BTreeMap<String, Vec<Binding>>,
    /// The names bound in each open scope.
    open: Vec<Vec<String>>,
    /// The replays of bindings that have gone out of scope and hide no other.
    replays: Vec<TokenStream>,
    resolved: usize,
    /// For each enclosing closure: the first local of its own, and its uses of names that may be from outside.
    closures: Vec<(u32, Vec<TokenStream>)>,
    /// Each use of a local so far, with the innermost binding of its name.
    uses: Vec<(Ident, u32)>,
}

/// A point in the translation of a function.
#[derive(Clone, Copy)]
pub struct Moment {
    locals: u32,
    uses: usize,
}

struct Binding {
    token: Ident,
    id: u32,
    is_first_of_scope: bool,
    /// The statements to run with this binding in scope.
    replay: Vec<TokenStream>,
}

impl Scopes {
    pub fn open(&mut self) {
        self.open.push(Vec::new());
    }

    pub fn close(&mut self) {
        for name in self.open.pop().unwrap_or_default() {
            self.unbind(&name);
        }
    }

    fn unbind(&mut self, name: &str) {
        let Some(bindings) = self.visible.get_mut(name) else { return };
        let Some(Binding { token, id, is_first_of_scope, replay }) = bindings.pop() else { return };
        if !replay.is_empty() {
            let outer = bindings.last_mut().map_or(&mut self.replays, |outer| &mut outer.replay);
            // Bindings of one scope follow each other, as the user's do, so that a long run of them does not nest.
            let statements = quote!(let #token = #id; #(#replay)*);
            outer.push(if is_first_of_scope { quote!({ #statements }) } else { statements });
        }
    }

    fn bind(&mut self, token: &Ident, id: u32) {
        let name = token.unraw().to_string();
        let is_first_of_scope = self.open.last().is_none_or(|names| !names.contains(&name));
        self.open.last_mut().into_iter().for_each(|names| names.push(name.clone()));
        let binding = Binding { token: token.clone(), id, is_first_of_scope, replay: Vec::new() };
        self.visible.entry(name).or_default().push(binding);
    }

    pub fn bind_local(&mut self, token: &Ident, is_mutable: bool) -> u32 {
        let id = self.locals.len() as u32;
        let name = if *token == super::receiver_name() { "self".to_owned() } else { token.unraw().to_string() };
        self.locals.push(quote!(Local { name: #name, is_mutable: #is_mutable }));
        self.bind(token, id);
        id
    }

    pub fn bind_label(&mut self, label: Option<&Lifetime>) -> u32 {
        self.labels += 1;
        if let Some(label) = label {
            self.bind(&label_token(label), self.labels);
        }
        self.labels
    }

    pub fn is_local(&self, token: &Ident) -> bool {
        self.visible.get(&token.unraw().to_string()).is_some_and(|bindings| !bindings.is_empty())
    }

    /// A constant expression for the number of the local that `token` names, if any is in scope. With `may_be_item`,
    /// rustc also confirms that hygiene does not make it a function of the same name.
    pub fn local(&mut self, token: &Ident, may_be_item: bool) -> Option<TokenStream> {
        let (oldest, id) = self.resolve(token, may_be_item)?;
        self.uses.push((token.clone(), self.visible.get(&token.unraw().to_string())?.last()?.id));
        for (_, uses) in self.closures.iter_mut().filter(|(first, _)| oldest < *first) {
            uses.push(id.clone());
        }
        Some(id)
    }

    pub fn now(&self) -> Moment {
        Moment { locals: self.locals.len() as u32, uses: self.uses.len() }
    }

    /// The first use since `start` of each local that was bound before it.
    pub fn used_since(&self, start: Moment) -> Vec<Ident> {
        let mut seen = BTreeSet::new();
        let uses = self.uses[start.uses..].iter().filter(|(_, id)| *id < start.locals && seen.insert(*id));
        uses.map(|(token, _)| token.clone()).collect()
    }

    pub fn label(&mut self, label: &Lifetime) -> Option<TokenStream> {
        self.resolve(&label_token(label), false).map(|(_, id)| id)
    }

    /// Gives the oldest candidate too.
    fn resolve(&mut self, token: &Ident, may_be_item: bool) -> Option<(u32, TokenStream)> {
        let bindings = self.visible.get_mut(&token.unraw().to_string())?;
        let (oldest, is_only) = (bindings.first()?.id, bindings.len() == 1);
        if is_only {
            if may_be_item {
                bindings[0].replay.push(quote!(__local = #token;));
            }
            return Some((oldest, quote!(#oldest)));
        }
        let index = Literal::usize_suffixed(self.resolved);
        self.resolved += 1;
        bindings.last_mut()?.replay.push(quote!(__found[#index] = #token;));
        Some((oldest, quote!(__NAMES[#index])))
    }

    pub fn open_closure(&mut self) {
        self.closures.push((self.locals.len() as u32, Vec::new()));
    }

    /// The closure's first local, and its uses. Those that resolve to earlier locals are its captures.
    pub fn close_closure(&mut self) -> (u32, Vec<TokenStream>) {
        self.closures.pop().unwrap_or_default()
    }

    /// The tree's `Local`s, and the item that the resolved numbers come from.
    pub fn finish(mut self) -> (Vec<TokenStream>, Option<TokenStream>) {
        let names: Vec<_> = self.visible.iter().flat_map(|(name, all)| vec![name.clone(); all.len()]).collect();
        names.iter().for_each(|name| self.unbind(name));
        let Self { locals, replays, resolved, .. } = self;
        let resolver = quote! {
            const __NAMES: [::core::primitive::u32; #resolved] = {
                let (mut __found, mut __local) = ([0; #resolved], 0u32);
                #(#replays)*
                __found
            };
        };
        (locals, (!replays.is_empty()).then_some(resolver))
    }
}

/// Labels have the same hygiene as locals, so a local can stand in for one.
fn label_token(label: &Lifetime) -> Ident {
    format_ident!("__label_{}", label.ident.unraw(), span = label.ident.span())
}
