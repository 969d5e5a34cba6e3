//! What the generated binary runs: each program on the simulator, against its plain Rust.

use std::panic;
use std::process::ExitCode;

use warpsmith::{Buffer, Call, Device, Error};

const INPUTS: [u32; 3] = [0, 5, 7];

pub struct Case {
    pub seed: u64,
    /// The program without its attributes, which warpsmith has had no part in.
    pub native: fn(u32) -> u32,
    pub kernel: for<'a> fn(u32, &'a mut Buffer<u32>) -> Call<'a>,
    pub must_run: bool,
}

/// Whether the case ran, or else what is wrong with it.
fn check(case: &Case) -> Result<bool, String> {
    let stream = Device::simulator().default_stream();
    for input in INPUTS {
        let mut out = stream.zeros(1).map_err(|error| error.to_string())?;
        let result = stream.launch(1, 1, (case.kernel)(input, &mut out)).and_then(|()| stream.download(&out));
        match (result, panic::catch_unwind(|| (case.native)(input)).ok()) {
            (Err(Error::Unsupported { .. }), _) if !case.must_run => return Ok(false),
            (Err(error), None) if error.fault().is_some() => {}
            (Ok(values), Some(native)) if values == [native] => {}
            (result, native) => {
                return Err(format!("f({input}) is {native:?} in Rust, but the kernel gives {result:?}"));
            }
        }
    }
    Ok(true)
}

pub fn main(cases: &[&[Case]]) -> ExitCode {
    panic::set_hook(Box::new(|_| {}));
    let (mut same, mut refused, mut wrong) = (0, 0, 0);
    for case in cases.iter().copied().flatten() {
        match panic::catch_unwind(|| check(case)).unwrap_or_else(|_| Err("the launch panicked".to_owned())) {
            Ok(true) => same += 1,
            Ok(false) => refused += 1,
            Err(problem) => {
                wrong += 1;
                println!("program {}: {problem}", case.seed);
            }
        }
    }
    println!("{same} the same as Rust, {refused} refused at launch, {wrong} wrong");
    if wrong == 0 && same > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
