//! The scalar types and their edge cases. A value is held as a word: an integer extended, a float as its bits.

use crate::random::Random;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scalar(pub &'static str);

pub const INTEGERS: [&str; 10] = ["u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "isize"];
/// No input has these types, whose values do not fit in a word.
pub const WIDE: [&str; 2] = ["u128", "i128"];
pub const FLOATS: [&str; 2] = ["f32", "f64"];

impl Scalar {
    pub fn is_float(self) -> bool {
        self.0.starts_with('f')
    }

    pub fn is_signed(self) -> bool {
        self.0.starts_with('i')
    }

    pub fn is_integer(self) -> bool {
        self.0.starts_with(['i', 'u'])
    }

    pub fn bits(self) -> u32 {
        self.0[1..].parse().unwrap_or(64)
    }

    /// The integer of this width whose name starts with `letter`.
    pub fn sibling(self, letter: char) -> Self {
        let name = format!("{letter}{}", &self.0[1..]);
        INTEGERS.into_iter().chain(WIDE).find(|other| *other == name).map_or(self, Self)
    }

    /// A value on which arithmetic seldom overflows.
    pub fn tame(self, random: &mut Random) -> u64 {
        let value = 1 + random.below(9) as i64;
        let value = if !self.0.starts_with('u') && random.percent(30) { -value } else { value };
        if self.is_float() { self.float(value as f64 / random.pick(&[1.0, 2.0, 3.0])) } else { value as u64 }
    }

    pub fn edge(self, random: &mut Random) -> u64 {
        let near = random.pick(&[0, 1, u64::MAX]);
        if self.is_float() {
            let value = match random.below(4) {
                0 => random.pick(&[0.0, 0.5, 1.5, 2.5, 0.1, f64::INFINITY, f64::NAN]),
                1 if self.bits() == 32 => random.pick(&[0.0, f32::MAX, f32::MIN_POSITIVE, 1e-45]).into(),
                1 => random.pick(&[0.0, f64::MAX, f64::MIN_POSITIVE, 5e-324]),
                2 => random.word() as f64 / (1u64 << random.below(64)) as f64,
                _ => {
                    let power = (1u128 << random.pick(&[1, 7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64])) as f64;
                    return self.float(power * random.pick(&[0.25, 1.0, 1.0, -1.0])).wrapping_add(near);
                }
            };
            return self.float(if random.percent(50) { -value } else { value });
        }
        let word = match random.below(5) {
            0 => near,
            1 => (1u64 << (self.bits() - 1)).wrapping_add(near),
            2 => (1u64 << random.below(self.bits() as usize)).wrapping_add(near),
            3 => random.below(70) as u64,
            _ => random.word(),
        };
        self.wrap(word)
    }

    /// An integer within a few of a power of two at which some type ends, or at which a product would.
    pub fn limit(self, random: &mut Random) -> u64 {
        let power = (1u128 << random.pick(&[7, 8, 16, 29, 30, 31, 31, 31, 32, 32, 62, 63, 64, 64])) as u64;
        let word = power.wrapping_add(random.below(14) as u64).wrapping_sub(10);
        self.wrap(if self.is_signed() && random.percent(30) { word.wrapping_neg() } else { word })
    }

    fn wrap(self, word: u64) -> u64 {
        let spare = 64 - self.bits();
        if self.is_signed() { ((word << spare) as i64 >> spare) as u64 } else { word << spare >> spare }
    }

    fn float(self, value: f64) -> u64 {
        if self.bits() == 32 { (value as f32).to_bits().into() } else { value.to_bits() }
    }

    /// A literal followed by `suffix`, or a constant where no literal has the value.
    pub fn literal(self, random: &mut Random, suffix: &str) -> String {
        if self.bits() == 128 {
            let half = Self("i64");
            let value = match random.percent(50) {
                true => i128::from(self.tame(random) as i64),
                false => i128::from(half.edge(random)) << 64 | i128::from(half.edge(random)),
            };
            return if self.is_signed() { format!("{value}{suffix}") } else { format!("{}{suffix}", value as u128) };
        }
        let word = if random.percent(60) { self.tame(random) } else { self.edge(random) };
        let digits = match self.0 {
            "bool" => return (word & 1 == 1).to_string(),
            "f32" => format!("{:?}", f32::from_bits(word as u32)),
            "f64" => format!("{:?}", f64::from_bits(word)),
            _ if self.is_signed() => (word as i64).to_string(),
            _ => word.to_string(),
        };
        match digits.as_str() {
            "NaN" => format!("{}::NAN", self.0),
            "inf" => format!("{}::INFINITY", self.0),
            "-inf" => format!("{}::NEG_INFINITY", self.0),
            _ => digits + suffix,
        }
    }

    /// Code that gives the value held in the `u64` expression `word`.
    pub fn decode(self, word: &str) -> String {
        match self.0 {
            "f32" => format!("f32::from_bits({word} as u32)"),
            "f64" => format!("f64::from_bits({word})"),
            name => format!("{word} as {name}"),
        }
    }
}
