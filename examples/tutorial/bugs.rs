//! Five classic bugs. The simulator reports each one, and then the fixed kernel gives the right result.

use warpsmith::Result;
use warpsmith::prelude::*;

/// Every launch is one block of two warps, with a thread for each input.
const THREADS: usize = 64;

// ANCHOR: lost_update
#[kernel]
fn count_odd(input: &[u32], count: &mut [u32]) {
    if input[thread_idx().x] % 2 == 1 {
        count[0] += 1;
    }
}
// ANCHOR_END: lost_update

// ANCHOR: lost_update_fixed
#[kernel]
fn count_odd_fixed(input: &[u32], count: &mut [u32]) {
    if input[thread_idx().x] % 2 == 1 {
        atomic::add(&mut count[0], 1);
    }
}
// ANCHOR_END: lost_update_fixed

// ANCHOR: missing_barrier
#[kernel]
fn reverse(input: &[u32], output: &mut [u32]) {
    let staged = shared![u32; THREADS];
    let t = thread_idx().x;
    staged[t] = input[t];
    output[t] = staged[THREADS - 1 - t];
}
// ANCHOR_END: missing_barrier

// ANCHOR: missing_barrier_fixed
#[kernel]
fn reverse_fixed(input: &[u32], output: &mut [u32]) {
    let staged = shared![u32; THREADS];
    let t = thread_idx().x;
    staged[t] = input[t];
    sync_threads();
    output[t] = staged[THREADS - 1 - t];
}
// ANCHOR_END: missing_barrier_fixed

// ANCHOR: uninitialised
#[kernel]
fn sum(input: &[u32], output: &mut [u32]) {
    let total = shared![u32];
    let t = thread_idx().x;
    atomic::add(total, input[t]);
    sync_threads();
    if t == 0 {
        output[0] = *total;
    }
}
// ANCHOR_END: uninitialised

// ANCHOR: uninitialised_fixed
#[kernel]
fn sum_fixed(input: &[u32], output: &mut [u32]) {
    let total = shared![u32];
    let t = thread_idx().x;
    if t == 0 {
        *total = 0;
    }
    sync_threads();
    atomic::add(total, input[t]);
    sync_threads();
    if t == 0 {
        output[0] = *total;
    }
}
// ANCHOR_END: uninitialised_fixed

// ANCHOR: divergent
/// The `value` of the thread at the other end of the block. The compiler cannot see this barrier from a caller.
#[device]
fn opposite(value: u32) -> u32 {
    let values = shared![u32; THREADS];
    values[thread_idx().x] = value;
    sync_threads();
    values[THREADS - 1 - thread_idx().x]
}

#[kernel]
fn mirror(input: &[u32], output: &mut [u32]) {
    let t = thread_idx().x;
    if t < THREADS / 2 {
        output[t] = opposite(input[t]);
    } else {
        output[t] = opposite(input[t]) + 100;
    }
}
// ANCHOR_END: divergent

// ANCHOR: divergent_fixed
#[kernel]
fn mirror_fixed(input: &[u32], output: &mut [u32]) {
    let t = thread_idx().x;
    let other = opposite(input[t]);
    output[t] = if t < THREADS / 2 { other } else { other + 100 };
}
// ANCHOR_END: divergent_fixed

#[kernel]
fn add_next(input: &[u32], output: &mut [u32]) {
    let t = thread_idx().x;
    output[t] = input[t] + input[t + 1];
}

#[kernel]
fn add_next_fixed(input: &[u32], output: &mut [u32]) {
    let t = thread_idx().x;
    let next = if t + 1 < input.len() { input[t + 1] } else { 0 };
    output[t] = input[t] + next;
}

type Kernel = for<'a> fn(&'a Buffer<u32>, &'a mut Buffer<u32>) -> Call<'a>;

struct Lesson {
    title: &'static str,
    broken: Kernel,
    kind: FaultKind,
    fix: &'static str,
    fixed: Kernel,
    /// The right output for an input of 1 to 64.
    expected: Vec<u32>,
}

fn lessons() -> [Lesson; 5] {
    [
        Lesson {
            title: "A lost update: `+=` reads and then writes, so two threads can both add to the same old value",
            broken: |input, output| count_odd(input, output),
            kind: FaultKind::DataRace,
            fix: "`atomic::add` in place of `+=`",
            fixed: |input, output| count_odd_fixed(input, output),
            expected: vec![32],
        },
        Lesson {
            title: "A missing barrier: nothing makes a reader wait for the thread that writes its item",
            broken: |input, output| reverse(input, output),
            kind: FaultKind::DataRace,
            fix: "`sync_threads()` between the write and the read",
            fixed: |input, output| reverse_fixed(input, output),
            expected: (1..=64).rev().collect(),
        },
        Lesson {
            title: "An uninitialised sum: shared memory does not start at zero",
            broken: |input, output| sum(input, output),
            kind: FaultKind::UninitializedRead,
            fix: "one thread writing 0, and a barrier before the first add",
            fixed: |input, output| sum_fixed(input, output),
            expected: vec![(1..=64).sum()],
        },
        Lesson {
            title: "A divergent barrier: each arm of an `if` calls a function that waits for the whole block",
            broken: |input, output| mirror(input, output),
            kind: FaultKind::BarrierDivergence,
            fix: "one call, before the `if`",
            fixed: |input, output| mirror_fixed(input, output),
            expected: (33..=64).rev().chain((101..=132).rev()).collect(),
        },
        Lesson {
            title: "A bad index: the last thread has no next item",
            broken: |input, output| add_next(input, output),
            kind: FaultKind::OutOfBounds,
            fix: "a check against `input.len()`",
            fixed: |input, output| add_next_fixed(input, output),
            expected: (3..=127).step_by(2).chain([64]).collect(),
        },
    ]
}

fn run(device: &Device, kernel: Kernel, output_len: usize) -> Result<Vec<u32>> {
    let stream = device.default_stream();
    let input = stream.upload(&(1..=THREADS as u32).collect::<Vec<_>>())?;
    let mut output = stream.zeros(output_len)?;
    stream.launch(1, THREADS, kernel(&input, &mut output))?;
    stream.download(&output) // a fault comes back from the first wait, not from `launch`
}

fn main() -> Result<()> {
    // A GPU would catch only the bad index, so the bugs run on the simulator. The fixes run on a GPU if there is one.
    let (simulator, device) = (Device::simulator(), Device::auto()?);
    for (number, lesson) in (1..).zip(lessons()) {
        println!("== {number}. {}\n", lesson.title);
        let error = run(&simulator, lesson.broken, lesson.expected.len()).expect_err("the bug is reported");
        println!("{error}\n");
        assert_eq!(error.fault().map(|fault| fault.kind()), Some(lesson.kind));

        let output = run(&device, lesson.fixed, lesson.expected.len())?;
        assert_eq!(output, lesson.expected);
        let shown = match output.as_slice() {
            [first, second, .., last] => format!("[{first}, {second}, .., {last}]"),
            short => format!("{short:?}"),
        };
        println!("With {}, the result is right: {shown}\n", lesson.fix);
    }
    Ok(())
}
