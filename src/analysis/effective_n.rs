//! How many independent observations the pixels of two scenes are worth.
//!
//! Between unrelated fields, a correlation varies as if there were n / A observations. The area A is the sum, over all
//! displacements, of the product of the two autocorrelations and the share of pixels that have a partner there
//! (Clifford, Richardson and Hémon). Long displacements are measured on a lattice, and those within a cell on patches.

use std::collections::BTreeMap;

use super::autocorrelation::{FftGrid, Lag};
use super::cca::{Canonical, variate_rows};
use super::sample::{Sample, Shape};
use super::significance::chi_square_limit;

/// Each pair that is measured stands for those up to the next. Chance correlations gather in the first.
const MEASURED: [usize; 6] = [0, 1, 2, 4, 9, 24];
/// The level at which the tests are made exact when the variates differ in texture.
const CALIBRATED_AT: f64 = 0.01;
/// The fit is never taken to leave less than this share of the observations.
const LEAST_SHARE_LEFT: f64 = 0.2;
/// An autocorrelation within this many standard errors of 0 is left out, since a lattice multiplies what chance gives.
const STANDARD_ERRORS: f32 = 3.0;
/// The most cells that patches are laid out on. Only patches that are nearly empty need more, and some then do.
const MOST_CELLS: usize = 1 << 19;

/// The area of each measured U (a row) with each measured V.
type Areas = Vec<Vec<f64>>;

/// `samples` are a lattice and patches.
pub fn effective_n(n: u64, canonical: &Canonical, mean: &[f64], samples: &[Sample]) -> f64 {
    let measured: Vec<usize> = MEASURED.into_iter().filter(|&k| k < canonical.pairs.len()).collect();
    let pairs: Vec<_> = measured.iter().map(|&k| canonical.pairs[k].clone()).collect();
    let rows = variate_rows(&pairs);
    // Each pixel is its own partner at no displacement.
    let mut areas = vec![vec![1.0; measured.len()]; measured.len()];
    for sample in samples.iter().filter(|sample| !sample.places.is_empty()) {
        match sample.pattern.shape {
            Shape::Patches => {
                let sample = with_fewer_patches(sample);
                Displacements::within_patches(&sample).add_areas(&sample.scores(mean, &rows), &mut areas);
            }
            _ => Displacements::on_lattice(sample).add_areas(&sample.scores(mean, &rows), &mut areas),
        }
    }

    let n = n as f64;
    let (p, q) = canonical.ranks;
    let critical = critical_value(n, &areas, &stand_for(&measured, p), &stand_for(&measured, q));
    let effective = n * chi_square_limit(CALIBRATED_AT, (p * q) as f64) / critical + (p + q) as f64 / 2.0;
    effective.round().max((p + q + 2) as f64).min(n)
}

/// How many of a set's `rank` variates each measured one stands for.
fn stand_for(measured: &[usize], rank: usize) -> Vec<f64> {
    let ends = measured.iter().skip(1).chain([&rank]);
    measured.iter().zip(ends).map(|(start, end)| (end - start) as f64).collect()
}

/// The value that Bartlett's statistic of all `n` pixels passes by chance, at [`CALIBRATED_AT`].
///
/// It is about a sum of chi-squares, each times its own area. One scaled chi-square has the same mean and variance
/// (Satterthwaite).
fn critical_value(n: f64, areas: &Areas, u_counts: &[f64], v_counts: &[f64]) -> f64 {
    let mut sum = 0.0;
    let mut squares = 0.0;
    for (u, u_count) in u_counts.iter().enumerate() {
        for (v, v_count) in v_counts.iter().enumerate() {
            // Fitting uses up observations, and the smooth variates have the fewest.
            let used: f64 = (0..areas.len()).map(|k| v_counts[k] * areas[u][k] + u_counts[k] * areas[k][v]).sum();
            let area = areas[u][v] / (1.0 - used / (2.0 * n)).max(LEAST_SHARE_LEFT);
            sum += u_count * v_count * area;
            squares += u_count * v_count * area * area;
        }
    }
    squares / sum * chi_square_limit(CALIBRATED_AT, sum * sum / squares)
}

/// Each pixel's column and row in the image.
fn positions(sample: &Sample) -> impl Iterator<Item = [usize; 2]> {
    let width = sample.pattern.image.width;
    sample.places.iter().map(move |place| [place % width, place / width])
}

