//! Buffers, views, copies and fills, and the errors that they give.

use std::fmt::Debug;

use warpsmith::{AsView, AsViewMut, Device, Element, Error, Result, Stream};

fn stream() -> Result<Stream> {
    Ok(Device::auto()?.default_stream())
}

#[test]
fn what_goes_up_comes_back() -> Result<()> {
    let stream = stream()?;
    assert_eq!(stream.download(&stream.upload(b"hello")?)?, b"hello");
    let numbers: Vec<u64> = (0..300_000).map(|i| i * i).collect();
    assert_eq!(stream.download(&stream.upload(&numbers)?)?, numbers);
    Ok(())
}

#[test]
fn reused_memory_is_zeroed() -> Result<()> {
    let stream = stream()?;
    for _ in 0..3 {
        drop(stream.upload(&[u32::MAX; 1000])?);
        assert_eq!(stream.download(&stream.zeros::<u32>(1000)?)?, [0; 1000]);
    }
    Ok(())
}

#[test]
fn empty_buffers_work_everywhere() -> Result<()> {
    let stream = stream()?;
    let (source, mut destination) = (stream.upload::<f32>(&[])?, stream.zeros::<f32>(0)?);
    stream.fill(&mut destination, 1.0)?;
    stream.copy(&source, &mut destination)?;
    stream.upload_into(&[], &mut destination)?;
    stream.download_into(&destination, &mut [])?;
    assert!(destination.is_empty() && stream.download(&destination)?.is_empty());
    Ok(())
}

#[test]
fn views_touch_only_their_range() -> Result<()> {
    let stream = stream()?;
    let mut buffer = stream.upload(&[0i16, 1, 2, 3, 4, 5, 6, 7])?;
    assert_eq!(stream.download(&buffer.slice(2..).slice(1..=2))?, [3, 4]);
    stream.upload_into(&[-1, -2], &mut buffer.slice_mut(1..3))?;
    let (low, mut high) = buffer.split_at_mut(5);
    stream.copy(&low.slice(..2), &mut high.slice_mut(1..))?;
    let mut all = [9; 8];
    stream.download_into(&buffer, &mut all)?;
    assert_eq!(all, [0, -1, -2, 3, 4, 5, 0, -1]);
    Ok(())
}

#[test]
fn fill_sets_every_width_at_every_offset() -> Result<()> {
    fn check<T: Element + Default + PartialEq + Debug>(stream: &Stream, value: T) -> Result<()> {
        for range in [0..1, 1..3, 3..70, 0..71] {
            let (mut buffer, mut expected) = (stream.zeros::<T>(71)?, [T::default(); 71]);
            stream.fill(&mut buffer.slice_mut(range.clone()), value)?;
            expected[range].fill(value);
            assert_eq!(stream.download(&buffer)?, expected);
        }
        Ok(())
    }
    let stream = stream()?;
    check(&stream, 0xa5u8)?;
    check(&stream, -2i16)?;
    check(&stream, 1.5f32)?;
    check(&stream, u64::MAX)?;
    check(&stream, -0.1f64)
}

#[test]
fn a_length_mismatch_changes_nothing() -> Result<()> {
    let stream = stream()?;
    let (short, mut long, mut host) = (stream.upload(&[1u8, 2])?, stream.upload(&[7u8; 3])?, [9; 3]);
    for result in [
        stream.copy(&short, &mut long),
        stream.upload_into(&[1, 2], &mut long),
        stream.download_into(&short, &mut host),
    ] {
        assert!(matches!(result, Err(Error::LengthMismatch { source: 2, destination: 3, .. })), "{result:?}");
    }
    assert_eq!((stream.download(&long)?, host), (vec![7; 3], [9; 3]));
    Ok(())
}

#[test]
fn a_range_that_does_not_fit_is_an_error_where_it_is_used() -> Result<()> {
    let stream = stream()?;
    let mut buffer = stream.upload(&[1u32, 2, 3])?;
    let error = stream.download(&buffer.slice(1..4).slice(..0)).unwrap_err();
    assert!(matches!(error, Error::InvalidRange { start: 1, end: 4, len: 3, .. }), "{error}");
    let (start, end) = (2, 1);
    for result in [
        stream.fill(&mut buffer.slice_mut(start..end), 0),
        stream.fill(&mut buffer.slice_mut(..=usize::MAX), 0),
        stream.fill(&mut buffer.split_at_mut(4).0, 0),
        stream.fill(&mut buffer.split_at_mut(4).1, 0),
    ] {
        assert!(matches!(result, Err(Error::InvalidRange { .. })), "{result:?}");
    }
    assert_eq!(stream.download(&buffer)?, [1, 2, 3]);
    Ok(())
}

#[test]
fn impossible_sizes_are_errors_that_leave_the_device_intact() -> Result<()> {
    let stream = stream()?;
    let kept = stream.upload(&[5u8])?;
    assert!(matches!(stream.zeros::<u64>(usize::MAX / 4), Err(Error::SizeOverflow { .. })));
    assert!(matches!(stream.zeros::<u8>(usize::MAX), Err(Error::SizeOverflow { .. })));
    for bytes in [isize::MAX as usize, stream.device().info().memory + 1] {
        assert!(matches!(stream.zeros::<u8>(bytes), Err(Error::OutOfMemory { .. })));
    }
    assert_eq!(stream.download(&kept)?, [5]);
    Ok(())
}

#[test]
fn another_devices_buffers_and_events_are_refused() -> Result<()> {
    let (here, there) = (stream()?, Device::simulator().default_stream());
    let (also_theirs, mut theirs) = (there.zeros::<u8>(1)?, there.zeros::<u8>(1)?);
    for result in [
        here.copy(&also_theirs, &mut theirs),
        here.fill(&mut theirs, 1),
        here.download(&theirs).map(drop),
        here.wait(&there.record()?),
        here.record()?.elapsed_since(&there.record()?).map(drop),
    ] {
        let error = result.unwrap_err();
        assert!(matches!(error, Error::WrongDevice { .. }), "{error}");
        assert_eq!(format!("{error:?}"), error.to_string());
    }
    Ok(())
}
