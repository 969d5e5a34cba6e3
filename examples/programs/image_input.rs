//! Reading a user's PNG or JPEG, for `filter`. The file's content gives its format, whatever its name.

use std::error::Error;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::options::DecoderOptions;

const MOST_BYTES: u64 = 1 << 30;
const MOST_PIXELS: u64 = 1 << 27;

/// An upright image of 8 or 16 bits, and its ICC colour profile.
type Picture = (DynamicImage, Option<Vec<u8>>);

pub fn read(path: &Path) -> Result<Picture, String> {
    let cannot_read = |error: Box<dyn Error>| format!("cannot read {path:?}: {error}");
    let (format, bytes) = load(path).map_err(cannot_read)?;
    decode(format, &bytes).map_err(cannot_read)
}

fn load(path: &Path) -> Result<(ImageFormat, Vec<u8>), Box<dyn Error>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    (&file).take(32).read_to_end(&mut bytes)?;
    let format = match image::guess_format(&bytes) {
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) => format,
        Ok(other) => return Err(format!("its format is {other:?}; convert it to PNG or JPEG").into()),
        Err(_) if bytes.is_empty() => return Err("the file is empty".into()),
        Err(_) => return Err("it is not a PNG or JPEG image".into()),
    };
    // A pipe has no length to ask for, so the reading is bounded too.
    if file.metadata()?.len() > MOST_BYTES || file.take(MOST_BYTES).read_to_end(&mut bytes)? as u64 == MOST_BYTES {
        return Err("the file is over 1 GiB; scale the image down".into());
    }
    Ok((format, bytes))
}

fn decode(format: ImageFormat, bytes: &[u8]) -> Result<Picture, Box<dyn Error>> {
    let broken = |error: &dyn Error| format!("the image is damaged, cut short or of an unsupported kind ({error})");
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder().map_err(|e| broken(&e))?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MOST_PIXELS {
        return Err(format!("{width} x {height} is over the limit of {MOST_PIXELS} pixels; scale it down").into());
    }
    if format == ImageFormat::Jpeg {
        // `image` fills in what a JPEG lacks with grey, and says nothing. Its decoder can be asked to object.
        let strict = DecoderOptions::default().set_strict_mode(true).set_max_width(1 << 16).set_max_height(1 << 16);
        JpegDecoder::new_with_options(Cursor::new(bytes), strict).decode().map_err(|e| broken(&e))?;
    }
    // Damaged metadata is no reason to refuse sound pixels.
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let profile = decoder.icc_profile().ok().flatten();
    let mut image = DynamicImage::from_decoder(decoder).map_err(|e| broken(&e))?;
    image.apply_orientation(orientation);
    // A CMYK image has become RGB, which its profile no longer describes.
    let space: &[u8] = if image.color().has_color() { b"RGB " } else { b"GRAY" };
    Ok((image, profile.filter(|profile| profile.get(16..20) == Some(space))))
}
