//! What a run would use and skip.

use super::Input;
use super::fit::Goal;
use super::job::Job;
use crate::analysis::accumulate::Accumulator;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::model::{Band, Run, Skipped};
use crate::options::Options;
use crate::stream::Source;

/// The bands and the grid that a run on some input would have.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Info {
    /// The bands in order. Their statistics are not filled in.
    pub bands: Vec<Band>,
    /// What would be left out.
    pub skipped: Vec<Skipped>,
    /// The grid and the decisions.
    pub run: Run,
}

/// Says what would be used and skipped. It reads the whole input only if a band may be empty or constant.
pub fn info<'a>(input: impl Into<Input<'a>>, options: &Options) -> Result<Info> {
    let options = Options { out: None, ..options.clone() };
    let job = Job::new("info", vec![input.into()], &options)?;
    let selection = job.opened.available().choose(job.listed())?;
    if job.opened.is_image() && !selection.used.is_empty() {
        let data = job.opened.data(&selection.used, None, &options, &job.setup.resources)?;
        if all_vary_in_the_middle(data.source())? {
            let run =
                Run { grid: data.grid().map(|grid| grid.summary()), decisions: data.decisions(), ..Run::default() };
            return Ok(Info { bands: job.opened.available().bands(&selection), skipped: selection.skipped, run });
        }
    }
    job.fit(job.listed(), Goal::Inspect, |fit| {
        Ok(Info { bands: fit.outcome.model.bands, skipped: fit.outcome.model.skipped, run: fit.outcome.model.run })
    })
}

fn all_vary_in_the_middle(source: &dyn Source) -> Result<bool> {
    let (tiling, format) = (source.layout().tiling, &source.layout().format);
    let middle = crate::window::Window { x: tiling.image.width / 2, y: tiling.image.height / 2, width: 1, height: 1 };
    let (window, mut buffer, mut accumulator) =
        (tiling.window(tiling.index_of(middle)), Buffer::default(), Accumulator::new(format));
    source.reader().read(&mut format.lay_out_in(window, &mut buffer))?;
    accumulator.add(&format.view(window, buffer.bytes()));
    let covariance = accumulator.take().covariance();
    Ok(covariance.nrows() > 0 && covariance.diagonal().column_vector().iter().all(|&variance| variance > 0.0))
}
