//! What the attributes and coordinates of a variable say about its bands.

use std::collections::BTreeMap;

use super::ArrayBand;
use crate::band::{Description, Role};
use crate::error::{Result, refuse};
use crate::number::Units;
use crate::raster::iso_time;
use crate::scene::LayerName;

/// The metadata of an [`Array`](super::Array), as netCDF and xarray keep it.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    /// Empty if it has none.
    pub name: String,
    /// Such as `scale_factor` and `_FillValue`, with commas between the values of a list.
    pub attributes: BTreeMap<String, String>,
    /// The coordinates that do not vary from pixel to pixel.
    pub coordinates: Vec<BandCoordinate>,
}

/// A value for each band of a [`Variable`], such as its name, wavelength or time.
#[derive(Clone, Debug, Default)]
pub struct BandCoordinate {
    /// Such as `wavelength`.
    pub name: String,
    /// Such as `units`. Times have `axis` set to `T`.
    pub attributes: BTreeMap<String, String>,
    /// One per band. Times are in ISO 8601.
    pub values: Vec<String>,
    /// Whether it is a dimension's own coordinate, which names the bands.
    pub is_index: bool,
}

impl Variable {
    pub(super) fn bands(&self, count: usize) -> Result<Vec<ArrayBand>> {
        if let Some(coordinate) = self.coordinates.iter().find(|coordinate| coordinate.values.len() != count) {
            refuse!(usage: "the coordinate {} has {} values for {count} bands", coordinate.name, coordinate.values.len());
        }
        let mut bands = Vec::new();
        for index in 0..count {
            let label = self.label(index);
            let own = label.as_deref().map(LayerName::parse).unwrap_or_default();
            let meaning = if own.says_nothing() { LayerName::parse(&self.name) } else { own };
            let has_flags =
                ["flag_values", "flag_masks", "flag_meanings"].iter().any(|key| self.attributes.contains_key(*key));
            let description = Description {
                role: if has_flags { Role::Quality } else { meaning.role },
                time: self.time(index),
                ..self.spectral(index).unwrap_or_default()
            };
            bands.push(ArrayBand {
                name: self.band_name(label, index, count),
                number: meaning.number,
                description: description.credited_to("coordinates"),
                units: self.units(index),
                missing: ["_FillValue", "missing_value", "nodata"].iter().flat_map(|key| self.numbers(key)).collect(),
                valid_range: self.valid_range(),
            });
        }
        Ok(bands)
    }

    fn numbers(&self, key: &str) -> Vec<f64> {
        let items = self.attributes.get(key).into_iter().flat_map(|text| text.split(','));
        items.filter_map(|item| item.trim().parse().ok()).collect()
    }

    /// rioxarray lists the scales of a file's bands where they differ.
    fn units(&self, band: usize) -> Units {
        let number = |each, all| self.numbers(each).get(band).or(self.numbers(all).first()).copied();
        let scale = number("scales", "scale_factor").filter(|scale| scale.is_normal());
        let offset = number("offsets", "add_offset").filter(|offset| offset.is_finite());
        Units { scale: scale.unwrap_or(1.0), offset: offset.unwrap_or(0.0) }
    }

    fn valid_range(&self) -> Option<[f64; 2]> {
        let limit = |key| self.numbers(key).first().copied();
        match (&self.numbers("valid_range")[..], limit("valid_min"), limit("valid_max")) {
            (&[least, greatest], ..) => Some([least, greatest]),
            (_, None, None) => None,
            (_, least, greatest) => Some([least.unwrap_or(f64::MIN), greatest.unwrap_or(f64::MAX)]),
        }
    }

    /// What a band's own coordinates call it, times aside.
    fn label(&self, band: usize) -> Option<String> {
        let naming = self.coordinates.iter().filter(|coordinate| coordinate.is_index && !coordinate.holds_times());
        let labels: Vec<&str> = naming.map(|coordinate| coordinate.values[band].as_str()).collect();
        (!labels.is_empty()).then(|| labels.join(" "))
    }

    fn band_name(&self, label: Option<String>, band: usize, count: usize) -> Option<String> {
        let has_times = self.coordinates.iter().any(|coordinate| coordinate.is_index && coordinate.holds_times());
        match (self.name.as_str(), label) {
            ("", None) if has_times => self.time(band),
            ("", label) => label,
            (name, Some(label)) if count > 1 => Some(format!("{name} {label}")),
            (name, _) => Some(name.into()),
        }
    }

    fn time(&self, band: usize) -> Option<String> {
        let times = self.coordinates.iter().filter(|coordinate| coordinate.holds_times());
        iso_time(&times.min_by_key(|coordinate| !coordinate.is_index)?.values[band])
    }

    fn spectral(&self, band: usize) -> Option<Description> {
        let called = |words: &[&str]| {
            let has_word =
                |coordinate: &&BandCoordinate| words.iter().any(|word| coordinate.name.to_lowercase().contains(word));
            self.coordinates.iter().find(has_word)
        };
        let centres = called(&["wavelength", "wvl", "lambda"])?;
        let width = called(&["fwhm", "full_width"]).and_then(|widths| widths.values[band].parse().ok());
        let unit = centres.attributes.get("units").map_or("", String::as_str);
        Some(Description::spectral(centres.values[band].parse().ok()?, width, unit))
    }
}

impl BandCoordinate {
    fn holds_times(&self) -> bool {
        self.attributes.get("axis").is_some_and(|axis| axis == "T")
    }
}
