//! A long wait sleeps, and an exit gives up on one.

use std::mem;

use warpsmith::prelude::*;

use super::mock::{get, on_mock, reports, set};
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

#[test]
#[ignore = "needs g++"]
fn an_exit_waits_for_a_kernel_that_may_fault_but_not_for_ever() -> Outcome {
    #[kernel]
    fn chase(x: &mut [u32]) {
        x[x[0] as usize] = 1;
    }
    let reports = reports(&[(&["driver"], 100), (&["driver"], 60_000)], |milliseconds| {
        set(c"kernel milliseconds", milliseconds);
        let stream = Device::auto()?.default_stream();
        let mut x = stream.zeros(1)?;
        stream.launch(1, 1, chase(&mut x))?;
        mem::forget((x, stream));
        Ok(())
    })?;
    for (report, gives_up) in reports.iter().zip([false, true]) {
        assert_eq!(report.contains("exiting before a device's launches were checked"), gives_up, "{report}");
    }
    Ok(())
}
