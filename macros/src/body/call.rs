//! Calls, which the probe redirects to twins, and closures.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprCall, ExprClosure, ExprMethodCall, ExprPath, Pat, PathArguments, ReturnType, Type};

use super::decoys::Decoys;
use super::host_method::Called;
use super::operator::bare;
use super::pattern::Fields;
use super::{Pair, Slot, Translator, habits, is_capitalised, is_primitive, optional};
use crate::barriers::CallId;
use crate::twin::hidden;
use crate::{bounds, operators, signature};

/// The free functions of std that have twins, and how many arguments each takes.
const STD_FUNCTIONS: [(&str, usize); 4] = [("min", 2), ("max", 2), ("swap", 2), ("replace", 2)];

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
        let twin = twin_path(path, Some(call.args.len()), span, &mut self.called);
        let (Slot { name, number }, twin) = match self.is_users {
            true => self.paired(path, twin, call.args.len(), span),
            false => (self.slot(quote!(callee), span), twin),
        };
        Pair {
            probe: self.result(CallId::of(call), &name, quote_spanned!(hidden(span)=> #twin #args), span),
            tree: quote!(Expr::Call(#number, &[#(#trees),*], #at)),
        }
    }

    /// Gives the slot for a call of `twin`, whose fact also has the function that rustc finds at `path`, and an
    /// expression for `twin` that ties the generic arguments of the two together.
    fn paired(&mut self, path: &ExprPath, twin: TokenStream, arity: usize, span: Span) -> (Slot, TokenStream) {
        let (name, chosen, span) = (self.slots.declare(span), self.slots.declare(span), hidden(span));
        let number = self.slots.fact(quote_spanned!(span=> __p::path_callee(#name, #chosen)));
        let args: Vec<_> = (0..arity).map(|index| format_ident!("argument{index}", span = span)).collect();
        let twin = quote_spanned! {span=> ({
            let (function, twin, (#(#args,)*)) = (__p::tag(#chosen, #path), #twin, __p::never());
            __p::alike(function(#(#args),*), twin(#(#args),*));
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
        quote_spanned!(hidden(span)=> (*__p::call(#slot, #twin)))
    }

    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Pair {
        let Pair { probe: receiver, tree: receiver_tree } = self.expr(&call.receiver);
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

    /// Gives the slot for `receiver.invocation`, and that call with the checks that `method` is found where its twin is.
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
            checks.extend(quote_spanned!(span=> __p::tag(#reached, #trial);));
            sees_operator = quote!(__l::reached_operator(#reached));
        }
        let fact = quote_spanned!(span=> __p::method_callee(#name, (&#name).sees_inherent(), #sees_operator));
        let twin = quote_spanned! {span=> ({
            let #receiver_type = __p::slot();
            let twin = __p::tag(#name, (*__p::operand(#receiver_type, &#receiver)).#invocation);
            #checks
            twin
        })};
        (Slot { name, number: self.slots.fact(fact) }, twin)
    }

    /// A function that is named but not called, as in `.map(f32::sqrt)`.
    pub(super) fn function_value(&mut self, path: &ExprPath) -> Pair {
        let (span, at) = (path.span(), self.at(path.span()));
        let (Slot { name, number }, twin) =
            (self.slot(quote!(function_callee), span), twin_path(path, None, span, &mut self.called));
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
    let mut twin = operators::through_mirror(path).unwrap_or_else(|| path.clone());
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
        return lookup(quote!(::warpsmith::__private::functions::#name), on_device);
    }
    let arity = format_ident!("Takes{}", arity.unwrap_or(1).min(MAX_HINTED_ARITY));
    lookup(quote!(::warpsmith::__private::host_function::#arity), on_device)
}

/// With more arguments than this, a call of a host function also gets an error about their number.
const MAX_HINTED_ARITY: usize = 8;

fn is_type_name(name: &Ident) -> bool {
    // Without the feature, these two may well be modules.
    let is_half = cfg!(feature = "half") && (name == "f16" || name == "bf16");
    is_capitalised(name) || is_primitive(name) || is_half
}
