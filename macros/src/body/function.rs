//! Finds the twin of a function that is named by a path.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{ExprPath, PathArguments};

use super::host_method::Called;
use super::namesake;
use crate::hygiene::hidden;
use crate::operators;
use crate::spelling::{is_capitalised, is_primitive, last_name};

/// With more arguments than this, a call of a host function also gets an error about their number.
const MAX_HINTED_ARITY: usize = 8;

/// Expressions for a function and for its twin.
pub(super) struct Found {
    /// The imports that the two need: an outer one, and an inner one that may hide it.
    imports: Option<[TokenStream; 2]>,
    function: TokenStream,
    twin: TokenStream,
    span: Span,
}

impl Found {
    /// `arity` is known in a call.
    pub(super) fn at(path: &ExprPath, arity: Option<usize>, span: Span, called: &mut Called) -> Self {
        let (mut twin, span) = (operators::through_mirror(path).unwrap_or_else(|| path.clone()), hidden(span));
        let owner = path.path.segments.iter().nth_back(1);
        // The functions of the module `std::char` are those of the type.
        if let [root, module, function] = Vec::from_iter(&path.path.segments)[..]
            && (root.ident == "std" || root.ident == "core")
            && module.ident == "char"
        {
            twin = syn::parse_quote!(::core::primitive::char::#function);
        }
        let is_associated = path.qself.is_some() || owner.is_some_and(|owner| is_type_name(&owner.ident));
        let associated = |twin| Self { imports: None, function: quote!(#path), twin, span };
        let Some(last) = twin.path.segments.last_mut() else { return associated(quote!(#path)) };
        if is_associated {
            last.ident = called.twin(&last.ident);
            return associated(quote!(#twin));
        }
        let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
        let stand_in = format_ident!("Takes{}", arity.unwrap_or(1).min(MAX_HINTED_ARITY));
        let fallback = super::std_functions::twin(&path.path, arity).unwrap_or(quote!(host_function::#stand_in));
        // The inner `use` names a type only if the function is `#[device]`. If not, the outer one stays in force.
        let mut imports = [quote!(::warpsmith::__private::#fallback), quote!(#twin)];
        let holder = namesake::holder(&last_name(&path.path), &mut imports[0], span);
        let holder = holder.unwrap_or_else(|| quote_spanned!(span=> Callee));
        Self {
            imports: Some(imports.map(|path| quote_spanned!(span=> use #path as Callee;))),
            function: quote_spanned!(span=> Callee #generics),
            twin: quote_spanned!(span=> <#holder>::on_device #generics),
            span,
        }
    }

    pub(super) fn twin(&self) -> TokenStream {
        self.in_scope(&self.twin)
    }

    /// A tuple of the function and its twin.
    pub(super) fn both(&self) -> TokenStream {
        let Self { function, twin, .. } = self;
        self.in_scope(&quote!((#function, #twin)))
    }

    fn in_scope(&self, value: &TokenStream) -> TokenStream {
        match &self.imports {
            Some([outer, inner]) => quote_spanned!(self.span=> ({ #outer { #inner #value } })),
            None => value.clone(),
        }
    }
}

fn is_type_name(name: &Ident) -> bool {
    // Without the feature, these two may well be modules.
    let is_half = cfg!(feature = "half") && (name == "f16" || name == "bf16");
    is_capitalised(name) || is_primitive(name) || is_half
}
