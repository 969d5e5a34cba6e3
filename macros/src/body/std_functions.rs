//! The free functions of std that have twins, in warpsmith's `mirror::functions`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Path;

/// Each module's functions, and how many arguments each takes.
#[rustfmt::skip]
const FUNCTIONS: [(&str, &[(&str, usize)]); 7] = [
    ("array", &[("from_fn", 1), ("from_ref", 1), ("from_mut", 1), ("repeat", 1)]),
    ("cmp", &[("min", 2), ("max", 2), ("min_by", 3), ("max_by", 3), ("min_by_key", 3), ("max_by_key", 3)]),
    ("convert", &[("identity", 1)]),
    ("hint", &[
        ("assert_unchecked", 1), ("black_box", 1), ("cold_path", 0), ("select_unpredictable", 3), ("spin_loop", 0),
        ("unreachable_unchecked", 0),
    ]),
    ("iter", &[
        ("chain", 2), ("empty", 0), ("from_fn", 1), ("once", 1), ("once_with", 1), ("repeat", 1), ("repeat_n", 2),
        ("repeat_with", 1), ("successors", 2), ("zip", 2),
    ]),
    ("mem", &[
        ("align_of", 0), ("align_of_val", 1), ("discriminant", 1), ("drop", 1), ("forget", 1), ("needs_drop", 0),
        ("replace", 2), ("size_of", 0), ("size_of_val", 1), ("swap", 2), ("take", 1), ("transmute", 1),
        ("transmute_copy", 1), ("zeroed", 0),
    ]),
    ("slice", &[("from_ref", 1), ("from_mut", 1)]),
];

/// glam's free functions, whose twins are in `constructors`.
const GLAM_CONSTRUCTORS: &str = "vec2 vec3 vec3a vec4 dvec2 dvec3 dvec4 ivec2 ivec3 ivec4 uvec2 uvec3 uvec4 quat dquat";

/// The twin for `path`, if that may be one of these functions. `arity` is known in a call.
///
/// A name that two modules have needs its module written before it. Without that, this guesses the usual one, and the
/// probe fails to compile if that is wrong.
pub(super) fn twin(path: &Path, arity: Option<usize>) -> Option<TokenStream> {
    let mut names = path.segments.iter().rev().map(|segment| segment.ident.to_string());
    let (name, parent) = (names.next()?, names.next());
    if cfg!(feature = "glam") && GLAM_CONSTRUCTORS.split(' ').any(|known| known == name) {
        let name = format_ident!("{name}");
        return Some(quote!(constructors::#name));
    }
    let has_it = |all: &[(&str, usize)]| {
        all.iter().any(|&(known, count)| name == known && arity.is_none_or(|arity| arity == count))
    };
    let modules: Vec<_> = FUNCTIONS.iter().filter(|(_, all)| has_it(all)).map(|(module, _)| *module).collect();
    let written = modules.iter().find(|module| parent.as_deref() == Some(module));
    let usual = if name == "from_fn" { modules.first() } else { modules.last() };
    let (module, name) = (format_ident!("{}", written.or(usual)?), format_ident!("{name}"));
    Some(quote!(functions::#module::#name))
}
