//! Random kernels against the simulator: folding, C's conversions, scopes, counted loops and jumps.

use warpsmith_compiler::launch::Planner;
use warpsmith_compiler::pipeline;
use warpsmith_compiler::request::{Config, Request, ViewShape};
use warpsmith_compiler::target::Target;

use super::*;
use crate::sim;

const WORDS: u64 = 8;

struct Generator {
    state: u64,
    words: Operand,
    /// Mixes in every result, so that none goes unseen.
    hash: Cell,
    /// Counts passes of loops, to end them.
    passes: Cell,
    values: Vec<Operand>,
    cells: Vec<Cell>,
    jumps: Vec<StmtKind>,
}

impl Generator {
    fn below(&mut self, n: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % n
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn place(&mut self, k: &mut Builder, depth: usize) -> Operand {
        let index = self.integer(k, Scalar::U64, depth);
        let index = k.binary(Binary::Rem, index, Operand::usize(WORDS));
        k.at(self.words, index, Scalar::U64)
    }

    fn condition(&mut self, k: &mut Builder, depth: usize) -> Operand {
        use Binary::*;
        if depth > 1 && self.below(3) == 0 {
            let [a, b] = [(); 2].map(|()| self.condition(k, depth - 1));
            let both = k.binary(self.pick(&[And, Or, Xor, Eq]), a, b);
            return if self.below(2) == 0 { k.unary(Unary::Not, both) } else { both };
        }
        let ty = self.pick(&INTEGERS);
        let [a, b] = [(); 2].map(|()| self.integer(k, ty, depth.saturating_sub(1)));
        k.binary(self.pick(&[Eq, Ne, Lt, Le, Gt, Ge, AddOverflows, MulOverflows]), a, b)
    }

    fn integer(&mut self, k: &mut Builder, ty: Scalar, depth: usize) -> Operand {
        use Binary::*;
        let (other, inner) = (self.pick(&INTEGERS), depth.saturating_sub(1));
        let value = match self.below(if depth == 0 { 4 } else { 13 }) {
            0 => Operand::Const(Const { ty, word: self.pick(&edges(ty)) }),
            1 => self.pick(&self.values.clone()),
            2 | 3 => k.op(Op::Read(self.pick(&self.cells.clone()))),
            4 => {
                let place = self.place(k, inner);
                k.load(other, place)
            }
            5 => self.integer(k, other, inner),
            6 => {
                let a = self.integer(k, ty, inner);
                k.unary(self.pick(&[Unary::Neg, Unary::Not, Unary::CountOnes, Unary::TrailingZeros]), a)
            }
            7 => {
                let (cond, a, b) = (self.condition(k, inner), self.integer(k, ty, inner), self.integer(k, ty, inner));
                k.op(Op::Select(cond, a, b))
            }
            8 => {
                let (a, b) = (self.integer(k, ty, inner), self.integer(k, other, inner));
                k.binary(self.pick(&[Shl, Shr]), a, b)
            }
            9 => {
                let (a, b) = (self.integer(k, ty, inner), self.integer(k, ty, inner));
                let odd = k.binary(Or, b, Operand::integer(ty, 1));
                let divisor = k.binary(And, odd, Operand::integer(ty, -3));
                k.binary(self.pick(&[Div, Rem]), a, divisor)
            }
            _ => {
                let (a, b) = (self.integer(k, ty, inner), self.integer(k, ty, inner));
                k.binary(self.pick(&[Add, Add, Sub, Sub, Mul, Min, Max, And, Or, Xor]), a, b)
            }
        };
        k.cast(ty, value)
    }

    fn observe(&mut self, k: &mut Builder, value: Operand) {
        let (old, value) = (k.op(Op::Read(self.hash)), k.cast(Scalar::U64, value));
        let scaled = k.binary(Binary::Mul, old, Operand::usize(1_000_003));
        let new = k.binary(Binary::Add, scaled, value);
        k.push(StmtKind::Set(self.hash, new));
        let place = k.at(self.words, Operand::usize(WORDS), Scalar::U64);
        k.store(place, new);
    }

    fn body(&mut self, k: &mut Builder, depth: usize, jumps: &[StmtKind]) {
        let outer = (self.values.len(), self.cells.len(), self.jumps.len());
        self.jumps.extend_from_slice(jumps);
        for _ in 0..self.below(4) {
            self.statement(k, depth);
        }
        self.values.truncate(outer.0);
        self.cells.truncate(outer.1);
        self.jumps.truncate(outer.2);
    }

    fn loop_body(&mut self, k: &mut Builder, label: Label, depth: usize) {
        let passes = k.op(Op::Read(self.passes));
        let more = k.binary(Binary::Add, passes, Operand::usize(1));
        let counted_first = self.below(2) == 0;
        if counted_first {
            k.push(StmtKind::Set(self.passes, more));
        }
        let spent = k.binary(Binary::Gt, passes, Operand::usize(10 + self.below(60) as u64));
        k.when(spent, |k| k.push(StmtKind::Break(label)));
        if !counted_first {
            k.push(StmtKind::Set(self.passes, more));
        }
        self.body(k, depth, &[StmtKind::Break(label), StmtKind::Continue(label)]);
    }

    fn statement(&mut self, k: &mut Builder, depth: usize) {
        let (ty, label) = (self.pick(&INTEGERS), k.label(None));
        let kind = match self.below(if depth == 0 { 6 } else { 12 }) {
            0 => {
                let value = self.integer(k, ty, 2);
                return self.values.push(value);
            }
            1 => {
                let first = self.integer(k, ty, 1);
                return self.cells.push(k.cell(["x", "int", "v1"][depth % 3], first));
            }
            2 => {
                let cell = self.pick(&self.cells.clone());
                StmtKind::Set(cell, self.integer(k, k.kernel[cell].ty, 2))
            }
            3 => StmtKind::Store { ptr: self.place(k, 0), values: vec![self.integer(k, ty, 2)] },
            4 | 5 => {
                let value = if self.below(2) == 0 { self.integer(k, ty, 3) } else { *self.values.last().unwrap() };
                return self.observe(k, value);
            }
            6..=8 => {
                let cond = self.condition(k, 2);
                let [then, otherwise] = [(); 2].map(|()| {
                    k.nested(|k| {
                        if self.below(3) > 0 {
                            self.body(k, depth - 1, &[]);
                        }
                        if self.jumps.len() > 1 && self.below(3) == 0 {
                            k.push(self.pick(&self.jumps.clone()));
                        }
                    })
                });
                StmtKind::If { cond, then, otherwise }
            }
            9 => StmtKind::Block { label, body: k.nested(|k| self.body(k, depth - 1, &[StmtKind::Break(label)])) },
            10 => StmtKind::Loop { label, body: k.nested(|k| self.loop_body(k, label, depth - 1)) },
            _ => {
                let start = self.integer(k, ty, 0);
                let near = k.binary(Binary::Add, start, Operand::integer(ty, self.below(4) as i128));
                let end = if self.below(2) == 0 { near } else { self.integer(k, ty, 0) };
                let any = self.integer(k, Scalar::U64, 0);
                let steps = [Operand::usize(1), Operand::usize(100), k.binary(Binary::Max, any, Operand::usize(1))];
                let direction =
                    if self.below(3) == 0 { Direction::Down } else { Direction::Up { step: self.pick(&steps) } };
                let (counter, inclusive) = (k.value(ty, None), self.below(2) == 0);
                let body = k.nested(|k| {
                    self.observe(k, counter.into());
                    self.values.push(counter.into());
                    self.loop_body(k, label, depth - 1);
                    self.values.pop();
                });
                StmtKind::For(
                    For { label, counter, start, end, inclusive, direction, unroll: Unroll::Auto, body }.into(),
                )
            }
        };
        k.push(kind);
    }
}

fn random(seed: u64) -> (Kernel, Vec<u64>) {
    let mut k = builder(&format!("seed_{seed}"));
    let words = k.slice("words", Layout::Scalar(Scalar::U64), true).start;
    let [hash, passes] = ["hash", "passes"].map(|name| k.cell(name, Operand::usize(0)));
    let first = k.load(Scalar::U64, words);
    let (values, cells) = (vec![first], vec![k.cell("x", first)]);
    let mut generator = Generator { state: seed, words, hash, passes, values, cells, jumps: vec![StmtKind::Return] };
    (0..10).for_each(|_| generator.statement(&mut k, 4));
    if seed % 2 == 1 {
        pipeline::prepare(&mut k.kernel).unwrap();
    }
    (k.kernel, (0..=WORDS).map(|_| generator.pick(&edges(Scalar::I64))).collect())
}

fn simulate(kernel: &Kernel, mut words: Vec<u64>) -> Vec<u64> {
    let (kernel, len) = (Arc::new(kernel.clone()), words.len() as u64);
    let request =
        Request { config: Config { grid: [1; 3], block: [1; 3] }, words: &[], views: &[ViewShape { len, address: 0 }] };
    let launch = Planner::new(Arc::clone(&kernel)).plan(&request, &Target::HOPPER).unwrap();
    let view = sim::RawView { ptr: words.as_mut_ptr().cast(), len };
    // SAFETY: the view is all of `words`, which nothing else uses meanwhile.
    unsafe { sim::Program::new(kernel).run(&launch, &[], &[view], &mut Default::default(), None) }.unwrap();
    words
}

#[test]
#[ignore = "needs g++"]
fn random_kernels_agree_with_the_simulator() {
    let cases: Vec<_> = (0..300).map(random).collect();
    for ((kernel, input), (output, _)) in cases.iter().zip(host::run(&cases)) {
        assert_eq!(output, simulate(kernel, input.clone()), "from {input:?} in\n{}", emit(kernel, 1).source);
    }
}

#[test]
#[ignore = "needs NVRTC"]
fn random_kernels_compile_for_a_gpu() {
    for (kernel, _) in (0..20).map(random) {
        assert!(host::holds_text(&host::cubin(&kernel), kernel.name));
    }
}

#[test]
#[ignore = "needs g++"]
fn a_restated_check_fails_exactly_where_the_first_form_does() {
    let case = |(index, (ty, t)): (usize, (Scalar, u64))| {
        let mut k = builder(&format!("case_{index}"));
        let words = k.slice("words", Layout::Scalar(Scalar::U64), true).start;
        let (loaded, half) = (k.load(ty, words), k.cell("half", Operand::usize(128)));
        let (loaded, half) = (k.cast(Scalar::U64, loaded), k.op(Op::Read(half)));
        let sum = k.binary(Binary::Add, loaded, half);
        k.checked(Slice { start: words, len: Operand::usize(256) }, sum, Scalar::U8);
        (k.kernel, vec![t])
    };
    let inputs = [(Scalar::U32, 127), (Scalar::U32, 128), (Scalar::U64, u64::MAX)];
    let cases: Vec<_> = inputs.into_iter().enumerate().map(case).collect();
    let faults: Vec<_> =
        host::run(&cases).iter().map(|(_, record)| record.decode().map(|fault| fault.words[0])).collect();
    assert_eq!(faults, [None, Some(256), None]);
}
