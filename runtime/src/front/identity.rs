//! Whether the twin that a call reaches stands for the function that rustc chose for the user's own call.
//!
//! Twins are found by name, and a name can mean one thing to the plain function and another to its probe: a host
//! function may hide a device one, or an import may rename std's. So each twin says what it [stands for](Original), each
//! call records rustc's [`Choice`], and lowering inlines a call only if the two agree.

use std::any::{TypeId, type_name};

/// One instance of a function. Each has a type of its own, which is how it is told from the others.
#[derive(Clone, Copy)]
pub struct Item {
    id: TypeId,
    path: &'static str,
}

impl Item {
    pub fn of<F>(_: &F) -> Self {
        Self::of_type::<F>()
    }

    pub(super) fn of_type<F>() -> Self {
        Self { id: typeid::of::<F>(), path: type_name::<F>() }
    }

    /// Whether this is called `name`, and was declared by a crate whose functions warpsmith mirrors.
    fn is_mirrored(&self, name: &str) -> bool {
        let (home, last) = crate_and_name(self.path);
        last == name && ["core", "alloc", "std", "half", "glam", "num_complex", "warpsmith"].contains(&home.as_str())
    }
}

/// `path` without its generic arguments.
pub(super) fn without_generics(path: &str) -> String {
    let mut depth = 0usize;
    let is_outside = |character: &char| {
        let before = depth;
        depth = (depth + usize::from(*character == '<')).saturating_sub(usize::from(*character == '>'));
        before == 0 && depth == 0
    };
    path.replace("->", "").chars().filter(is_outside).collect()
}

/// The crate that declares the function at `path`, and its name. For `<Type as Trait>::name`, that is the trait's crate.
fn crate_and_name(path: &str) -> (String, String) {
    // The text outside all angle brackets, and the text directly inside a leading pair.
    let (mut outside, mut qualifier, mut depth) = (String::new(), String::new(), 0usize);
    for character in path.replace("->", "").chars() {
        match (character, depth) {
            ('<', _) => depth += 1,
            ('>', _) => depth = depth.saturating_sub(1),
            (_, 0) => outside.push(character),
            (_, 1) if outside.is_empty() => qualifier.push(character),
            _ => {}
        }
    }
    let declarer = qualifier.rsplit_once(" as ").map_or(outside.as_str(), |(_, declarer)| declarer);
    let (home, name) = (declarer.split("::").next(), outside.rsplit("::").next());
    (home.unwrap_or_default().to_owned(), name.unwrap_or_default().to_owned())
}

/// The function that a twin stands for.
#[derive(Clone, Copy)]
pub enum Original {
    Item(Item),
    /// The function of the twin's name in std, in a supported crate, or among the methods that `Number` brings.
    Mirrored,
}

/// Whether `value.method()` would reach an inherent method of the type instead of a trait's method.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rival {
    None,
    Inherent,
    /// rustc cannot be asked, because no one place can name both the type and the method.
    Unknown,
    /// As `Unknown`, except that numbers and `bool` are known to have no such method.
    NoneForScalars,
}

impl Rival {
    pub fn inherent_if(exists: bool) -> Self {
        if exists { Self::Inherent } else { Self::None }
    }
}

/// What a twin says of itself.
#[derive(Clone, Copy)]
pub struct Identity {
    pub original: Original,
    pub rival: Rival,
    /// A method of a trait in `std::ops`. Its twin is always in scope, but the original is only if the user imports it.
    pub is_operator: bool,
}

impl Identity {
    pub const MIRRORED: Self = Self { original: Original::Mirrored, rival: Rival::None, is_operator: false };
}

