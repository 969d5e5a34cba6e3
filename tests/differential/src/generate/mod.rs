//! Writes random functions that rustc accepts, by tracking what is in scope and what may be changed.

mod forms;
mod holes;
pub mod indexing;
mod ty;

use std::mem;

use self::ty::Ty;
use crate::compare::{INPUT_WORDS, OUTPUT_WORDS};
use crate::random::Random;
use crate::scalar::{FLOATS, INTEGERS, Scalar, WIDE};

/// The source of a crate whose `CASES` has one function for each seed.
pub fn library(seeds: &[u64]) -> String {
    let (items, cases): (String, String) = seeds.iter().map(|&seed| Generator::new(seed).case()).unzip();
    format!("{}{items}\npub static CASES: &[Case] = &[\n{cases}];\n", include_str!("support.rs"))
}

#[derive(Clone)]
struct Variable {
    /// How the code names it: `x`, or `(*r)`.
    name: String,
    ty: Ty,
    is_mutable: bool,
}

/// A loop or a labelled block.
#[derive(Clone)]
struct Target {
    is_loop: bool,
    value: Option<Ty>,
}

#[derive(Clone, Default)]
struct Scope {
    variables: Vec<Variable>,
    targets: Vec<Target>,
    /// `None` where the code may not return.
    returns: Option<Ty>,
    depth: usize,
}

