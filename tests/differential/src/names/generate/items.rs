//! Functions, variants, locals and macros whose names hide or stand for others.

use super::{Program, attribute, reexported, subject};
use crate::random::Random;

/// A device function, or one of std's, and a rival that takes its name.
pub fn function(random: &mut Random) -> Program {
    let (name, is_marked) = (random.pick(&["scale", "min", "max"]), random.percent(50));
    let (generics, ty) = random.pick(&[("", "u32"), ("<T: Number>", "T")]);
    let define = |is_marked, name: &str, body: &str| {
        format!("{} pub fn {name}{generics}(a: {ty}, b: {ty}) -> {ty} {{ {body} }}", attribute(is_marked))
    };
    let module = |name: &str, item: String| format!("mod {name} {{ use warpsmith::prelude::*; {item} }}\n");
    let mut source =
        module("library", define(true, name, "a * b")) + &module("other", define(is_marked, "rival", "a + a + b"));
    let (modules, rival) = reexported(random, "via", "other::rival");
    source += &modules;
    let glob = random.pick(&["use library::*;\n", "use std::cmp::*;\n", ""]);
    source += glob;

    let (hiding, must_run) = match random.below(5) {
        0 => (define(is_marked, name, "a + b + b"), is_marked && glob.is_empty()),
        1 => (format!("use {rival} as {name};"), is_marked),
        2 => (format!("use std::cmp::{} as {name};", if name == "max" { "min" } else { "max" }), false),
        3 => (format!("use library::{name};"), true),
        _ => (String::new(), true),
    };
    let call = random.pick(&[
        "NAME(x, 3)",
        "(NAME)(x, 3)",
        "{ let g = NAME; g(x, 3) }",
        "[x, 3].into_iter().reduce(NAME).unwrap()",
        "(|y: u32| NAME(y, 3))(x)",
    ]);
    let call = call.replace("NAME", name);
    source += &match random.below(3) {
        0 => subject(&format!("{{ {hiding} {call} }}")),
        1 => format!("{hiding}\n{}", subject(&call.replace(name, &format!("self::{name}")))),
        _ => format!("{hiding}\n{}", subject(&call)),
    };
    Program { source, must_run }
}

/// An enum whose variants are imported under each other's names.
pub fn variant(random: &mut Random) -> Program {
    let mut names = random.pick(&[["Left", "Right", "Both"], ["None", "Some", "Less"], ["A", "B", "C"]]);
    let (generics, ty, value, bound) =
        random.pick(&[("", "u32", "x", "v"), ("<T>", "T", "x", "v"), ("<'a>", "&'a u32", "&x", "*v")]);
    let (fields, pattern, given, bound) = match random.below(3) {
        0 if generics.is_empty() => (String::new(), "", String::new(), "x"),
        1 => (format!("{{ v: {ty} }}"), "{ v }", format!("{{ v: {value} }}"), bound),
        _ => (format!("({ty})"), "(v)", format!("({value})"), bound),
    };
    let variants = names.map(|name| format!("{name}{fields}")).join(", ");
    let declared = names;
    names.rotate_left(random.below(3));
    names.swap(0, random.below(3));
    let imports = declared.iter().zip(names).map(|(variant, alias)| format!("Choice::{variant} as {alias}"));
    let imports = imports.collect::<Vec<_>>().join(", ");
    let mut source = format!("#[derive(Clone, Copy, DeviceType)]\npub enum Choice{generics} {{ {variants} }}\n");
    let (inside, prefix) = match random.below(3) {
        0 => (format!("use {{{imports}}};"), ""),
        form => {
            source += &format!("mod names {{ pub use super::{{{imports}}}; }}\n");
            if form == 1 { ("use names::*;".to_owned(), "") } else { (String::new(), "names::") }
        }
    };
    let (made, tested) = random.pick(&[(prefix, "Choice::"), ("Choice::", prefix), (prefix, prefix)]);
    let [first, second, third] = declared.map(|name| format!("{tested}{name}{pattern}"));
    let test = match random.below(4) {
        0 => format!("match choice {{ {first} => {bound}, {second} => {bound} + 10, {third} => {bound} + 20 }}"),
        1 => format!("if let ({first} | {third}, 1) = (choice, 1) {{ {bound} }} else {{ 99 }}"),
        2 => format!("let {second} = choice else {{ return 99 }}; {bound}"),
        _ => format!("[choice].iter().map(|item| matches!(item, {first}) as u32).sum()"),
    };
    source += &subject(&format!("{inside} let choice = {made}{}{given}; {test}", random.pick(&declared)));
    Program { source, must_run: true }
}

