//! The `filter` program, against the CPU on every kind of pixel, and on bad input.

use std::fs;
use std::io::Cursor;
use std::process::Output;

use image::codecs::{jpeg::JpegEncoder, png::PngDecoder, png::PngEncoder};
use image::{ColorType, DynamicImage, ImageDecoder, ImageEncoder, ImageFormat};

use crate::{example, failed, succeeded};

const OLD: &[u8] = b"precious";

/// Runs in a folder that holds `input` as `in`, and an old `out.png`. Gives that file as it is afterwards.
fn run(input: &[u8], arguments: &[&str]) -> (Output, Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in"), input).unwrap();
    fs::write(folder.path().join("out.png"), OLD).unwrap();
    let output = example("filter").current_dir(&folder).args(arguments).output().unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2, "a file was left behind");
    (output, fs::read(folder.path().join("out.png")).unwrap())
}

fn filtered(input: &[u8], filter: &str, sigma: &str) -> DynamicImage {
    let (output, png) = run(input, &[filter, "in", "out.png", "--sigma", sigma]);
    succeeded(output);
    image::load_from_memory_with_format(&png, ImageFormat::Png).unwrap()
}

#[track_caller]
fn refused(input: &[u8], arguments: &[&str], cause: &str) {
    let (output, png) = run(input, arguments);
    let message = failed(output);
    assert!(message.contains(cause), "{message}");
    assert_eq!(png, OLD);
}

fn noise(width: u32, height: u32, colour: ColorType) -> Vec<u8> {
    let mut samples = vec![0; (width * height) as usize * usize::from(colour.bytes_per_pixel())];
    fastrand::Rng::with_seed(8).fill(&mut samples);
    samples
}

fn png(samples: &[u8], width: u32, height: u32, colour: ColorType) -> Vec<u8> {
    let mut file = Vec::new();
    PngEncoder::new(&mut file).write_image(samples, width, height, colour.into()).unwrap();
    file
}

