//! Refuses barriers that visibly diverge.
//!
//! One walk of a function builds a graph of what derives from what, and of which points have work ahead of them. A
//! barrier is refused if a condition derived from the thread's index sends some threads past it to more work. Threads
//! that return are never counted, even in a `#[device]` function, since the call may be the last thing a kernel does.
//!
//! A macro sees neither types nor other functions. What it cannot see counts as uniform and is left to the simulator.

mod calls;
mod flow;
mod graph;
mod values;
mod variables;

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Block, Expr, FnArg, Meta, Signature, Token};

use crate::errors::Errors;
use flow::{Frame, Split};
use graph::{Graph, Node, UNIFORM};
use variables::Variables;

/// The axes along which a block may have more than one thread.
#[derive(Clone, Copy)]
pub struct Axes([bool; 3]);

impl Axes {
    pub const ALL: Self = Self([true; 3]);

    /// Reads `block = ..` among the arguments of `#[kernel]`.
    pub fn declared(args: TokenStream) -> Self {
        let options = Punctuated::<Meta, Token![,]>::parse_terminated.parse2(args).unwrap_or_default();
        let mut pairs = options.iter().filter_map(|option| option.require_name_value().ok());
        let Some(block) = pairs.find(|pair| pair.path.is_ident("block")) else { return Self::ALL };
        let sizes = match crate::body::bare(&block.value) {
            Expr::Tuple(sizes) => sizes.elems.iter().collect(),
            size => vec![size],
        };
        Self([0, 1, 2].map(|axis| sizes.get(axis).is_some_and(|size| size.to_token_stream().to_string() != "1")))
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Branch,
    Loop,
    Jump,
}

#[derive(Clone, Copy)]
struct Barrier<'a> {
    call: &'a dyn ToTokens,
    /// The `block` of `block::sum`, which may turn out to be the user's own module.
    module: Option<&'a Ident>,
}

struct Walk<'a> {
    axes: Axes,
    graph: Graph<'a>,
    variables: Variables,
    /// The names of the items that the body declares or imports, which hide the prelude's.
    items: HashSet<String>,
    frames: Vec<Frame>,
    /// Here. It is marked if there is work ahead.
    point: Node,
    is_reachable: bool,
    /// The outermost frame that a jump in the current arm goes to.
    farthest_jump: usize,
    barriers: Vec<(Barrier<'a>, Vec<(Split, Kind)>)>,
}

/// Reports to `errors`, or where only rustc can tell whose `block` a path names, through the items returned.
pub fn check(sig: &Signature, body: &Block, axes: Axes, errors: &mut Errors) -> TokenStream {
    let mut graph = Graph::new();
    let mut walk = Walk {
        axes,
        point: graph.fresh(&[]),
        graph,
        variables: Variables::default(),
        items: HashSet::new(),
        frames: Vec::new(),
        is_reachable: true,
        farthest_jump: usize::MAX,
        barriers: Vec::new(),
    };
    for input in &sig.inputs {
        if let FnArg::Typed(param) = input {
            walk.bind(&param.pat, UNIFORM);
        }
    }
    walk.block(body);

    let marks = walk.graph.marks();
    let (mut deferred, mut blamed) = (TokenStream::new(), HashSet::new());
    for (barrier, splits) in &walk.barriers {
        let cause = splits.iter().rev().find_map(|(split, kind)| {
            let mark = marks[split.condition].filter(|_| marks[split.others].is_some())?;
            Some((mark.condition?, mark.module, *kind))
        });
        let Some((condition, module, kind)) = cause else { continue };
        let module = barrier.module.or(module);
        let mut report = |tokens: &dyn ToTokens, message: &str| match module {
            Some(module) => deferred.extend(error_if_ours(module, tokens, message)),
            None => drop(errors.in_place(tokens, message)),
        };
        report(barrier.call, advice(kind));
        if blamed.insert(std::ptr::from_ref(condition).cast::<()>()) {
            report(condition, CONDITION);
        }
    }
    deferred
}

const CONDITION: &str = "this depends on the thread's index, and decides which threads reach a barrier; if it is the \
    same in the whole block, say so with `uniform(..)`";

fn advice(kind: Kind) -> &'static str {
    match kind {
        Kind::Branch => {
            "only some threads of the block reach this barrier; move it out of the branch, as in `if c { before } \
             sync_threads(); if c { after }`, or let the other threads `return` first"
        }
        Kind::Loop => {
            "threads of the block reach this barrier different numbers of times; give every thread the same passes \
             and put the work under an `if`, or loop `while sync_threads_any(has_work)`"
        }
        Kind::Jump => {
            "some threads of the block jump past this barrier; replace the `continue` or `break` with an `if` around \
             the work, and keep the barrier outside it"
        }
    }
}

/// An item that fails to compile if `module` is warpsmith's `block`, whose constant then hides the one here.
fn error_if_ours(module: &Ident, tokens: &dyn ToTokens, message: &str) -> TokenStream {
    let span = tokens.to_token_stream().into_iter().next().map_or_else(Span::call_site, |token| token.span());
    let fail = quote_spanned!(span=> ::core::panic!("{}", #message));
    quote! {{
        const __HAS_BARRIERS: bool = false;
        {
            use #module::*;
            const _: () = if __HAS_BARRIERS { #fail };
        }
    }}
}
