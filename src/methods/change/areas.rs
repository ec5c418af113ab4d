//! How much ground each class of a change map covers, and what it looked like before and after.

use std::io;

use serde::{Deserialize, Serialize};

use crate::model::ModelView;
use crate::number::Units;

/// One class of `classes.tif`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClassArea {
    /// 0 for the unchanged ground, and from 1 for the kinds of change.
    pub class: usize,
    /// Its pixels.
    pub pixels: u64,
    /// Their area in square kilometres, where the grid has a known scale.
    pub km2: Option<f64>,
    /// Their mean in each band of the first date. Empty without pixels.
    pub before: Vec<f64>,
    /// The same for the second date.
    pub after: Vec<f64>,
}

impl ClassArea {
    /// Whether it could be of dates with these numbers of bands.
    pub(super) fn fits(&self, x_count: usize, y_count: usize) -> bool {
        self.pixels == 0 || self.before.len() == x_count && self.after.len() == y_count
    }
}

/// `totals` has, for each class, its pixels and then the sum of each band's stored values. It is empty if no pixel is valid.
pub fn from_totals(
    totals: &[f64],
    class_count: usize,
    x_count: usize,
    units: &[Units],
    square_metres_per_pixel: Option<f64>,
) -> Vec<ClassArea> {
    let area_of = |class: usize| {
        let own = totals.chunks(1 + units.len()).nth(class).unwrap_or(&[0.0]);
        let pixels = own[0];
        let km2 = square_metres_per_pixel.map(|each| each * pixels / 1e6);
        let mut area = ClassArea { class, pixels: pixels as u64, km2, before: Vec::new(), after: Vec::new() };
        if pixels > 0.0 {
            area.before = own[1..].iter().zip(units).map(|(sum, units)| units.measured(sum / pixels)).collect();
            area.after = area.before.split_off(x_count);
        }
        area
    };
    (0..class_count).map(area_of).collect()
}

/// Writes `areas.csv`. A band's name follows a word, so that no spreadsheet takes it for a formula.
pub fn write_csv(file: impl io::Write, areas: &[ClassArea], model: ModelView) -> io::Result<()> {
    let (before, after) = model.sets();
    let mut header: Vec<String> = ["class", "pixels", "km2"].map(String::from).into();
    header.extend(before.iter().map(|band| format!("before_{}", band.name)));
    header.extend(after.iter().map(|band| format!("after_{}", band.name)));
    let mut table = csv::Writer::from_writer(file);
    table.write_record(&header)?;
    for area in areas {
        let km2 = area.km2.map(|km2| km2.to_string()).unwrap_or_default();
        let mut row = vec![area.class.to_string(), area.pixels.to_string(), km2];
        row.extend(area.before.iter().chain(&area.after).map(f64::to_string));
        row.resize(header.len(), String::new());
        table.write_record(&row)?;
    }
    table.flush()
}