/// Noise of 24 by 16 pixels, with an EXIF orientation.
fn jpeg(orientation: u8) -> Vec<u8> {
    let exif = [b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0", &[orientation][..], &[0; 7]].concat();
    let mut file = Vec::new();
    let mut encoder = JpegEncoder::new(&mut file);
    encoder.set_exif_metadata(exif).unwrap();
    encoder.write_image(&noise(24, 16, ColorType::Rgb8), 24, 16, ColorType::Rgb8.into()).unwrap();
    file
}

/// The premultiplied red, green, blue and alpha at a point, blurred in two dimensions at once.
fn blurred(image: &image::Rgba32FImage, x: i64, y: i64, sigma: f64) -> [f64; 4] {
    let clamp = |index: i64, len: u32| index.clamp(0, i64::from(len) - 1);
    let (x, y, radius) = (clamp(x, image.width()), clamp(y, image.height()), (3.0 * sigma).ceil() as i64);
    let (mut sums, mut total) = ([0.0; 4], 0.0);
    for (dx, dy) in (-radius..=radius).flat_map(|dx| (-radius..=radius).map(move |dy| (dx, dy))) {
        let weight = (-((dx * dx + dy * dy) as f64) / (2.0 * sigma * sigma)).exp();
        let near = (clamp(x + dx, image.width()) as u32, clamp(y + dy, image.height()) as u32);
        let [r, g, b, a] = image[near].0.map(f64::from);
        sums.iter_mut().zip([r * a, g * a, b * a, a]).for_each(|(sum, value)| *sum += weight * value);
        total += weight;
    }
    sums.map(|sum| sum / total)
}

fn edge(image: &image::Rgba32FImage, x: i64, y: i64, sigma: f64) -> f64 {
    let (mut across, mut down) = ([0.0; 4], [0.0; 4]);
    for (dx, dy) in (-1..=1i64).flat_map(|dx| (-1..=1i64).map(move |dy| (dx, dy))) {
        for (channel, value) in blurred(image, x + dx, y + dy, sigma).into_iter().enumerate() {
            across[channel] += (dx * (2 - dy.abs())) as f64 * value;
            down[channel] += (dy * (2 - dx.abs())) as f64 * value;
        }
    }
    (0..4).map(|channel| across[channel].hypot(down[channel]) / 4.0).fold(0.0, f64::max).min(1.0)
}

/// Checks both filters on `file`, whose blur must have the `colour` type.
fn matches_the_cpu(file: &[u8], colour: ColorType) {
    let input = image::load_from_memory(file).unwrap().into_rgba32f();
    let (blur, edges) = (filtered(file, "blur", "1.2"), filtered(file, "edges", "0.5"));
    let deep = colour.bytes_per_pixel() > colour.channel_count();
    assert_eq!((blur.color(), edges.color()), (colour, if deep { ColorType::L16 } else { ColorType::L8 }));
    let (blur, edges) = (blur.into_rgba32f(), edges.into_rgba32f());
    assert_eq!([blur.dimensions(), edges.dimensions()], [input.dimensions(); 2]);
    let close =
        |found: f32, expected: f64| (f64::from(found) - expected).abs() < 0.6 / if deep { 65535.0 } else { 255.0 };
    for (x, y, pixel) in blur.enumerate_pixels() {
        let [r, g, b, a] = blurred(&input, x.into(), y.into(), 1.2);
        let expected = [r / a, g / a, b / a, a];
        assert!((0..4).all(|i| close(pixel[i], expected[i])), "{colour:?} at {x}, {y}: {pixel:?}, not {expected:?}");
        assert!(close(edges[(x, y)][0], edge(&input, x.into(), y.into(), 0.5)), "{colour:?}: the edge at {x}, {y}");
    }
}

#[test]
fn every_depth_and_set_of_channels_is_kept() {
    use ColorType::*;
    for colour in [L8, La8, Rgb8, Rgba8, L16, La16, Rgb16, Rgba16] {
        matches_the_cpu(&png(&noise(13, 7, colour), 13, 7, colour), colour);
    }
}

#[test]
fn an_image_may_be_one_pixel_wide_or_high() {
    for (width, height) in [(1, 1), (1, 9), (9, 1)] {
        matches_the_cpu(&png(&noise(width, height, ColorType::Rgb8), width, height, ColorType::Rgb8), ColorType::Rgb8);
    }
}

#[test]
fn a_palette_is_expanded_and_its_invisible_colour_does_not_spread() {
    // Four pixels at one bit each: two of opaque red, then two of transparent green.
    let file = include_bytes!("palette.png");
    matches_the_cpu(file, ColorType::Rgba8);
    assert!(filtered(file, "blur", "1").into_rgba8().pixels().all(|pixel| pixel.0[..3] == [255, 0, 0]));
}

#[test]
fn a_jpeg_is_turned_upright() {
    matches_the_cpu(&jpeg(1), ColorType::Rgb8);
    let stored = image::load_from_memory(&jpeg(1)).unwrap();
    assert_eq!(filtered(&jpeg(6), "blur", "0"), stored.rotate90());
    assert_eq!(filtered(&jpeg(2), "blur", "0"), stored.fliph());
}

#[test]
fn a_blur_keeps_the_colour_profile() {
    let (profile, mut file) = ([&[0; 16][..], b"RGB ", &[7; 120]].concat(), Vec::new());
    let mut encoder = PngEncoder::new(&mut file);
    encoder.set_icc_profile(profile.clone()).unwrap();
    encoder.write_image(&[1, 2, 3], 1, 1, ColorType::Rgb8.into()).unwrap();
    let (_, png) = run(&file, &["blur", "in", "out.png"]);
    assert_eq!(PngDecoder::new(Cursor::new(png)).unwrap().icc_profile().unwrap(), Some(profile));
}

#[test]
fn a_bad_file_is_named_with_the_cause() {
    let bad = |input: &[u8], cause: &str| refused(input, &["blur", "in", "out.png"], &format!("read \"in\": {cause}"));
    bad(b"", "the file is empty");
    bad(b"a shopping list", "it is not a PNG or JPEG");
    bad(b"GIF89a", "its format is Gif");
    let (mut png, mut jpeg) = (png(&noise(24, 16, ColorType::Rgb8), 24, 16, ColorType::Rgb8), jpeg(1));
    for file in [&png, &jpeg] {
        for len in (9..file.len() - 30).step_by(53).chain([file.len() - 30]) {
            bad(&file[..len], "the image is damaged, cut short");
        }
    }
    png[100] ^= 1;
    bad(&png, "the image is damaged");
    let frame = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    jpeg[frame + 5..frame + 9].fill(0xf0);
    bad(&jpeg, "61680 x 61680 is over the limit");
}

#[test]
fn a_bad_argument_is_named() {
    for (arguments, cause) in [
        (&["blur", "in"][..], "usage: filter"),
        (&["sharpen", "in", "out.png"], "no filter \"sharpen\""),
        (&["blur", "in", "out.png", "--sigma", "NaN"], "--sigma is \"NaN\""),
        (&["blur", "in", "out.png", "--sigma=-1"], "from 0 to 100"),
        (&["blur", "in", "out.png", "--radius", "2"], "--radius"),
        (&["blur", "absent", "out.png"], "cannot read \"absent\""),
        (&["blur", ".", "out.png"], "cannot read \".\""),
        (&["blur", "in", "out.jpg"], "must end in .png"),
        (&["blur", "in", "absent/out.png"], "cannot write \"absent/out.png\""),
    ] {
        refused(&jpeg(1), arguments, cause);
    }
    assert!(succeeded(run(b"", &["--help"]).0).starts_with("usage:"));
}
