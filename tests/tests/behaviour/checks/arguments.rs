//! Proofs from the entries of array arguments, and from float arguments.

use warpsmith::Result;
use warpsmith::prelude::*;
use warpsmith_tests::stream;

// ANCHOR: permute
#[kernel]
fn permute(from: &[u32], to: &mut [u32], shape: [usize; 3], strides: [usize; 3]) {
    for i in grid_stride(to.len()) {
        let (mut rest, mut at) = (i, 0);
        for axis in (0..3).rev() {
            at += rest % shape[axis] * strides[axis];
            rest /= shape[axis];
        }
        to[i] = from[at];
    }
}
// ANCHOR_END: permute

#[test]
fn a_loop_over_the_axes_of_arguments_is_proven_and_narrow() -> Result<()> {
    let stream = stream();
    let (from, mut to) = (stream.upload(&Vec::from_iter(0..24))?, stream.zeros(24)?);
    let plan = permute(&from, &mut to, [4, 2, 3], [1, 12, 4]).plan(1, 8)?;
    let source = plan.cuda_source();
    assert_eq!(plan.kept_checks(), []);
    assert!(source.contains("(i32)shape.value[2]") && !source.contains("const u64"), "{source}");
    stream.launch(1, 8, permute(&from, &mut to, [4, 2, 3], [1, 12, 4]))?;
    assert_eq!(stream.download(&to)?, Vec::from_iter((0..24).map(|i| i / 6 + i / 3 % 2 * 12 + i % 3 * 4)));

    // Two copies of the check of the divisor stay, and are listed as one.
    let kept = permute(&from, &mut to, [0, 0, 3], [1, 12, 4]).plan(1, 8)?.kept_checks().to_vec();
    assert!(matches!(&kept[..], [only] if only.to_string().contains("divisor")), "{kept:?}");
    stream.launch(1, 8, permute(&from, &mut to, [4, 2, 3], [1, 13, 4]))?;
    assert!(stream.synchronize().unwrap_err().to_string().contains("the index is 24"));
    Ok(())
}

#[test]
fn an_export_takes_its_arrays_whole() -> Result<()> {
    let stream = Device::simulator().default_stream();
    let export = permute(&stream.zeros(0)?, &mut stream.zeros(0)?, [0; 3], [0; 3]).export(8)?;
    let bytes = Vec::from_iter(export.parameters().iter().map(|parameter| parameter.bytes));
    assert_eq!(bytes, [8, 8, 8, 8, 24, 24, 16]);
    Ok(())
}

#[derive(Clone, Copy, DeviceType)]
struct Stop {
    shift: i8,
    places: [i64; 2],
    weight: f32,
}

#[kernel]
fn stops(a: &[f32], out: &mut f32, stops: [Stop; 2]) {
    for stop in &stops {
        *out += a[(stop.places[1] + stop.shift as i64) as usize] * stop.weight;
    }
}

#[test]
fn the_fields_of_an_argument_are_known_at_any_depth() -> Result<()> {
    let stream = stream();
    let (a, mut out) = (stream.upload(&[1.0, 10.0, 100.0])?, stream.zeros(1)?);
    let given = [Stop { shift: -7, places: [99, 9], weight: 2.0 }, Stop { shift: 4, places: [99, -3], weight: 3.0 }];
    assert_eq!(stops(&a, &mut out, given).plan(1, 1)?.kept_checks(), []);
    stream.launch(1, 1, stops(&a, &mut out, given))?;
    assert_eq!(stream.download(&out)?, [230.0]);
    Ok(())
}

#[test]
fn a_short_copy_of_an_argument_is_still_read_in_place() -> Result<()> {
    #[kernel]
    fn look_up(out: &mut [u32], table: [u32; 24]) {
        let copy = table;
        out[thread_idx().x] = copy[thread_idx().x];
    }
    let mut out = Device::simulator().default_stream().zeros(24)?;
    let source = look_up(&mut out, [0; 24]).plan(1, 24)?.cuda_source();
    assert!(!source.contains("[24];") && !source.contains("table.value[23]"), "{source}");
    Ok(())
}

#[kernel]
fn resample(a: &[f32], out: &mut [f32], step: f32) {
    let i = thread_idx().x;
    out[i] = a[(i as f32 * step + 1.0) as usize];
}

#[kernel(fast_math)]
fn resample_fast(a: &[f32], out: &mut [f32], step: f32) {
    let i = thread_idx().x;
    out[i] = a[(i as f32 * step + 1.0) as usize];
}

#[test]
fn a_verdict_follows_a_float_argument() -> Result<()> {
    let stream = stream();
    let (a, mut out) = (stream.upload(&[0.0, 1.0, 2.0, 3.0, 4.0])?, stream.zeros(5)?);
    for step in [0.5, 1.0f32.next_down(), 1.0, -9.0, 0.75, f32::INFINITY, 0.0, 1e30] {
        let places = [0, 1, 2, 3, 4].map(|i| (i as f32 * step + 1.0) as usize);
        let fits = places.iter().all(|&place| place < 5);
        assert_eq!(resample(&a, &mut out, step).plan(1, 5)?.kept_checks().is_empty(), fits, "{step}");
        stream.launch(1, 5, resample(&a, &mut out, step))?;
        assert_eq!(stream.download(&out).ok(), fits.then(|| places.map(|place| place as f32).to_vec()), "{step}");
    }
    Ok(())
}

#[kernel(fma)]
fn look_up_fused(x: f32, y: &f32, table: &[f32], out: &mut f32) {
    let product = x * *y;
    if (1000.0..=1001.0).contains(&product) {
        *out = table[((product - 1000.0) * 65_535.0) as usize];
    }
}

#[test]
fn a_comparison_does_not_bound_the_exact_product_that_a_fused_sum_takes() -> Result<()> {
    let stream = Device::simulator().default_stream();
    let (y, mut out) = (stream.zeros(1)?, stream.zeros(1)?);
    for (len, kept) in [(65_536, 1), (65_600, 0)] {
        assert_eq!(look_up_fused(3.0, &y, &stream.zeros(len)?, &mut out).plan(1, 1)?.kept_checks().len(), kept);
    }
    Ok(())
}

#[test]
fn a_proof_leaves_room_for_fused_operations() -> Result<()> {
    let stream = Device::simulator().default_stream();
    let (a, mut out) = (stream.zeros(5)?, stream.zeros(5)?);
    // The last place is one float short of 5.
    let step = (5.0f32.next_down() - 1.0) / 4.0;
    assert_eq!(resample(&a, &mut out, step).plan(1, 5)?.kept_checks(), []);
    assert_eq!(resample_fast(&a, &mut out, step).plan(1, 5)?.kept_checks().len(), 1);
    assert_eq!(resample_fast(&a, &mut out, 0.999).plan(1, 5)?.kept_checks(), []);
    Ok(())
}
