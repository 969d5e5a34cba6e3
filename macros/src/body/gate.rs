//! The gate that keeps a probe from repeating the type errors of the user's function. warpsmith's `front::lookup` has its
//! types, and says how it works.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{Block, ReturnType, Signature, parse_quote};

use crate::{bounds, plain, signature};

/// The variable that holds the gate.
#[derive(Clone)]
pub struct Gate(Ident);

impl Gate {
    /// The gate of a free function whose twin has the signature `twin`, and the statements that declare it. `params` are
    /// the slots of the parameters. A method can have none, since no nested function can name its `Self`.
    pub fn declare(sig: &Signature, twin: &Signature, body: &Block, params: &[Ident]) -> (Self, TokenStream) {
        let mut body = body.clone();
        plain::strip(&mut body);
        // As in the probe, unreachable code is typed but not borrow-checked.
        body.stmts.insert(0, parse_quote!(loop {}));
        // rustc notices the error only where the opaque type has a lifetime, so the copy takes a type that has one.
        let mut generics = twin.generics.clone();
        generics.params.push(parse_quote!(__Borrowed));
        let copy = Signature {
            ident: parse_quote!(__checked),
            constness: None,
            abi: None,
            generics,
            output: parse_quote!(-> impl ::core::marker::Sized),
            ..sig.clone()
        };
        let output = match &sig.output {
            ReturnType::Default => Some(quote!(-> ())),
            ReturnType::Type(_, ty) if matches!(**ty, syn::Type::Never(_)) => None,
            output => (!bounds::mentions(output, &["impl".to_owned()])).then(|| quote!(#output)),
        };
        let (name, arguments) = (Ident::new("gate", Span::mixed_site()), signature::generic_arguments(&copy.generics));
        let statements = quote! {
            #copy { if false { loop {} unsafe { let _ = || #output #body; } } __l::Checked::default() }
            let #name = {
                use __l::{ClosesGate as _, OpensGate as _};
                type __Borrowed<'a> = &'a ();
                (&__p::slot_of_result(|| unsafe { __checked #arguments (#(__p::value_of(#params)),*) })).gate()
            };
        };
        (Self(name), statements)
    }

    /// `value`, passed through `gate` if there is one.
    pub fn pass(gate: Option<&Self>, value: TokenStream) -> TokenStream {
        match gate {
            Some(Self(name)) => quote!(#name.pass(#value)),
            None => value,
        }
    }
}
