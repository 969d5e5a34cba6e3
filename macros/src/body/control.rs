//! Blocks, statements, branches, loops and jumps.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Block, Expr, ExprBlock, ExprForLoop, ExprIf, ExprLet, ExprMatch, ExprTry, Label, Local, Meta, Pat, Stmt};

use super::pattern::{Position, Subject};
use super::{Pair, Slot, Translator, optional};
use crate::hygiene::hidden;
use crate::signature;

impl Translator<'_> {
    pub(super) fn block(&mut self, block: &Block) -> Pair {
        self.block_with(block, Self::expr)
    }

    pub(super) fn block_with(&mut self, block: &Block, tail: impl FnOnce(&mut Self, &Expr) -> Pair) -> Pair {
        self.scoped(|this| {
            let (last, statements) = match block.stmts.split_last() {
                Some((Stmt::Expr(last, None), statements)) => (Some(last), statements),
                _ => (None, block.stmts.as_slice()),
            };
            let (mut probes, mut trees) = (Vec::new(), Vec::new());
            let (outside, mut group) = (this.scopes.now(), (0, this.slots.mark()));
            for (index, statement) in statements.iter().enumerate() {
                let Pair { probe, tree } = match statement {
                    Stmt::Local(local) => this.local_statement(local),
                    Stmt::Expr(expr, _) => this.statement(start_of(expr), ";", |this| this.expr(expr)),
                    Stmt::Macro(call) => {
                        signature::check_attributes(&call.attrs, this.errors);
                        let is_tail = call.semi_token.is_none() && last.is_none() && index + 1 == statements.len();
                        let end = if is_tail { "" } else { ";" };
                        this.statement(call.mac.path.span(), end, |this| this.macro_call(&call.mac))
                    }
                    Stmt::Item(item) => {
                        probes.push(quote!(#item));
                        continue;
                    }
                };
                probes.push(probe);
                trees.push(tree);
                let is_followed = last.is_some() || index + 1 < statements.len();
                if let Some((before, after)) = is_followed.then(|| this.slots.end_group(group.1)).flatten() {
                    probes.insert(group.0, before);
                    probes.push(after);
                    group = (probes.len(), this.slots.mark());
                }
            }
            if let Some(last) = last {
                let Pair { probe, tree } = this.statement(start_of(last), "", |this| tail(this, last));
                probes.push(probe);
                trees.push(tree);
            }
            let has_items = statements.iter().any(|statement| matches!(statement, Stmt::Item(_)));
            if let Some(responder) = has_items.then(|| this.slots.responder(group.1)).flatten() {
                probes.insert(probes.len() - 1, responder);
            }
            let outer_locals = if has_items && this.is_users { this.scopes.used_since(outside) } else { Vec::new() };
            let probe = unhidden(&outer_locals, quote!(#(#probes)*), hidden(block.brace_token.span.join()));
            Pair { probe, tree: quote!(Expr::Block(&[#(#trees),*])) }
        })
    }

    /// An expression statement, or with an empty `end`, a block's value.
    fn statement(&mut self, span: Span, end: &str, translate: impl FnOnce(&mut Self) -> Pair) -> Pair {
        let (at, Pair { probe, tree }) = (self.at(span), translate(self));
        if end.is_empty() {
            Pair { probe, tree: quote!(Stmt::Value(#tree, #at)) }
        } else {
            Pair { probe: quote!(#probe;), tree: quote!(Stmt::Expr(#tree, #at)) }
        }
    }

    fn local_statement(&mut self, local: &Local) -> Pair {
        signature::check_attributes(&local.attrs, self.errors);
        let (pattern, ty) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&typed.ty)),
            pattern => (pattern, None),
        };
        let (mut value, value_tree) =
            local.init.as_ref().map(|init| self.expr(&init.expr)).map(|p| (p.probe, p.tree)).unzip();
        let otherwise = local.init.as_ref().and_then(|init| init.diverge.as_ref()).map(|(_, block)| self.expr(block));
        let (otherwise, otherwise_tree) = otherwise.map(|pair| (pair.probe, pair.tree)).unzip();
        let ty = ty.map_or(quote!(None), |ty| {
            signature::check_type(ty, self.errors);
            let Slot { name, number } = self.slot(quote!(ty), ty.span());
            let inner = value.take().unwrap_or(quote!(__p::never()));
            value = Some(quote_spanned!(hidden(ty.span())=> #name.is(__p::slot::<#ty>()).tag(#inner)));
            quote!(Some(#number))
        });
        let position = match (&otherwise, &local.init) {
            (Some(_), _) => Position::Refutable,
            (None, Some(_)) => Position::Irrefutable,
            (None, None) => Position::Declaration,
        };
        let mut subject = Subject::default();
        let (sequels, Pair { probe, tree }) = self.with_sequels(|this| this.pattern(pattern, position, &mut subject));
        let (value, otherwise) = (value.map(|value| subject.typed(value)).into_iter(), otherwise.into_iter());
        let (value_tree, otherwise_tree, at) =
            (optional(value_tree), optional(otherwise_tree), self.at(local.let_token.span));
        Pair {
            probe: quote!(let #probe #(= (#value))* #(else { #otherwise })*; #sequels),
            tree: quote!(Stmt::Let(&Let { pattern: #tree, ty: #ty, value: #value_tree, otherwise: #otherwise_tree }, #at)),
        }
    }

    /// Also gives the statements that must follow the patterns in it.
    pub(super) fn with_sequels<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> (TokenStream, T) {
        let outer = std::mem::take(&mut self.sequels);
        let result = translate(self);
        (std::mem::replace(&mut self.sequels, outer).into_iter().collect(), result)
    }

    pub(super) fn labelled_block(&mut self, block: &ExprBlock) -> Pair {
        let Some(label) = &block.label else {
            let Pair { probe, tree } = self.block(&block.block);
            return Pair { probe: quote!((#probe)), tree };
        };
        self.scoped(|this| {
            let id = this.scopes.bind_label(Some(&label.name));
            let (name, Pair { probe, tree }) = (label_name(Some(label)), this.block(&block.block));
            Pair { probe: quote!((#label #probe)), tree: quote!(Expr::Labelled(Label(#id, #name), &#tree)) }
        })
    }

    pub(super) fn branch(&mut self, branch: &ExprIf) -> Pair {
        let ((sequels, condition), then) =
            self.scoped(|this| (this.with_sequels(|this| this.operand(&branch.cond)), this.block(&branch.then_branch)));
        let otherwise = branch.else_branch.as_ref().map(|(_, otherwise)| self.expr(otherwise));
        let (otherwise, otherwise_tree) = otherwise.map(|pair| (pair.probe, pair.tree)).unzip();
        let (word, otherwise, otherwise_tree) = (branch.if_token, otherwise.into_iter(), optional(otherwise_tree));
        let (Pair { probe: condition, tree: condition_tree }, Pair { probe, tree }) = (condition, then);
        let at = self.at(word.span);
        Pair {
            probe: quote!((#word #condition { #sequels #probe } #(else { #otherwise })*)),
            tree: quote!(Expr::If(&#condition_tree, &#tree, #otherwise_tree, #at)),
        }
    }

    pub(super) fn let_condition(&mut self, test: &ExprLet) -> Pair {
        let Pair { probe: value, tree: value_tree } = self.expr(&test.expr);
        let mut subject = Subject::default();
        let Pair { probe, tree } = self.pattern(&test.pat, Position::Refutable, &mut subject);
        let (word, value) = (test.let_token, subject.typed(value));
        Pair { probe: quote!(#word #probe = (#value)), tree: quote!(Expr::Matches(&#tree, &#value_tree)) }
    }

    pub(super) fn choice(&mut self, choice: &ExprMatch) -> Pair {
        let Pair { probe: value, tree: value_tree } = self.expr(&choice.expr);
        let mut subject = Subject::default();
        let (probes, trees) =
            super::unzip(choice.arms.iter().map(|arm| self.scoped(|this| this.arm(arm, &mut subject))));
        let value = subject.typed(value);
        Pair {
            probe: quote!((match (#value) { #(#probes,)* })),
            tree: quote!(Expr::Match(&#value_tree, &[#(#trees),*])),
        }
    }

    fn arm(&mut self, arm: &syn::Arm, subject: &mut Subject) -> Pair {
        signature::check_attributes(&arm.attrs, self.errors);
        let (sequels, (Pair { probe: pattern, tree: pattern_tree }, guard)) = self.with_sequels(|this| {
            (
                this.pattern(&arm.pat, Position::Refutable, subject),
                arm.guard.as_ref().map(|(_, guard)| this.expr(guard)),
            )
        });
        let (guard, guard_tree) = guard.map(|pair| (pair.probe, pair.tree)).unzip();
        let (guard, guard_tree, at) = (guard.into_iter(), optional(guard_tree), self.at(arm.fat_arrow_token.spans[0]));
        let Pair { probe, tree } = self.expr(&arm.body);
        Pair {
            probe: quote!(#pattern #(if #guard)* => { #sequels #probe }),
            tree: quote!(Arm { pattern: #pattern_tree, guard: #guard_tree, body: #tree, at: #at }),
        }
    }

    /// Runs `translate` inside a loop, and gives the tree's `Label` too.
    fn in_loop<T>(&mut self, label: Option<&Label>, translate: impl FnOnce(&mut Self) -> T) -> (TokenStream, T) {
        self.scoped(|this| {
            let (id, name) = (this.scopes.bind_label(label.map(|label| &label.name)), label_name(label));
            this.loops.push(id);
            let result = translate(this);
            this.loops.pop();
            (quote!(Label(#id, #name)), result)
        })
    }

    /// `loop`, or with a condition, `while`.
    pub(super) fn repeat(&mut self, label: Option<&Label>, condition: Option<&Expr>, body: &Block) -> Pair {
        let (label_tree, ((sequels, condition), Pair { probe, tree })) = self.in_loop(label, |this| {
            (this.with_sequels(|this| condition.map(|condition| this.expr(condition))), this.block(body))
        });
        let (condition, condition_tree) = condition.map(|pair| (pair.probe, pair.tree)).unzip();
        let head = condition.map_or(quote!(loop), |condition| quote!(while #condition));
        let condition_tree = optional(condition_tree);
        Pair {
            probe: quote!((#label #head { #sequels #probe })),
            tree: quote!(Expr::Loop(#label_tree, #condition_tree, &#tree)),
        }
    }

    pub(super) fn for_loop(&mut self, repeat: &ExprForLoop) -> Pair {
        let unroll = self.unroll(repeat);
        let Pair { probe: items, tree: items_tree } = self.expr(&repeat.expr);
        let Slot { name, number: iteration } = self.slot(quote!(iteration), start_of(&repeat.expr));
        let items = quote_spanned!(name.span()=> #name.tag(#items));
        let (label_tree, ((sequels, Pair { probe: pattern, tree: pattern_tree }), Pair { probe, tree })) = self
            .in_loop(repeat.label.as_ref(), |this| {
                (this.with_sequels(|this| this.parameter(&repeat.pat)), this.block(&repeat.body))
            });
        let label = &repeat.label;
        Pair {
            probe: quote!((#label for #pattern in #items { #sequels #probe })),
            tree: quote! {
                Expr::For(&For { label: #label_tree, pattern: #pattern_tree, items: #items_tree, iteration: #iteration, unroll: #unroll, body: #tree })
            },
        }
    }

    fn unroll(&mut self, repeat: &ExprForLoop) -> TokenStream {
        let Some(attr) = repeat.attrs.iter().find(|attr| attr.path().is_ident("unroll")) else {
            return quote!(Unroll::Auto);
        };
        if let Meta::Path(_) = attr.meta {
            return quote!(Unroll::Full);
        }
        match attr.parse_args::<syn::LitInt>().and_then(|count| count.base10_parse::<u32>()) {
            Ok(count @ 1..=1024) => quote!(Unroll::By(#count)),
            _ => self.refuse(attr, "write `#[unroll]`, or `#[unroll(n)]` with a literal from 1 to 1024").tree,
        }
    }

    pub(super) fn jump(&mut self, jump: &Expr) -> Pair {
        let (word, label, value) = match jump {
            Expr::Break(jump) => (quote!(break), jump.label.as_ref(), jump.expr.as_deref()),
            Expr::Continue(jump) => (quote!(continue), jump.label.as_ref(), None),
            Expr::Return(jump) => (quote!(return), None, jump.expr.as_deref()),
            _ => return self.expr(jump),
        };
        let (value, value_tree) = value.map(|value| self.expr(value)).map(|pair| (pair.probe, pair.tree)).unzip();
        let value_tree = optional(value_tree);
        // Without a target, rustc refuses the plain function.
        let target = match label {
            Some(label) => self.scopes.label(label),
            None => self.loops.last().map(|id| quote!(#id)),
        };
        let target = target.unwrap_or(quote!(0));
        let tree = match jump {
            Expr::Break(_) => quote!(Expr::Break(#target, #value_tree)),
            Expr::Continue(_) => quote!(Expr::Continue(#target)),
            _ => {
                self.returns = true;
                quote!(Expr::Return(#value_tree))
            }
        };
        Pair { probe: quote!((#word #label #value)), tree }
    }

    pub(super) fn question_mark(&mut self, question: &ExprTry) -> Pair {
        let (Pair { probe, tree }, span) = (self.expr(&question.expr), question.question_token.span);
        let (Slot { name, number }, at) = (self.slot(quote!(failure), span), self.at(span));
        self.returns = true;
        let probe = quote_spanned! {hidden(span)=> (match __p::branch(#name, #probe) {
            ::core::result::Result::Ok(output) => output,
            ::core::result::Result::Err(failure) => return failure,
        })};
        Pair { probe, tree: quote!(Expr::Try(&#tree, #number, #at)) }
    }

    /// Translates an expression that stands for what the user wrote.
    pub(super) fn desugared(&mut self, tokens: TokenStream) -> Pair {
        match syn::parse2(tokens) {
            Ok(expr) => self.expr(&expr),
            Err(error) => {
                self.errors.push(error);
                Pair { probe: TokenStream::new(), tree: TokenStream::new() }
            }
        }
    }
}

/// A block of `statements`, which fails to compile if one of its items hides one of these locals from outside.
fn unhidden(locals: &[Ident], statements: TokenStream, span: Span) -> TokenStream {
    if locals.is_empty() {
        return quote_spanned!(span=> { #statements });
    }
    let saved: Vec<_> = (0..locals.len()).map(|index| format_ident!("saved{index}", span = span)).collect();
    let checks = locals.iter().map(|local| quote_spanned!(hidden(local.span())=> __l::still_local(#local);));
    quote_spanned! {span=> {
        let (#(#saved,)*) = (#(#locals,)*);
        #(let #locals = __l::Local;)*
        { #(#checks)* #(let #locals @ _ = #saved;)* #statements }
    }}
}

fn label_name(label: Option<&Label>) -> TokenStream {
    label.map(|label| label.name.ident.to_string()).map_or(quote!(None), |name| quote!(Some(#name)))
}

/// The span of an expression's first token, without printing all of it as `Spanned` does.
fn start_of(expr: &Expr) -> Span {
    match expr {
        Expr::If(node) => node.if_token.span,
        Expr::Match(node) => node.match_token.span,
        Expr::Loop(node) => node.loop_token.span,
        Expr::While(node) => node.while_token.span,
        Expr::ForLoop(node) => node.for_token.span,
        Expr::Block(node) => node.block.brace_token.span.open(),
        Expr::Assign(node) => start_of(&node.left),
        Expr::Binary(node) => start_of(&node.left),
        Expr::MethodCall(node) => start_of(&node.receiver),
        Expr::Call(node) => start_of(&node.func),
        _ => expr.span(),
    }
}
