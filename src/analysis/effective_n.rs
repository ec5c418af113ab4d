//! How many independent observations the pixels of two scenes are worth.
//!
//! Between unrelated fields, a correlation varies as if there were n / A observations. A is the sum, over all
//! displacements, of the product of the two autocorrelations and the share of pixels that have a partner there
//! (Clifford, Richardson and Hémon). Long displacements are measured on a lattice, and those within its step on patches.

use super::autocorrelation::Canvas;
use super::cca::{Canonical, variate_rows};
use super::sample::{Sample, Shape};
use super::significance::chi_square_limit;

/// Each pair that is measured stands for those up to the next. Chance correlations gather in the first.
const MEASURED: [usize; 6] = [0, 1, 2, 4, 9, 24];
/// The level at which the tests are made exact when the variates differ in texture.
const CALIBRATED_AT: f64 = 0.01;

/// `samples` are a lattice and patches.
pub fn effective_n(n: u64, canonical: &Canonical, mean: &[f64], samples: &[Sample]) -> f64 {
    let (n, (p, q)) = (n as f64, canonical.ranks);
    let measured: Vec<usize> = MEASURED.into_iter().filter(|&k| k < canonical.pairs.len()).collect();
    let rows = variate_rows(&measured.iter().map(|&k| canonical.pairs[k].clone()).collect::<Vec<_>>());
    let count = measured.len();
    let mut areas = vec![1.0; count * count];
    for sample in samples.iter().filter(|sample| !sample.places.is_empty()) {
        add_areas(sample, &sample.scores(mean, &rows), &mut areas);
    }
    let stands_for = |index: usize, rank: usize| (measured.get(index + 1).unwrap_or(&rank) - measured[index]) as f64;
    let area = |i: usize, j: usize| areas[i * count + j];

    // Bartlett's statistic is about a sum of chi-squares, each times its own A. One scaled chi-square has the same
    // mean and variance (Satterthwaite). Fitting uses up observations, and the smooth variates have the fewest.
    let (mut sum, mut squares) = (0.0, 0.0);
    for (i, j) in (0..count).flat_map(|i| (0..count).map(move |j| (i, j))) {
        let used: f64 = (0..count).map(|k| stands_for(k, q) * area(i, k) + stands_for(k, p) * area(k, j)).sum();
        let own = area(i, j) / (1.0 - used / (2.0 * n)).max(0.2);
        sum += stands_for(i, p) * stands_for(j, q) * own;
        squares += stands_for(i, p) * stands_for(j, q) * own * own;
    }
    let critical = squares / sum * chi_square_limit(CALIBRATED_AT, sum * sum / squares);
    let effective = n * chi_square_limit(CALIBRATED_AT, (p * q) as f64) / critical + (p + q) as f64 / 2.0;
    effective.round().max((p + q + 2) as f64).min(n)
}

/// Adds the displacements that one sample covers. `scores` are those of the U and then of the V.
fn add_areas(sample: &Sample, scores: &[Vec<f64>], areas: &mut [f64]) {
    let (pattern, step) = (sample.pattern, sample.pattern.step);
    let pixels = sample.places.iter().map(|place| [place % pattern.image.width, place / pattern.image.width]);
    let ((side, period), is_lattice) = (pattern.patches(), pattern.shape == Shape::Lattice);
    // Patches are laid side by side, just too far apart to pair with each other.
    let reach = if is_lattice { usize::MAX } else { (step / 2).min(side / 2) };
    let packed = |at: usize| if is_lattice { at / step } else { at / period * (side + reach) + at % period };
    let canvas = Canvas::new(&pixels.map(|pixel| pixel.map(packed)).collect::<Vec<_>>(), reach);

    let (points, pairs) = (sample.places.len() as f32, canvas.products(std::iter::repeat(1.0)));
    let weight = |(&(x, y), pairs): (&(isize, usize), &f32)| {
        let within_patch = (1.0 - x.abs() as f32 / side as f32) * (1.0 - y as f32 / side as f32);
        2.0 * pairs / points * if is_lattice { (step * step) as f32 } else { within_patch.recip() }
    };
    let weights: Vec<f32> = canvas.lags.iter().zip(&pairs).map(weight).collect();
    let autocorrelations = |scores: &Vec<f64>| {
        let variance = (scores.iter().map(|score| score * score).sum::<f64>() as f32 / points).max(f32::MIN_POSITIVE);
        // What chance alone would give is left out, since a lattice multiplies it.
        let beyond_chance = |(sum, &pairs): (f32, &f32)| {
            Some(sum / pairs / variance).filter(|rho| pairs > 0.5 && rho * rho * pairs > 9.0).unwrap_or(0.0)
        };
        canvas.products(scores.iter().copied()).into_iter().zip(&pairs).map(beyond_chance).collect::<Vec<f32>>()
    };
    let all: Vec<Vec<f32>> = scores.iter().map(autocorrelations).collect();
    let (u, v) = all.split_at(all.len() / 2);
    for (area, (u, v)) in areas.iter_mut().zip(u.iter().flat_map(|u| v.iter().map(move |v| (u, v)))) {
        // Products below zero are chance. Leaving them out about makes up for what centring takes off the others.
        *area +=
            u.iter().zip(v).zip(&weights).map(|((u, v), weight)| f64::from((u * v).max(0.0) * weight)).sum::<f64>();
    }
}
