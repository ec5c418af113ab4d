//! The first pass: moments, and the samples that later steps need.

use crate::analysis::accumulate::Accumulator;
use crate::analysis::factor::Factor;
use crate::analysis::moments::Moments;
use crate::analysis::sample::{self, Pattern, Picked, Sample, Shape};
use crate::analysis::statistics::Statistics;
use crate::chunk::Chunk;
use crate::error::Result;
use crate::options::Solver;
use crate::stream::Stream;

fn pick(patterns: &[Pattern], chunk: &Chunk) -> Vec<Picked> {
    patterns.iter().map(|pattern| pattern.pick(chunk)).collect()
}

fn merge_picks(a: Vec<Picked>, b: Vec<Picked>) -> Vec<Picked> {
    a.into_iter().zip(b).map(|(a, b)| a.merge(b)).collect()
}

/// The statistics, unless no pixel is valid, and one sample per shape.
pub fn scan(stream: &mut Stream, solver: Solver, shapes: &[Shape]) -> Result<(Option<Statistics>, Vec<Sample>)> {
    const STAGE: &str = "Scanning";
    let (format, image) = (&stream.layout().format, stream.layout().tiling.image);
    let patterns_for = |valid: u64| {
        shapes.iter().map(|&shape| Pattern::new(shape, image, valid, sample::wanted(format))).collect::<Vec<_>>()
    };
    let mut patterns = patterns_for(image.pixels() as u64);
    let (statistics, mut picks) = match solver {
        Solver::Eigen => {
            let work = |accumulator: &mut Accumulator, chunk: &Chunk| {
                accumulator.add(chunk);
                Ok((accumulator.take(), pick(&patterns, chunk)))
            };
            let (moments, picks) = stream.pass(
                STAGE,
                || Accumulator::new(format),
                work,
                |a: (Moments, _), b| (a.0.merge(b.0), merge_picks(a.1, b.1)),
            )?;
            ((moments.weight > 0.0).then(|| moments.into()), picks)
        }
        Solver::Svd => {
            let work =
                |rows: &mut _, chunk: &Chunk| Ok((Factor::of(chunk, &format.units, rows), pick(&patterns, chunk)));
            let (factor, picks) = stream.pass(
                STAGE,
                || Factor::rows(format),
                work,
                |a: (Factor, _), b| (a.0.merge(b.0), merge_picks(a.1, b.1)),
            )?;
            ((factor.weight > 0.0).then(|| factor.into()), picks)
        }
    };
    // Where little of the image is valid, the patterns were too sparse to stand for it.
    let (valid, denser) = (stream.counts().used, patterns_for(stream.counts().used));
    if valid > 0
        && patterns
            .iter()
            .zip(&denser)
            .any(|(first, dense)| first.step > dense.step && (dense.step == 1 || first.is_much_sparser_than(dense)))
    {
        patterns = denser;
        picks = stream.pass("Sampling", || (), |(), chunk| Ok(pick(&patterns, chunk)), merge_picks)?;
    }
    Ok((
        statistics,
        picks.into_iter().zip(patterns).map(|(picked, pattern)| picked.into_sample(pattern, format)).collect(),
    ))
}
