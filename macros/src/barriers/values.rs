//! Statements, expressions and patterns: what each value derives from.

use quote::ToTokens;
use syn::{BinOp, Block, Expr, ExprMatch, Item, Lit, Local, Macro, Pat, Stmt, UseTree};

use super::Walk;
use super::graph::{Node, Shape, UNIFORM};
use super::variables::Id;
use crate::spelling::bare;

fn text(tokens: impl ToTokens) -> String {
    tokens.into_token_stream().to_string()
}

impl<'a> Walk<'a> {
    pub(super) fn block(&mut self, block: &'a Block) -> Node {
        for stmt in &block.stmts {
            match stmt {
                Stmt::Item(Item::Fn(item)) => drop(self.items.insert(item.sig.ident.to_string())),
                Stmt::Item(Item::Mod(item)) => drop(self.items.insert(item.ident.to_string())),
                Stmt::Item(Item::Use(item)) => self.import(&item.tree),
                _ => {}
            }
        }
        let (scope, mut value) = (self.variables.open_scope(), UNIFORM);
        for stmt in &block.stmts {
            value = match stmt {
                Stmt::Local(local) => self.local(local),
                Stmt::Expr(expr, _) => self.expr(expr),
                Stmt::Macro(call) => self.macro_call(&call.mac),
                Stmt::Item(_) => UNIFORM,
            };
        }
        self.variables.close_scope(scope);
        value
    }

