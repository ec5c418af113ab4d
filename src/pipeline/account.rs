//! Saying where an input's pixels went.

use super::data::Data;
use super::job::Job;
use crate::model::{Band, Run};
use crate::stream::PixelCounts;
use crate::words::{counted, grouped, listed};

impl Job<'_> {
    /// Why fewer than two observations are left.
    pub fn shortage(&self, counts: &PixelCounts, bands: &[Band]) -> String {
        let (noun, observation) = self.opened.nouns();
        let cause = match counts {
            PixelCounts { in_every_band: 2.., .. } => "--mask-clouds leaves no more".into(),
            _ if !self.opened.is_image() && counts.offered < 2 => {
                "if each column is an observation, use --transpose".into()
            }
            PixelCounts { in_some_band: ..2, .. } if self.setup.options.mask.is_some() => {
                "--mask leaves no more".into()
            }
            PixelCounts { in_some_band: ..2, .. } => format!(
                "all the rest of {} is no-data; --nodata overrides that",
                bands[0].file.as_deref().unwrap_or("the input")
            ),
            _ => format!(
                "the {noun}s are valid in different places, and {} the least; leave some out with --exclude",
                worst_bands(counts, bands)
            ),
        };
        format!("at least two valid {observation}s are needed, and there are {}: {cause}", counts.used)
    }

    /// What was decided about the input, and where its pixels went.
    pub fn account(&self, data: &Data, counts: &PixelCounts, bands: &[Band]) -> Run {
        let mut run = Run {
            offered: Some(counts.offered),
            used: Some(counts.used),
            grid: data.grid().map(|grid| grid.summary()),
            decisions: data.decisions(),
            ..Run::default()
        };
        let (percent, observation) =
            (|part: u64, whole: u64| 100.0 * part as f64 / whole.max(1) as f64, self.opened.nouns().1);
        if let (Data::Table(_), dropped @ 1..) = (data, counts.offered - counts.used) {
            run.decisions.push(format!("Dropped {} with a blank or NA", counted(dropped, "row")));
        }
        if let Some((least, band)) =
            counts.per_band.iter().zip(bands).min_by_key(|band| band.0).filter(|band| *band.0 < counts.in_some_band)
        {
            let lost = counts.in_some_band - least;
            run.decisions.push(format!(
                "{} lacks the most: {} ({:.1}%) that others have",
                band.name,
                counted(lost, observation),
                percent(lost, counts.in_some_band)
            ));
        }
        if 2 * counts.in_every_band < counts.in_some_band {
            let (every, some) = (grouped(counts.in_every_band), grouped(counts.in_some_band));
            run.notes.push(format!("under half of the {observation}s are used ({every} of {some}), mostly for gaps in {}; --exclude leaves those out", worst_bands(counts, bands)));
        }
        if let Data::Scene(scene) = data
            && let Some(value) = scene.doubtful_fill()
        {
            run.notes.push(format!("a corner holds {value} in every band, and counts as ground because the model knows no such fill; if it is fill, add --nodata {value}"));
        }
        if matches!(data, Data::Scene(scene) if scene.knows_clouds()) {
            let share = percent(counts.cloudy, counts.in_every_band);
            let fate = if self.setup.options.mask_clouds { "left out" } else { "--mask-clouds leaves them out" };
            run.decisions.push(format!("Cloud and shadow cover {share:.1}% of the valid pixels ({fate})"));
            run.cloud_percent = Some(share);
        }
        run
    }
}

/// The bands that lack at least half as much as the worst.
fn worst_bands(counts: &PixelCounts, bands: &[Band]) -> String {
    let mut lost: Vec<(u64, &str)> = counts
        .per_band
        .iter()
        .zip(bands)
        .map(|(valid, band)| (counts.in_some_band - valid, band.name.as_str()))
        .collect();
    lost.sort_by_key(|band| std::cmp::Reverse(band.0));
    listed(lost.iter().filter(|band| 2 * band.0 >= lost[0].0).map(|band| band.1), 8)
}
