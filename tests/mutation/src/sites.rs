//! Finds the barriers, fences and atomics in a source file, and writes the file again without one of them.
//!
//! Calls are known by the names that the prelude gives them. The rest of the text is left exactly as it was.

use std::ops::Range;

use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprCall, Ident, ImplItemFn, ItemFn, Macro, Token, TraitItemFn};

/// One call that orders threads or updates memory atomically.
pub struct Site {
    /// The function, the call and its number among such calls there, as in `tree_sum sync_threads 2`.
    pub name: String,
    bytes: Range<usize>,
    replacement: String,
}

impl Site {
    /// `source` with this call removed or made plain.
    pub fn mutate(&self, source: &str) -> String {
        [&source[..self.bytes.start], &self.replacement, &source[self.bytes.end..]].concat()
    }
}

/// Every site in `source`, or an error if one cannot be mutated.
pub fn find(source: &str) -> syn::Result<Vec<Site>> {
    let mut finder = Finder { source, function: String::new(), sites: Vec::new(), error: None };
    finder.visit_file_mut(&mut syn::parse_file(source)?);
    finder.error.map_or(Ok(finder.sites), Err)
}

struct Finder<'a> {
    source: &'a str,
    function: String,
    sites: Vec<Site>,
    error: Option<syn::Error>,
}

impl Finder<'_> {
    fn inside(&mut self, function: Ident, visit: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.function, function.to_string());
        visit(self);
        self.function = outer;
    }

    fn consider(&mut self, call: &ExprCall) {
        let Expr::Path(callee) = &*call.func else { return };
        let path: Vec<_> = callee.path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        let name = match path.as_slice() {
            [.., last] if last.starts_with("sync_threads") => last.clone(),
            [.., module, last] if module == "atomic" || module == "fence" || (module == "warp" && last == "sync") => {
                format!("{module}::{last}")
            }
            _ => return,
        };
        let arguments: Vec<_> = call.args.iter().map(|argument| &self.source[argument.span().byte_range()]).collect();
        let Some(replacement) = unsynchronised(&name, &arguments) else {
            self.error = Some(syn::Error::new(call.span(), format!("add a plain form of `{name}` to {}", file!())));
            return;
        };
        let stem = format!("{} {name} ", self.function);
        let number = 1 + self.sites.iter().filter(|site| site.name.starts_with(&stem)).count();
        self.sites.push(Site { name: format!("{stem}{number}"), bytes: call.span().byte_range(), replacement });
    }
}

impl VisitMut for Finder<'_> {
    fn visit_item_fn_mut(&mut self, item: &mut ItemFn) {
        self.inside(item.sig.ident.clone(), |finder| visit_mut::visit_item_fn_mut(finder, item));
    }

    fn visit_impl_item_fn_mut(&mut self, item: &mut ImplItemFn) {
        self.inside(item.sig.ident.clone(), |finder| visit_mut::visit_impl_item_fn_mut(finder, item));
    }

    fn visit_trait_item_fn_mut(&mut self, item: &mut TraitItemFn) {
        self.inside(item.sig.ident.clone(), |finder| visit_mut::visit_trait_item_fn_mut(finder, item));
    }

    fn visit_expr_call_mut(&mut self, call: &mut ExprCall) {
        self.consider(call);
        visit_mut::visit_expr_call_mut(self, call);
    }

    fn visit_macro_mut(&mut self, invocation: &mut Macro) {
        if let Ok(mut arguments) = invocation.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
            return arguments.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
        }
        let text = invocation.tokens.to_string();
        if ["sync_threads", "atomic ::", "fence ::", "warp :: sync"].iter().any(|name| text.contains(name)) {
            let message = "a barrier or atomic in this macro cannot be mutated; move it to a `#[device]` function";
            self.error = Some(syn::Error::new(invocation.span(), message));
        }
    }
}

/// An expression that means to a lone thread what the call does, and neither orders nor excludes other threads.
fn unsynchronised(name: &str, arguments: &[&str]) -> Option<String> {
    let update = |target: &str, operand: &str, new: &str| {
        format!("({{ let (target, v) = (&mut *({target}), {operand}); let old = *target; *target = {new}; old }})")
    };
    Some(match (name, arguments) {
        ("sync_threads" | "warp::sync" | "fence::block" | "fence::device", []) => "()".to_owned(),
        ("sync_threads_all" | "sync_threads_any", [predicate]) => format!("({predicate})"),
        ("sync_threads_count", [predicate]) => format!("(({predicate}) as usize)"),
        ("atomic::load" | "atomic::load_relaxed", [source]) => format!("(*({source}))"),
        ("atomic::store" | "atomic::store_relaxed", [target, value]) => format!("(*({target}) = {value})"),
        ("atomic::compare_and_swap", [target, expected, new]) => {
            update(target, &format!("({expected}, {new})"), "if old == v.0 { v.1 } else { old }")
        }
        (_, [target, operand]) => {
            let new = match name {
                "atomic::add" => "old + v",
                "atomic::sub" => "old - v",
                "atomic::exchange" => "v",
                "atomic::min" => "old.min(v)",
                "atomic::max" => "old.max(v)",
                "atomic::and" => "old & v",
                "atomic::or" => "old | v",
                "atomic::xor" => "old ^ v",
                "atomic::inc" => "if old >= v { 0 } else { old + 1 }",
                "atomic::dec" => "if old == 0 || old > v { v } else { old - 1 }",
                _ => return None,
            };
            update(target, operand, new)
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn each_call_is_a_site_wherever_it_stands() {
        let source = "fn größe() { sync_threads(); warp::sum(1); warp::sync(); sync_threads(); }
            impl A { fn f() { assert!(atomic::load(&x[sync_threads_count(p)]) > 0); warpsmith::fence::block() } }";
        let sites = find(source).unwrap();
        let names: Vec<_> = sites.iter().map(|site| site.name.as_str()).collect();
        assert_eq!(names[..3], ["größe sync_threads 1", "größe warp::sync 1", "größe sync_threads 2"]);
        assert_eq!(names[3..], ["f atomic::load 1", "f sync_threads_count 1", "f fence::block 1"]);
        assert_eq!(sites[2].mutate(source), source.replace("sync_threads(); }", "(); }"));
        assert_eq!(sites[4].mutate(source), source.replace("sync_threads_count(p)", "((p) as usize)"));
    }

    #[test]
    fn a_call_that_cannot_be_mutated_is_an_error() {
        assert!(find("fn f() { atomic::nand(&mut x, 1); }").is_err());
        assert!(find("macro_rules! m { () => { atomic::add(x, 1) } }").is_err());
    }
}
