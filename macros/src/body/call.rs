//! Calls, which the probe redirects to twins, and closures.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprClosure, ExprMethodCall, ExprPath, Pat, ReturnType, Type};

use super::decoys::Decoys;
use super::function::Found;
use super::pattern::Fields;
use super::{Pair, Slot, Translator, habits, optional};
use crate::barriers::CallId;
use crate::hygiene::hidden;
use crate::spelling::{bare, is_capitalised};
use crate::{bounds, operators, signature};

impl Translator<'_> {
    pub(super) fn call(&mut self, call: &ExprCall) -> Pair {
        let at = self.at(call.func.span());
        let callee = match bare(&call.func) {
            Expr::Path(path) => self.local(path).ok_or(path),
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
            return self.construct(quote!(#path #args), span, Some((&path.path, Fields::Unnamed)), fields, None);
        }
        let found = Found::at(path, Some(call.args.len()), span, &mut self.called);
        let (Slot { name, number }, twin) = match self.is_users {
            true => self.paired(found.both(), call.args.len(), span),
            false => (self.slot(quote!(callee), span), found.twin()),
        };
        Pair {
            probe: self.result(CallId::of(call), &name, quote_spanned!(hidden(span)=> #twin #args), span),
            tree: quote!(Expr::Call(#number, &[#(#trees),*], #at)),
        }
    }

    /// Given an expression for a function and its twin, gives the slot for a call, whose fact has both, and an
    /// expression for the twin that ties the generic arguments of the two together.
    fn paired(&mut self, both: TokenStream, arity: usize, span: Span) -> (Slot, TokenStream) {
        let (name, chosen, span) = (self.slots.declare(span), self.slots.declare(span), hidden(span));
        let number = self.slots.fact(quote_spanned!(span=> __p::path_callee(#chosen, #name)));
        let args: Vec<_> = (0..arity).map(|index| format_ident!("argument{index}", span = span)).collect();
        let twin = quote_spanned! {span=> ({
            let ((function, twin), (#(#args,)*)) = (#both, __p::never());
            __p::alike(unsafe { #chosen.tag(function)(#(#args),*) }, twin(#(#args),*));
            twin
        })};
        (Slot { name, number }, twin)
    }

    /// The probe of a call, given that of its twin's, whose type goes into `slot`.
    fn result(&mut self, call: CallId, slot: &Ident, mut twin: TokenStream, span: Span) -> TokenStream {
        if self.assumed.contains(&call) {
            let author = self.slots.declare_lasting(span);
            twin = quote_spanned!(hidden(span)=> __l::author(#author, #twin));
            self.authors.insert(call, author);
        }
        quote_spanned!(hidden(span)=> (*#slot.result_of(#twin)))
    }

    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Pair {
        let Pair { probe: receiver, tree: receiver_tree } = self.operand(&call.receiver);
        let (args, trees) = self.exprs(&call.args);
        let (method, turbofish, span) = (&call.method, &call.turbofish, call.method.span());
        let (twin, at) = (self.called.twin(method), self.at(span));
        let invocation = quote_spanned!(hidden(span)=> #twin #turbofish (#(#args),*));
        let (Slot { name, number }, twin) = match self.is_users {
            true => self.looked_up(method, args.len(), receiver, invocation),
            false => (self.slot(quote!(callee), span), quote_spanned!(hidden(span)=> #receiver.#invocation)),
        };
        Pair {
            probe: self.result(CallId::of(call), &name, twin, span),
            tree: quote!(Expr::Method(#number, &#receiver_tree, &[#(#trees),*], #at)),
        }
    }

    /// Gives the slot for `receiver.invocation`, and that call with the checks that `method` is found where its twin
    /// is.
    fn looked_up(
        &mut self,
        method: &Ident,
        arity: usize,
        receiver: TokenStream,
        invocation: TokenStream,
    ) -> (Slot, TokenStream) {
        let (name, span) = (self.slots.declare(method.span()), hidden(method.span()));
        let receiver_type = Ident::new("receiver", span);
        let mut checks = self.decoys.confirm(method, arity, &receiver_type, &Ident::new("twin", span));
        let mut sees_operator = quote!(false);
        if operators::operator_arity(&method.to_string()) == Some(arity) {
            let (reached, trial) = (self.slots.declare(span), Decoys::try_operator(method, arity));
            checks.extend(quote_spanned!(span=> #reached.tag(#trial);));
            sees_operator = quote!(__l::reached_operator(#reached));
        }
        let fact = quote_spanned!(span=> __p::method_callee(#name, (&#name).sees_inherent(), #sees_operator));
        let twin = quote_spanned! {span=> ({
            let #receiver_type = __p::slot();
            let twin = (*#receiver_type.operand(&#receiver)).#invocation;
            #checks
            twin
        })};
        (Slot { name, number: self.slots.fact(fact) }, twin)
    }

    /// A function that is named but not called, as in `.map(f32::sqrt)`.
    pub(super) fn function_value(&mut self, path: &ExprPath) -> Pair {
        let (span, at) = (path.span(), self.at(path.span()));
        let (Slot { name, number }, twin) =
            (self.slot(quote!(function_callee), span), Found::at(path, None, span, &mut self.called).twin());
        Pair {
            // The `let` keeps the expected type away from a misspelt variable, which also ends up here.
            probe: quote_spanned!(hidden(span)=> ({ let function = __p::function(#name, #path, #twin); function })),
            tree: quote!(Expr::Function(#number, #at)),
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
                let (sequels, Pair { probe, tree }) = this.with_sequels(|this| this.parameter(pattern));
                annotations.push(sequels);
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
        // A closure that borrowed slots could not be returned.
        let capture = self.returns_unnamed.then(|| quote!(move));
        Pair {
            probe: quote_spanned!(hidden(closure.or1_token.span)=> (#capture |#(#params),*| #output { loop {} #(#annotations)* #probe })),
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
        statements.push(quote!(#name.is(__p::slot::<#ty>()).tag(__p::never());));
        quote!(Some(#number))
    }
}
