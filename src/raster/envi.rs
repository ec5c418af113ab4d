//! What an ENVI header says about its cube, or about the GeoTIFF beside it.

use std::collections::HashMap;

use gdal::{Dataset, Metadata};

use super::vsi::Bytes;
use super::{Address, BandFacts};
use crate::band::{Description, Quantity};
use crate::error::Result;

/// A header of 4,096 bands with long names stays well under this.
const LONGEST_HEADER: u64 = 16 << 20;

/// The fields of a header, by their names in lower case. Lists are without their braces.
pub struct EnviHeader {
    fields: HashMap<String, String>,
}

impl EnviHeader {
    fn parse(text: &str) -> Self {
        let mut fields = HashMap::new();
        let mut lines = text.split(['\n', '\r']).filter(|line| !line.trim_start().starts_with(';'));
        while let Some(line) = lines.next() {
            let Some((name, value)) = line.split_once('=') else { continue };
            let mut value = value.trim().to_owned();
            let mut is_open = value.starts_with('{') && !value.contains('}');
            while is_open && let Some(more) = lines.next() {
                value.push_str(more);
                is_open = !more.contains('}');
            }
            let name = name.trim().to_lowercase().replace('_', " ");
            fields.insert(name, value.trim().trim_matches(['{', '}']).trim().to_owned());
        }
        Self { fields }
    }

    pub fn read(header: Address) -> Result<Self> {
        let bytes = Bytes::new(header);
        let text = bytes.read_vec(0, bytes.length()?.min(LONGEST_HEADER) as usize)?;
        Ok(Self::parse(&String::from_utf8_lossy(&text)))
    }

    /// The header among the `files` of an ENVI cube. GDAL's own copy of it can be a stale one from an `.aux.xml`.
    pub fn of_cube(cube: &Address, files: &[String]) -> Result<Self> {
        let header = files.iter().find(|file| file.to_ascii_lowercase().ends_with(".hdr"));
        Self::read(cube.side_file(header.ok_or_else(|| cube.error("it has no header"))?))
    }

    /// The header that ENVI writes beside a raster of another format, or else the copy in the raster's own tags.
    pub fn of_other_format(raster: &Address, dataset: &Dataset) -> Option<Self> {
        let (width, height) = dataset.raster_size();
        let sizes = [("samples", width), ("lines", height), ("bands", dataset.raster_count())];
        let has_same_size = |header: &Self| sizes.iter().all(|&(name, size)| header.number(name) == Some(size as f64));
        let candidates = [raster.with_suffix(".hdr"), raster.with_extension("hdr"), raster.with_extension("HDR")];
        let headers = candidates.into_iter().filter(|header| !header.is_remote());
        let beside = headers.filter_map(|header| Self::read(header).ok()).find(has_same_size);
        if let Some(mut header) = beside {
            // Otherwise it belongs to a cube that the raster was made from, perhaps in other units.
            if !header.text("file type").to_ascii_uppercase().contains("TIFF") {
                header.fields.remove("reflectance scale factor");
                header.fields.remove("data ignore value");
            }
            return Some(header);
        }
        Some(Self::parse(&dataset.metadata_domain("ENVI")?.join("\n")))
    }

    /// Empty where there is no such field.
    pub fn text(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.text(name).parse().ok()
    }

    /// A list's items, if it has one for each band.
    pub fn list(&self, name: &str, bands: usize) -> Vec<&str> {
        let items: Vec<&str> = self.text(name).trim_end_matches(',').split(',').map(str::trim).collect();
        if items.len() == bands { items } else { Vec::new() }
    }

    fn numbers(&self, name: &str, bands: usize) -> Vec<f64> {
        let numbers: Option<Vec<f64>> = self.list(name, bands).iter().map(|item| item.parse().ok()).collect();
        numbers.unwrap_or_default()
    }

    pub fn is_gzipped(&self) -> bool {
        self.number("file compression").is_some_and(|compression| compression != 0.0)
    }

    /// Adds what the header says to what is known of the bands.
    pub fn describe(&self, bands: &mut [BandFacts]) {
        let names = self.list("band names", bands.len());
        let widths = self.numbers("fwhm", bands.len());
        let mut centres = self.numbers("wavelength", bands.len());
        if centres.iter().zip(1..).all(|(&centre, number)| centre == f64::from(number)) {
            centres.clear(); // only the bands' numbers
        }
        for (band, flag) in bands.iter_mut().zip(self.text("bbl").split(',')) {
            band.bad |= flag.trim().parse() == Ok(0.0);
        }
        for (index, band) in bands.iter_mut().enumerate() {
            let spectral =
                |&centre| Description::spectral(centre, widths.get(index).copied(), self.text("wavelength units"));
            let mut declared = centres.get(index).map(spectral).unwrap_or_default();
            declared.time = super::time::iso_time(self.text("acquisition time"));
            if let Some(factor) =
                self.number("reflectance scale factor").filter(|&factor| factor.is_normal() && factor > 0.0)
            {
                declared.quantity = Some(Quantity::SurfaceReflectance);
                // A gain in the tags has already made that division.
                declared.gain = Some(if band.units.scale < 1.0 { 1.0 } else { factor.recip() });
            }
            band.declared = std::mem::take(&mut band.declared).or(declared.credited_to("ENVI header"));
            band.no_data = band.no_data.or(self.number("data ignore value"));
            if let Some(name) = names.get(index).filter(|_| band.description.is_empty()) {
                band.description = (*name).into();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::raster::fuzz::damaged_copies;

    const HEADER: &str = "ENVI\r\ndescription = {a = b,\n c}\n; bands = 9\nBands   = 2\nwavelength units = Micrometers\n\
        wavelength = {\n 0.5,\n 1.5 }\nfwhm = {0.25, 0.125}\nbbl = {1, 0}\nreflectance scale factor = 10000\n\
        acquisition time = 2020-06-01T18:00:05.25Z\nband names = {é, two}\n";

    fn described(text: &str) -> Vec<BandFacts> {
        let mut bands = vec![BandFacts::plain(crate::SampleType::I16); 2];
        EnviHeader::parse(text).describe(&mut bands);
        bands
    }

    #[test]
    fn lists_span_lines_and_comments_are_passed_over() {
        assert_eq!(EnviHeader::parse(HEADER).number("bands"), Some(2.0));
        let band = described(HEADER).remove(1);
        assert_eq!((band.description.as_str(), band.bad), ("two", true));
        assert_eq!((band.declared.wavelength, band.declared.fwhm), (Some(1500.0), Some(125.0)));
        assert_eq!((band.declared.gain, band.declared.time.as_deref()), (Some(1e-4), Some("2020-06-01T18:00:05Z")));
    }

    #[test]
    fn a_damaged_header_gives_no_impossible_wavelength() {
        for copy in damaged_copies(HEADER.as_bytes()) {
            let bands = described(&String::from_utf8_lossy(&copy));
            assert!(bands.iter().filter_map(|band| band.declared.wavelength).all(|length| length > 0.0));
        }
    }
}
