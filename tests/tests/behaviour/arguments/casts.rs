//! Reading elements as another type, on the host and in kernels.

use warpsmith::prelude::*;
use warpsmith::{Error, Result};
use warpsmith_tests::{agree, stream};

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
#[repr(C)]
struct Mixed {
    small: [i8; 2],
    middle: u16,
    float: f32,
}

#[derive(Clone, Copy, Debug, DeviceType)]
struct Gapped(u8, u32);

#[test]
fn host_casts_are_views_of_the_same_bytes() -> Result<()> {
    let stream = stream();
    let mut words = stream.upload(&[0x0403_0201u32, 0, 0x3f80_0000])?;
    assert_eq!(stream.download(&words.cast::<u8>().slice(1..4))?, [2, 3, 4]);
    assert_eq!(stream.download(&words.slice(2..).cast::<f32>())?, [1.0]);
    stream.fill(&mut words.cast_mut::<u16>().slice_mut(3..4), 7)?;
    assert_eq!(stream.download(&words.slice(..2).cast::<u64>())?, [0x0007_0000_0403_0201]);

    let reason = |result: Result<()>| match result {
        Err(Error::InvalidView { reason, .. }) => reason,
        other => panic!("{other:?}"),
    };
    assert!(reason(stream.download(&words.cast::<u64>()).map(drop)).contains("12 bytes was cast to elements of 8"));
    assert!(reason(stream.download(&words.cast::<[u8; 0]>()).map(drop)).contains("elements of 0 bytes"));
    assert!(reason(stream.download(&words.slice(1..).cast::<u64>()).map(drop)).contains("aligned to 8 bytes"));
    assert!(reason(stream.download(&stream.zeros::<Gapped>(1)?.cast::<u8>()).map(drop)).contains("padding"));
    assert!(reason(stream.fill(&mut words.slice_mut(..2).cast_mut(), Gapped(0, 0))).contains("padding"));
    Ok(())
}

#[test]
fn bit_casts_agree_with_the_host() {
    agree!((bits: u64 = 0x3fc0_0000_8001_ff7f) -> Mixed { bit_cast(bits) }
        => Mixed { small: [127, -1], middle: 0x8001, float: 1.5 });
    agree!((float: f32 = -2.5, byte: i8 = -3) -> [u32; 8] {
        let mixed = [Mixed { small: [byte, 1], middle: 9, float }; 3];
        let triples = bit_cast::<_, [[u8; 3]; 8]>(mixed);
        let [a, b, c] = bit_cast::<_, [f64; 3]>(triples);
        bit_cast([a, b, c, bit_cast([float, 1.0])])
    });
}

#[test]
fn casts_of_local_and_constant_arrays_agree_with_the_host() {
    const TABLE: [u32; 2] = [0x0100_0302, 5];
    agree!((i: usize = 1, value: f32 = 1.5) -> [u32; 4] {
        let mut floats = [value, 2.0];
        cast_slice_mut::<f32, u16>(&mut floats)[i * 2 + 1] = 0x4040;
        let mut small = [1u32, 1];
        cast_slice_mut::<u32, u8>(&mut small)[i] = 1;
        let byte = cast_slice::<u32, u8>(&TABLE)[i];
        [floats[1] as u32, cast_slice::<f32, u32>(&floats)[0], small[i - 1], [6, 7, 8, 9][byte as usize]]
    } => [3, 0x3fc0_0000, 257, 9]);
}

// ANCHOR: invert
#[kernel]
fn invert(bytes: &mut [u8], start: usize) {
    let words = cast_slice_mut::<u8, u32>(&mut bytes[start..]);
    for i in grid_stride(words.len()) {
        words[i] = !words[i];
    }
}
// ANCHOR_END: invert

#[test]
fn size_and_alignment_are_proven_or_checked() -> Result<()> {
    let stream = stream();
    let mut bytes = stream.zeros::<u8>(12)?;
    assert!(invert(&mut bytes, 4).plan(1, 32)?.kept_checks().is_empty());
    stream.launch(1, 32, invert(&mut bytes, 8))?;
    // This view is not aligned, but the slice that is cast is.
    stream.launch(1, 32, invert(&mut bytes.slice_mut(1..), 3))?;
    assert_eq!(stream.download(&bytes.cast::<u32>())?, [0, !0, 0]);

    let fault = super::fault(&stream, invert(&mut bytes, 1));
    assert!(fault.to_string().contains("a slice of 11 bytes was cast to elements of 4 bytes"), "{fault}");
    for (first, start) in [(0, 2), (2, 0)] {
        let fault = super::fault(&stream, invert(&mut stream.zeros(10)?.slice_mut(first..), start));
        assert!(fault.to_string().contains("aligned to 4 bytes, and it is not"), "{fault}");
    }
    Ok(())
}

#[kernel]
fn pack(out: &mut [u32], share: usize) {
    let (staged, t) = (shared![u32; 8], thread_idx().x);
    cast_slice_mut::<u32, u8>(staged)[t / share] = t as u8;
    sync_threads();
    cast_slice_mut::<u32, u8>(out)[t] = (staged[t / 4] >> (t % 4 * 8)) as u8;
}

#[test]
fn threads_race_only_if_they_share_a_byte() -> Result<()> {
    let stream = stream();
    let mut out = stream.zeros(8)?;
    stream.launch(1, 32, pack(&mut out, 1))?;
    assert_eq!(stream.download(&out.cast::<u8>())?, Vec::from_iter(0..32));

    let simulator = Device::simulator().default_stream();
    simulator.launch(1, 32, pack(&mut simulator.zeros(8)?, 2))?;
    assert_eq!(simulator.synchronize().unwrap_err().fault().map(Fault::kind), Some(FaultKind::DataRace));
    Ok(())
}

#[kernel]
fn overwrite(floats: &mut [f32], a: usize, b: usize) {
    floats[a] = 1.0;
    cast_slice_mut::<f32, u32>(floats)[b] = 2.0f32.to_bits();
    floats[a + 1] = floats[a];
}

#[test]
fn a_write_through_a_cast_is_seen_through_the_original() -> Result<()> {
    let stream = stream();
    let mut floats = stream.zeros(2)?;
    stream.launch(1, 1, overwrite(&mut floats, 0, 0))?;
    assert_eq!(stream.download(&floats)?, [2.0, 2.0]);
    Ok(())
}

#[kernel]
fn expose(items: &[Gapped], out: &mut u8) {
    *out = cast_slice::<Gapped, u8>(items)[0];
}

#[test]
fn a_kernel_cannot_read_padding() -> Result<()> {
    let stream = stream();
    let error = stream.launch(1, 1, expose(&stream.zeros(1)?, &mut stream.zeros(1)?)).unwrap_err();
    assert!(matches!(&error, Error::Unsupported { reason, .. } if reason.contains("padding in `Gapped`")), "{error}");
    Ok(())
}
