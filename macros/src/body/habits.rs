//! Hints for names that people bring from CUDA C, and for std's heap types.

use syn::Path;

/// Only spellings that a Rust function would not have.
#[rustfmt::skip]
const CUDA_NAMES: &[(&str, &str)] = &[
    ("threadIdx", "thread_idx()"), ("blockIdx", "block_idx()"), ("blockDim", "block_dim()"), ("gridDim", "grid_dim()"),
    ("__syncthreads", "sync_threads()"),
    ("atomicAdd", "atomic::add(&mut x, v)"),
    ("__popc", "x.count_ones()"), ("__clz", "x.leading_zeros()"),
];

const HEAP_TYPES: [&str; 9] = ["Vec", "Box", "String", "VecDeque", "HashMap", "HashSet", "BTreeMap", "Rc", "Arc"];

/// What to say about `path`, if it can only be a mistake.
pub(super) fn hint(path: &Path) -> Option<String> {
    if let Some(name) = path.get_ident() {
        let (name, ours) = CUDA_NAMES.iter().find(|(theirs, _)| name == theirs)?;
        return Some(format!("`{name}` is CUDA C; write `{ours}`"));
    }
    let mut owners = path.segments.iter().rev();
    let (function, owner) = (&owners.next()?.ident, &owners.next()?.ident);
    let is_std = owners.next_back().is_some_and(|root| root.ident == "std" || root.ident == "alloc");
    // Users have their own `Box` and `Arc` in geometry, so only std's path condemns those.
    let is_heap = HEAP_TYPES.iter().any(|heap| owner == heap) && (is_std || (owner != "Box" && owner != "Arc"));
    is_heap.then(|| {
        format!("`{owner}::{function}` needs a heap, which device code lacks; use an array, or `shared![T; n]`")
    })
}
