//! Where the samples of an ENVI cube lie, and whether its file has the length that its header describes.

use super::raw::{Interleave, Raw};
use crate::error::Result;
use crate::raster::Raster;
use crate::raster::vsi::Bytes;

/// Writers pad a file to a whole block, or add a short trailer.
const LONGEST_TRAILER: u64 = 4096;

/// `None` for a layout that is left to GDAL.
pub fn locate_envi(raster: &Raster) -> Result<Option<Raw>> {
    let Some(header) = &raster.envi else { return Ok(None) };
    let Some(sample_type) = raster.bands.first().and_then(|band| band.sample_type) else { return Ok(None) };
    let address = if header.is_gzipped() { raster.address.through("/vsigzip/") } else { raster.address.clone() };
    let bytes = Bytes::new(address);
    let bands = raster.bands.len();
    let offset = header.number("header offset").unwrap_or(0.0) as u64;
    let band_bytes = (raster.grid.window().pixels() as u64).saturating_mul(sample_type.size() as u64);
    let described = band_bytes.saturating_mul(bands as u64).saturating_add(offset);
    bytes.require_length(described)?;

    let has_bytes_around_lines =
        ["major frame offsets", "minor frame offsets"].iter().any(|name| !header.text(name).is_empty());
    if has_bytes_around_lines {
        return Ok(None);
    }
    let length = bytes.length()?;
    if is_more_than_a_trailer(length - described, band_bytes, raster) {
        return Err(raster.address.error(format!(
            "the file has {length} bytes, and its header describes only {described}; \
             check the header's samples, lines, bands, data type and header offset"
        )));
    }
    let interleave = match header.text("interleave").to_ascii_lowercase().get(..3) {
        Some("bil") => Interleave::Line(offset),
        Some("bip") => Interleave::Pixel(offset),
        _ => Interleave::Band((0..bands as u64).map(|band| offset + band * band_bytes).collect()),
    };
    let swapped = header.number("byte order").is_some_and(|order| (order != 0.0) != cfg!(target_endian = "big"));
    Ok(Some(Raw { bytes, width: raster.grid.width, bands, sample_size: sample_type.size(), swapped, interleave }))
}

/// Whether the `spare` bytes show that the header has a size or the type wrong, which would scramble the cube.
fn is_more_than_a_trailer(spare: u64, band_bytes: u64, raster: &Raster) -> bool {
    let cube_bytes = band_bytes * raster.bands.len() as u64;
    let column_bytes = cube_bytes / raster.grid.width as u64;
    let row_bytes = cube_bytes / raster.grid.height as u64;
    let is_whole_slices = [band_bytes, column_bytes, row_bytes].iter().any(|&slice| spare.is_multiple_of(slice));
    spare > 0 && is_whole_slices || spare > LONGEST_TRAILER.max(band_bytes / 2)
}
