//! What the host passes for each type of kernel parameter.

mod casts;
mod constants;
mod lists;
mod parameters;
mod structs;
mod tensors;

use warpsmith::{Call, Error, Stream};

/// Why a launch of `call` is refused, which must be for one of its views.
#[track_caller]
fn invalid_view(stream: &Stream, call: Call<'_>) -> String {
    match stream.launch(1, 1, call) {
        Err(Error::InvalidView { reason, .. }) => reason,
        other => panic!("expected an invalid view, and got {other:?}"),
    }
}

/// The fault of one thread that runs `call`.
#[track_caller]
fn fault(stream: &Stream, call: Call<'_>) -> warpsmith::Fault {
    stream.launch(1, 1, call).unwrap();
    stream.synchronize().unwrap_err().fault().expect("a fault").clone()
}
