//! The types that generated code uses. All are `Copy`, and every array has four items.

use std::fmt;

use crate::scalar::Scalar;

#[derive(Clone, PartialEq, Eq)]
pub enum Ty {
    Scalar(Scalar),
    Array(Box<Ty>),
    Option(Box<Ty>),
    Tuple(Box<[Ty; 2]>),
    /// The derived struct of `support.rs`.
    Pair(Box<[Ty; 2]>),
    /// Its derived enum.
    Shape(Box<[Ty; 2]>),
}

impl Ty {
    pub fn named(name: &'static str) -> Self {
        Self::Scalar(Scalar(name))
    }

    pub fn scalar(&self) -> Option<Scalar> {
        if let Self::Scalar(scalar) = self { Some(*scalar) } else { None }
    }

    pub fn parts(&self) -> &[Ty] {
        match self {
            Self::Scalar(_) => &[],
            Self::Array(part) | Self::Option(part) => std::slice::from_ref(part),
            Self::Tuple(parts) | Self::Pair(parts) | Self::Shape(parts) => &parts[..],
        }
    }

    /// Each place within `place`, itself included, that has the type `wanted`. A `#` stands for an index.
    pub fn places(&self, place: &str, wanted: &Ty) -> Vec<String> {
        let steps: &[&str] = match self {
            _ if self == wanted => return vec![place.to_owned()],
            Self::Array(_) => &["[#]"],
            Self::Tuple(_) => &[".0", ".1"],
            Self::Pair(_) => &[".a", ".b"],
            _ => &[],
        };
        self.parts().iter().zip(steps).flat_map(|(part, step)| part.places(&format!("{place}{step}"), wanted)).collect()
    }

    /// Code for a `u64` that depends on all of `place`, but for the sign and payload of a NaN.
    pub fn digest(&self, place: &str) -> String {
        let part = |index: usize, step: &str| self.parts()[index].digest(&format!("{place}{step}"));
        let bound = |index: usize, name: &str| self.parts()[index].digest(name);
        match self {
            Self::Scalar(scalar) if scalar.is_float() => format!("float_word({place} as f64)"),
            Self::Scalar(scalar) if scalar.bits() == 128 => format!("mix({place} as u64, ({place} >> 64) as u64)"),
            Self::Scalar(_) => format!("{place} as u64"),
            Self::Array(_) => format!("{{ let mut h = 0; for x in {place} {{ h = mix(h, {}); }} h }}", bound(0, "x")),
            Self::Option(_) => format!("match {place} {{ Some(x) => mix(1, {}), None => 0 }}", bound(0, "x")),
            Self::Tuple(_) => format!("mix({}, {})", part(0, ".0"), part(1, ".1")),
            Self::Pair(_) => format!("mix({}, {})", part(0, ".a"), part(1, ".b")),
            Self::Shape(_) => format!(
                "match {place} {{ Shape::Empty => 0, Shape::One(x) => mix(1, {0}), \
                 Shape::Two {{ x, y }} => mix(mix(2, {0}), {1}) }}",
                bound(0, "x"),
                bound(1, "y")
            ),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => f.write_str(scalar.0),
            Self::Array(item) => write!(f, "[{item}; 4]"),
            Self::Option(item) => write!(f, "Option<{item}>"),
            Self::Tuple(parts) => write!(f, "({}, {})", parts[0], parts[1]),
            Self::Pair(parts) => write!(f, "Pair<{}, {}>", parts[0], parts[1]),
            Self::Shape(parts) => write!(f, "Shape<{}, {}>", parts[0], parts[1]),
        }
    }
}
