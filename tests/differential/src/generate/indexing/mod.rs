//! Writes random kernels that index buffers and arrays, all with the same parameters but for two integer types.
//!
//! Threads write only by atomics whose order does not matter, so no launch ends early in a race.

mod forms;

use super::{Generator, Ty};
use crate::scalar::Scalar;

/// The source of a crate whose `CASES` has one kernel for each seed.
pub fn library(seeds: &[u64]) -> String {
    let (items, cases): (String, String) = seeds.iter().map(|&seed| Generator::new(seed).kernel()).unzip();
    format!("{}{items}\npub static CASES: &[Case] = &[\n{cases}];\n", include_str!("support.rs"))
}

pub(super) fn forms_of(ty: &Ty) -> &'static [&'static str] {
    match ty.scalar() {
        Some(Scalar("bool")) => &[forms::BOOL],
        Some(Scalar("usize")) => &[forms::INTEGER, forms::INDEX],
        Some(scalar) if scalar.is_signed() => &[forms::INTEGER, forms::SIGNED],
        _ => &[forms::INTEGER],
    }
}

impl Generator {
    /// One kernel, and its entry in `CASES`.
    fn kernel(mut self) -> (String, String) {
        self.indexes = true;
        self.palette[0] = Scalar(self.random.pick(&["i32", "u32", "i64", "u64", "isize"]));
        let [first, second, _] = self.palette;
        for (name, scalar) in [("c", first), ("d", second)] {
            self.declare(name, Ty::Scalar(scalar), true);
        }
        for name in ["n", "m", "h", "t", "j", "i", "g"] {
            self.declare(name, Ty::named("usize"), matches!(name, "i" | "j"));
        }
        let mut body = String::new();
        for _ in 0..1 + self.random.below(3) {
            self.fuel = 2 + self.random.below(4);
            body += &format!("    {}\n", self.statement());
        }
        let (seed, first, second) = (self.seed, first.0, second.0);
        let tile = if body.contains("tile[") { "    let tile = shared![u32; room];\n" } else { "" };
        // The code of these depends on the block's shape, so the prover sees a kernel that has been simplified again.
        let is_collective = self.random.percent(15);
        if is_collective {
            body.insert_str(0, &format!("    see(sum, {}::sum(g) as u64);\n", self.random.pick(&["warp", "block"])));
        }
        let kernel = format!(
            "\n#[kernel]\nfn k{seed}(a: &[u32], b: &[u32], out: &mut [u32], sum: &mut u64, table: [u32; 8], \
             room: usize, n: usize, m: usize, mut c: {first}, mut d: {second}) {{\n{tile}    \
             let (t, g, h) = (thread_idx().x, global_idx().x, global_idx().y);\n    \
             let (mut i, mut j, mut local, mut ticks) = (g, 0usize, table, 0u32);\n{body}}}\n"
        );
        let call = format!("k{seed}(a, b, out, sum, table, room as _, n as _, m as _, c as _, d as _)");
        let case = format!(
            "    Case {{ seed: {seed}, types: [{first:?}, {second:?}], is_collective: {is_collective}, \
             kernel: |a, b, out, sum, table, [room, n, m, c, d]| {call} }},\n"
        );
        (kernel, case)
    }

    pub(super) fn indexing_statement(&mut self) -> String {
        let index = Ty::named("usize");
        if self.fuel == 0 {
            let place = self.leaf(&index);
            return self.indexing_hole(&["touch", &place]);
        }
        self.nested(&[forms::STATEMENTS], &index)
    }

    pub(super) fn indexing_hole(&mut self, words: &[&str]) -> String {
        match words {
            ["small"] => self.random.pick(&["0", "1", "1", "2", "2", "3", "4", "5", "7", "8"]).to_owned(),
            ["touch", index] => self.choose(&[forms::TOUCHES], &Ty::named("usize")).replace('#', &format!("({index})")),
            ["leave"] => self.jump().filter(|_| self.random.percent(80)).unwrap_or_else(|| "return".to_owned()),
            _ => "ticks = ticks.wrapping_add(1); if ticks > 40 { return; } ".to_owned(),
        }
    }
}
