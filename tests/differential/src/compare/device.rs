//! Runs a case's kernel on the simulator or a GPU.

use warpsmith::{Device, Result, Stream};

use super::{Case, INPUTS_PER_CASE, Input, Outcome, Output};

/// Every launch has this block, so that a kernel is compiled once. Its threads diverge as their inputs differ.
pub const BLOCK: usize = INPUTS_PER_CASE;

/// A launch keeps only its first fault, so the inputs that should give values share one and the rest get one each.
pub fn run(device: &Device, case: &Case, inputs: &[Input], expected: &[Outcome]) -> Result<Vec<Outcome>> {
    let stream = device.new_stream()?;
    let sound: Vec<_> = inputs.iter().zip(expected).filter(|(_, each)| each.is_ok()).map(|(input, _)| *input).collect();
    let mut values = launch(&stream, case, &sound)?.into_iter();
    let outcome = |(input, expected): (&Input, &Outcome)| match expected.ok().and_then(|_| values.next()) {
        Some(value) => Ok(Ok(value)),
        None => match launch(&stream, case, &[*input]) {
            Ok(values) => Ok(Ok(values[0])),
            Err(error) => error.fault().map(|fault| Err(fault.kind())).ok_or(error),
        },
    };
    inputs.iter().zip(expected).map(outcome).collect()
}

fn launch(stream: &Stream, case: &Case, inputs: &[Input]) -> Result<Vec<Output>> {
    let (inputs, mut outputs) = (stream.upload(inputs)?, stream.zeros(inputs.len())?);
    stream.launch(1, BLOCK, (case.kernel)(&inputs, &mut outputs))?;
    stream.download(&outputs)
}
