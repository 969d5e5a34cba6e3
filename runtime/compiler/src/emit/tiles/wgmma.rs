//! Spells out one `wgmma` instruction, whose sum is up to 128 registers that C cannot list by a loop.

use crate::emit::function::rows;
use crate::ir::Half;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Instruction {
    pub format: Half,
    pub columns: u32,
    pub from_registers: bool,
    pub adds: bool,
}

/// As `ws::Format` names it.
pub fn format_name(format: Half) -> &'static str {
    match format {
        Half::F16 => "ws::F16",
        Half::Bf16 => "ws::BF16",
    }
}

impl Instruction {
    /// Its specialisation of `ws::Wgmma`.
    pub fn definition(self) -> String {
        let Self { format, columns, from_registers, adds } = self;
        let (words, ty) = (columns / 2, if format == Half::F16 { "f16" } else { "bf16" });
        let list = |first: u32, count: u32| {
            Vec::from_iter((first..first + count).map(|number| format!("%{number}"))).join(",")
        };
        let (a, a_text, a_operands, b) = match from_registers {
            true => (
                "const u32* a",
                format!("{{{}}}", list(words, 4)),
                r#""r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3])"#,
                words + 4,
            ),
            false => ("u64 a", list(words, 1), r#""l"(a)"#, words + 1),
        };
        let transposes = if from_registers { list(b + 2, 1) } else { list(b + 1, 2) };
        let sum = Vec::from_iter((0..words).map(|word| format!("\"{}f\"(d[{word}])", if adds { '+' } else { '=' })));
        format!(
            "template <> struct ws::Wgmma<{}, {columns}, {from_registers}, {adds}> {{\n\
             template <int TransposeA, int TransposeB> __device__ __forceinline__ static void run(float* d, {a}, u64 b) {{\n    \
             asm volatile(\"wgmma.mma_async.sync.aligned.m64n{columns}k16.f32.{ty}.{ty} \"\n    \
             \"{{{}}}, \"\n    \"{a_text}, %{b}, {}, 1, 1, {transposes};\" :\n    \
             {} :\n    {a_operands}, \"l\"(b), \"n\"(TransposeA), \"n\"(TransposeB));\n}}\n}};\n",
            format_name(format),
            list(0, words),
            u8::from(adds),
            rows(&sum),
        )
    }
}
