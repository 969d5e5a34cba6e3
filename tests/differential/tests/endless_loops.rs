//! Kernels in which only a loop that may never end keeps a thread from an access, mostly one outside its buffer.
//!
//! These tests read the machine code. Never launch one of these kernels on a GPU. The package is built without
//! overflow checks, which would end some of the loops.
#![allow(clippy::empty_loop, clippy::while_immutable_condition, reason = "such loops are the subject")]

use std::process::Command;

use warpsmith::Result;
use warpsmith::prelude::*;

/// A test for each kernel. `at` has an item for each thread, but `out` and `few` have four in all.
macro_rules! guarded {
    ($($name:ident: $access:literal, |$at:ident, $few:ident, $out:ident, $t:ident| { $($body:tt)* })*) => {$(
        #[test]
        #[ignore = "needs NVRTC and nvdisasm"]
        fn $name() -> Result<()> {
            #[kernel]
            fn subject($at: &[u32], $few: &[u64], $out: &mut [u32]) {
                let (_, _, $t) = ($at, $few, thread_idx().x);
                $($body)*
            }

            let stream = Device::simulator().default_stream();
            let (at, few, mut out) = (stream.zeros(64)?, stream.zeros(4)?, stream.zeros(4)?);
            assert_guarded(&subject(&at, &few, &mut out), $access)
        }
    )*};
}

guarded! {
    an_empty_loop: "STG", |at, few, out, t| {
        if t >= out.len() {
            loop {}
        }
        out[t] = 7;
    }
    a_condition_that_never_changes: "STG", |at, few, out, t| {
        while t >= out.len() {}
        out[t] = 7;
    }
    a_load_that_is_tried_again: "STG", |at, few, out, t| {
        let i = loop {
            let i = at[t] as usize;
            if i < out.len() {
                break i;
            }
        };
        out[i] = 7;
    }
    a_step_that_may_be_zero: "STG", |at, few, out, t| {
        let (mut i, step) = (t as u32, at[t]);
        while i as usize >= out.len() {
            i = i.wrapping_add(step);
        }
        out[i as usize] = 7;
    }
    a_step_that_may_miss_the_end: "STG", |at, few, out, t| {
        let mut i = at[t];
        while i != 0 {
            i = i.wrapping_add(2);
        }
        out[0] = 7;
    }
    a_step_that_may_miss_the_end_beside_an_atomic: "STG", |at, few, out, t| {
        let mut i = at[t];
        while i != 0 {
            i = i.wrapping_add(2);
            if i == 1 {
                atomic::add(&mut out[1], 1);
            }
        }
        out[0] = 7;
    }
    a_range_with_no_end_that_wraps_round: "STG", |at, few, out, t| {
        let wanted = at[t];
        for i in (0u32..).step_by(2) {
            if i == wanted {
                break;
            }
        }
        out[0] = 7;
    }
    a_float_that_may_not_shrink: "STG", |at, few, out, t| {
        let mut x = f32::from_bits(at[t]);
        while x > 1.0 || t >= out.len() {
            x *= 0.5;
        }
        out[t] = 7;
    }
    an_inner_loop_that_goes_round_the_outer: "STG", |at, few, out, t| {
        'outer: loop {
            for k in 0..at[t] as usize + 1 {
                if t + k >= out.len() {
                    continue 'outer;
                }
            }
            break;
        }
        out[t] = 7;
    }
    a_loop_with_a_vote: "STG", |at, few, out, t| {
        while warp::any(at[t] == 1) | (t >= out.len()) {}
        out[t] = 7;
    }
    a_loop_with_an_atomic: "STG", |at, few, out, t| {
        while atomic::load_relaxed(&out[0]) == 1 || t >= out.len() {}
        out[t] = 7;
    }
    an_atomic_behind_a_loop: "RED", |at, few, out, t| {
        while t >= out.len() {}
        atomic::add(&mut out[t], 7);
    }
    a_load_behind_a_loop: "LDG.E.64", |at, few, out, t| {
        while t >= few.len() {}
        out[0] = (few[t] / 3) as u32;
    }
}

