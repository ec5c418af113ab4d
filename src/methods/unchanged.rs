//! Finding the ground that two dates share, which `change` and `normalize` both start with.

use crate::analysis::change_map::OVERWHELMING;
use crate::analysis::levels::Levels;
use crate::analysis::mad;
use crate::analysis::sample::{Picked, SamplePattern, Shape};
use crate::analysis::unchanged::{self, FEWEST_PER_BAND};
use crate::error::Result;
use crate::model::{Change, Pair};
use crate::pipeline::{Fit, Observations};
use crate::stream::Needs;
use crate::words::{counted, percent};

const DEFAULT_SIGNIFICANCE: f64 = 1e-4;
/// The fit holds the sample, its informative pixels, and those that are left after thinning.
const COPIES_OF_SAMPLE: usize = 3;

/// Relates the dates on their unchanged ground. The fit is left with the statistics of that ground.
pub fn relate(fit: &mut Fit) -> Result<(Vec<Pair>, Change)> {
    let observations = fit.observations.as_mut().expect("two sets have pixels");
    enlarge_sample(observations)?;
    observations.sample = observations.sample.in_order();
    let sample = &observations.sample;
    let levels = Levels::of(sample);
    let informative = sample.subset(&levels.informative(sample));
    if informative.places.len() < sample.places.len() {
        let share = percent(100.0 - 100.0 * informative.places.len() as f64 / sample.places.len() as f64);
        fit.model.run.decisions.push(format!("Saturated or flat, and left out of the fit: {share} of the pixels"));
    }

    let x_count = fit.model.sets().0.len();
    let ground = unchanged::find(&informative, x_count, &levels.steps)?;
    let canonical = ground.relation.canonical;
    fit.statistics = ground.relation.statistics;
    fit.model.set_statistics(&fit.statistics);
    fit.note_rank(canonical.ranks.0 + canonical.ranks.1);

    let significance = fit.options.significance.unwrap_or(DEFAULT_SIGNIFICANCE);
    let weights = mad::weights(&canonical.pairs);
    let change = Change {
        agreement: Some(ground.agreement),
        unchanged_pixels: fit.statistics.n,
        significance,
        limit: mad::limit(&weights, significance),
        overwhelming: OVERWHELMING,
        weights,
        flat: levels.flat.filter(|values| values[..x_count] == values[x_count..]),
        ..Change::default()
    };
    Ok((canonical.pairs, change))
}

/// With many hundreds of bands, the scan's sample is too small to fit them to. A larger one takes another pass.
fn enlarge_sample(Observations { stream, sample, .. }: &mut Observations) -> Result<()> {
    let layout = stream.layout();
    let valid = stream.counts().used;
    // Twice the least, since some pixels may be saturated.
    let wanted = 2 * FEWEST_PER_BAND * layout.format.bands();
    if sample.places.len() as u64 >= valid.min(wanted as u64) {
        return Ok(());
    }
    // A pattern keeps between half and all of what it is asked for.
    let pattern = SamplePattern::new(Shape::Scattered, layout.tiling.image, valid, 2 * wanted);
    let bytes = valid as usize / pattern.step * layout.format.pixel_bytes();
    stream.make_room(Needs { shared: COPIES_OF_SAMPLE * bytes, ..Needs::default() })?;
    let picked = stream.pass("Sampling", || (), |(), chunk| Ok(pattern.pick(chunk)), Picked::merge)?;
    *sample = picked.into_sample(pattern, &layout.format);
    Ok(())
}

/// What the fit rests on, in one sentence.
pub fn support(change: &Change) -> Option<String> {
    let pixels = counted(change.unchanged_pixels?, "unchanged pixel");
    let agreement = change.agreement.map(|r| format!(", on which the dates agree at r = {r:.2}")).unwrap_or_default();
    Some(format!("The fit rests on {pixels}{agreement}."))
}