/// For each pixel, the number of its patch among those of the sample, row by row.
fn patch_numbers(sample: &Sample) -> Vec<usize> {
    let [width, height] = sample.pattern.patch();
    let patch_of = |[x, y]: [usize; 2]| (y / height, x / width);
    let mut numbers: BTreeMap<_, usize> = positions(sample).map(|position| (patch_of(position), 0)).collect();
    for (index, number) in numbers.values_mut().enumerate() {
        *number = index;
    }
    positions(sample).map(|position| numbers[&patch_of(position)]).collect()
}

/// As many of the patches as fit in [`MOST_CELLS`], evenly spaced.
fn with_fewer_patches(sample: &Sample) -> Sample {
    let [width, height] = sample.pattern.patch();
    let image = sample.pattern.image;
    let numbers = patch_numbers(sample);
    let patches = numbers.iter().max().map_or(1, |last| last + 1);
    let spacing = (patches * width.min(image.width) * height.min(image.height)).div_ceil(MOST_CELLS);
    let kept: Vec<usize> = (0..numbers.len()).filter(|&pixel| numbers[pixel].is_multiple_of(spacing)).collect();
    sample.subset(&kept)
}

/// The displacements that one sample measures.
struct Displacements {
    grid: FftGrid,
    /// For each lag, the pairs of points that it joins.
    pairs: Vec<f32>,
    /// For each lag, how many partners a pixel of the image has at the displacements that it stands for.
    partners: Vec<f32>,
}

impl Displacements {
    /// `stands_for` tells how many pairs of the image each pair at a lag stands for, per point.
    fn new(points: &[[usize; 2]], reach: [usize; 2], stands_for: impl Fn(&Lag) -> f32) -> Self {
        let grid = FftGrid::new(points, reach);
        let pairs = grid.products(std::iter::repeat(1.0));
        // A pair gives a partner to both of its points.
        let partners = |(lag, pairs): (&Lag, &f32)| 2.0 * pairs / points.len() as f32 * stands_for(lag);
        Self { partners: grid.lags.iter().zip(&pairs).map(partners).collect(), grid, pairs }
    }

    fn on_lattice(sample: &Sample) -> Self {
        let [width, height] = sample.pattern.cell();
        let cells: Vec<[usize; 2]> = positions(sample).map(|[x, y]| [x / width, y / height]).collect();
        Self::new(&cells, [usize::MAX; 2], |_| (width * height) as f32)
    }

    fn within_patches(sample: &Sample) -> Self {
        let [width, height] = sample.pattern.patch();
        let [cell_width, cell_height] = sample.pattern.cell();
        let reach = [cell_width.min(width) / 2, cell_height.min(height) / 2];
        // Patches are laid side by side, just too far apart to pair with each other.
        let spacing = width.min(sample.pattern.image.width) + reach[0];
        let laid_out = |([x, y], patch): ([usize; 2], usize)| [patch * spacing + x % width, y % height];
        let points: Vec<[usize; 2]> = positions(sample).zip(patch_numbers(sample)).map(laid_out).collect();
        let share_within_one_patch =
            |lag: &Lag| (1.0 - lag.across.abs() as f32 / width as f32) * (1.0 - lag.down as f32 / height as f32);
        Self::new(&points, reach, |lag| share_within_one_patch(lag).recip())
    }

    /// The autocorrelation of one variate at each lag.
    fn autocorrelations(&self, scores: &[f64]) -> Vec<f32> {
        let squares: f64 = scores.iter().map(|score| score * score).sum();
        let variance = ((squares / scores.len() as f64) as f32).max(f32::MIN_POSITIVE);
        let beyond_chance = |(sum, &pairs): (f32, &f32)| {
            let correlation = sum / pairs / variance;
            // The transform's counts are not quite whole.
            let has_pairs = pairs > 0.5;
            if has_pairs && correlation.abs() * pairs.sqrt() > STANDARD_ERRORS { correlation } else { 0.0 }
        };
        self.grid.products(scores.iter().copied()).into_iter().zip(&self.pairs).map(beyond_chance).collect()
    }

    /// `scores` are those of the U and then of the V.
    fn add_areas(&self, scores: &[Vec<f64>], areas: &mut Areas) {
        let all: Vec<Vec<f32>> = scores.iter().map(|scores| self.autocorrelations(scores)).collect();
        let (of_u, of_v) = all.split_at(areas.len());
        for (row, u) in areas.iter_mut().zip(of_u) {
            for (area, v) in row.iter_mut().zip(of_v) {
                for ((u, v), partners) in u.iter().zip(v).zip(&self.partners) {
                    // Products below zero are chance. Leaving them out about makes up for what centring takes off.
                    *area += f64::from((u * v).max(0.0) * partners);
                }
            }
        }
    }
}