#[test]
fn a_range_with_no_end_wraps_round_as_in_rust() -> Result<()> {
    #[device]
    fn steps(start: u8) -> [usize; 2] {
        let thirds = (start..).step_by(3).skip(2).zip(1u8..).enumerate().find(|(_, (item, _))| *item == 4);
        [(start..).position(|item| item == 3).unwrap(), thirds.unwrap().0]
    }

    #[kernel]
    fn subject(start: u8, out: &mut [usize; 2]) {
        *out = steps(start);
    }

    let stream = Device::simulator().default_stream();
    let mut out = stream.zeros(1)?;
    stream.launch(1, 1, subject(250, &mut out))?;
    assert_eq!(stream.download(&out)?, [[9, 172]]);
    Ok(())
}

/// Each instruction whose name starts with `access` must lie behind the kernel's loop, in a launch and in an export.
fn assert_guarded(call: &Call<'_>, access: &str) -> Result<()> {
    let (plan, export) = (call.plan(1, 64)?, call.export(64)?);
    for architecture in ["sm_80", "sm_90", "sm_120"] {
        for (form, cubin) in [("launch", plan.compile(architecture)?), ("export", export.compile(architecture)?)] {
            let text = disassemble(&cubin);
            if let Err(why) = Code::parse(&text).guards(access) {
                panic!("in the {form} for {architecture}, {why}:\n{text}");
            }
        }
    }
    Ok(())
}

fn disassemble(cubin: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, cubin).unwrap();
    let output = Command::new("nvdisasm").arg("-c").arg(file.path()).output().expect("nvdisasm on PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A kernel's instructions, each with those that may run next.
struct Code<'a> {
    names: Vec<&'a str>,
    next: Vec<Vec<usize>>,
}

impl<'a> Code<'a> {
    /// An instruction reads `/*0040*/ @!P0 BRA `(.L_x_1) ;`, and a label `.L_x_1:`.
    fn parse(text: &'a str) -> Self {
        let (mut instructions, mut labels) = (Vec::new(), Vec::new());
        for line in text.lines().map(str::trim) {
            if let Some(label) = line.strip_suffix(':') {
                labels.push((label, instructions.len()));
            } else if let Some((_, instruction)) = line.strip_prefix("/*").and_then(|line| line.split_once("*/")) {
                instructions.push(instruction.trim());
            }
        }
        let mut code = Self { names: Vec::new(), next: Vec::new() };
        for (index, instruction) in instructions.iter().enumerate() {
            let name = instruction.split([' ', ';']).find(|word| !word.starts_with('@')).unwrap();
            let target = instruction.split_once("`(").and_then(|(_, rest)| rest.split_once(')'));
            let target = target.filter(|_| name.starts_with("BRA") || name.starts_with("CALL"));
            let target = target.map(|(wanted, _)| labels.iter().find(|label| label.0 == wanted).unwrap().1);
            // A branch may have its predicate as an operand.
            let is_conditional = instruction.starts_with('@') || (name.starts_with("BRA") && instruction.contains(','));
            let jumps = ["BRA", "EXIT", "RET"].iter().any(|jump| name.starts_with(jump));
            let following = Some(index + 1).filter(|&next| next < instructions.len() && (is_conditional || !jumps));
            code.names.push(name);
            code.next.push(target.into_iter().chain(following).collect());
        }
        code
    }

    /// The instructions that may run at some time after `start`.
    fn after(&self, start: usize) -> Vec<usize> {
        let (mut found, mut pending) = (Vec::new(), self.next[start].clone());
        while let Some(index) = pending.pop() {
            if !found.contains(&index) {
                found.push(index);
                pending.extend(&self.next[index]);
            }
        }
        found
    }

    /// Checks that a branch leads to the loop and away from the accesses, none of which is made in or ahead of it.
    fn guards(&self, access: &str) -> std::result::Result<(), &'static str> {
        let reachable = self.after(0);
        let looping: Vec<_> = reachable.iter().filter(|&&index| self.after(index).contains(&index)).collect();
        let accesses: Vec<_> = reachable.iter().filter(|&&index| self.names[index].starts_with(access)).collect();
        if accesses.is_empty() {
            return Err("there is no such access");
        }
        if looping.is_empty() {
            return Err("the loop is gone");
        }
        if accesses.iter().any(|&&index| self.after(index).iter().any(|later| looping.contains(&later))) {
            return Err("an access is ahead of the loop");
        }
        Ok(())
    }
}
