//! The procedural macros of warpsmith. Depend on `warpsmith`, which re-exports and documents them.
//!
//! A macro sees no types, so each function is expanded twice: as the user wrote it (`plain`), for rustc's errors and
//! for host calls, and as a `twin` that is never called, from which rustc's own inference supplies every type.

#![deny(missing_docs)]

mod arguments;
mod barriers;
mod body;
mod bounds;
mod derive;
mod device;
mod errors;
mod hygiene;
mod identity;
mod kernel;
mod limits;
mod names;
mod operators;
mod options;
mod origin;
mod overflow;
mod plain;
mod ptx;
mod rivals;
mod siblings;
mod signature;
mod spelling;
mod twin;

use proc_macro::TokenStream;

use errors::Errors;
use origin::Origin;

/// The crate `warpsmith-macros` defines this attribute, and `warpsmith` exports and documents it.
#[proc_macro_attribute]
pub fn kernel(args: TokenStream, item: TokenStream) -> TokenStream {
    expand(item, |item, errors| kernel::expand(args.into(), item, errors))
}

/// The crate `warpsmith-macros` defines this attribute, and `warpsmith` exports and documents it.
#[proc_macro_attribute]
pub fn device(args: TokenStream, item: TokenStream) -> TokenStream {
    expand(item, |item, errors| match (ptx::expand(args.into(), &item, errors), item) {
        (Some(ptx), syn::Item::Fn(function)) => device::expand_function(function, Origin::User, Some(ptx), errors),
        (_, item) => device::expand(item, Origin::User, errors),
    })
}

/// The crate `warpsmith-macros` defines this derive, and `warpsmith` exports and documents it.
#[proc_macro_derive(DeviceType, attributes(warpsmith_own_host_type))]
pub fn derive_device_type(item: TokenStream) -> TokenStream {
    syn::parse(item).and_then(|input| derive::expand(&input)).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// `#[device]` for warpsmith's own functions, whose faults are reported at the user's call. A body may be
/// `intrinsic!(..)`. `#[library(twins)]` leaves out the plain functions, to mirror methods that std already has, and
/// `#[library(extension)]` on an `impl` also declares its trait. With `#[library(device_only)]` the plain function
/// only panics.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn library(args: TokenStream, item: TokenStream) -> TokenStream {
    expand(item, |item, errors| match args.to_string().as_str() {
        "extension" => device::expand_extension(item, errors),
        "device_only" => device::expand(item, Origin::DeviceOnly, errors),
        "twins" => device::expand(item, Origin::Mirror, errors),
        _ => device::expand(item, Origin::Library, errors),
    })
}

/// The part of a `#[device] impl` of a trait that needs to know the trait's own methods.
#[doc(hidden)]
#[proc_macro]
pub fn rivals(request: TokenStream) -> TokenStream {
    syn::parse(request).map_or_else(syn::Error::into_compile_error, |request| rivals::guard(&request)).into()
}

fn expand(item: TokenStream, expand: impl FnOnce(syn::Item, &mut Errors) -> proc_macro2::TokenStream) -> TokenStream {
    let item = proc_macro2::TokenStream::from(item);
    let mut errors = Errors::default();
    let mut output = match limits::enforce(item, &mut errors).map(plain::parseable).and_then(syn::parse2) {
        Ok(mut item) => {
            plain::keep_grouping(&mut item);
            body::refuse_cuda(&mut item, &mut errors);
            expand(item, &mut errors)
        }
        Err(error) => error.into_compile_error(),
    };
    output.extend(errors.into_tokens());
    output.into()
}
