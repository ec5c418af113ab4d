//! What a run used, what it skipped and why.

use super::tables::{Section, Table, labels};
use crate::model::{Band, Run, Skipped};
use crate::words::{grouped, listed, percent, shortened, shortened_apart};

/// A list of names is cut as if each name took this many letters.
const USUAL_NAME: usize = 6;
const LONGEST_SKIPPED_NAME: usize = 28;
const LONGEST_DECISION: usize = 400;
const LONGEST_CELL: usize = 100;

/// Some bands, under their heading.
pub struct BandSet<'a> {
    pub title: &'static str,
    pub bands: &'a [Band],
}

impl<'a> BandSet<'a> {
    /// The bands of a run that has only one set.
    pub fn only(bands: &'a [Band], run: &Run) -> Self {
        Self { title: if run.is_image { "Bands" } else { "Variables" }, bands }
    }

    fn summary(&self, most_names: usize) -> String {
        let names = labels(self.bands);
        let mut width = 0;
        let fitting = names.iter().take_while(|name| {
            let starts_in_time = width < USUAL_NAME * most_names;
            width += name.len() + ", ".len();
            starts_in_time
        });
        format!("{}: {}", names.len(), listed(&names, fitting.count().max(3)))
    }
}

/// The first lines of a printout. A list is cut to about `most_names`.
pub fn account(sets: &[BandSet], skipped: &[Skipped], run: &Run, most_names: usize) -> Section {
    let mut facts: Vec<_> = sets.iter().map(|set| (set.title, set.summary(most_names))).collect();
    let mut reasons: Vec<&str> = Vec::new();
    for skip in skipped {
        if !reasons.contains(&skip.reason.as_str()) {
            reasons.push(&skip.reason);
            facts.push(("Skipped", skipped_for(&skip.reason, skipped, most_names)));
        }
    }
    if let Some(grid) = &run.grid {
        facts.push(("Grid", grid.clone()));
    }
    if let Some((used, offered)) = run.used.zip(run.offered) {
        let mut fact = format!("{} used", grouped(used));
        if used != offered {
            fact += &format!(" of {} ({})", grouped(offered), percent(100.0 * used as f64 / offered as f64));
        }
        facts.push((if run.is_image { "Pixels" } else { "Rows" }, fact));
    }
    facts.extend(run.decisions.iter().map(|decision| ("", shortened(decision, LONGEST_DECISION))));
    Section::Facts(facts)
}

/// The names of all that was skipped for one reason, and then the reason.
fn skipped_for(reason: &str, skipped: &[Skipped], most_names: usize) -> String {
    let mut names: Vec<&str> = skipped.iter().filter(|skip| skip.reason == reason).map(|skip| &*skip.name).collect();
    names.dedup();
    let names = shortened_apart(&names, LONGEST_SKIPPED_NAME, |name, most| shortened(name, most));
    if names.len() > most_names {
        format!("{} ({reason}, {} in all)", listed(&names, most_names / 3), names.len())
    } else {
        format!("{} ({reason})", names.join(", "))
    }
}

/// Every layer, what became of it, and which file it came from.
pub fn layer_table(used: &[Band], skipped: &[Skipped], most_rows: usize) -> Section {
    let layers: Vec<Skipped> = used.iter().map(|band| band.skipped("used")).chain(skipped.iter().cloned()).collect();
    let columns = if layers.iter().any(|layer| layer.file.is_some()) { 4 } else { 2 };
    let row = |layer: &Skipped| {
        let file_name = layer.file.as_deref().and_then(|file| file.rsplit('/').next()).unwrap_or_default();
        let place = layer.band.map(|band| band.to_string()).unwrap_or_default();
        let cells =
            [shortened(&layer.name, LONGEST_CELL), layer.reason.clone(), shortened(file_name, LONGEST_CELL), place];
        cells[..columns].to_vec()
    };
    let table = Table { is_numeric: false, ..Table::new(["Layer", "Fate", "File", "Band"].into_iter().take(columns)) };
    table.rows(layers.iter().map(row), most_rows)
}
