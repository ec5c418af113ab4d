//! Saying where an input's pixels went.

use super::data::Data;
use super::job::Job;
use crate::model::{Band, Run};
use crate::stream::Census;
use crate::words::{counted, grouped, listed};

impl Job<'_> {
    /// Why fewer than two observations are left.
    pub fn shortage(&self, census: &Census, bands: &[Band]) -> String {
        let (noun, observation) = self.opened.nouns();
        let cause = match census {
            Census { in_every_band: 2.., .. } => "--mask-clouds leaves no more".into(),
            _ if !self.opened.is_image() && census.offered < 2 => {
                "if each column is an observation, use --transpose".into()
            }
            Census { in_some_band: ..2, .. } if self.setup.options.mask.is_some() => "--mask leaves no more".into(),
            Census { in_some_band: ..2, .. } => format!(
                "all the rest of {} is no-data; --nodata overrides that",
                bands[0].file.as_deref().unwrap_or("the input")
            ),
            _ => format!(
                "the {noun}s are valid in different places, and {} the least; leave some out with --exclude",
                worst_bands(census, bands)
            ),
        };
        format!("at least two valid {observation}s are needed, and there are {}: {cause}", census.used)
    }

    /// What was decided about the input, and where its pixels went.
    pub fn account(&self, data: &Data, census: &Census, bands: &[Band]) -> Run {
        let mut run = Run {
            offered: Some(census.offered),
            used: Some(census.used),
            grid: data.grid().map(|grid| grid.summary()),
            decisions: data.decisions(),
            ..Run::default()
        };
        let (percent, observation) =
            (|part: u64, whole: u64| 100.0 * part as f64 / whole.max(1) as f64, self.opened.nouns().1);
        if let (Data::Table(_), dropped @ 1..) = (data, census.offered - census.used) {
            run.decisions.push(format!("Dropped {} with a blank or NA", counted(dropped, "row")));
        }
        if let Some((least, band)) =
            census.per_band.iter().zip(bands).min_by_key(|band| band.0).filter(|band| *band.0 < census.in_some_band)
        {
            let lost = census.in_some_band - least;
            run.decisions.push(format!(
                "{} lacks the most: {} ({:.1}%) that others have",
                band.name,
                counted(lost, observation),
                percent(lost, census.in_some_band)
            ));
        }
        if 2 * census.in_every_band < census.in_some_band {
            let (every, some) = (grouped(census.in_every_band), grouped(census.in_some_band));
            run.notes.push(format!("under half of the {observation}s are used ({every} of {some}), mostly for gaps in {}; --exclude leaves those out", worst_bands(census, bands)));
        }
        if let Data::Scene(scene) = data
            && let Some(value) = scene.doubtful_fill()
        {
            run.notes.push(format!("a corner holds {value} in every band, and counts as ground because the model knows no such fill; if it is fill, add --nodata {value}"));
        }
        if matches!(data, Data::Scene(scene) if scene.knows_clouds()) {
            let share = percent(census.cloudy, census.in_every_band);
            let fate = if self.setup.options.mask_clouds { "left out" } else { "--mask-clouds leaves them out" };
            run.decisions.push(format!("Cloud and shadow cover {share:.1}% of the valid pixels ({fate})"));
            run.cloud_percent = Some(share);
        }
        run
    }
}

/// The bands that lack at least half as much as the worst.
fn worst_bands(census: &Census, bands: &[Band]) -> String {
    let mut lost: Vec<(u64, &str)> = census
        .per_band
        .iter()
        .zip(bands)
        .map(|(valid, band)| (census.in_some_band - valid, band.name.as_str()))
        .collect();
    lost.sort_by_key(|band| std::cmp::Reverse(band.0));
    listed(lost.iter().filter(|band| 2 * band.0 >= lost[0].0).map(|band| band.1), 8)
}
