//! `#[derive(DeviceType)]`: describes a struct or enum, and makes it an `Argument` and an `Element` where it can be.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Data, DeriveInput, Fields, Member, Type, Visibility, parse_quote};

use crate::rivals::{Method, Subject};
use crate::spelling::NUMBERS;
use crate::{bounds, hygiene, names, siblings};

mod comparisons;

/// A struct, or one variant of an enum.
struct Shape<'a> {
    path: TokenStream,
    name: String,
    members: Vec<Member>,
    bindings: Vec<Ident>,
    types: Vec<&'a Type>,
    /// The type parameters that stand for closures.
    closures: &'a [String],
}

impl<'a> Shape<'a> {
    fn new(path: TokenStream, name: &Ident, fields: &'a Fields, closures: &'a [String]) -> Self {
        Self {
            path,
            name: name.unraw().to_string(),
            members: fields.members().collect(),
            bindings: (0..fields.len()).map(|index| format_ident!("__field{index}")).collect(),
            types: fields.iter().map(|field| &field.ty).collect(),
            closures,
        }
    }

    fn pattern(&self) -> TokenStream {
        let Self { path, members, bindings, .. } = self;
        quote!(#path { #(#members: #bindings),* })
    }

    /// Each field's name and description. Those whose types mention a `hidden` name have none.
    fn fields(&self, hidden: &[String]) -> TokenStream {
        let fields = self.members.iter().zip(&self.types).map(|(member, ty)| {
            let (name, span) = (crate::body::member_name(member), hygiene::hidden(ty.span()));
            match bounds::mentions(ty, hidden) {
                true => quote_spanned!(span=> (#name, __p::hidden::<#ty>)),
                false => quote_spanned!(span=> (#name, <#ty as ::warpsmith::DeviceType>::describe)),
            }
        });
        quote!(&[#(#fields),*])
    }

    /// The fields that hold no closure.
    fn described(&self) -> impl Iterator<Item = (&Ident, &&Type)> {
        self.bindings.iter().zip(&self.types).filter(|(_, ty)| !bounds::mentions(ty, self.closures))
    }

    fn words(&self) -> TokenStream {
        let types = self.described().map(|(_, ty)| ty);
        quote!((0 #(+ <#types as ::warpsmith::DeviceType>::WORDS)*))
    }

    fn encode(&self) -> TokenStream {
        let bindings = self.described().map(|(binding, _)| binding);
        quote!(#(::warpsmith::DeviceType::encode(#bindings, __out);)*)
    }

    fn specimen(&self) -> TokenStream {
        let Self { path, members, .. } = self;
        if self.described().count() < members.len() {
            quote!(return ::core::option::Option::None)
        } else {
            quote!(#path { #(#members: *__p::specimen(0)?),* })
        }
    }

    fn decode(&self) -> TokenStream {
        let Self { path, members, types, .. } = self;
        quote!(#path { #(#members: <#types as __p::Printable>::decode(__words)),* })
    }
}

pub fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    refuse_packed(input)?;
    let (name, closures) = (&input.ident, bounds::closure_parameters(&input.generics));
    let shapes: Vec<_> = match &input.data {
        Data::Struct(data) => vec![Shape::new(quote!(Self), name, &data.fields, &closures)],
        Data::Enum(data) if data.variants.is_empty() => {
            return Err(syn::Error::new(name.span(), "device code cannot use an enum with no variants; add one"));
        }
        Data::Enum(data) => {
            let variants = data.variants.iter().map(|variant| (&variant.ident, &variant.fields));
            variants.map(|(name, fields)| Shape::new(quote!(Self::#name), name, fields, &closures)).collect()
        }
        Data::Union(data) => {
            return Err(syn::Error::new(data.union_token.span, "device code cannot use a union; use an enum"));
        }
    };
    let is_struct = matches!(input.data, Data::Struct(_));
    let is_fieldless = !is_struct && shapes.iter().all(|shape| shape.types.is_empty());
    let declaration = declaration(input);
    let (description, decode) = match is_struct {
        true => structure(&shapes[0], &declaration),
        false => enumeration(input, &shapes, is_fieldless, &declaration),
    };
    let (specimen, rivals) = (specimen(&shapes), rivals(input, is_fieldless));

    let mut generics = input.generics.clone();
    generics
        .type_params_mut()
        .filter(|param| !closures.contains(&param.ident.to_string()))
        .for_each(|param| param.bounds.push(parse_quote!(::warpsmith::DeviceType)));
    for ty in projections(&shapes, &generics) {
        generics.make_where_clause().predicates.push(parse_quote!(#ty: ::warpsmith::DeviceType));
    }
    let (params, args, _) = generics.split_for_impl();
    let conditions: Vec<_> = generics.where_clause.iter().flat_map(|clause| &clause.predicates).collect();
    let header =
        |name_of_trait: TokenStream| quote!(impl #params #name_of_trait for #name #args where #(#conditions,)*);
    // `for<'any>` defers each bound, so that the impl is absent, not an error, when a field lacks it.
    let conditional = |name_of_trait: TokenStream, of_self: TokenStream, of_field: &dyn Fn(&Type) -> TokenStream| {
        let fields = shapes.iter().flat_map(|shape| &shape.types).map(|ty| (ty, of_field(ty)));
        let fields = fields.map(|(ty, bound)| quote!(for<'any> #ty: #bound,));
        let header = header(name_of_trait);
        quote!(#header for<'any> Self: #of_self, #(#fields)*)
    };

    let device_type = header(quote!(::warpsmith::DeviceType));
    // No type with a lifetime can be passed, stored or decoded, and rustc cannot tell apart bounds that differ in one.
    let is_owned = input.generics.lifetimes().next().is_none();
    let printable = conditional(quote!(__p::Printable), quote!(Sized), &|ty| quote!(__p::Printable<Owned = #ty>));
    let argument = conditional(quote!(::warpsmith::Argument), quote!(Copy), &|_| quote!(::warpsmith::Argument));
    let element = (is_struct && is_owned).then(|| {
        let bounds = quote!(Copy + Send + Sync + 'static);
        let header = conditional(quote!(::warpsmith::Element), bounds, &|_| quote!(::warpsmith::Element));
        quote!(unsafe #header {})
    });
    let by_value = is_owned.then(|| {
        quote! {
            #printable {
                type Owned = Self;
                fn decode(__words: &mut __p::Decoder<'_>) -> Self { #decode }
            }
            unsafe #argument {}
        }
    });
    let tables = is_fieldless.then(|| comparisons::tabulated(&shapes, &header));
    let comparisons = comparisons::derived(input, &generics, &shapes, is_fieldless);
    let outline = (is_struct && input.generics.type_params().count() > closures.len())
        .then(|| outline(input, &shapes[0], &declaration));
    let no_drop = header(quote_spanned!(name.span()=> DeviceTypesCannotImplementDrop));
    let [matched, has_inherent, passed] =
        [quote!(__p::Matched), quote!(__l::HasInherent), quote!(__l::Passed)].map(|marker| unbounded(input, marker));
    let quiet = hygiene::quiet();
    let bindable = crate::arguments::bind::expand(input);
    Ok(quote! {
        #quiet
        const _: () = {
            use ::core::marker::{Copy, Send, Sized, Sync};
            use ::warpsmith::__private::{Describe as __Describe, Twin as __Twin, lookup as __l, probe as __p};
            #device_type { #description #specimen #rivals }
            #matched {}
            #has_inherent {}
            #passed { type Next = __l::Behind<Self>; }
            #outline
            #by_value
            #element
            #bindable
            #tables
            #comparisons
            trait DeviceTypesCannotImplementDrop {}
            impl<T: ::core::ops::Drop> DeviceTypesCannotImplementDrop for T {}
            #no_drop {}
        };
    })
}

/// The associated types of type parameters that the fields name, such as `I::Item`. They need bounds of their own.
fn projections(shapes: &[Shape<'_>], generics: &syn::Generics) -> Vec<Type> {
    struct Search(Vec<String>, Vec<Type>);

    impl VisitMut for Search {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            let Type::Path(path) = &*ty else { return visit_mut::visit_type_mut(self, ty) };
            let is_projection = match (&path.qself, path.path.segments.first()) {
                (Some(qself), _) => bounds::mentions(&qself.ty, &self.0),
                (None, first) => {
                    path.path.segments.len() > 1 && bounds::mentions(&first.map(|first| &first.ident), &self.0)
                }
            };
            if is_projection {
                self.1.push(ty.clone());
            } else if path.path.segments.last().is_none_or(|last| last.ident != "PhantomData") {
                visit_mut::visit_type_mut(self, ty);
            }
        }
    }

    let mut search = Search(generics.type_params().map(|param| param.ident.to_string()).collect(), Vec::new());
    shapes.iter().flat_map(Shape::described).for_each(|(_, ty)| search.visit_type_mut(&mut Type::clone(ty)));
    search.1
}

/// The header of an impl with only the type's own bounds.
fn unbounded(input: &DeriveInput, name_of_trait: TokenStream) -> TokenStream {
    let (name, (params, args, conditions)) = (&input.ident, input.generics.split_for_impl());
    quote!(impl #params #name_of_trait for #name #args #conditions)
}

/// The description of a generic struct for when one of its arguments is a closure.
fn outline(input: &DeriveInput, shape: &Shape<'_>, declaration: &TokenStream) -> TokenStream {
    let parameters = input.generics.type_params().map(|param| param.ident.to_string());
    let (header, name) = (unbounded(input, quote!(__p::Outline)), &shape.name);
    let fields = shape.fields(&parameters.chain(["Self".to_owned()]).collect::<Vec<_>>());
    quote!(#header { fn outline(__types: &mut __p::Types) -> __p::Ty { __types.outline(#name, #fields, #declaration) } })
}

fn refuse_packed(input: &DeriveInput) -> syn::Result<()> {
    let is_packed =
        |attr: &&syn::Attribute| attr.path().is_ident("repr") && bounds::mentions(&attr.meta, &["packed".to_owned()]);
    match input.attrs.iter().find(is_packed) {
        Some(attr) => Err(syn::Error::new_spanned(attr, "a GPU cannot read misaligned fields; remove `packed`")),
        None => Ok(()),
    }
}

/// An expression for the type's `Declaration`.
fn declaration(input: &DeriveInput) -> TokenStream {
    let fields = if let Data::Struct(data) = &input.data { data.fields.iter().collect() } else { Vec::new() };
    let visibilities = fields.iter().map(|field| match &field.vis {
        Visibility::Public(_) => quote!(Depth(0)),
        Visibility::Inherited => quote!(Up(0)),
        Visibility::Restricted(scope) => {
            let count =
                |words: &[&str]| scope.path.segments.iter().filter(|s| words.iter().any(|w| s.ident == w)).count();
            let (len, levels) = (scope.path.segments.len(), count(&["super"]));
            let levels = levels.saturating_sub(len - count(&["self", "super"]));
            if count(&["crate", "$crate"]) > 0 { quote!(Depth(#len)) } else { quote!(Up(#levels)) }
        }
    });
    let is_stds = siblings::derived("Clone").map(|path| names::same_item(&path, &quote!(::core::clone::Clone)));
    let derives_clone = is_stds.is_some();
    quote! {{
        #is_stds
        use __p::HostImpls as _;
        let visibilities = &[#(__p::Visibility::#visibilities),*];
        let impls = __p::Impls {
            default: Self::__DEVICE_DEFAULT,
            clone: Self::__DEVICE_CLONE,
            deref: Self::__DEVICE_DEREF,
            deref_mut: Self::__DEVICE_DEREF_MUT,
        };
        ::core::option::Option::Some(__p::Declaration::of::<Self>(::core::module_path!(), visibilities, #derives_clone, impls))
    }}
}

fn specimen(shapes: &[Shape<'_>]) -> TokenStream {
    let (numbers, specimens) = (0..shapes.len(), shapes.iter().map(Shape::specimen));
    quote! {
        fn specimen(__variant: usize) -> ::core::option::Option<::std::boxed::Box<Self>> {
            let __value = match __variant { #(#numbers => #specimens,)* _ => return ::core::option::Option::None };
            ::core::option::Option::Some(::std::boxed::Box::new(__value))
        }
    }
}

/// The items of `DeviceType` that look for rivals of the std methods which a type gets without `#[device]`.
fn rivals(input: &DeriveInput, is_fieldless: bool) -> TokenStream {
    let (name, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    let subject = Subject::of(&parse_quote!(#name #arguments), &input.generics);
    let answer = |names: &[&str]| {
        let methods: Vec<_> = names.iter().map(|method| Method::named(method, name.span())).collect();
        let trait_path = |method: &Ident| match method.to_string().as_str() {
            "clone" => quote!(::core::clone::Clone),
            "try_into" => quote!(::core::convert::TryInto<Self>),
            _ => quote!(::core::convert::Into<Self>),
        };
        subject.answer(&methods, &trait_path)
    };
    let rival = |answer| quote!(fn rival(method: &::core::primitive::str) -> __p::Rival { #answer });
    match subject {
        Subject::Concrete(_) if is_fieldless => {
            rival(answer(&["clone", "into", "try_into", "eq", "ne", "lt", "le", "gt", "ge", "partial_cmp"]))
        }
        Subject::Concrete(_) => rival(answer(&["clone", "into", "try_into"])),
        _ => {
            let (into, clone) = (rival(answer(&["into", "try_into"])), answer(&["clone"]));
            quote! {
                #into
                fn rival_of_clone() -> __p::Rival where Self: ::core::clone::Clone { let method = "clone"; #clone }
            }
        }
    }
}

/// The items of `DeviceType`, and the body of `Printable::decode`.
fn structure(shape: &Shape<'_>, declaration: &TokenStream) -> (TokenStream, TokenStream) {
    let (name, members) = (&shape.name, &shape.members);
    let (fields, words, pattern, encode) =
        (shape.fields(shape.closures), shape.words(), shape.pattern(), shape.encode());
    let items = quote! {
        const WORDS: usize = #words;
        fn describe(__types: &mut __p::Types) -> __p::Ty {
            __types.structure::<Self>(#name, #fields, &[#(::core::mem::offset_of!(Self, #members)),*], #declaration)
        }
        fn encode(&self, __out: &mut __p::Encoder<'_>) {
            let #pattern = self;
            #encode
        }
    };
    (items, shape.decode())
}

/// Each variant's discriminant, by Rust's rule. An enum with fields cannot be cast to give them.
fn discriminants(input: &DeriveInput) -> Vec<TokenStream> {
    let Data::Enum(data) = &input.data else { return Vec::new() };
    let is_repr = |name: &&str| {
        input
            .attrs
            .iter()
            .any(|attr| attr.path().is_ident("repr") && bounds::mentions(&attr.meta, &[(*name).to_owned()]))
    };
    let repr = format_ident!("{}", NUMBERS.into_iter().find(is_repr).unwrap_or("isize"));
    let (mut base, mut offset) = (quote!(0), -1i128);
    let each = |variant: &syn::Variant| {
        offset += 1;
        if let Some((_, value)) = &variant.discriminant {
            (base, offset) = (quote!(::core::convert::identity::<::core::primitive::#repr>(#value) as i128), 0);
        }
        quote!(#base + #offset)
    };
    data.variants.iter().map(each).collect()
}

/// An enum's words are its variant's number, then the fields of every variant, with zeros for the inactive ones.
fn enumeration(
    input: &DeriveInput,
    shapes: &[Shape<'_>],
    is_fieldless: bool,
    declaration: &TokenStream,
) -> (TokenStream, TokenStream) {
    let name = input.ident.unraw().to_string();
    let variants = shapes.iter().zip(discriminants(input)).map(|(shape, written)| {
        let (path, name, fields) = (&shape.path, &shape.name, shape.fields(shape.closures));
        let discriminant = if is_fieldless { quote!(#path {} as i128) } else { written };
        quote!((#name, #discriminant, #fields))
    });
    let words: Vec<_> = shapes.iter().map(Shape::words).collect();
    let with_fields = |range: std::ops::Range<usize>| {
        let words = range.filter(|&index| !shapes[index].types.is_empty()).map(|index| &words[index]);
        quote!(0 #(+ #words)*)
    };
    let (mut encodes, mut decodes) = (Vec::new(), Vec::new());
    for (index, shape) in shapes.iter().enumerate() {
        let (before, after, tag) = (with_fields(0..index), with_fields(index + 1..shapes.len()), index as u64);
        let (pattern, encode, decode) = (shape.pattern(), shape.encode(), shape.decode());
        encodes.push(quote!(#pattern => { __out.word(#tag); __out.zeros(#before); #encode __out.zeros(#after); }));
        let tag = if index + 1 == shapes.len() { quote!(_) } else { quote!(#tag) };
        decodes.push(quote!(#tag => { __words.skip(#before); let __value = #decode; __words.skip(#after); __value }));
    }
    let total = with_fields(0..shapes.len());
    let items = quote! {
        const WORDS: usize = 1 + #total;
        fn describe(__types: &mut __p::Types) -> __p::Ty {
            __types.enumeration::<Self>(#name, &[#(#variants),*], #declaration)
        }
        fn encode(&self, __out: &mut __p::Encoder<'_>) {
            match self { #(#encodes)* }
        }
    };
    (items, quote!(match __words.word() { #(#decodes)* }))
}
