//! Calls, which the probe redirects to twins, and closures.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprClosure, ExprMethodCall, ExprPath, Pat, PathArguments, ReturnType, Type};

use super::expr::last_name;
use super::host_method::Called;
use super::operator::bare;
use super::{Pair, Position, Slot, Translator, habits, is_capitalised, is_primitive, optional};
use crate::twin::hidden;
use crate::{bounds, signature};

/// The free functions of std that have twins, and how many arguments each takes.
const STD_FUNCTIONS: [(&str, usize); 4] = [("min", 2), ("max", 2), ("swap", 2), ("replace", 2)];

impl Translator<'_> {
    pub(super) fn call(&mut self, call: &ExprCall) -> Pair {
        let at = self.at(call.func.span());
        let callee = match bare(&call.func) {
            Expr::Path(path) => self.local(path, true).ok_or(path),
            other => Ok(self.expr(other)),
        };
        let (args, trees) = self.exprs(&call.args);
        // The call takes the span of the function's name, so that rustc reports an unmet bound only once.
        let span = match bare(&call.func) {
            Expr::Path(path) => path.path.segments.last().map_or(path.span(), |last| last.ident.span()),
            _ => call.paren_token.span.join(),
        };
        let args = quote_spanned!(hidden(span)=> (#(#args),*));
        let path = match callee {
            Ok(Pair { probe, tree }) => {
                return Pair { probe: quote!((#probe) #args), tree: quote!(Expr::Invoke(&#tree, &[#(#trees),*], #at)) };
            }
            Err(path) => path,
        };
        if let Some(message) = habits::hint(&path.path) {
            return self.refuse_in_place(path, message);
        }
        if path.path.segments.last().is_some_and(|last| is_capitalised(&last.ident)) {
            let fields = trees.into_iter().enumerate().map(|(index, tree)| (index.to_string(), tree)).collect();
            return self.construct(quote!(#path #args), span, Some(path), &last_name(&path.path), fields, None);
        }
        let Slot { name, number } = self.slot(quote!(callee), span);
        let twin = twin_path(path, Some(call.args.len()), span, &mut self.called);
        Pair {
            probe: quote_spanned!(hidden(span)=> (*__p::call(#name, #twin #args))),
            tree: quote!(Expr::Call(#number, &[#(#trees),*], #at)),
        }
    }

    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Pair {
        let Pair { probe: receiver, tree: receiver_tree } = self.expr(&call.receiver);
        let (args, trees) = self.exprs(&call.args);
        let (span, turbofish) = (call.method.span(), &call.turbofish);
        let (Slot { name, number }, twin) = (self.slot(quote!(callee), span), self.called.twin(&call.method));
        let at = self.at(span);
        Pair {
            probe: quote_spanned!(hidden(span)=> (*__p::call(#name, #receiver.#twin #turbofish (#(#args),*)))),
            tree: quote!(Expr::Method(#number, &#receiver_tree, &[#(#trees),*], #at)),
        }
    }

    /// A function that is named but not called, as in `.map(f32::sqrt)`.
    pub(super) fn function_value(&mut self, path: &ExprPath) -> Pair {
        let span = path.span();
        let (Slot { name, number }, twin) =
            (self.slot(quote!(callee), span), twin_path(path, None, span, &mut self.called));
        Pair {
            // The `let` keeps the expected type away from a misspelt variable, which also ends up here.
            probe: quote_spanned!(hidden(span)=> ({ let function = __p::function(#name, #path, #twin); function })),
            tree: quote!(Expr::Function(#number)),
        }
    }

    pub(super) fn closure(&mut self, closure: &ExprClosure) -> Pair {
        if let Some(word) = &closure.asyncness {
            return self.refuse(word, "device code cannot use `async`; remove the word");
        }
        let outer = (std::mem::take(&mut self.loops), std::mem::take(&mut self.returns));
        self.scopes.open_closure();
        let mut annotations = Vec::new();
        let (params, trees, Pair { probe, tree }) = self.scoped(|this| {
            let (mut params, mut trees) = (Vec::new(), Vec::new());
            for input in &closure.inputs {
                let (pattern, ty) = match input {
                    Pat::Type(typed) => (&*typed.pat, Some(&*typed.ty)),
                    pattern => (pattern, None),
                };
                let Pair { probe, tree } = this.pattern(pattern, Position::Irrefutable);
                let (slot, ty) = (this.annotation(ty, &mut annotations), ty.into_iter());
                params.push(quote!(#probe #(: #ty)*));
                trees.push(quote!((#tree, #slot)));
            }
            (params, trees, this.expr(&closure.body))
        });
        let result = match &closure.output {
            ReturnType::Type(_, ty) => Some(&**ty),
            ReturnType::Default => None,
        };
        let result = self.annotation(result, &mut annotations);
        let (first_local, uses) = self.scopes.close_closure();
        let (output, is_move, returns) = (&closure.output, closure.capture.is_some(), self.returns);
        (self.loops, self.returns) = outer;
        let at = self.at(closure.or1_token.span);
        Pair {
            probe: quote_spanned!(hidden(closure.or1_token.span)=> (|#(#params),*| #output { loop {} #(#annotations)* #probe })),
            tree: quote! {
                Expr::Closure(&Closure {
                    is_move: #is_move,
                    first_local: #first_local,
                    uses: &[#(#uses),*],
                    params: &[#(#trees),*],
                    result: #result,
                    returns: #returns,
                    body: #tree,
                    at: #at,
                })
            },
        }
    }

    /// The tree's optional slot for a closure's written type, which values are coerced to.
    fn annotation(&mut self, ty: Option<&Type>, statements: &mut Vec<TokenStream>) -> TokenStream {
        let Some(ty) = ty.filter(|ty| !bounds::mentions(ty, &["_".to_owned()])) else { return optional(None::<u8>) };
        signature::check_type(ty, self.errors);
        let Slot { name, number } = self.slot(quote!(ty), ty.span());
        statements.push(quote!(__p::tag::<#ty>(#name, __p::never());));
        quote!(Some(#number))
    }
}

/// An expression for the twin of the function at `path`. `arity` is known in a call.
fn twin_path(path: &ExprPath, arity: Option<usize>, span: Span, called: &mut Called) -> TokenStream {
    let mut twin = crate::operators::through_mirror(path).unwrap_or_else(|| path.clone());
    let is_associated =
        path.qself.is_some() || path.path.segments.iter().nth_back(1).is_some_and(|owner| is_type_name(&owner.ident));
    let Some(last) = twin.path.segments.last_mut() else { return quote!(#path) };
    if is_associated {
        last.ident = called.twin(&last.ident);
        return quote!(#twin);
    }
    let name = last.ident.clone();
    let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
    // The inner `use` names a type only if the function is `#[device]`. If not, the outer one stays in force.
    let lookup = |fallback: TokenStream, item: TokenStream| quote_spanned!(hidden(span)=> ({ use #fallback as Callee; { use #twin as Callee; <Callee>::#item } }));
    let on_device = quote_spanned!(hidden(span)=> on_device #generics);
    if STD_FUNCTIONS.iter().any(|(known, count)| name == known && arity.is_none_or(|arity| arity == *count)) {
        let name = format_ident!("{name}");
        let twin = lookup(quote!(::warpsmith::__private::functions::#name), on_device);
        return quote_spanned!(hidden(span)=> __p::maybe_std(#path, #twin));
    }
    let arity = format_ident!("Takes{}", arity.unwrap_or(1).min(MAX_HINTED_ARITY));
    lookup(quote!(::warpsmith::__private::host_function::#arity), on_device)
}

/// With more arguments than this, a call of a host function also gets an error about their number.
const MAX_HINTED_ARITY: usize = 8;

fn is_type_name(name: &proc_macro2::Ident) -> bool {
    // Without the feature, these two may well be modules.
    let is_half = cfg!(feature = "half") && (name == "f16" || name == "bf16");
    is_capitalised(name) || is_primitive(name) || is_half
}
