//! Methods that compete in lookup: inherent ones and traits', by value and by reference, marked or not.

use super::{Program, attribute, subject};
use crate::random::Random;

const RECEIVERS: [&str; 3] = ["self", "&self", "&mut self"];

/// Ways to write the receiver, given the variable `v`.
const FORMS: [&str; 6] = ["v", "v", "(&v)", "(&mut v)", "(&&v)", "(&&mut v)"];

#[derive(Clone, Copy, PartialEq)]
enum Home {
    Inherent,
    /// Inherent, but only for some generic arguments.
    Specific,
    Trait,
    /// A trait's default method.
    Provided,
    OnReference,
    Blanket,
}

/// Declares the method `m` of `V`, which gives `value`.
fn method(home: Home, trait_name: &str, signature: &str, value: u32, is_generic: bool, is_marked: bool) -> String {
    let (mark, function) = (attribute(is_marked), format!("{signature} {{ {value} }}"));
    let (params, ty, specific) = if is_generic { ("<T>", "V<T>", "V<u32>") } else { ("", "V", "V") };
    let with_trait = |declaration: &str, header: String, items: &str| {
        format!("{mark} pub trait {trait_name}: Sized {{ {declaration} }}\n{mark} impl{header} {{ {items} }}\n")
    };
    let required = format!("{signature};");
    match home {
        Home::Inherent => format!("{mark} impl{params} {ty} {{ {function} }}\n"),
        Home::Specific => format!("{mark} impl {specific} {{ {function} }}\n"),
        Home::Trait => with_trait(&required, format!("{params} {trait_name} for {ty}"), &function),
        Home::Provided => with_trait(&function, format!("{params} {trait_name} for {ty}"), ""),
        Home::OnReference => with_trait(&required, format!("{params} {trait_name} for &{ty}"), &function),
        Home::Blanket => with_trait(&required, format!("<T: Copy> {trait_name} for T"), &function),
    }
}

/// A device method of the user's own type, and a rival.
pub fn own(random: &mut Random) -> Program {
    use Home::*;
    let homes = [Inherent, Inherent, Specific, Trait, Trait, Provided, OnReference, Blanket];
    let (is_generic, has_rival, is_marked) = (random.percent(40), random.percent(80), random.percent(35));
    let (generics, param, argument) =
        random.pick(&[("", "", ""), ("", ", _: u32", "x"), ("<U: Number>", ", _: U", "x")]);
    let signature = |random: &mut Random| format!("fn m{generics}({}{param}) -> u32", random.pick(&RECEIVERS));
    let (home, rival_home) = (random.pick(&homes), random.pick(&homes));

    let declaration = if is_generic { "V<T>(T)" } else { "V(u32)" };
    let mut source = format!("#[derive(Clone, Copy, DeviceType)]\npub struct {declaration};\n");
    source += &method(home, "First", &signature(random), 1, is_generic, true);
    if has_rival {
        source += &method(rival_home, "Second", &signature(random), 2, is_generic, is_marked);
    }
    let call = match random.below(8) {
        0 => format!("V::m({}v, {argument})", random.pick(&["", "&", "&mut "])),
        _ => format!("{}.m({argument})", random.pick(&FORMS)),
    };
    source += &subject(&format!("let mut v = V(x); {call}"));

    let can_be_confirmed = |home| match home {
        Blanket => false,
        OnReference => !is_generic,
        Provided => !is_generic || generics.is_empty(),
        Inherent | Specific | Trait => true,
    };
    let ties = is_generic || !generics.is_empty();
    Program {
        source,
        must_run: can_be_confirmed(home) && (!has_rival || (is_marked && !ties && can_be_confirmed(rival_home))),
    }
}

