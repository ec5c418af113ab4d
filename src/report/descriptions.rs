//! What is known of each band, and from where, as `info` prints it.

use std::collections::{BTreeMap, BTreeSet};

use super::tables::{Section, Table, labels};
use crate::model::{Band, Description, Fact};
use crate::words::listed;

/// How many sources of one fact are named. A stack of many dates has a metadata file for each.
const MOST_SOURCES: usize = 4;

/// A heading, and what a band shows under it.
type Column = (&'static str, fn(&Description) -> Option<String>);

const COLUMNS: [Column; 9] = [
    ("Sensor", |band| band.sensor.clone()),
    ("Wavelength (nm)", |band| band.wavelength.map(number)),
    ("Width", |band| band.fwhm.map(number)),
    ("Time", |band| band.time.clone()),
    ("Quantity", |band| band.quantity.map(|quantity| quantity.to_string())),
    ("Gain", |band| band.gain.map(number)),
    ("Offset", |band| band.offset.map(number)),
    ("Fill", |band| band.fill.map(number)),
    ("Saturation", |band| band.saturation.map(number)),
];

/// The facts that all the bands share, a table of those in which they differ, and where the facts came from.
pub fn descriptions(bands: &[Band]) -> Vec<Section> {
    let mut shared = Vec::new();
    let mut header = vec!["Band"];
    let mut rows: Vec<Vec<String>> = labels(bands).into_iter().map(|label| vec![label]).collect();
    for (heading, cell) in COLUMNS {
        let cells: Vec<Option<String>> = bands.iter().map(|band| cell(&band.description)).collect();
        if cells.iter().all(|cell| *cell == cells[0]) {
            shared.extend(cells.into_iter().flatten().next().map(|value| (heading, value)));
            continue;
        }
        header.push(heading);
        for (row, cell) in rows.iter_mut().zip(cells) {
            row.push(cell.unwrap_or("-".into()));
        }
    }
    shared.extend(sources(bands).into_iter().map(|line| ("Source", line)));

    let mut sections = Vec::new();
    if !shared.is_empty() {
        sections.push(Section::Facts(shared));
    }
    if header.len() > 1 {
        sections.push(Table::new(header).rows(rows, usize::MAX));
    }
    sections
}

/// Lines such as `sensor table: wavelength, fill`.
fn sources(bands: &[Band]) -> Vec<String> {
    let mut of_fact: BTreeMap<Fact, BTreeSet<&str>> = BTreeMap::new();
    for (fact, source) in bands.iter().flat_map(|band| &band.description.sources) {
        of_fact.entry(*fact).or_default().insert(source);
    }
    let mut of_source: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (fact, sources) in of_fact {
        of_source.entry(listed(sources, MOST_SOURCES)).or_default().push(format!("{fact:?}").to_lowercase());
    }
    of_source.into_iter().map(|(source, facts)| format!("{source}: {}", facts.join(", "))).collect()
}

/// To the seven digits that metadata has at most, which hides the rounding of sums and quotients.
fn number(value: f64) -> String {
    (value as f32 + 0.0).to_string()
}