struct Generator {
    seed: u64,
    random: Random,
    /// Two integers and any number. A function keeps to a few types so that its values meet.
    palette: [Scalar; 3],
    scope: Scope,
    helpers: Vec<String>,
    /// How many more forms the current statement may take.
    fuel: usize,
    /// Whether the forms are those of `indexing`.
    indexes: bool,
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut random = Random(seed);
        let last: &[_] = if random.percent(60) { &FLOATS } else { &INTEGERS };
        let palette = [&INTEGERS, &INTEGERS, last].map(|names| Scalar(random.pick(names)));
        Self { seed, random, palette, scope: Scope::default(), helpers: Vec::new(), fuel: 0, indexes: false }
    }

    /// The items of one function and its kernel, and its entry in `CASES`.
    fn case(mut self) -> (String, String) {
        let [first, second, third] = self.palette;
        let inputs: [Scalar; INPUT_WORDS] = [first, second, third, self.random.pick(&self.palette)];
        let mut lines = Vec::new();
        for (index, (name, scalar)) in ["a", "b", "c", "d"].into_iter().zip(inputs).enumerate() {
            lines.push(format!("let mut {name} = {};", scalar.decode(&format!("input[{index}]"))));
            self.declare(name, Ty::Scalar(scalar), true);
        }
        for name in ["e", "", "", self.random.pick(&["d", "e", "g", "g"])] {
            self.fuel = 5;
            if name.is_empty() {
                lines.push(self.statement());
            } else {
                let ty = if name == "e" { self.new_type(1) } else { Ty::Scalar(self.random.pick(&self.palette)) };
                let ty = if name == "e" && self.random.percent(25) { Ty::Array(Box::new(ty)) } else { ty };
                lines.push(format!("let mut {name}: {ty} = {};", self.inferred(&ty)));
                self.declare(name, ty, true);
            }
        }
        let mut words: Vec<_> = self.scope.variables.iter().map(|each| each.ty.digest(&each.name)).collect();
        words.resize(OUTPUT_WORDS, "0".to_owned());
        lines.push(format!("[{}]", words.join(", ")));

        let (seed, helpers, body) = (self.seed, self.helpers.concat(), lines.join("\n    "));
        let items = format!(
            "{helpers}\n#[device]\nfn f_{seed}(input: Input) -> Output {{\n    {body}\n}}\n\n\
             #[kernel]\nfn k{seed}(inputs: &[Input], outputs: &mut [Output]) {{\n    \
             let i = global_idx().x;\n    if i < inputs.len() {{\n        outputs[i] = f_{seed}(inputs[i]);\n    }}\n}}\n"
        );
        let types = inputs.map(|scalar| scalar.0);
        (
            items,
            format!("    Case {{ seed: {seed}, types: {types:?}, native: f_{seed}, kernel: |i, o| k{seed}(i, o) }},\n"),
        )
    }

    fn new_type(&mut self, nesting: usize) -> Ty {
        let mut part = || match self.random.below(10) {
            0 | 1 if nesting > 0 => self.new_type(nesting - 1),
            2 => Ty::named("bool"),
            3 if !self.indexes => Ty::named(self.random.pick(&WIDE)),
            _ => Ty::Scalar(self.random.pick(&self.palette)),
        };
        let [first, second] = [part(), part()];
        match self.random.below(7) {
            0 => Ty::Array(Box::new(first)),
            1 => Ty::Option(Box::new(first)),
            2 => Ty::Tuple(Box::new([first, second])),
            3 => Ty::Pair(Box::new([first, second])),
            4 => Ty::Shape(Box::new([first, second])),
            _ => first,
        }
    }

    /// The type of a variable or of a part of one.
    fn known_type(&mut self) -> Ty {
        if self.scope.variables.is_empty() || self.scope.depth > 1 {
            return Ty::Scalar(self.random.pick(&self.palette));
        }
        let ty = self.random.pick(&self.scope.variables).ty;
        if ty.parts().is_empty() || self.random.percent(50) { ty } else { self.random.pick(ty.parts()) }
    }

    fn declare(&mut self, name: &str, ty: Ty, is_mutable: bool) {
        self.scope.variables.retain(|variable| variable.name != name);
        self.scope.variables.push(Variable { name: name.to_owned(), ty, is_mutable });
    }

    /// A place of this type, and the index of its variable.
    fn place(&mut self, ty: &Ty, is_written: bool) -> Option<(usize, String)> {
        let usable = self.scope.variables.iter().enumerate().filter(|(_, each)| each.is_mutable || !is_written);
        let places: Vec<_> = usable
            .flat_map(|(index, each)| each.ty.places(&each.name, ty).into_iter().map(move |place| (index, place)))
            .collect();
        // The newest variable is favoured, so that closures and arms use what they bind.
        let (variable, mut place) = match places.last()? {
            newest if self.random.percent(35) => newest.clone(),
            _ => self.random.pick(&places),
        };
        while place.contains('#') {
            let index = match self.number() {
                Some(name) if self.random.percent(60) => format!("{name} as usize % 4"),
                _ => self.random.below(4).to_string(),
            };
            place = place.replacen('#', &index, 1);
        }
        Some((variable, place))
    }

    /// The name of a variable that holds a number.
    fn number(&mut self) -> Option<String> {
        let is_number = |each: &&Variable| each.ty.scalar().is_some_and(|scalar| scalar.0 != "bool");
        let numbers: Vec<_> = self.scope.variables.iter().filter(is_number).collect();
        (!numbers.is_empty()).then(|| self.random.pick(&numbers).name.clone())
    }

    fn expression(&mut self, ty: &Ty) -> String {
        if self.fuel == 0 || self.random.percent(self.scope.depth * 18) {
            return self.leaf(ty);
        }
        let lists: &[&str] = match ty {
            _ if self.indexes => indexing::forms_of(ty),
            _ if self.random.percent(33) => &[forms::ANY],
            Ty::Scalar(scalar) if scalar.is_signed() => &[forms::INTEGER, forms::SIGNED],
            Ty::Scalar(scalar) if scalar.is_integer() => &[forms::INTEGER, forms::UNSIGNED],
            Ty::Scalar(scalar) if scalar.is_float() => &[forms::FLOAT],
            Ty::Scalar(_) => &[forms::BOOL],
            Ty::Array(_) => &[forms::ARRAY],
            Ty::Option(_) => &[forms::OPTION],
            Ty::Tuple(_) => &[forms::TUPLE],
            Ty::Pair(_) => &[forms::PAIR],
            Ty::Shape(_) => &[forms::SHAPE],
        };
        format!("({})", self.nested(lists, ty))
    }

    fn statement(&mut self) -> String {
        if self.indexes {
            return self.indexing_statement();
        }
        let ty = Ty::Scalar(self.random.pick(&self.palette));
        if self.fuel == 0 {
            return self.fill("`place T` = `~T`;", &ty).unwrap_or_default();
        }
        if !self.scope.targets.is_empty() && self.random.percent(25) {
            return self.nested(&["if `bool` { `jump`; } `do`"], &ty);
        }
        self.nested(&[forms::STATEMENTS], &ty)
    }

    fn nested(&mut self, lists: &[&str], ty: &Ty) -> String {
        self.fuel -= 1;
        self.scope.depth += 1;
        let code = self.choose(lists, ty);
        self.scope.depth -= 1;
        code
    }

    /// An expression that takes no fuel.
    fn leaf(&mut self, ty: &Ty) -> String {
        if let Some((_, place)) = self.place(ty, false).filter(|_| self.random.percent(85)) {
            return place;
        }
        let parts: Vec<_> = ty.parts().iter().map(|part| self.leaf(part)).collect();
        match (ty, &parts[..]) {
            (Ty::Scalar(scalar), _) => match self.number().filter(|_| self.random.percent(75)) {
                Some(name) if scalar.0 == "bool" => format!("({name} as u8 & {} == 0)", 1 << self.random.below(3)),
                Some(name) => format!("({name} as {ty})"),
                None => format!("({})", scalar.literal(&mut self.random, scalar.0)),
            },
            (Ty::Array(item), [a]) => format!("[{a}, {}, {}, {}]", self.leaf(item), self.leaf(item), self.leaf(item)),
            (Ty::Option(item), _) if self.random.percent(15) => format!("None::<{item}>"),
            (Ty::Option(_), [a]) => format!("{}.then_some({a})", self.leaf(&Ty::named("bool"))),
            (Ty::Tuple(_), [a, b]) => format!("({a}, {b})"),
            (Ty::Pair(_), [a, b]) => format!("(Pair {{ a: {a}, b: {b} }})"),
            _ => format!("(Shape::Two {{ x: {}, y: {} }})", parts[0], parts[1]),
        }
    }

    /// An expression for a context that fixes its type, so that its literals need no suffix.
    fn inferred(&mut self, ty: &Ty) -> String {
        let Some(scalar) = ty.scalar().filter(|scalar| scalar.0 != "bool" && self.random.percent(25)) else {
            return self.expression(ty);
        };
        let [a, b] = [(); 2].map(|()| scalar.literal(&mut self.random, ""));
        match self.random.below(8) {
            0 if scalar.is_integer() => {
                format!("({{ let j = 1 << {}; j }})", self.random.below(scalar.bits() as usize))
            }
            1 if scalar.is_integer() => format!("(!{a} ^ {b})"),
            0 | 1 => format!("({a} / {b})"),
            2 => format!("(if {} {{ {a} }} else {{ {b} }})", self.leaf(&Ty::named("bool"))),
            _ => format!("({a})"),
        }
    }

    fn pattern(&mut self, scalar: Scalar) -> String {
        let low = self.random.below(8) as i32 - if scalar.is_signed() { 4 } else { 0 };
        match self.random.below(5) {
            0 => format!("{low}..={}", low + 3),
            1 => format!("{}::MIN..{}", scalar.0, low + 1),
            2 => format!("{}..", low + 9),
            _ => scalar.literal(&mut self.random, ""),
        }
    }

    fn jump(&mut self) -> Option<String> {
        let count = self.scope.targets.len();
        if count == 0 || (self.scope.returns.is_some() && self.random.percent(20)) {
            let ty = self.scope.returns.clone()?;
            return Some(format!("return {}", self.leaf(&ty)));
        }
        let index = self.random.below(count);
        let Target { is_loop, value } = self.scope.targets[index].clone();
        let is_bare = is_loop && index + 1 == count && self.random.percent(50);
        let label = if is_bare { String::new() } else { format!(" 'l{index}") };
        Some(match value {
            _ if is_loop && self.random.percent(50) => format!("continue{label}"),
            Some(ty) => format!("break{label} {}", self.leaf(&ty)),
            None => format!("break{label}"),
        })
    }

    /// A call of a new function, which takes a value and a reference.
    fn call(&mut self, result: &Ty) -> Option<String> {
        let (value, target) = (Ty::Scalar(self.random.pick(&self.palette)), self.known_type());
        let (_, place) = self.place(&target, true)?;
        let argument = self.inferred(&value);
        let inner = Scope { returns: Some(result.clone()), depth: self.scope.depth, ..Scope::default() };
        let outer = mem::replace(&mut self.scope, inner);
        self.declare("a", value.clone(), true);
        self.declare("(*b)", target.clone(), true);
        let body = format!("{}\n    {}", self.statement(), self.inferred(result));
        self.scope = outer;
        let name = format!("f_{}_{}", self.seed, self.helpers.len());
        self.helpers
            .push(format!("\n#[device]\nfn {name}(mut a: {value}, b: &mut {target}) -> {result} {{\n    {body}\n}}\n"));
        Some(format!("{name}({argument}, &mut {place})"))
    }
}
