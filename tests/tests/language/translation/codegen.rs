//! What loops and float options become in the C.

use warpsmith::prelude::*;
use warpsmith::{Call, Plan, Result};
use warpsmith_tests::stream;

type Kernel = for<'a> fn(&'a Buffer<f32>, &'a Buffer<f32>, &'a mut Buffer<f32>) -> Call<'a>;

fn plan(kernel: Kernel) -> Result<Plan> {
    let stream = stream();
    kernel(&stream.zeros(64)?, &stream.zeros(64)?, &mut stream.zeros(1)?).plan(1, 1)
}

/// The plan of a kernel with this body.
macro_rules! planned {
    ($(#[$($options:tt)*])? |$a:ident, $b:ident| $body:expr) => {{
        #[kernel($($($options)*)?)]
        fn subject($a: &[f32], $b: &[f32], out: &mut f32) {
            *out = $body;
        }
        plan(|a, b, out| subject(a, b, out))?
    }};
}

fn body(plan: &Plan) -> String {
    plan.cuda_source().split_once("__global__").expect("a kernel").1.to_owned()
}

#[test]
fn chains_are_counted_loops_with_no_checks() -> Result<()> {
    for plan in [
        planned!(|a, b| a.iter().zip(b).map(|(x, y)| x * y).sum()),
        planned!(|a, b| a.iter().rev().zip(b.iter().skip(1)).fold(0.0, |sum, (x, y)| sum + x * y)),
        planned!(|a, b| a.iter().step_by(2).take(b.len()).enumerate().map(|(i, x)| i as f32 * x).sum()),
        planned!(|a, b| a.iter().copied().filter(|&x| x > b.len() as f32).sum()),
        planned!(|a, b| (a.len()..b.len()).rev().map(|i| i as f32).sum()),
        planned!(|a, b| (a.len()..b.len()).step_by(4).map(|i| i as f32).sum()),
    ] {
        let source = body(&plan);
        assert_eq!(source.matches("for (").count(), 1, "{source}");
        assert!(["for (;;)", "while", "goto", "break"].iter().all(|word| !source.contains(word)), "{source}");
        assert!(plan.kept_checks().is_empty(), "{source}");
    }
    Ok(())
}

/// A loop of 64 passes over `a`, with this attribute.
macro_rules! unrolled {
    ($($attribute:tt)*) => {
        planned!(|a, b| {
            let mut sum = b.len() as f32;
            $($attribute)*
            for x in &a[..64] {
                sum += x;
            }
            sum
        })
    };
}

#[test]
fn unroll_reaches_the_c() -> Result<()> {
    let pragmas = |plan| {
        body(&plan)
            .lines()
            .filter_map(|line| Some(line.trim().strip_prefix("#pragma ")?.to_owned()))
            .collect::<Vec<_>>()
    };
    assert_eq!(pragmas(unrolled!(#[unroll])), ["unroll"]);
    assert_eq!(pragmas(unrolled!(#[unroll(4)])), ["unroll 4"]);
    assert!(pragmas(unrolled!()).is_empty());
    Ok(())
}

/// The machine instructions in a cubin's `.text` sections, less the padding. Each is 16 bytes; these are their opcodes.
fn opcodes(plan: &Plan) -> Result<Vec<usize>> {
    const EXECUTABLE: usize = 4;
    const NOP: usize = 0x118;
    let elf = plan.compile("sm_90")?;
    let number = |at: usize, len: usize| elf[at..at + len].iter().rev().fold(0, |n, &byte| n << 8 | usize::from(byte));
    let headers = (0..number(0x3c, 2)).map(|index| number(0x28, 8) + index * number(0x3a, 2));
    let code = headers.filter(|header| number(header + 8, 8) & EXECUTABLE != 0);
    let places = code.flat_map(|header| (number(header + 24, 8)..).take(number(header + 32, 8)).step_by(16));
    Ok(places.map(|at| number(at, 2) & 0x1ff).filter(|&opcode| opcode != NOP).collect())
}

const FADD: usize = 0x21;
const FFMA: usize = 0x23;

fn count(plan: Plan, opcode: usize) -> Result<usize> {
    Ok(opcodes(&plan)?.iter().filter(|&&found| found == opcode).count())
}

#[test]
#[ignore = "needs NVRTC"]
fn unroll_reaches_the_compiler() -> Result<()> {
    assert_eq!(count(unrolled!(#[unroll]), FADD)?, 64);
    assert_eq!(count(unrolled!(#[unroll(4)]), FADD)?, 4);
    assert_eq!(count(unrolled!(#[unroll(1)]), FADD)?, 1);
    Ok(())
}

#[device]
fn product_plus_one(a: f32, b: f32) -> f32 {
    a * b + 1.0
}

#[test]
#[ignore = "needs NVRTC"]
fn only_fma_fast_math_and_mul_add_fuse() -> Result<()> {
    assert_eq!(count(planned!(|a, b| product_plus_one(a[0], b[0])), FFMA)?, 0);
    assert_eq!(
        count(
            planned!(
                #[fast_math]
                |a, b| product_plus_one(a[0], b[0])
            ),
            FFMA
        )?,
        1
    );
    let fused = planned!(
        #[fma]
        |a, b| product_plus_one(a[0], b[0]).sin() / b[1]
    );
    assert!(!fused.cuda_source().contains("fast_"));
    let fused = planned!(
        #[fma]
        |a, b| product_plus_one(a[0], b[0])
    );
    assert_eq!(count(fused, FFMA)?, 1);
    assert_eq!(count(planned!(|a, b| a[0].mul_add(b[0], 1.0)), FFMA)?, 1);
    Ok(())
}

#[device]
fn softened_square(x: f32, y: f32) -> f32 {
    x.mul_add(x, y * y + 0.01)
}

#[test]
#[ignore = "needs NVRTC"]
fn a_softened_inverse_root_is_one_instruction() -> Result<()> {
    let length = |plan| opcodes(&plan).map(|opcodes| opcodes.len());
    let without = length(planned!(
        #[fast_math]
        |a, b| softened_square(a[0], b[0])
    ))?;
    let with = length(planned!(
        #[fast_math]
        |a, b| 1.0 / softened_square(a[0], b[0]).sqrt()
    ))?;
    assert_eq!(with, without + 1);
    Ok(())
}

#[test]
#[ignore = "needs NVRTC"]
fn an_iterator_dot_product_is_as_short_as_an_indexed_one() -> Result<()> {
    let chained = planned!(|a, b| a.iter().zip(b).map(|(x, y)| x * y).sum());
    // Unchecked, so that the loop to match is the shortest there is.
    let indexed = planned!(|a, b| {
        let mut sum = 0.0;
        for i in 0..a.len().min(b.len()) {
            // SAFETY: `i` is below both lengths.
            sum += unsafe { a.get_unchecked(i) * b.get_unchecked(i) };
        }
        sum
    });
    let (chained, indexed) = (opcodes(&chained)?.len(), opcodes(&indexed)?.len());
    assert!(indexed > 10 && chained.abs_diff(indexed) * 20 <= indexed, "{chained} instructions against {indexed}");
    Ok(())
}
