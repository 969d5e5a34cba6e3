//! The bounds that a twin needs beyond the user's, so that rustc can describe generic types and their operators.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{
    FnArg, Generics, ReturnType, Signature, Token, TraitBound, Type, TypeParamBound, WherePredicate, parse_quote,
};

use crate::operators;

type Bounds = Punctuated<TypeParamBound, Token![+]>;

/// The last is warpsmith's own bound for a type that needs no description.
const CLOSURE_TRAITS: [&str; 4] = ["Fn", "FnMut", "FnOnce", "AnyType"];

/// Adds the bounds to `generics`, and gives the names that mark a type as holding a closure. Such a type has no
/// description; lowering learns it from the value.
pub fn extend_generics(generics: &mut Generics) -> Vec<String> {
    let mut closures: Vec<String> = CLOSURE_TRAITS.map(str::to_owned).into();
    for predicate in generics.where_clause.iter_mut().flat_map(|clause| &mut clause.predicates) {
        if let WherePredicate::Type(predicate) = predicate {
            if is_closure(&predicate.bounds) {
                closures.push(predicate.bounded_ty.to_token_stream().to_string());
            }
            add_mirrors(&mut predicate.bounds);
        }
    }
    for param in generics.type_params_mut() {
        if is_closure(&param.bounds) {
            closures.push(param.ident.to_string());
        } else if !closures.contains(&param.ident.to_string()) {
            extend(&mut param.bounds);
        }
    }
    closures
}

/// The type parameters that stand for closures.
pub fn closure_parameters(generics: &Generics) -> Vec<String> {
    extend_generics(&mut generics.clone()).split_off(CLOSURE_TRAITS.len())
}

/// The names that mark a type as holding a closure, within an impl that has these generics.
pub fn impl_closures(generics: &Generics) -> Vec<String> {
    let mut closures = closure_parameters(generics);
    closures.extend((!closures.is_empty()).then(|| "Self".to_owned()));
    closures
}

/// As `extend_generics`, and for each `impl Trait` too.
pub fn extend_signature(sig: &mut Signature) -> Vec<String> {
    for input in &mut sig.inputs {
        if let FnArg::Typed(param) = input {
            ImplTraits.visit_type_mut(&mut param.ty);
        }
    }
    if let ReturnType::Type(_, ty) = &mut sig.output {
        ImplTraits.visit_type_mut(ty);
    }
    extend_generics(&mut sig.generics)
}

/// Gives a twin that returns `impl Trait`, and that has no lifetime, one that all its types outlive.
///
/// The type of a closure in a probe has the lifetimes of the slots that it captures. rustc must choose those among the
/// twin's own, and without this could only choose `'static`.
pub fn add_lifetime(sig: &mut Signature, has_self: bool) {
    struct Outlives;

    impl VisitMut for Outlives {
        fn visit_type_impl_trait_mut(&mut self, opaque: &mut syn::TypeImplTrait) {
            visit_mut::visit_type_impl_trait_mut(self, opaque);
            opaque.bounds.push(parse_quote!('__probe));
        }
    }

    let text = sig.to_token_stream().to_string();
    if !mentions(&sig.output, &["impl".to_owned()]) || text.contains(['&', '\'']) || mentions(sig, &["use".to_owned()])
    {
        return;
    }
    Outlives.visit_signature_mut(sig);
    sig.generics.type_params_mut().for_each(|param| param.bounds.push(parse_quote!('__probe)));
    sig.generics.params.insert(0, parse_quote!('__probe));
    sig.generics
        .make_where_clause()
        .predicates
        .extend::<Option<WherePredicate>>(has_self.then(|| parse_quote!(Self: '__probe)));
}

/// Extends a trait's `where` clause, and gives what its type parameters need. Only the twins ask for that, so that a
/// plain function can name the trait with the user's own bounds.
pub fn extend_trait(generics: &mut Generics) -> Vec<WherePredicate> {
    let mut extended = generics.clone();
    extend_generics(&mut extended);
    let needs = generics.type_params().zip(extended.type_params()).map(|(before, after)| {
        let (name, added) = (&after.ident, after.bounds.iter().skip(before.bounds.len()));
        parse_quote!(#name: #(#added)+*)
    });
    let needs = needs.collect();
    generics.where_clause = extended.where_clause;
    needs
}

pub fn extend(bounds: &mut Bounds) {
    add_mirrors(bounds);
    bounds.push(parse_quote!(::warpsmith::DeviceType));
}

fn add_mirrors(bounds: &mut Bounds) {
    let mirror = |bound: &TraitBound| Some(TraitBound { path: operators::mirror_bound(&bound.path)?, ..bound.clone() });
    let mirrors: Vec<_> = traits(bounds).filter_map(mirror).collect();
    bounds.extend(mirrors.into_iter().map(TypeParamBound::Trait));
}

fn traits(bounds: &Bounds) -> impl Iterator<Item = &TraitBound> {
    bounds.iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(bound) => Some(bound),
        _ => None,
    })
}

fn is_closure(bounds: &Bounds) -> bool {
    traits(bounds)
        .filter_map(|bound| bound.path.segments.last())
        .any(|last| CLOSURE_TRAITS.iter().any(|f| last.ident == f))
}

struct ImplTraits;

impl VisitMut for ImplTraits {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::ImplTrait(opaque) = ty
            && !is_closure(&opaque.bounds)
        {
            extend(&mut opaque.bounds);
            *ty = parse_quote!((#opaque));
        }
    }
}

/// Whether any of `names` is a token of `syntax`.
pub fn mentions(syntax: &impl ToTokens, names: &[String]) -> bool {
    fn search(tokens: TokenStream, names: &[String]) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Ident(word) => names.iter().any(|name| word == name),
            TokenTree::Group(group) => search(group.stream(), names),
            _ => false,
        })
    }
    search(syntax.to_token_stream(), names)
}
