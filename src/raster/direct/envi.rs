//! What an ENVI header says about its cube.

use gdal::{Dataset, GdalOpenFlags, Metadata};

use super::raw::{Interleave, Raw};
use crate::error::Result;
use crate::raster::open::open_with;
use crate::raster::vsi::Bytes;
use crate::raster::{Address, Raster};

pub struct Header {
    pub good_bands: Vec<bool>,
    offset: u64,
    interleave: String,
    swapped: bool,
    gzipped: bool,
    /// Whether there are extra bytes around each line.
    framed: bool,
}

impl Header {
    pub fn read(address: &Address, dataset: &Dataset, has_side_notes: bool) -> Result<Self> {
        if has_side_notes {
            // An .aux.xml holds a copy of the header from before the user's last edit.
            let bare = open_with(address, GdalOpenFlags::GDAL_OF_READONLY, &[c"GDAL_PAM_ENABLED=NO"])?;
            return Self::read(address, &bare, false);
        }
        let item = |key| dataset.metadata_item(key, "ENVI");
        let number = |key| item(key).and_then(|text| text.trim().parse::<u64>().ok());
        let flags = item("bbl").unwrap_or_default();
        Ok(Self {
            good_bands: flags
                .split(['{', ',', '}'])
                .filter_map(|flag| flag.trim().parse::<f64>().ok())
                .map(|flag| flag != 0.0)
                .collect(),
            offset: number("header_offset").unwrap_or(0),
            interleave: dataset.metadata_item("INTERLEAVE", "IMAGE_STRUCTURE").unwrap_or_default(),
            swapped: number("byte_order").is_some_and(|order| (order != 0) != cfg!(target_endian = "big")),
            gzipped: number("file_compression").is_some_and(|compression| compression != 0),
            framed: item("major_frame_offsets").is_some() || item("minor_frame_offsets").is_some(),
        })
    }

    pub fn is_gzipped(&self) -> bool {
        self.gzipped
    }

    pub fn locate(&self, raster: &Raster) -> Result<Option<Raw>> {
        let Some(sample_type) = raster.bands.first().and_then(|band| band.sample_type) else { return Ok(None) };
        let bytes = Bytes::new(if self.gzipped { raster.address.through("/vsigzip/") } else { raster.address.clone() });
        let (bands, band_bytes) =
            (raster.bands.len(), (raster.grid.window().pixels() as u64).saturating_mul(sample_type.size() as u64));
        bytes.require_length(band_bytes.saturating_mul(bands as u64).saturating_add(self.offset))?;
        let interleave = match self.interleave.as_str() {
            _ if self.framed => return Ok(None),
            "LINE" => Interleave::Line(self.offset),
            "PIXEL" => Interleave::Pixel(self.offset),
            _ => Interleave::Band((0..bands as u64).map(|band| self.offset + band * band_bytes).collect()),
        };
        Ok(Some(Raw {
            bytes,
            width: raster.grid.width,
            bands,
            sample_size: sample_type.size(),
            swapped: self.swapped,
            interleave,
        }))
    }
}
