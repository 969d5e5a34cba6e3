//! Unary and binary operators. The probe keeps the operator itself, since rustc infers more from a built-in one than
//! from its trait, and records the operands' types, from which the overload is found.

use proc_macro2::Span;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, ExprBinary, ExprUnary, Lit, UnOp};

use super::{Pair, Slot, Translator};
use crate::hygiene::hidden;
use crate::operators::{self, Form};
use crate::spelling::bare;

impl Translator<'_> {
    pub(super) fn unary(&mut self, unary: &ExprUnary) -> Pair {
        let (op, span) = (unary.op, unary.op.span());
        if let (UnOp::Neg(_), Expr::Lit(syn::ExprLit { lit: lit @ (Lit::Int(_) | Lit::Float(_)), .. })) =
            (op, bare(&unary.expr))
        {
            return self.literal(lit, true, None);
        }
        let is_negation = match op {
            UnOp::Neg(_) => true,
            UnOp::Not(_) => false,
            _ => {
                let Pair { probe, tree } = self.typed(&unary.expr, span);
                let probe = quote_spanned!(hidden(span)=> (#op __p::pointer(#probe)));
                return Pair { probe, tree: quote!(Expr::Deref(&#tree)) };
            }
        };
        let Pair { probe, tree } = self.operand(&unary.expr);
        let Slot { name, number } = self.operator_slot(if is_negation { "neg" } else { "not" }, span);
        let at = self.at(span);
        Pair {
            probe: quote_spanned!(hidden(span)=> (#op *#name.operand(&#probe))),
            tree: quote!(Expr::Unary(#is_negation, &#tree, Some(#number), #at)),
        }
    }

    fn operator_slot(&mut self, method: &str, span: Span) -> Slot {
        let method = format_ident!("{method}");
        self.slot(quote!(operators::#method), span)
    }

    pub(super) fn binary(&mut self, binary: &ExprBinary) -> Pair {
        let (op, span) = (binary.op, binary.op.span());
        let Pair { probe: left, tree: left_tree } = self.operand(&binary.left);
        let Pair { probe: right, tree: right_tree } = self.operand(&binary.right);
        let Some((variant, method, form)) = operators::binary(op) else {
            let node = if matches!(op, BinOp::And(_)) { quote!(And) } else { quote!(Or) };
            // A chain with a `let` in it may not be parenthesised.
            let chain = quote!(#left #op #right);
            let probe = if has_let(&binary.left) || has_let(&binary.right) { chain } else { quote!((#chain)) };
            return Pair { probe, tree: quote!(Expr::#node(&#left_tree, &#right_tree)) };
        };
        let Slot { name, number } = self.operator_slot(method, span);
        if matches!(variant, "Shl" | "Shr") && matches!(bare(&binary.right), Expr::Lit(_)) {
            self.slots.hint(quote!((&#name).settle_amount();));
        }
        let probe = quote_spanned!(hidden(span)=> (*#name.left(&#left) #op *#name.right(&#right)));
        let (variant, at) = (format_ident!("{variant}"), self.at(span));
        let operation = quote! {
            &Operation { operator: Operator::#variant, left: #left_tree, right: #right_tree, callee: #number, at: #at }
        };
        let tree = match form {
            Form::Value => quote!(Expr::Binary(#operation)),
            Form::Compare => quote!(Expr::Compare(#operation)),
            Form::Assign if matches!(bare(&binary.left), Expr::Path(_)) => quote!(Expr::Update(#operation, None)),
            // Rust evaluates the right side first only where it sees primitive types: not in a generic function.
            Form::Assign => {
                let order = self.slots.fact(quote!((&#name).sees_primitives()));
                quote!(Expr::Update(#operation, Some(#order)))
            }
        };
        Pair { probe, tree }
    }
}

pub(super) fn has_let(condition: &Expr) -> bool {
    match condition {
        Expr::Let(_) => true,
        Expr::Binary(chain) if matches!(chain.op, BinOp::And(_)) => has_let(&chain.right) || has_let(&chain.left),
        _ => false,
    }
}
