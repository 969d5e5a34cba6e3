//! A wrapper with a `Deref` impl, in each place where Rust would call it unasked.

use super::{Program, subject};
use crate::random::Random;

/// Each gives `r`, a `&Body`, from `SOURCE` and runs `USE` on it.
const COERCIONS: [&str; 16] = [
    "#[device] fn take(r: &Body) -> u32 { USE } take(SOURCE)",
    "let r: &Body = SOURCE; USE",
    "let r = 'found: { if x > 1000 { break 'found &body; } SOURCE }; USE",
    "let mut r = &body; r = SOURCE; USE",
    "let r; if false { r = &body } else { r = SOURCE } USE",
    "let r = if x > 1000 { &body } else { SOURCE }; USE",
    "let r = if cfg!(any()) { &body } else { SOURCE }; USE",
    "let r = match x { 1000 => &body, _ => SOURCE }; USE",
    "let r = [&body, SOURCE][1]; USE",
    "let (r, _): (&Body, u8) = (SOURCE, 0); USE",
    "let r = Some::<&Body>(SOURCE).unwrap(); USE",
    "let r = SOURCE as &Body; USE",
    "(|r: &Body| USE)(SOURCE)",
    "#[device] fn apply(w: Wrapper, body: Body, g: impl Fn(&Body) -> u32) -> u32 { g(SOURCE) } apply(w, body, |r| USE)",
    "#[device] fn get<'a>(g: impl Fn() -> &'a Body) -> u32 { let r = g(); USE } get(|| SOURCE)",
    "let r = SOURCE; USE",
];

const USES: [&str; 8] = [
    "r.mass",
    "{ let copy = *r; copy.mass }",
    "r.weight()",
    "r.only_of_body()",
    "{ let Body { mass, .. } = r; *mass }",
    "{ let &Body { mass, .. } = r; mass }",
    "Body { extra: 0, ..*r }.mass",
    "Body::weight(r)",
];

pub fn deref(random: &mut Random) -> Program {
    // The wrapper may have the name of its target too, and a field that hides the target's only where it is visible.
    let name = random.pick(&["Loaded", "Body"]);
    let visibility = random.pick(&["pub", "pub(super)", "pub(crate)", "", "pub(self)"]);
    let (source, must_run) =
        random.pick(&[("&w", false), ("&w", false), ("&&w", false), ("&w.body", true), ("&&body", true)]);
    let body = random.pick(&COERCIONS).replace("SOURCE", source).replace("USE", random.pick(&USES));
    let source = format!(
        "#[derive(Clone, Copy, DeviceType)]
        pub struct Body {{ pub mass: u32, pub extra: u32 }}
        #[device] impl Body {{ fn weight(&self) -> u32 {{ self.mass * 10 }} fn only_of_body(&self) -> u32 {{ self.mass }} }}
        mod wrapping {{
            use warpsmith::prelude::*;
            #[derive(Clone, Copy, DeviceType)]
            pub struct {name} {{ {visibility} mass: u32, pub body: super::Body }}
            #[device] impl {name} {{
                pub fn new(body: super::Body) -> Self {{ Self {{ mass: 900, body }} }}
                {visibility} fn weight(&self) -> u32 {{ 800 }}
            }}
            impl std::ops::Deref for {name} {{ type Target = super::Body; fn deref(&self) -> &super::Body {{ &self.body }} }}
        }}
        use wrapping::{name} as Wrapper;
        {}",
        subject(&format!("let body = Body {{ mass: x, extra: 1 }}; let w = Wrapper::new(Body {{ mass: x + 1, extra: 2 }}); {body}"))
    );
    Program { source, must_run }
}
