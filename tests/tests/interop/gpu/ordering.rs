//! Slow work on one side, then conflicting work on the other.

use std::panic::{AssertUnwindSafe, catch_unwind};

use warpsmith::interop::cudarc::driver::{DevicePtr, DevicePtrMut};
use warpsmith::interop::{borrow, borrow_raw, lend};
use warpsmith::prelude::*;

use super::{LEN, Outcome, SLOWLY, Sides, in_each_setup, in_setup, increment, stall};

#[test]
#[ignore = "needs a GPU"]
fn borrowed_memory_is_read_after_their_slow_write() -> Outcome {
    in_each_setup(|Sides { ours, theirs }| {
        let (mut x, mut y) = (theirs.clone_htod(&[7u32; LEN])?, ours.zeros(LEN)?);
        let other = ours.device().new_stream()?;
        stall(theirs)?;
        theirs.memset_zeros(&mut x)?;
        borrow(ours, theirs, |from| other.launch_over(LEN, increment(&from.view(x.as_view())?, &mut y, 0)))?;
        assert_eq!(ours.download(&y)?, [1; LEN]);
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn they_read_and_overwrite_after_our_slow_kernel_on_any_stream() -> Outcome {
    in_each_setup(|Sides { ours, theirs }| {
        for runner in [ours, &ours.device().new_stream()?] {
            let (mut x, mut y) = (theirs.clone_htod(&[7u32; LEN])?, theirs.alloc_zeros::<u32>(LEN)?);
            borrow(ours, theirs, |from| {
                let (x, mut y) = (from.view(x.as_view())?, from.view_mut(y.as_view_mut())?);
                runner.launch_over(LEN, increment(&x, &mut y, SLOWLY))
            })?;
            theirs.memset_zeros(&mut x)?;
            assert_eq!(theirs.clone_dtoh(&y)?, [8; LEN]);
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn streams_that_were_not_named_are_ordered_by_cudarcs_events() -> Outcome {
    in_setup(true, false, |Sides { ours, theirs }| {
        let [home, writer, reader] = [(); 3].map(|()| theirs.context().new_stream().unwrap());
        let (mut x, mut y) = (home.clone_htod(&[7u32; LEN])?, home.clone_htod(&[7u32; LEN])?);
        stall(&writer)?;
        writer.memset_zeros(&mut x)?;
        borrow(ours, theirs, |from| ours.copy(&from.view(x.as_view())?, &mut from.view_mut(y.as_view_mut())?))?;
        assert_eq!(reader.clone_dtoh(&y)?, [0; LEN]);
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn a_slice_may_be_dropped_in_flight_even_after_a_panic() -> Outcome {
    in_each_setup(|Sides { ours, theirs }| {
        for panics in [false, true] {
            let home = theirs.context().new_stream()?;
            let (x, mut y) = (home.clone_htod(&[7u32; LEN])?, ours.zeros(LEN)?);
            let ended = catch_unwind(AssertUnwindSafe(|| {
                borrow(ours, theirs, |from| {
                    ours.launch_over(LEN, increment(&from.view(x.as_view())?, &mut y, SLOWLY))?;
                    if panics { std::panic::resume_unwind(Box::new(())) } else { Ok(()) }
                })
            }));
            assert_eq!(ended.ok().transpose()?.is_none(), panics);
            drop(x);
            // The pool hands the same memory out again.
            let _reused = home.alloc_zeros::<u32>(LEN)?;
            assert_eq!(ours.download(&y)?, [8; LEN]);
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn lent_memory_is_read_after_our_slow_kernel_on_any_stream() -> Outcome {
    in_each_setup(|Sides { ours, theirs }| {
        let stray = theirs.context().new_stream()?;
        for (runner, reader) in [(ours, theirs), (&ours.device().new_stream()?, theirs), (ours, &stray)] {
            let (x, mut y) = (ours.upload(&[7u32; LEN])?, ours.zeros(LEN)?);
            runner.launch_over(LEN, increment(&x, &mut y, SLOWLY))?;
            assert_eq!(lend(ours, theirs, |to| Ok(reader.clone_dtoh(&to.ptr(y.as_view())?)))??, [8; LEN]);
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn we_read_after_their_slow_write_on_any_stream() -> Outcome {
    in_each_setup(|Sides { ours, theirs }| {
        let stray = theirs.context().new_stream()?;
        for (writer, reader) in [(theirs, ours), (theirs, &ours.device().new_stream()?), (&stray, ours)] {
            let mut x = ours.upload(&[7u32; LEN])?;
            lend(ours, theirs, |to| {
                let mut x = to.ptr_mut(x.as_view_mut())?;
                Ok(stall(writer).and_then(|()| Ok(writer.memset_zeros(&mut x)?)))
            })??;
            assert_eq!(reader.download(&x)?, [0; LEN]);
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn the_host_reads_pinned_memory_after_their_slow_write() -> Outcome {
    in_each_setup(|Sides { ours, theirs }| {
        let mut x = ours.device().pinned::<u32>(LEN)?;
        x.write(..)?.fill(7);
        stall(theirs)?;
        lend(ours, theirs, |to| Ok(theirs.memset_zeros(&mut to.ptr_mut(x.as_view_mut())?)))??;
        assert_eq!(*x.read(..)?, [0; LEN]);
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn a_buffer_may_be_dropped_in_flight_even_after_a_panic() -> Outcome {
    in_each_setup(|Sides { ours, theirs }| {
        for panics in [false, true] {
            let (x, mut y) = (ours.upload(&[7u32; LEN])?, theirs.alloc_zeros::<u32>(LEN)?);
            stall(theirs)?;
            let ended = catch_unwind(AssertUnwindSafe(|| {
                lend(ours, theirs, |to| {
                    let x = to.ptr(x.as_view())?;
                    std::mem::forget(x.device_ptr(theirs));
                    theirs.memcpy_dtod(&x, &mut y).unwrap();
                    if panics { std::panic::resume_unwind(Box::new(())) } else { Ok(()) }
                })
            }));
            assert_eq!(ended.ok().transpose()?.is_none(), panics);
            drop(x);
            // The pool hands the same memory out again.
            let _reused = ours.zeros::<u32>(LEN)?;
            assert_eq!(theirs.clone_dtoh(&y)?, [7; LEN]);
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn views_at_an_offset_reach_only_their_elements() -> Outcome {
    in_each_setup(|Sides { ours, theirs }| {
        let (mut slice, mut buffer) = (theirs.clone_htod(&[10u32, 20, 30, 40, 50])?, ours.upload(&[1u32, 2, 3, 4])?);
        let (left, mut right) = slice.split_at_mut(3);
        borrow(ours, theirs, |from| {
            let (x, mut y) = (from.view(left.slice(1..))?, from.view_mut(right.slice_mut(..))?);
            assert!(from.view(left.slice(1..1))?.is_empty());
            ours.launch_over(1, increment(&x.slice(1..), &mut y.slice_mut(..1), 0))
        })?;
        assert_eq!(theirs.clone_dtoh(&slice)?, [10, 20, 30, 31, 50]);
        lend(ours, theirs, |to| Ok(theirs.memcpy_dtod(&slice.slice(3..), &mut to.ptr_mut(buffer.slice_mut(1..3))?)))??;
        assert_eq!(ours.download(&buffer)?, [1, 31, 50, 4]);
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn a_raw_pointer_is_ordered_by_its_raw_stream() -> Outcome {
    in_each_setup(|Sides { ours: stream, theirs }| {
        let (mut x, mut y) = (theirs.clone_htod(&[7u32; LEN])?, theirs.alloc_zeros::<u32>(LEN)?);
        let (input, output) = (x.device_ptr(theirs).0, y.device_ptr_mut(theirs).0);
        let raw_stream = theirs.cu_stream().cast();
        stall(theirs)?;
        theirs.memset_zeros(&mut x)?;
        // ANCHOR: raw
        // SAFETY: the stream is live. Each pointer has `LEN` elements of its own, which are used only on that stream.
        unsafe {
            borrow_raw(stream, raw_stream, |from| {
                let (x, mut y) = (from.raw_view::<u32>(input, LEN)?, from.raw_view_mut::<u32>(output, LEN)?);
                stream.launch_over(LEN, increment(&x, &mut y, SLOWLY))
            })?;
        }
        // ANCHOR_END: raw
        assert_eq!(theirs.clone_dtoh(&y)?, [1; LEN]);
        Ok(())
    })
}

#[test]
#[ignore = "needs a GPU"]
fn a_fault_comes_back_from_our_wait() -> Outcome {
    in_each_setup(|Sides { ours, theirs }| {
        let (x, mut y) = (theirs.alloc_zeros::<u32>(LEN)?, ours.zeros(LEN)?);
        borrow(ours, theirs, |from| ours.launch_over(LEN, increment(&from.view(x.slice(1..))?, &mut y, 0)))?;
        lend(ours, theirs, |to| Ok(theirs.clone_dtoh(&to.ptr(y.as_view())?)))??;
        theirs.synchronize()?;
        let error = ours.synchronize().unwrap_err();
        assert!(error.fault().is_some() && error.to_string().contains("1023"), "{error}");
        Ok(ours.synchronize()?)
    })
}

#[test]
#[ignore = "needs a GPU"]
fn a_fault_passes_through_a_loan_and_stops_another_threads() -> Outcome {
    in_each_setup(|Sides { ours, theirs }| {
        let (short, mut x, mut y) = (ours.zeros(1)?, ours.zeros(LEN)?, ours.zeros(LEN)?);
        ours.launch_over(LEN, increment(&short, &mut x, 0))?;
        lend(ours, theirs, |to| Ok(theirs.memcpy_dtod(&to.ptr(x.as_view())?, &mut to.ptr_mut(y.as_view_mut())?)))??;
        assert!(ours.synchronize().is_err());
        let lends = || lend(ours, theirs, |to| to.ptr(y.as_view()).map(drop)).map_err(|error| error.fault().is_some());
        let elsewhere = std::thread::scope(|scope| scope.spawn(|| [lends(), lends()]).join().unwrap());
        assert_eq!((elsewhere, lends()), ([Err(true), Ok(())], Ok(())));
        Ok(())
    })
}
