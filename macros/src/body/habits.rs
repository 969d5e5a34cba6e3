//! Hints for names that people bring from CUDA C, and for std's heap types.

use std::collections::HashSet;

use proc_macro2::Ident;
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, Path, Token};

use crate::errors::Errors;

/// Only spellings that a Rust function would not have.
#[rustfmt::skip]
const CUDA_NAMES: &[(&str, &str)] = &[
    ("threadIdx", "thread_idx()"), ("blockIdx", "block_idx()"), ("blockDim", "block_dim()"), ("gridDim", "grid_dim()"),
    ("warpSize", "warp::SIZE"),
    ("__syncthreads", "sync_threads()"), ("__syncthreads_count", "sync_threads_count(p)"),
    ("__syncthreads_and", "sync_threads_all(p)"), ("__syncthreads_or", "sync_threads_any(p)"),
    ("__threadfence", "fence::device()"), ("__threadfence_block", "fence::block()"), ("__syncwarp", "warp::sync()"),
    ("atomicAdd", "atomic::add(&mut x, v)"), ("atomicSub", "atomic::sub(&mut x, v)"),
    ("atomicMin", "atomic::min(&mut x, v)"), ("atomicMax", "atomic::max(&mut x, v)"),
    ("atomicInc", "atomic::inc(&mut x, v)"), ("atomicDec", "atomic::dec(&mut x, v)"),
    ("atomicAnd", "atomic::and(&mut x, v)"), ("atomicOr", "atomic::or(&mut x, v)"),
    ("atomicXor", "atomic::xor(&mut x, v)"), ("atomicExch", "atomic::exchange(&mut x, v)"),
    ("atomicCAS", "atomic::compare_and_swap(&mut x, expected, new)"),
    ("__ballot_sync", "warp::ballot(p)"), ("__any_sync", "warp::any(p)"), ("__all_sync", "warp::all(p)"),
    ("__shfl_sync", "warp::shuffle(v, lane)"), ("__shfl_xor_sync", "warp::shuffle_xor(v, mask)"),
    ("__shfl_up_sync", "warp::shuffle_up(v, delta)"), ("__shfl_down_sync", "warp::shuffle_down(v, delta)"),
    ("__popc", "x.count_ones()"), ("__popcll", "x.count_ones()"), ("__brev", "x.reverse_bits()"),
    ("__clz", "x.leading_zeros()"), ("__clzll", "x.leading_zeros()"), ("__ffs", "x.trailing_zeros() + 1"),
    ("__float_as_uint", "x.to_bits()"), ("__uint_as_float", "f32::from_bits(x)"), ("__ldg", "slice[i]"),
    ("__expf", "x.exp()"), ("__logf", "x.ln()"), ("__sinf", "x.sin()"), ("__cosf", "x.cos()"),
    ("__powf", "x.powf(y)"), ("__fdividef", "x / y"), ("__fmaf_rn", "a.mul_add(b, c)"),
];

const INDEX_FUNCTIONS: [&str; 6] = ["thread_idx", "block_idx", "block_dim", "grid_dim", "global_idx", "global_dim"];

const HEAP_TYPES: [&str; 9] = ["Vec", "Box", "String", "VecDeque", "HashMap", "HashSet", "BTreeMap", "Rc", "Arc"];

/// Replaces each habit that is not valid Rust with our error, so that rustc has nothing to add in the plain function.
pub fn refuse_cuda(item: &mut Item, errors: &mut Errors) {
    let mut declared = Declared::default();
    declared.visit_item_mut(item);
    Cuda { declared: declared.0, errors, replaced: 0 }.visit_item_mut(item);
}

/// The names that an item gives a meaning of its own, anywhere in it.
#[derive(Default)]
struct Declared(HashSet<Ident>);

impl VisitMut for Declared {
    fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
        self.0.insert(binding.ident.clone());
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_signature_mut(&mut self, sig: &mut syn::Signature) {
        self.0.insert(sig.ident.clone());
        visit_mut::visit_signature_mut(self, sig);
    }
}

struct Cuda<'a> {
    declared: HashSet<Ident>,
    errors: &'a mut Errors,
    replaced: usize,
}

impl Cuda<'_> {
    fn free_name<'e>(&self, expr: &'e Expr) -> Option<&'e Ident> {
        let Expr::Path(path) = expr else { return None };
        path.path.get_ident().filter(|name| !self.declared.contains(name))
    }

    fn replace(&mut self, expr: &mut Expr, message: String) {
        *expr = self.errors.in_place(&*expr, message);
        self.replaced += 1;
    }
}

impl VisitMut for Cuda<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Some((name, ours)) =
            self.free_name(expr).and_then(|name| CUDA_NAMES.iter().find(|(theirs, _)| name == theirs))
        {
            return self.replace(expr, format!("`{name}` is CUDA C; write `{ours}`"));
        }
        if let Expr::Field(field) = expr
            && let Some(name) = self.free_name(&field.base).filter(|name| INDEX_FUNCTIONS.iter().any(|f| name == f))
        {
            let message = format!("`{name}` is a function; write `{name}().{}`", super::member_name(&field.member));
            return self.replace(&mut field.base, message);
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let is_ours = |name: String| name.contains("assert") || ["panic", "unreachable"].contains(&name.as_str());
        if is_ours(crate::spelling::last_name(&call.path))
            && let Ok(mut args) = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        {
            let before = self.replaced;
            args.iter_mut().for_each(|arg| self.visit_expr_mut(arg));
            if self.replaced > before {
                call.tokens = args.into_token_stream();
            }
        }
    }
}

/// What to say about `path`, if it is a function of one of std's heap types.
pub(super) fn hint(path: &Path) -> Option<String> {
    let mut owners = path.segments.iter().rev();
    let (function, owner) = (&owners.next()?.ident, &owners.next()?.ident);
    let is_std = owners.next_back().is_some_and(|root| root.ident == "std" || root.ident == "alloc");
    // Users have their own `Box` and `Arc` in geometry, so only std's path condemns those.
    let is_heap = HEAP_TYPES.iter().any(|heap| owner == heap) && (is_std || (owner != "Box" && owner != "Arc"));
    is_heap.then(|| {
        format!("`{owner}::{function}` needs a heap, which device code lacks; use an array, or `shared![T; n]`")
    })
}
