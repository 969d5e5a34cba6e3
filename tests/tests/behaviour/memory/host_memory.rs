//! Pinned and managed memory: guards, copies between kinds, and dropping while work is queued.

use std::fmt::Debug;
use std::mem;

use warpsmith::prelude::*;
use warpsmith::{Error, Result};
use warpsmith_tests::{device, stream};

/// Enough that a GPU is still busy with one operation when the next is issued.
const LEN: usize = 1 << 18;

#[kernel]
fn divide(values: &mut [u32], by: u32) {
    for i in grid_stride(values.len()) {
        values[i] /= by;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Padded {
    a: u8,
    b: u64,
    c: u16,
}

macro_rules! for_each_kind {
    ($($kind:ident),*) => {$(mod $kind {
        use super::*;

        #[test]
        fn starts_zeroed_and_is_shared_with_kernels() -> Result<()> {
            let stream = stream();
            let mut values = device().$kind::<u32>(100)?;
            assert_eq!(*values.read(..)?, [0; 100]);
            values.write(10..)?.fill(12);
            stream.launch(2, 32, divide(&mut values.slice_mut(..50), 4))?;
            assert_eq!(*values.read(9..=10)?, [0, 3]);
            assert_eq!(*values.read(49..51)?, [3, 12]);
            stream.upload_into(&[5, 6], &mut values.slice_mut(..2))?;
            assert_eq!(stream.download(&values.slice(..3))?, [5, 6, 0]);
            Ok(())
        }

        #[test]
        fn guards_wait_for_writers_and_readers_on_any_stream() -> Result<()> {
            let (up, down) = (stream(), stream());
            let (mut input, mut output) = (device().$kind::<u32>(LEN)?, device().$kind::<u32>(LEN)?);
            let mut middle = up.zeros(LEN)?;
            for round in 1..6 {
                input.write(..)?.fill(round);
                (0..10).try_for_each(|_| up.copy(&input, &mut middle))?;
                down.copy(&middle, &mut output)?;
                input.write(LEN - 1..)?[0] = 0;
                assert_eq!(*output.read(LEN - 2..)?, [round; 2]);
            }
            Ok(())
        }

        #[test]
        fn a_guard_finds_its_work_behind_any_number_of_others() -> Result<()> {
            let stream = stream();
            let mut values = device().$kind::<u32>(600)?;
            (0..600).try_for_each(|i| stream.fill(&mut values.slice_mut(i..=i), i as u32 + 1))?;
            for i in 0..600 {
                assert_eq!(values.read(i..=i)?[0], i as u32 + 1);
            }
            Ok(())
        }

        #[test]
        fn a_guard_gets_only_the_faults_that_it_depends_on() -> Result<()> {
            let (stream, other) = (stream(), stream());
            let (mut values, mut scratch) = (device().$kind::<u32>(3)?, stream.zeros(1)?);
            stream.launch(1, 1, divide(&mut values.slice_mut(..1), 1))?;
            stream.launch(1, 1, divide(&mut scratch, 0))?;
            other.copy(&scratch, &mut values.slice_mut(2..))?;
            assert_eq!(*values.read(..2)?, [0, 0]);
            assert_eq!(values.write(1..).unwrap_err().fault().map(Fault::kind), Some(FaultKind::DivideByZero));
            assert_eq!(values.read(..)?.len(), 3);
            stream.synchronize()
        }

        #[test]
        fn queued_work_keeps_its_memory() -> Result<()> {
            let stream = stream();
            for lose in [drop, mem::forget] {
                let (mut source, mut copy) = (device().$kind::<u32>(LEN)?, stream.zeros(LEN)?);
                let mut guard = source.write(..)?;
                guard.fill(9);
                mem::forget(guard);
                (0..20).try_for_each(|_| stream.copy(&source, &mut copy))?;
                lose(source);
                let _overwrites_it = device().$kind::<u32>(LEN)?;
                assert!(stream.download(&copy)? == [9; LEN]);
            }
            Ok(())
        }

        #[test]
        fn fill_repeats_any_element_at_any_offset() -> Result<()> {
            fn check<T: Element + PartialEq + Debug>(value: T) -> Result<()> {
                let mut values = device().$kind::<T>(9)?;
                let mut expected = values.read(..)?.to_vec();
                stream().fill(&mut values.slice_mut(1..8), value)?;
                expected[1..8].fill(value);
                assert_eq!(*values.read(..)?, expected);
                Ok(())
            }
            check([1u8, 2, 3])?;
            check([1u8, 2, 1, 2])?;
            check([7u16, 7, 8])?;
            check([[1.5f32; 3], [2.5; 3]])?;
            check(-1i64)?;
            check(Padded { a: 1, b: 2 << 40, c: 3 })
        }

        #[test]
        fn empty_and_overaligned_buffers_give_sound_slices() -> Result<()> {
            #[derive(Clone, Copy, DeviceType)]
            #[repr(align(8192))]
            struct Page(u8);

            assert!(device().$kind::<u64>(0)?.write(..)?.is_empty());
            assert_eq!(device().$kind::<[u8; 0]>(5)?.read(1..)?.len(), 4);
            let pages = device().$kind::<Page>(2)?;
            let last = pages.read(1..)?;
            assert_eq!((last.as_ptr().addr() % 8192, last[0].0), (0, 0));
            Ok(())
        }

        #[test]
        fn bad_sizes_and_ranges_are_errors_that_lose_nothing() -> Result<()> {
            let mut kept = device().$kind::<u32>(2)?;
            kept.write(..)?.fill(4);
            assert!(matches!(device().$kind::<u32>(usize::MAX / 2), Err(Error::SizeOverflow { .. })));
            for bytes in [isize::MAX as usize, 1 << 46] {
                assert!(matches!(device().$kind::<u8>(bytes), Err(Error::OutOfMemory { .. })));
            }
            assert!(matches!(kept.read(..3), Err(Error::InvalidRange { .. })));
            assert!(matches!(kept.write(3..), Err(Error::InvalidRange { .. })));
            assert_eq!(*kept.read(..)?, [4, 4]);
            Ok(())
        }
    })*};
}

for_each_kind!(pinned, managed);

#[test]
fn copies_go_between_any_two_kinds() -> Result<()> {
    fn shareable<T: Send + Sync>() {}
    shareable::<(PinnedBuffer<u8>, ManagedBuffer<u8>, ReadGuard<u8>, WriteGuard<u8>, Graph)>();

    let (streams, data) = ([stream(), stream()], (0..LEN as u32).collect::<Vec<_>>());
    let make = || Ok::<_, Error>((streams[0].zeros(LEN)?, device().pinned(LEN)?, device().managed(LEN)?));
    for (from, to) in (0..9).map(|pair| (pair / 3, pair % 3)) {
        let (mut a, mut b) = (make()?, make()?);
        let source = &mut [a.0.as_view_mut(), a.1.as_view_mut(), a.2.as_view_mut()][from];
        let destination = &mut [b.0.as_view_mut(), b.1.as_view_mut(), b.2.as_view_mut()][to];
        streams[0].copy(&streams[0].upload(&data)?, source)?;
        streams[1].copy(source, destination)?;
        streams[0].fill(source, 0)?;
        assert!(streams[0].download(destination)? == data, "from kind {from} to {to}");
    }
    Ok(())
}

#[test]
fn a_copy_between_pinned_buffers_larger_than_its_staging_memory_is_whole() -> Result<()> {
    let data = (0..=250u8).collect::<Vec<_>>().repeat(70_000);
    let (mut source, mut destination) = (device().pinned(data.len())?, device().pinned(data.len())?);
    source.write(..)?.copy_from_slice(&data);
    stream().copy(&source, &mut destination)?;
    assert!(*destination.read(..)? == data);
    Ok(())
}