    fn import(&mut self, tree: &UseTree) {
        match tree {
            UseTree::Path(path) if path.ident != "warpsmith" => self.import(&path.tree),
            UseTree::Name(syn::UseName { ident }) | UseTree::Rename(syn::UseRename { rename: ident, .. }) => {
                self.items.insert(ident.to_string());
            }
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.import(tree)),
            _ => {}
        }
    }

    fn local(&mut self, local: &'a Local) -> Node {
        let value = local.init.as_ref().map_or(UNIFORM, |init| self.expr(&init.expr));
        if let Some(init) = &local.init
            && let Some((_, otherwise)) = &init.diverge
        {
            let scope = self.variables.open_scope();
            let matches = self.bind(&local.pat, value);
            self.variables.close_scope(scope);
            let test = self.test(matches, &init.expr);
            self.maybe(test, |this| {
                this.expr(otherwise);
                this.stop()
            });
        }
        self.bind(&local.pat, value);
        UNIFORM
    }

    fn stop(&mut self) -> Node {
        self.is_reachable = false;
        UNIFORM
    }

    /// Declares the pattern's variables, and gives what decides whether it matches.
    pub(super) fn bind(&mut self, pattern: &Pat, value: Node) -> Node {
        let (mut tests, parts): (_, Vec<_>) = match pattern {
            Pat::Ident(name) => {
                self.variables.declare(&name.ident, value, name.mutability.is_some());
                let is_constant = name.ident.to_string().starts_with(char::is_uppercase);
                (Vec::from_iter(is_constant.then_some(value)), name.subpat.iter().map(|(_, p)| (&**p, value)).collect())
            }
            Pat::Paren(syn::PatParen { pat, .. })
            | Pat::Type(syn::PatType { pat, .. })
            | Pat::Reference(syn::PatReference { pat, .. }) => return self.bind(pat, value),
            Pat::Or(or) => (Vec::new(), or.cases.iter().map(|case| (case, value)).collect()),
            Pat::Tuple(tuple) => (Vec::new(), self.positions(&tuple.elems, value)),
            Pat::Slice(slice) => (Vec::new(), self.positions(&slice.elems, value)),
            Pat::TupleStruct(variant) => (vec![value], self.positions(&variant.elems, value)),
            Pat::Struct(variant) => {
                let part = |field: &syn::FieldPat| self.graph.field(value, &text(&field.member));
                (vec![value], variant.fields.iter().map(|field| (&*field.pat, part(field))).collect())
            }
            Pat::Wild(_) | Pat::Rest(_) => return UNIFORM,
            _ => return value,
        };
        tests.extend(parts.into_iter().map(|(pattern, part)| self.bind(pattern, part)));
        self.graph.fresh(&tests)
    }

    /// Positions after a `..` are unknown, and have only what the whole value has.
    fn positions<'p>(&self, patterns: impl IntoIterator<Item = &'p Pat>, value: Node) -> Vec<(&'p Pat, Node)> {
        let mut is_known = true;
        let part = |(index, pattern): (usize, &'p Pat)| {
            is_known &= !matches!(pattern, Pat::Rest(_) | Pat::Ident(syn::PatIdent { subpat: Some(_), .. }));
            (pattern, self.graph.field(value, &if is_known { index.to_string() } else { String::new() }))
        };
        patterns.into_iter().enumerate().map(part).collect()
    }

    pub(super) fn variable(&self, expr: &Expr) -> Option<Id> {
        let Expr::Path(path) = bare(expr) else { return None };
        self.variables.find(path.path.get_ident()?)
    }

    pub(super) fn all(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Node> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn expr(&mut self, expr: &'a Expr) -> Node {
        match bare(expr) {
            Expr::Path(_) => self.variable(expr).map_or(UNIFORM, |id| self.variables.all[id].value),
            Expr::Cast(syn::ExprCast { expr, .. }) | Expr::Unary(syn::ExprUnary { expr, .. }) => self.expr(expr),
            Expr::Reference(reference) => {
                let value = self.expr(&reference.expr);
                if let Some(id) = reference.mutability.and(self.owner(&reference.expr)) {
                    self.variables.forget(id);
                }
                value
            }
            Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
                let parts = self.all(elems);
                self.graph.tuple(parts)
            }
            Expr::Repeat(repeat) => {
                let item = self.expr(&repeat.expr);
                self.graph.shaped(&[], Shape::Sequence { passes: UNIFORM, item })
            }
            Expr::Struct(literal) => {
                let fields = literal.fields.iter().map(|field| (text(&field.member), self.expr(&field.expr))).collect();
                self.all(literal.rest.as_deref());
                self.graph.shaped(&[], Shape::Fields(fields))
            }
            Expr::Range(range) => {
                let start = range.start.as_ref().map_or(UNIFORM, |start| self.expr(start));
                let end = range.end.as_ref().map(|end| self.expr(end));
                let passes = end.map_or(UNIFORM, |end| self.graph.fresh(&[start, end]));
                self.graph.shaped(&[start], Shape::Sequence { passes, item: start })
            }
            Expr::Field(field) => {
                let base = self.expr(&field.base);
                self.graph.field(base, &text(&field.member))
            }
            Expr::Index(element) => {
                let (base, index) = (self.expr(&element.expr), self.expr(&element.index));
                let position = match bare(&element.index) {
                    Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => number.base10_digits(),
                    _ => "",
                };
                self.graph.fresh(&[self.graph.field(base, position), index])
            }
            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                let left = self.condition(&binary.left);
                self.maybe(left, |this| this.expr(&binary.right))
            }
            Expr::Binary(binary) => {
                let operands = self.all([&*binary.left, &*binary.right]);
                let value = self.graph.fresh(&operands);
                let op = text(binary.op);
                if op.ends_with('=') && !["==", "!=", "<=", ">="].contains(&op.as_str()) {
                    self.assign(&binary.left, value);
                }
                value
            }
            Expr::Assign(assignment) => {
                let value = self.expr(&assignment.right);
                self.expr(&assignment.left);
                self.assign(&assignment.left, value);
                UNIFORM
            }
            Expr::Let(test) => {
                let value = self.expr(&test.expr);
                self.bind(&test.pat, value)
            }
            Expr::If(branch) => {
                let scope = self.variables.open_scope();
                let test = self.condition(&branch.cond);
                let mut fork = self.fork();
                self.arm(&mut fork, test, |this| this.block(&branch.then_branch));
                self.variables.close_scope(scope);
                self.arm(&mut fork, test, |this| branch.else_branch.as_ref().map_or(UNIFORM, |(_, e)| this.expr(e)));
                self.merge(fork)
            }
            Expr::Match(choice) => self.choice(choice),
            Expr::Block(block) => self.labelled_block(block),
            Expr::Unsafe(block) => self.block(&block.block),
            Expr::Loop(repeat) => self.repeat(expr, repeat.label.as_ref(), &repeat.body, |_| None),
            Expr::While(repeat) => {
                self.repeat(expr, repeat.label.as_ref(), &repeat.body, |this| Some(this.condition(&repeat.cond)))
            }
            Expr::ForLoop(repeat) => {
                let sequence = self.expr(&repeat.expr);
                let (passes, item) = self.graph.sequence(sequence);
                self.repeat(expr, repeat.label.as_ref(), &repeat.body, |this| {
                    this.bind(&repeat.pat, item);
                    Some(this.test(passes, &repeat.expr))
                })
            }
            Expr::Break(jump) => {
                let value = jump.expr.as_ref().map_or(UNIFORM, |value| self.expr(value));
                self.jump(jump.label.as_ref(), Some(value))
            }
            Expr::Continue(jump) => self.jump(jump.label.as_ref(), None),
            Expr::Return(jump) => {
                self.all(jump.expr.as_deref());
                self.stop()
            }
            Expr::Try(question) => {
                let value = self.expr(&question.expr);
                self.graph.field(value, "0")
            }
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Closure(closure) => self.closure(closure),
            Expr::Macro(call) => self.macro_call(&call.mac),
            _ => UNIFORM,
        }
    }

    fn choice(&mut self, choice: &'a ExprMatch) -> Node {
        let value = self.expr(&choice.expr);
        let mut fork = self.fork();
        // A guard turns threads away only to the arms that overlap its own, which is sure only if one matches anything.
        let (mut earlier, mut guards) = (UNIFORM, UNIFORM);
        for arm in &choice.arms {
            let scope = self.variables.open_scope();
            let matches = self.bind(&arm.pat, value);
            let matches = self.test(matches, &choice.expr);
            let guard = arm.guard.as_ref().map_or(UNIFORM, |(_, guard)| self.condition(guard));
            let is_wild = matches!(arm.pat, Pat::Wild(_));
            guards = self.graph.fresh(&[guards, guard]);
            earlier = self.graph.fresh(&[earlier, matches, if is_wild { guards } else { UNIFORM }]);
            let test = self.graph.fresh(&[earlier, guard]);
            self.arm(&mut fork, test, |this| this.expr(&arm.body));
            self.variables.close_scope(scope);
        }
        self.merge(fork)
    }

    /// The variable that `place` is, or is a part of.
    pub(super) fn owner(&self, place: &Expr) -> Option<Id> {
        match bare(place) {
            Expr::Field(syn::ExprField { base, .. }) | Expr::Index(syn::ExprIndex { expr: base, .. }) => {
                self.owner(base)
            }
            _ => self.variable(place),
        }
    }

    fn assign(&mut self, place: &Expr, value: Node) {
        if let Some(id) = self.variable(place) {
            // A node of its own tells this assignment from another of an equally uniform value.
            let value = if value == UNIFORM { self.graph.fresh(&[]) } else { value };
            return self.variables.assign(id, value);
        }
        if let Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) = bare(place) {
            for (index, part) in elems.iter().enumerate() {
                self.assign(part, self.graph.field(value, &index.to_string()));
            }
            return;
        }
        let Some(id) = self.owner(place).filter(|id| self.variables.all[*id].is_mutable) else { return self.work() };
        self.variables.forget(id);
        let name = match bare(place) {
            Expr::Field(field) if self.variable(&field.base).is_some() => text(&field.member),
            Expr::Index(element) if self.variable(&element.expr).is_some() => text(&element.index),
            _ => return,
        };
        let updated = self.graph.shaped(&[], Shape::Fields(vec![(name, value)]));
        self.variables.set(id, updated);
    }

    fn macro_call(&mut self, call: &Macro) -> Node {
        match call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default().as_str() {
            "panic" | "unreachable" | "unimplemented" | "todo" => return self.stop(),
            "print" | "println" | "assert" | "assert_eq" | "assert_ne" => self.work(),
            "matches" => {
                let subject = call.parse_body_with(|input: syn::parse::ParseStream| {
                    let subject: Expr = input.parse()?;
                    input.parse::<proc_macro2::TokenStream>().map(|_| subject)
                });
                let id = subject.ok().and_then(|subject| self.variable(&subject));
                return id.map_or(UNIFORM, |id| self.variables.all[id].value);
            }
            _ => {}
        }
        UNIFORM
    }
}
