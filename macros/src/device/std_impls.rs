//! `#[device]` on an impl of one of std's traits.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::{ItemImpl, Path};

use super::{beside, twins_of};
use crate::errors::Errors;
use crate::identity::{Membership, Owner};
use crate::operators::{self, Holder, StdTrait};
use crate::origin::Origin;
use crate::rivals::{self, Method, Subject};
use crate::{bounds, names};

pub fn expand(mut block: ItemImpl, path: &Path, known: &StdTrait, origin: Origin, errors: &mut Errors) -> TokenStream {
    let mirror = (known.holder == Holder::Mirror).then(|| operators::mirror(path));
    let membership = Membership {
        path: quote!(#path),
        holder: mirror.as_ref().map(ToTokens::to_token_stream),
        is_mirror: mirror.is_some(),
        closures: bounds::impl_closures(&block.generics),
        subject: None,
    };
    let twins = twins_of(&mut block, origin, Owner::Trait(&membership), errors);
    let (import, probe) = (rivals::without_arguments(path), quote!(::warpsmith::__private::probe));
    let extra = match known.holder {
        Holder::Nowhere => return block.into_token_stream(),
        Holder::Mirror => [rival(&block, path, known), links(path)].into_iter().collect(),
        Holder::Type(None) => TokenStream::new(),
        Holder::Type(Some(constant)) => {
            let (constant, twin) = (format_ident!("{constant}"), format_ident!("{}_on_device", known.required[0]));
            let receiver = (!operators::is_named(path, "Default")).then(|| quote!(#probe::never()));
            quote! {
                #[doc(hidden)]
                pub const #constant: #probe::Lookup =
                    ::core::option::Option::Some(|| #probe::callee_of(|| Self::#twin(#receiver)));
            }
        }
    };
    let followed = operators::is_named(path, "Deref").then(|| {
        let ((params, _, conditions), ty) = (block.generics.split_for_impl(), &block.self_ty);
        quote!(impl #params ::warpsmith::__private::mirrors::DeviceDeref for #ty #conditions {})
    });
    let impls = beside(&block, mirror.as_ref(), quote!(#(#twins)* #extra));
    let is_stds = names::same_item(&import, &known.in_std(path));
    quote!(#impls #followed #is_stds)
}

/// The mirror's `__rival`.
fn rival(block: &ItemImpl, path: &Path, known: &StdTrait) -> TokenStream {
    let subject = Subject::of(&block.self_ty, &block.generics);
    let mut methods = Method::listed_in(block);
    let inherited = known.provided.iter().filter(|name| methods.iter().all(|listed| listed.name != name));
    methods.extend(inherited.map(|name| Method::named(name, path.span())).collect::<Vec<_>>());
    // On a generic type, rustc would want the arguments of a generic method.
    let is_nameable = |name: &str| known.required.contains(&name) || operators::is_plain(path, name);
    methods.retain(|method| !matches!(subject, Subject::Generic(_)) || is_nameable(&method.name.to_string()));
    let (import, answer) = (rivals::without_arguments(path), subject.answer(&methods, &|_| quote!(#path)));
    rivals::function(quote!(use #import as _; #answer))
}

/// The items that lead loops and adapters to an iterator's own twins.
fn links(path: &Path) -> TokenStream {
    let probe = quote!(::warpsmith::__private::probe);
    if operators::is_named(path, "Iterator") {
        quote!(const __NEXT: #probe::Lookup = ::core::option::Option::Some(#probe::next_of::<Self>);)
    } else if operators::is_named(path, "DoubleEndedIterator") {
        quote!(const __REVERSALS: #probe::Reversals = #probe::own_reversal::<Self>;)
    } else {
        TokenStream::new()
    }
}
