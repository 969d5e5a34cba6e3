//! Assignment. A destructuring one becomes a `let` and plain assignments, as it does in rustc.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::spanned::Spanned;
use syn::{Expr, ExprAssign};

use super::{Pair, Translator};
use crate::hygiene::hidden;
use crate::spelling::bare;

impl Translator<'_> {
    pub(super) fn assign(&mut self, assign: &ExprAssign) -> Pair {
        let ExprAssign { left, right, eq_token, .. } = assign;
        if is_pattern(left) {
            let mut assignments = Vec::new();
            let pattern = to_pattern(left, &mut assignments);
            return self.desugared(quote!({ let #pattern = #right; #(#assignments)* }));
        }
        let Pair { probe: place, tree: place_tree } = self.operand(left);
        let Pair { probe, tree } =
            if matches!(bare(left), Expr::Index(_)) { self.operand(right) } else { self.expr(right) };
        Pair { probe: quote!((#place #eq_token #probe)), tree: quote!(Expr::Assign(&#place_tree, &#tree)) }
    }
}

fn is_pattern(left: &Expr) -> bool {
    matches!(bare(left), Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_) | Expr::Infer(_))
}

/// The pattern that `left` stands for, with a fresh name for each place, which `assignments` then assigns from.
fn to_pattern(left: &Expr, assignments: &mut Vec<TokenStream>) -> TokenStream {
    let mut each = |parts: Vec<&Expr>| parts.into_iter().map(|part| to_pattern(part, assignments)).collect::<Vec<_>>();
    match bare(left) {
        Expr::Tuple(tuple) => {
            let parts = each(tuple.elems.iter().collect());
            quote!((#(#parts,)*))
        }
        Expr::Array(array) => {
            let parts = each(array.elems.iter().collect());
            quote!([#(#parts),*])
        }
        Expr::Call(call) => {
            let (path, parts) = (&call.func, each(call.args.iter().collect()));
            quote!(#path(#(#parts),*))
        }
        Expr::Struct(literal) => {
            let parts = each(literal.fields.iter().map(|field| &field.expr).collect());
            let (path, rest, members) = (&literal.path, literal.dot2_token, literal.fields.iter().map(|f| &f.member));
            quote!(#path { #(#members: #parts,)* #rest })
        }
        ignored @ (Expr::Infer(_) | Expr::Range(_)) => quote!(#ignored),
        place => {
            let name = format_ident!("part{}", assignments.len(), span = hidden(place.span()));
            assignments.push(quote!(#place = #name;));
            quote!(#name)
        }
    }
}
