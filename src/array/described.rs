//! The bands of an array that comes with CF metadata: what the file rules say of them, and their names.

use super::ArrayBand;
use crate::raster::{Attribute, BandFacts, CfDataset, CfVariable};
use crate::scene::LayerName;

/// `pixel_dimensions` is how many of the variable's dimensions are not its bands.
pub fn bands(
    dataset: &CfDataset,
    variable: &CfVariable,
    facts: Vec<BandFacts>,
    pixel_dimensions: usize,
) -> Vec<ArrayBand> {
    let band_dimensions = &variable.dimensions[..variable.dimensions.len() - pixel_dimensions];
    let count = facts.len();
    let is_time_series = count > 1 && facts[0].declared.time != facts[1].declared.time;
    let mut bands = Vec::new();
    for (index, facts) in facts.into_iter().enumerate() {
        let label = label(dataset, band_dimensions, index);
        let by_label = label.as_deref().map(LayerName::parse).filter(|name| !name.says_nothing());
        let mut band = ArrayBand {
            name: None,
            number: None,
            description: facts.declared,
            units: facts.units,
            no_data: facts.no_data,
            is_bad: facts.bad,
        };
        let is_named_singly = dataset.is_picked && by_label.is_none();
        let meaning = by_label.unwrap_or_else(|| LayerName::parse(&variable.name));
        band.number = meaning.number;
        if band.description.role.is_band() && !is_named_singly {
            band.description.role = meaning.role;
        }
        // rioxarray lists the scales of a file's bands where they differ.
        band.units.scale =
            listed(variable, "scales", index).filter(|scale| scale.is_normal()).unwrap_or(band.units.scale);
        band.units.offset =
            listed(variable, "offsets", index).filter(|offset| offset.is_finite()).unwrap_or(band.units.offset);
        band.name = match (variable.name.as_str(), label) {
            ("", None) if is_time_series => band.description.time.clone(),
            ("", label) => label,
            (name, Some(label)) if count > 1 => Some(format!("{name} {label}")),
            (name, _) => Some(name.into()),
        };
        bands.push(band);
    }
    bands
}

/// What the coordinates of its dimensions call a band. The last dimension varies fastest.
fn label(dataset: &CfDataset, dimensions: &[(String, usize)], mut band: usize) -> Option<String> {
    let mut labels = Vec::new();
    for (name, length) in dimensions.iter().rev() {
        let coordinate = dataset.coordinates.iter().find(|coordinate| coordinate.name == *name);
        if let Some(label) = coordinate.and_then(|coordinate| coordinate.labels.get(band % length)) {
            labels.insert(0, label.as_str());
        }
        band /= length;
    }
    (!labels.is_empty()).then(|| labels.join(" "))
}

fn listed(variable: &CfVariable, attribute: &str, band: usize) -> Option<f64> {
    match variable.attributes.get(attribute)? {
        Attribute::Integers(numbers) | Attribute::Floats(numbers) => numbers.get(band).copied(),
        Attribute::Text(_) => None,
    }
}