/// What rustc made of the user's own call.
#[derive(Clone, Copy)]
pub enum Choice {
    /// There is nothing to confirm: an operator, whose trait is fixed, or a call in warpsmith's own code.
    Trusted,
    /// A path, which names this function.
    Path(Item),
    /// A method call. rustc cannot name its function, but [`lookup`](super::lookup) has shown that no method of this
    /// name takes an earlier form of the receiver.
    Method {
        /// Whether the caller knows the receiver's type, and so sees its inherent methods. A generic caller does not.
        sees_inherent: bool,
        /// Whether the trait in `std::ops` that has a method of this name, if there is one, is in scope.
        sees_operator: bool,
    },
}

impl Choice {
    /// Fails with the cause and the fix unless this choice is the function `name` that a twin stands for.
    pub(super) fn confirm(self, name: &str, twin: Identity, has_scalar_receiver: bool) -> Result<(), String> {
        let (sees_operator, rival) = match (self, twin.original) {
            (Self::Path(chosen), Original::Item(original)) if chosen.id != original.id => {
                return Err(another_function(chosen, &format!("`{}`", original.path)));
            }
            (Self::Path(chosen), Original::Mirrored) if !chosen.is_mirrored(name) => {
                return Err(another_function(chosen, &format!("the standard `{name}`")));
            }
            (Self::Method { sees_inherent: true, sees_operator }, _) => (sees_operator, twin.rival),
            _ => return Ok(()),
        };
        let is_unknown = rival == Rival::Unknown || (rival == Rival::NoneForScalars && !has_scalar_receiver);
        let by_path = format!("name the trait, as in `Trait::{name}(value)`");
        match rival {
            Rival::Inherent => Err(format!(
                "this type has an inherent method `{name}`, which hides the trait's and is host code; add `#[device]` \
                 to the `impl` that has it, or {by_path}"
            )),
            _ if is_unknown => Err(format!(
                "`{name}` comes from a generic impl, so device code cannot tell whether an inherent method of this \
                 type hides it; {by_path}"
            )),
            _ if twin.is_operator && !sees_operator => Err(format!(
                "this `{name}` is not the operator's method, whose trait is not in scope, but host code; add \
                 `#[device]` to its `trait` and `impl`"
            )),
            _ => Ok(()),
        }
    }
}

fn another_function(chosen: Item, expected: &str) -> String {
    let path = chosen.path;
    if ["core", "alloc", "std"].contains(&crate_and_name(path).0.as_str()) {
        format!("this name means `{path}` here, not {expected}; call std's functions by their own names")
    } else {
        format!(
            "this name means the host function `{path}` here, not {expected}; add `#[device]` to that function or to \
             its `impl`, or rename it"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Local<T>(T);

    impl<T> Local<T> {
        fn max() {}
    }

    /// `type_name` promises no format, so this is where a new compiler would show that it has changed.
    #[test]
    fn a_function_is_traced_to_the_crate_that_declares_it() {
        let traced = |item: Item| crate_and_name(item.path);
        let from_std = [
            (Item::of(&u32::pow), "pow"),
            (Item::of(&f32::sin), "sin"),
            (Item::of(&<[u8]>::len), "len"),
            (Item::of(&std::cmp::min::<u8>), "min"),
            (Item::of(&Option::<Local<u8>>::is_some), "is_some"),
            (Item::of(&<fn() -> Local<u8> as Clone>::clone), "clone"),
            (Item::of(&<Local<u8> as Into<Local<u8>>>::into), "into"),
        ];
        for (item, name) in from_std {
            let (home, last) = traced(item);
            assert!(["core", "std"].contains(&home.as_str()) && last == name, "{}", item.path);
            assert!(item.is_mirrored(name) && !item.is_mirrored("max"));
        }
        assert_eq!(traced(Item::of(&Local::<Option<u8>>::max)), ("warpsmith".to_owned(), "max".to_owned()));
        assert_eq!(traced(Item::of(&<u64 as std::hash::Hash>::hash::<rustc_hash::FxHasher>)).0, "core");
        assert_eq!(crate_and_name("<core::option::Option<u8> as app::Extra<u8>>::max").0, "app");
    }
}
