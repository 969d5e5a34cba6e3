//! A long wait sleeps.

use warpsmith::prelude::*;

use super::mock::{get, on_mock, set};
use super::{MIB, Outcome, touch};

/// Makes each kind of wait behind a call of `launch`, and then calls `check` with the kind's name.
pub fn each_wait(launch: impl Fn(&Stream, &mut Buffer<u32>) -> warpsmith::Result<()>, check: impl Fn(&str)) -> Outcome {
    let stream = Device::cuda(0)?.default_stream();
    let (mut x, mut pinned, data) = (stream.zeros(MIB)?, stream.device().pinned::<u32>(1)?, vec![7; MIB]);
    for kind in ["stream", "device", "event", "guard", "small download", "large download", "pinned download", "upload"]
    {
        launch(&stream, &mut x)?;
        match kind {
            "stream" => stream.synchronize()?,
            "device" => stream.device().synchronize()?,
            "event" => stream.record()?.synchronize()?,
            "guard" => stream.copy(&x.slice(..1), &mut pinned).and_then(|()| pinned.read(..).map(drop))?,
            "small download" => drop(stream.download(&x.slice(..1))?),
            "large download" => drop(stream.download(&x)?),
            "pinned download" => drop(stream.download(&pinned)?),
            _ => drop(stream.upload(&data)?),
        }
        check(kind);
    }
    Ok(())
}

#[test]
#[ignore = "needs g++"]
fn neither_we_nor_the_driver_spin_for_long() -> Outcome {
    on_mock(|| {
        set(c"kernel milliseconds", 100);
        each_wait(
            |stream, x| stream.launch(1, 1, touch(x)),
            |kind| {
                assert!(get(c"spins") == 0 && get(c"late queries") < 500, "{kind}");
                set(c"late queries", 0);
            },
        )
    })
}
