//! Expressions: the dispatch, and literals, names, constructors and places.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprCast, ExprPath, ExprRange, ExprStruct, Lit, RangeLimits, UnOp};

use super::pattern::{Fields, named};
use super::{Pair, Slot, Translator, habits, member_name, optional, slots, unzip};
use crate::hygiene::hidden;
use crate::signature;
use crate::spelling::{bare, is_camel_case, is_capitalised, last_name};

impl Translator<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Pair {
        self.attributes(expr);
        self.nested(expr, |this| this.dispatch(expr))
    }

    /// As `expr`, where the value cannot be a function. A misspelt variable then draws only rustc's own error.
    pub(super) fn operand(&mut self, expr: &Expr) -> Pair {
        match bare(expr) {
            Expr::Path(path) if path.qself.is_none() && path.attrs.is_empty() && habits::hint(&path.path).is_none() => {
                match path.path.get_ident().filter(|name| !is_capitalised(name)) {
                    Some(name) => {
                        self.local(path).unwrap_or_else(|| self.constant(path, &last_name(&path.path), name.span()))
                    }
                    None => self.expr(expr),
                }
            }
            _ => self.expr(expr),
        }
    }

    pub(super) fn exprs<'e>(
        &mut self,
        all: impl IntoIterator<Item = &'e Expr>,
    ) -> (Vec<TokenStream>, Vec<TokenStream>) {
        unzip(all.into_iter().map(|expr| self.expr(expr)))
    }

    fn attributes(&mut self, expr: &Expr) {
        macro_rules! attrs_of {
            ($($kind:ident)*) => { match expr { $(Expr::$kind(node) => &node.attrs,)* _ => return } };
        }
        let attrs = attrs_of!(
            Array Assign Binary Block Break Call Cast Closure Const Continue Field ForLoop If Index Lit Loop Macro Match
            MethodCall Paren Path Range Reference Repeat Return Struct Try Tuple Unary Unsafe While
        );
        signature::check_attributes(attrs, self.errors);
        if let Some(attr) = attrs.iter().find(|attr| attr.path().is_ident("unroll"))
            && !matches!(expr, Expr::ForLoop(_))
        {
            self.errors.on(attr, "`#[unroll]` goes on a `for` loop");
        }
    }

    fn dispatch(&mut self, expr: &Expr) -> Pair {
        match expr {
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                let Pair { probe, tree } = self.dispatch(expr);
                Pair { probe: quote!((#probe)), tree }
            }
            Expr::Lit(literal) => self.literal(&literal.lit, false, None),
            Expr::Path(path) => self.path(path),
            Expr::Const(block) => match block.block.stmts.as_slice() {
                // The host could not read this value.
                [syn::Stmt::Expr(Expr::Call(call), None)] if is_uninit(call) => self.call(call),
                _ => self.constant(block, "table", block.const_token.span),
            },
            Expr::Tuple(tuple) => {
                let (probes, trees) = self.exprs(&tuple.elems);
                let probe = quote_spanned!(hidden(tuple.paren_token.span.join())=> (#(#probes,)*));
                Pair { probe, tree: quote!(Expr::Tuple(&[#(#trees),*])) }
            }
            Expr::Array(array) if array.elems.is_empty() => {
                let (probe, ty) = self.tag(array.to_token_stream(), array.span());
                Pair { probe, tree: quote!(Expr::Repeat(None, #ty)) }
            }
            Expr::Array(array) => {
                let (probes, trees) = self.exprs(&array.elems);
                let probe = quote_spanned!(hidden(array.bracket_token.span.join())=> [#(#probes),*]);
                Pair { probe, tree: quote!(Expr::Array(&[#(#trees),*])) }
            }
            Expr::Repeat(repeat) => {
                let (Pair { probe, tree }, len) = (self.expr(&repeat.expr), &repeat.len);
                let array = match bare(&repeat.expr) {
                    Expr::Path(_) | Expr::Const(_) => quote!(__p::repeated(#probe, [(); #len])),
                    _ => quote!([#probe; #len]),
                };
                let (probe, ty) = self.tag(array, repeat.bracket_token.span.join());
                Pair { probe, tree: quote!(Expr::Repeat(Some(&#tree), #ty)) }
            }
            Expr::Struct(literal) => self.struct_literal(literal),
            Expr::Range(range) => self.range(range),
            Expr::Field(field) => {
                let Pair { probe, tree } = self.typed(&field.base, field.dot_token.span);
                let (member, name) = (&field.member, member_name(&field.member));
                Pair { probe: quote!((#probe).#member), tree: quote!(Expr::Field(&#tree, #name)) }
            }
            Expr::Index(index) => {
                let span = index.bracket_token.span.join();
                let (at, Pair { probe: base, tree: base_tree }) = (self.at(span), self.operand(&index.expr));
                let Pair { probe, tree } = self.operand(&index.index);
                let Slot { name, number } = self.asked(quote!(&&), "indexing", span);
                let probe = quote_spanned!(hidden(span)=> (*(&#base).__indexed(#name))[__p::index(#name, #probe)]);
                Pair { probe, tree: quote!(Expr::Index(&#base_tree, &#tree, #number, #at)) }
            }
            Expr::Reference(reference) => {
                let Pair { probe, tree } = self.expr(&reference.expr);
                let (mutability, is_mutable) = (reference.mutability, reference.mutability.is_some());
                let probe = quote_spanned!(hidden(reference.and_token.span)=> (&#mutability #probe));
                Pair { probe, tree: quote!(Expr::Borrow(#is_mutable, &#tree)) }
            }
            Expr::Cast(cast) => self.cast(cast),
            Expr::Unary(unary) => self.unary(unary),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assign) => self.assign(assign),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Closure(closure) => self.closure(closure),
            Expr::Macro(call) => self.macro_call(&call.mac),
            Expr::Block(block) => self.labelled_block(block),
            Expr::Unsafe(block) => {
                let Pair { probe, tree } = self.block(&block.block);
                Pair { probe: quote!((unsafe #probe)), tree }
            }
            Expr::If(branch) => self.branch(branch),
            Expr::Let(test) => self.let_condition(test),
            Expr::Match(choice) => self.choice(choice),
            Expr::Loop(repeat) => self.repeat(repeat.label.as_ref(), None, &repeat.body),
            Expr::While(repeat) => self.repeat(repeat.label.as_ref(), Some(&repeat.cond), &repeat.body),
            Expr::ForLoop(repeat) => self.for_loop(repeat),
            Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) => self.jump(expr),
            Expr::Try(question) => self.question_mark(question),
            Expr::Async(_) | Expr::Await(_) => {
                self.refuse(expr, "device code cannot use `async`; threads wait for each other with `sync_threads()`")
            }
            Expr::RawAddr(_) => self.refuse(expr, "device code cannot use raw pointers; take a reference with `&`"),
            _ => self.refuse(expr, "device code cannot use this kind of expression; compute it on the host"),
        }
    }

    /// `cast` is the slot of an `as` that this literal takes its type from.
    pub(super) fn literal(&mut self, literal: &Lit, negated: bool, cast: Option<&Literal>) -> Pair {
        let node = match literal {
            Lit::Bool(value) => return Pair { probe: quote!(#value), tree: quote!(Expr::Bool(#value)) },
            Lit::Str(_) | Lit::ByteStr(_) => return self.constant(literal, "bytes", literal.span()),
            _ => match number(literal, negated) {
                Ok(node) => node,
                Err(message) => return self.refuse(literal, message),
            },
        };
        let probe = if negated { quote!((-#literal)) } else { quote!(#literal) };
        if let Some(cast) = cast {
            return Pair { probe, tree: quote!(Expr::NumberUnderCast(#node, #cast)) };
        }
        let (probe, ty) = self.tag(probe, literal.span());
        Pair { probe, tree: quote!(Expr::Number(#node, #ty)) }
    }

    /// An expression that the host evaluates.
    pub(super) fn constant(&mut self, value: impl ToTokens, name: &str, span: Span) -> Pair {
        let (probe, number) = self.constant_slot(value, span);
        Pair { probe, tree: quote!(Expr::Constant(#number, #name)) }
    }

    pub(super) fn constant_slot(&mut self, value: impl ToTokens, span: Span) -> (TokenStream, Literal) {
        let slot = self.slot(quote!(ty), span);
        // A `static mut` would be read once and never written. The `&` has the user's span, so that the lint sees it.
        let (borrow, name, query) = (quote_spanned!(span=> &#value), &slot.name, slots::query(span));
        self.slots.reply(&slot, quote_spanned!(hidden(span)=> #query.value(#name, #borrow)));
        (quote_spanned!(hidden(span)=> (*#name.operand(#borrow))), slot.number)
    }

    fn path(&mut self, path: &ExprPath) -> Pair {
        if let Some(local) = self.local(path) {
            return local;
        }
        if let Some(message) = habits::hint(&path.path) {
            return self.refuse(path, message);
        }
        match path.path.segments.last() {
            Some(last) if !is_capitalised(&last.ident) => self.function_value(path),
            Some(last) if self.is_users && is_camel_case(&last.ident) && last.ident != "None" => {
                self.value_or_constructor(path)
            }
            _ => self.constant(path, &last_name(&path.path), path.span()),
        }
    }

    /// A name such as `Metres`, which may be a unit struct or variant, or else a constructor that is not called here.
    fn value_or_constructor(&mut self, path: &ExprPath) -> Pair {
        let (slot, span) = (self.asked(quote!(&), "named", path.span()), hidden(path.span()));
        let (Slot { name, number }, query, text) = (&slot, slots::query(span), last_name(&path.path));
        let probe = quote_spanned!(span=> (*#name.operand(&#path)));
        let reply = quote_spanned!(span=> { let value = &#path; if false { #name.operand(value); } (&#name).answer(#query, value) });
        self.slots.reply(&slot, reply);
        Pair { probe, tree: quote!(Expr::Constant(#number, #text)) }
    }

    pub(super) fn local(&mut self, path: &ExprPath) -> Option<Pair> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none())?;
        let name = if name == "self" { proc_macro2::Ident::new("__self", hidden(name.span())) } else { name.clone() };
        let id = self.scopes.local(&name, self.is_users)?;
        Some(Pair { probe: quote!(#name), tree: quote!(Expr::Local(#id)) })
    }

    fn struct_literal(&mut self, literal: &ExprStruct) -> Pair {
        let path = ExprPath { attrs: Vec::new(), qself: literal.qself.clone(), path: literal.path.clone() };
        literal.fields.iter().for_each(|field| signature::check_attributes(&field.attrs, self.errors));
        let members: Vec<_> = literal.fields.iter().map(|field| &field.member).collect();
        let (probes, trees) = self.exprs(literal.fields.iter().map(|field| &field.expr));
        let (base_probe, base_tree) =
            literal.rest.as_ref().map(|base| self.expr(base)).map(|base| (base.probe, base.tree)).unzip();
        let base_probe = base_probe.into_iter();
        let probe = quote!(#path { #(#members: #probes,)* #(..#base_probe)* });
        let fields = members.into_iter().map(member_name).zip(trees).collect();
        self.construct(probe, path.span(), Some((&path.path, Fields::Named)), fields, base_tree)
    }

    fn range(&mut self, range: &ExprRange) -> Pair {
        let mut fields = Vec::new();
        let [start, end] = [("start", &range.start), ("end", &range.end)].map(|(name, bound)| {
            let Pair { probe, tree } = self.operand(bound.as_ref()?);
            fields.push((name.to_owned(), tree));
            Some(probe)
        });
        let (limits, span) = match &range.limits {
            limits @ RangeLimits::HalfOpen(dots) => (limits, dots.spans[0]),
            limits @ RangeLimits::Closed(dots) => (limits, dots.spans[0]),
        };
        self.construct(quote!(#start #limits #end), span, None, fields, None)
    }

    /// `constructor` is the path that was written, if any.
    pub(super) fn construct(
        &mut self,
        probe: TokenStream,
        span: Span,
        constructor: Option<(&syn::Path, Fields)>,
        fields: Vec<(String, TokenStream)>,
        base: Option<TokenStream>,
    ) -> Pair {
        let slot = if self.is_users && constructor.is_some() {
            self.asked(quote!(&), "built", span)
        } else {
            self.slot(quote!(ty), span)
        };
        // Only a constructor is valid in a pattern, so a function with a capital letter is an error.
        let variant = match constructor {
            Some((path, form)) if self.asks_about(path) => self.resolved(&slot, path, form),
            Some((path, _)) => named(path),
            None => quote!(Path::Named("")),
        };
        let Slot { name, number: ty } = slot;
        let probe = quote_spanned!(hidden(span)=> #name.tag(#probe));
        let fields = fields.into_iter().map(|(name, tree)| quote!((#name, #tree)));
        let base = optional(base);
        Pair { probe, tree: quote!(Expr::Construct(#ty, #variant, &[#(#fields),*], #base)) }
    }

    fn cast(&mut self, cast: &ExprCast) -> Pair {
        signature::check_type(&cast.ty, self.errors);
        let (Slot { name, number }, ty, word) = (self.slot(quote!(ty), cast.ty.span()), &cast.ty, cast.as_token);
        // Only an operator, as in `!1 as char`, can show that a literal has another width than the cast's own type.
        let has_operator = ends_in_plain_literal(&cast.expr) && !matches!(bare(&cast.expr), Expr::Lit(_));
        let literal = if has_operator { self.slots.fact(quote!(__p::literal_type(#name))) } else { number.clone() };
        let Pair { probe, tree } = self.under_cast(&cast.expr, &literal);
        let probe = quote_spanned!(hidden(word.span)=> #name.tag(#probe #word #ty));
        Pair { probe, tree: quote!(Expr::Cast(&#tree, #number)) }
    }

    /// `3_000_000_000 as u64` makes the literal a `u64`, but only if nothing stands between the two. So a literal that
    /// the cast reaches gets no slot, and lowering applies rustc's rule.
    fn under_cast(&mut self, expr: &Expr, cast: &Literal) -> Pair {
        if !ends_in_plain_literal(expr) {
            return self.operand(expr);
        }
        self.nested(expr, |this| match bare(expr) {
            Expr::Lit(literal) => this.literal(&literal.lit, false, Some(cast)),
            Expr::Unary(unary) => match (&unary.op, bare(&unary.expr)) {
                (UnOp::Neg(_), Expr::Lit(literal)) => this.literal(&literal.lit, true, Some(cast)),
                (op, operand) => {
                    let (at, Pair { probe, tree }) = (this.at(op.span()), this.under_cast(operand, cast));
                    let is_negation = matches!(op, UnOp::Neg(_));
                    Pair { probe: quote!((#op #probe)), tree: quote!(Expr::Unary(#is_negation, &#tree, None, #at)) }
                }
            },
            Expr::Block(syn::ExprBlock { block, .. }) | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                let Pair { probe, tree } = this.block_with(block, |this, tail| this.under_cast(tail, cast));
                Pair { probe: quote!((unsafe #probe)), tree }
            }
            other => this.expr(other),
        })
    }
}

fn is_uninit(call: &syn::ExprCall) -> bool {
    let Expr::Path(function) = &*call.func else { return false };
    function.path.segments.iter().rev().take(2).map(|segment| &segment.ident).eq(["uninit", "MaybeUninit"].iter())
}

fn ends_in_plain_literal(expr: &Expr) -> bool {
    let block = match bare(expr) {
        Expr::Lit(syn::ExprLit { lit: lit @ (Lit::Int(_) | Lit::Float(_)), .. }) => return lit.suffix().is_empty(),
        Expr::Unary(unary) => return !matches!(unary.op, UnOp::Deref(_)) && ends_in_plain_literal(&unary.expr),
        Expr::Block(block) if block.label.is_none() => &block.block,
        Expr::Unsafe(block) => &block.block,
        _ => return false,
    };
    matches!(block.stmts.last(), Some(syn::Stmt::Expr(tail, None)) if ends_in_plain_literal(tail))
}

/// The tree's `Number` for a literal.
pub(super) fn number(literal: &Lit, negated: bool) -> Result<TokenStream, &'static str> {
    let sign = if negated { "-" } else { "" };
    let float = |digits: &str| {
        let text = format!("{sign}{digits}").replace("--", "");
        Ok(quote!(Number::Float(#text)))
    };
    let value = match literal {
        Lit::Float(value) => return float(value.base10_digits()),
        Lit::Int(value) if value.suffix().starts_with('f') => return float(value.base10_digits()),
        // A `u128` past `i128::MAX` keeps its bits. A literal that came through a macro may have a sign of its own.
        Lit::Int(value) => value
            .base10_parse::<i128>()
            .or_else(|_| value.base10_parse().map(u128::cast_signed))
            .map_err(|_| "Rust has no integers this large")?,
        Lit::Byte(value) => value.value().into(),
        Lit::Char(value) => u32::from(value.value()).into(),
        _ => return Err("device code cannot use this kind of literal; use a number or a byte string"),
    };
    let value = Literal::i128_unsuffixed(if negated { value.wrapping_neg() } else { value });
    Ok(quote!(Number::Integer(#value)))
}