/// A host trait that gives one of std's types a method with the name of a twin.
pub fn of_std_types(random: &mut Random) -> Program {
    let (ty, value, name, param, argument) = random.pick(&[
        ("u32", "x", "abs", "", ""),
        ("u32", "x", "signum", "", ""),
        ("u32", "x", "count_ones", "", ""),
        ("u32", "x", "pow", ", _: u32", "2"),
        ("u32", "x", "add", ", _: u32", "2"),
        ("u32", "x", "max", ", _: u32", "9"),
        ("i32", "x as i32", "div_ceil", ", _: i32", "2"),
        ("i32", "x as i32", "neg", "", ""),
        ("f32", "x as f32", "floor", "", ""),
        ("[u32; 2]", "[x, 1]", "len", "", ""),
        ("[u32; 2]", "[x, 1]", "is_empty", "", ""),
        ("Option<u32>", "Some(x)", "is_some", "", ""),
        ("Option<u32>", "Some(x)", "unwrap", "", ""),
        ("std::ops::Range<u64>", "0..x as u64", "len", "", ""),
        ("std::ops::Range<u32>", "0..x", "is_empty", "", ""),
    ]);
    let (reference, has_rival) = (random.pick(&["", "", "&", "&mut "]), random.percent(75));
    let signature = format!("fn {name}({}{param}) -> u32", random.pick(&RECEIVERS));
    let mut source = random.pick(&["", "use std::ops::*;\n"]).to_owned();
    if has_rival {
        source +=
            &format!("trait Extra {{ {signature}; }}\nimpl Extra for {reference}{ty} {{ {signature} {{ 1000 }} }}\n");
    }
    source += &subject(&format!("let mut v = {value}; {}.{name}({argument}) as u32", random.pick(&FORMS)));
    Program { source, must_run: !has_rival }
}

/// One of std's traits on the user's type, with a hand-written impl or a rival.
pub fn of_std_traits(random: &mut Random) -> Program {
    const ORDER: &str = "impl Eq for V {}
        #[device] impl PartialEq for V { fn eq(&self, o: &V) -> bool { self.0 == o.0 } }
        #[device] impl PartialOrd for V { fn partial_cmp(&self, o: &V) -> Option<Ordering> { Some(self.0.cmp(&o.0)) } }
        #[device] impl Ord for V { fn cmp(&self, o: &V) -> Ordering { self.0.cmp(&o.0) } }";
    const ADD: &str =
        "#[device] impl std::ops::Add for V { type Output = V; fn add(self, o: V) -> V { V(self.0 + o.0) } }";
    const INTO: &str = "#[device] impl From<V> for u32 { fn from(v: V) -> u32 { v.0 } }";
    const FROM: &str = "#[device] impl From<u32> for V { fn from(x: u32) -> V { V(x) } }";
    const DEFAULT: &str = "impl Default for V { fn default() -> V { V(3) } }";
    let marked_default = format!("#[device] {DEFAULT}");
    let (impls, rival, call) = random.pick(&[
        (ORDER, "fn max(SELF, _: V) -> V { V(500) }", "v.max(V(2)).0"),
        (ORDER, "fn lt(SELF, _: &V) -> bool { true }", "v.lt(&V(0)) as u32"),
        (ORDER, "fn ne(SELF, _: &V) -> bool { false }", "v.ne(&V(0)) as u32 + 2 * (v != V(0)) as u32"),
        (ADD, "fn add(SELF, _: V) -> V { V(500) }", "v.add(V(2)).0"),
        (ADD, "fn add(SELF, _: V) -> V { V(500) }", "{ use std::ops::Add; v.add(V(2)).0 }"),
        (INTO, "fn into(SELF) -> u32 { 500 }", "{ let n: u32 = v.into(); n }"),
        (FROM, "fn from(_: u32) -> V { V(500) }", "V::from(x).0"),
        (DEFAULT, "fn default() -> V { V(500) }", "V::default().0"),
        (&marked_default, "fn default() -> V { V(500) }", "V::default().0 + None::<V>.unwrap_or_default().0"),
        ("", "fn clone(SELF) -> V { V(500) }", "v.clone().0"),
        ("", "", "(v, 1).clone().0.0"),
        ("", "", "[v].iter().cloned().next().unwrap().0"),
        ("", "", "Some(&v).cloned().unwrap().0"),
        ("", "", "{ let mut all = [V(0); 3]; all.fill(v); all[0].0 }"),
    ]);
    let is_derived = random.percent(60);
    let mut source = format!("use std::cmp::Ordering;\n{impls}\n");
    source += match is_derived {
        true => random.pick(&["#[derive(Clone, Copy, DeviceType)]", "#[derive(Clone)]\n#[derive(Copy, DeviceType)]"]),
        false => "impl Clone for V { fn clone(&self) -> V { V(self.0 + 1) } }\n#[derive(Copy, DeviceType)]",
    };
    source += "\npub struct V(u32);\n";
    let (rival, home) = (rival.replace("SELF", random.pick(&RECEIVERS)), random.below(3));
    source += &match home {
        0 => format!("impl V {{ {rival} }}\n"),
        1 => format!("trait Extra: Sized {{ {rival} }}\nimpl Extra for V {{}}\n"),
        _ => String::new(),
    };
    source += &subject(&format!("let mut v = V(x); {call}"));
    Program { source, must_run: is_derived && home == 2 }
}
