//! Dropped memory goes back to the machine, and managed memory counts once.

use warpsmith::Error;
use warpsmith::prelude::*;

use super::mock::{get, on_mock, set};
use super::{GIB, MIB, Outcome, touch};

#[test]
#[ignore = "needs g++"]
fn dropped_memory_goes_back() -> Outcome {
    on_mock(|| {
        let stream = Device::auto()?.default_stream();
        let (idle, mut busy) = (stream.zeros::<u8>(8 * GIB)?, stream.zeros::<u32>(GIB)?);
        drop(idle);
        assert!((4 * GIB..4 * GIB + 300 * MIB).contains(&get(c"reserved")), "with no wait, if its work is done");

        set(c"kernel milliseconds", 20);
        stream.launch(1, 1, touch(&mut busy))?;
        drop(busy);
        stream.synchronize()?;
        assert!(get(c"reserved") < 300 * MIB, "at the next wait, if not");

        stream.launch(1, 1, touch(&mut stream.zeros(GIB)?))?;
        drop(stream);
        assert_eq!(get(c"reserved"), 0, "all of it, with the device");
        Ok(())
    })
}

#[test]
#[ignore = "needs g++"]
fn a_loop_does_not_map_its_temporary_again_and_again() -> Outcome {
    on_mock(|| {
        let stream = Device::auto()?.default_stream();
        let _kept = stream.zeros::<u8>(20 * GIB)?;
        for _ in 0..100 {
            drop(stream.zeros::<u8>(GIB)?);
            stream.synchronize()?;
        }
        assert!(get(c"mapped") < 25 * GIB, "{} GiB", get(c"mapped") / GIB);
        Ok(())
    })
}

#[test]
#[ignore = "needs g++"]
fn managed_memory_counts_once_wherever_it_is() -> Outcome {
    on_mock(|| {
        set(c"memory", 100 * MIB);
        set(c"used outside the pool", 10 * MIB);
        let device = Device::auto()?;
        let assert_room = |mib: usize| {
            assert!(matches!(device.managed::<u8>((mib + 1) * MIB), Err(Error::OutOfMemory { .. })));
            device.managed::<u8>((mib - 1) * MIB).map(drop)
        };
        let _managed = device.managed::<u8>(40 * MIB)?;
        assert_room(50)?;
        let _buffer = device.default_stream().zeros::<u8>(20 * MIB)?;
        assert_room(30)?;
        // Its pages move to the GPU, and then another process takes some memory too.
        set(c"used outside the pool", 50 * MIB);
        assert_room(30)?;
        set(c"used outside the pool", 60 * MIB);
        Ok(assert_room(20)?)
    })
}