/// A local, and an item that may have its name.
pub fn local(random: &mut Random) -> Program {
    let (name, is_call) = (random.pick(&["n", "n", "other"]), random.percent(50));
    let item = match is_call {
        true => format!("#[device] pub fn {name}(y: u32) -> u32 {{ y + 70 }}"),
        false => format!("pub {} {name}: u32 = 77;", random.pick(&["const", "static"])),
    };
    let (binding, used) = match is_call {
        true => ("|y: u32| y * 2", random.pick(&["n(x)", "Some(x).map(n).unwrap()"])),
        false => ("x", random.pick(&["n", "n + 1", "[n, 2][0]"])),
    };
    let module = format!("mod items {{ use warpsmith::prelude::*; {item} }}\n");
    let source = match random.below(5) {
        0 => subject(&format!("let n = {binding}; {{ {item} {used} }}")),
        1 => subject(&format!("let n = {binding}; if x > 0 {{ let r = {used}; {item} r }} else {{ 0 }}")),
        2 => module + &subject(&format!("let n = {binding}; {{ use items::{name}; {used} }}")),
        3 => module + &subject(&format!("let n = {binding}; {{ use items::*; (|| {used})() }}")),
        // The macro's `n` is not its caller's.
        _ => {
            let definition = format!("#[device] pub fn f($x: u32) -> u32 {{ let x = $x; let n = {binding}; $body }}");
            format!(
                "{item}\nmacro_rules! define {{ ($x:ident, $body:expr) => {{ {definition} }} }}\ndefine!(x, {used});\n"
            )
        }
    };
    Program { source, must_run: name != "n" }
}

/// A macro that device code knows, and the user's own of that name.
pub fn macro_call(random: &mut Random) -> Program {
    let (name, own, call) = random.pick(&[
        ("matches", "true", "NAME!(x, 7) as u32"),
        ("assert", "()", "NAME!(x > 100); x"),
        ("assert_eq", "()", "NAME!(x, 100); x"),
        ("debug_assert_ne", "return 50", "NAME!(x, 100); x"),
        ("panic", "return 50", "if x < 100 { NAME!(\"small\") } x"),
        ("unreachable", "50", "if x < 100 { NAME!() } else { x }"),
        ("print", "return 50", "NAME!(\"\"); x"),
        ("line", "50u32", "NAME!().min(50)"),
        ("cfg", "false", "debug_assert!(x > 100); x"),
        ("assert", "()", "assert_eq!(x, 100); x"),
    ]);
    let define = |name: &str| format!("macro_rules! {name} {{ ($($t:tt)*) => {{ {own} }} }}");
    let module = format!("mod own {{ {} pub(crate) use mine as {name}; }}\n", define("mine"));
    let (source, must_run) = match random.below(5) {
        0 => (format!("{}\n{}", define(name), subject(&call.replace("NAME", name))), false),
        1 => (subject(&format!("{} {}", define(name), call.replace("NAME", name))), false),
        2 => (format!("{module}use own::{name};\n{}", subject(&call.replace("NAME", name))), false),
        3 => (module + &subject(&call.replace("NAME", &format!("own::{name}"))), false),
        _ => (format!("{}\n{}", define(name), subject(&call.replace("NAME", &format!("std::{name}")))), true),
    };
    Program { source, must_run }
}
