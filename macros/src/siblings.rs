//! Which other derives stand beside `DeviceType`.
//!
//! A derived `Clone` only copies, and any other may do anything. Types cannot tell the two apart, and rustc takes the
//! `#[derive(..)]` attributes off an item before a derive sees it, so they are read from the source file. Whatever cannot
//! be read there counts as not derived.

use std::fs;

use proc_macro2::Span;

/// How far from `DeviceType` its item's other attributes are looked for.
const MAX_LINES: usize = 300;

/// The path by which the item that `DeviceType` is being derived for also derives `name`, if it does.
pub fn derived(name: &str) -> Option<syn::Path> {
    let own = Span::call_site();
    let text = fs::read_to_string(own.local_file()?).ok()?;
    let paths = derived_around(&text, own.start().line, own.start().column);
    syn::parse_str(paths.iter().find(|path| path.rsplit("::").next() == Some(name))?).ok()
}

/// The paths in the derive list at this position, and in the unconditional ones next to it.
fn derived_around(text: &str, line: usize, column: usize) -> Vec<String> {
    let (mut before, mut after) = (String::new(), String::new());
    for (number, code) in (1..).zip(text.lines()).skip(line.saturating_sub(MAX_LINES)).take(2 * MAX_LINES) {
        let code = code.split("//").next().unwrap_or_default().chars();
        for (index, character) in code.enumerate().filter(|(_, character)| !character.is_whitespace()) {
            if (number, index) < (line, column) { &mut before } else { &mut after }.push(character);
        }
    }
    let (Some((_, head)), Some((tail, _))) = (before.rsplit_once("derive("), after.split_once(')')) else {
        return Vec::new();
    };
    let own = format!("derive({head}{tail})");
    let mut attributes = vec![own.as_str()];

    let mut rest = before.rsplit_once("#[").map_or("", |(rest, _)| rest);
    while let Some((earlier, attribute)) = rest.strip_suffix(']').and_then(|rest| rest.rsplit_once("#[")) {
        if !is_balanced(attribute) {
            break;
        }
        attributes.push(attribute);
        rest = earlier;
    }
    let mut rest = after.split_once(']').map_or("", |(_, rest)| rest);
    while let Some((attribute, later)) = rest.strip_prefix("#[").and_then(|rest| rest.split_once(']')) {
        attributes.push(attribute);
        rest = later;
    }

    let lists = attributes.iter().filter_map(|attribute| attribute.strip_prefix("derive(")?.strip_suffix(')'));
    let lists = lists.filter(|list| list.chars().all(|c| c.is_alphanumeric() || "_:,".contains(c)));
    lists.flat_map(|list| list.split(',')).map(str::to_owned).collect()
}

/// Whether `inside` can be all that is between one pair of square brackets.
fn is_balanced(inside: &str) -> bool {
    let step = |depth: usize, character| match character {
        '[' => Some(depth + 1),
        ']' => depth.checked_sub(1),
        _ => Some(depth),
    };
    inside.chars().try_fold(0, step) == Some(0)
}

#[cfg(test)]
mod tests {
    fn derives_clone(text: &str) -> bool {
        let (before, _) = text.split_once("DeviceType").unwrap();
        let (line, column) = (before.split('\n').count(), before.rsplit('\n').next().unwrap().chars().count());
        super::derived_around(text, line, column).iter().any(|path| path.ends_with("Clone"))
    }

    #[test]
    fn a_derive_is_found_in_any_attribute_of_the_item() {
        for text in [
            "#[derive(Clone, Copy, DeviceType)] struct A;",
            "/* é */ #[derive(DeviceType, core::clone::Clone)] struct A;",
            "#[derive(\n    Clone, // (for tests)\n    DeviceType,\n)]\nstruct A;",
            "#[derive(Clone)]\n/// Text.\n#[repr(C)]\n#[cfg_attr(feature = \"gpu\", derive(DeviceType))]\nstruct A;",
            "#[derive(DeviceType)]\n#[repr(C)]\n#[derive(Copy, Clone)]\nstruct A;",
        ] {
            assert!(derives_clone(text), "{text}");
        }
    }

    #[test]
    fn other_items_comments_and_conditions_do_not_count() {
        for text in [
            "#[derive(Clone)] struct A; #[derive(DeviceType)] struct B;",
            "#[derive(Clone)] struct A([u8; 1]); m![] #[derive(DeviceType)] struct B;",
            "#[derive(DeviceType)] struct A; #[derive(Clone)] struct B;",
            "// #[derive(Clone)]\n#[derive(/* Clone, */ DeviceType)] struct A;",
            "#[cfg_attr(test, derive(Clone))] #[derive(DeviceType, Cloned)] struct A;",
            "#[derive(Clone)] struct A; m!(DeviceType);",
        ] {
            assert!(!derives_clone(text), "{text}");
        }
    }
}
