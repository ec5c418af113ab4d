//! What each kind of model makes of a scene: one linear map, and the layers drawn from its rows.

use std::ops::Range;

use super::significance::chi_square_limit;
use super::statistics::{Statistics, scaled};
use super::{cca, change_map, mad, pca};
use crate::error::Result;
use crate::model::{Band, Method, Model};
use crate::number::SampleType;

/// The last step from rows of the map to samples.
pub enum Touch {
    /// One 8-bit band per row, with the scores that are black and white.
    Gray(Vec<[f64; 2]>),
    /// One band per row, plus its offset.
    Values(Vec<f64>),
    /// `back * rows + offsets`.
    Rebuilt { back: Vec<Vec<f64>>, offsets: Vec<f64> },
    /// The sum of the rows' squares.
    SquaredLength,
    /// Where the layer before, a squared length, is significantly above `limit`.
    /// Where the bands hold `flat`, that layer is set to 0.
    ChangeMap { limit: f64, flat: Option<Vec<f64>> },
}

/// One output: a raster file, or some columns of a table.
pub struct Layer {
    pub name: String,
    pub bands: Vec<Band>,
    pub rows: Range<usize>,
    pub touch: Touch,
}

impl Layer {
    /// `float` is the type of everything that is not 8-bit.
    pub fn sample_type(&self, float: SampleType) -> SampleType {
        if matches!(self.touch, Touch::Gray(_) | Touch::ChangeMap { .. }) { SampleType::U8 } else { float }
    }

    pub fn no_data(&self) -> f64 {
        match self.touch {
            Touch::Gray(_) => 0.0,
            Touch::ChangeMap { .. } => change_map::NO_DATA.into(),
            _ => f64::NAN,
        }
    }
}

/// Which of a model's possible outputs to make.
#[derive(Clone, Copy)]
pub struct Wanted {
    /// Components or pairs.
    pub count: usize,
    pub images: bool,
    pub scores: bool,
    pub denoised: bool,
}

/// The rows `weights * (x - centre)`, and the layers.
pub struct Layers {
    pub centre: Vec<f64>,
    pub weights: Vec<Vec<f64>>,
    pub layers: Vec<Layer>,
}

impl Layers {
    fn add(&mut self, name: &str, bands: Vec<Band>, rows: Range<usize>, touch: Touch) {
        self.layers.push(Layer { name: name.into(), bands, rows, touch });
    }

    /// The map with an image for each row, and the scores.
    fn of_scores(model: &Model, wanted: Wanted) -> Self {
        let mut all = Self { centre: model.mean(), weights: score_rows(model, wanted.count), layers: Vec::new() };
        let scores = named_scores(model, wanted.count);
        for (row, (name, stretch)) in scores.iter().enumerate().filter(|_| wanted.images) {
            all.add(name, vec![Band::named(name)], row..row + 1, Touch::Gray(vec![*stretch]));
        }
        if wanted.scores {
            let bands = scores.iter().map(|score| Band::named(&score.0)).collect();
            all.add("scores", bands, 0..scores.len(), Touch::Values(vec![0.0; scores.len()]));
        }
        if wanted.denoised {
            let touch = Touch::Rebuilt { back: back_rows(model, wanted.count), offsets: model.mean() };
            all.add("denoised", model.bands.clone(), 0..wanted.count, touch);
        }
        all
    }

    fn single(centre: Vec<f64>, weights: Vec<Vec<f64>>, name: &str, bands: Vec<Band>, touch: Touch) -> Self {
        Self { centre, layers: vec![Layer { name: name.into(), bands, rows: 0..weights.len(), touch }], weights }
    }

    /// The map takes the model's bands; for `normalize`, only the target's.
    pub fn forward(model: &Model, wanted: Wanted) -> Result<Self> {
        Ok(match model.method {
            Method::Pca | Method::Mnf | Method::Cca => Self::of_scores(model, wanted),
            Method::Stretch => {
                let touch = Touch::Gray(model.channels.iter().map(|channel| channel.stretch).collect());
                Self::single(model.mean(), score_rows(model, 3), "stretched", model.bands.clone(), touch)
            }
            Method::Anomaly => {
                let weights = pca::mahalanobis(&Statistics::from(model))?;
                Self::single(model.mean(), weights, "anomaly", vec![Band::named("anomaly")], Touch::SquaredLength)
            }
            Method::Change => {
                let (change, pairs) = (model.change.clone().unwrap_or_default(), model.pairs.len());
                let weights = mad::statistic_rows(&model.pairs);
                let mut all =
                    Self::single(model.mean(), weights, "chi2", vec![Band::named("chi2")], Touch::SquaredLength);
                let map =
                    Touch::ChangeMap { limit: chi_square_limit(change.significance, pairs as f64), flat: change.flat };
                all.add("change", vec![Band::named("change")], 0..0, map);
                if wanted.scores {
                    all.weights.extend(mad::variate_rows(&model.pairs));
                    let bands = (1..=pairs).map(|k| Band::named(format!("MAD{k}"))).collect();
                    all.add("scores", bands, pairs..2 * pairs, Touch::Values(vec![0.0; pairs]));
                }
                all
            }
            Method::Normalize => {
                let bands = model.lines.len();
                let row = |i: usize| (0..bands).map(|j| if i == j { model.lines[i].slope } else { 0.0 }).collect();
                let touch = Touch::Values(model.lines.iter().map(|line| line.intercept).collect());
                Self::single(
                    vec![0.0; bands],
                    (0..bands).map(row).collect(),
                    "normalized",
                    model.sets().0.to_vec(),
                    touch,
                )
            }
        })
    }

    /// From the first `count` scores back to the bands.
    pub fn inverse(model: &Model, count: usize) -> Self {
        Self::single(
            vec![0.0; count],
            back_rows(model, count),
            "restored",
            model.bands.clone(),
            Touch::Values(model.mean()),
        )
    }

    /// The pixels that a chunk needs around it.
    pub fn margin(&self) -> usize {
        if self.layers.iter().any(|layer| matches!(layer.touch, Touch::ChangeMap { .. })) {
            change_map::RADIUS
        } else {
            0
        }
    }
}

/// The weights, in the bands' own units, of the first `count` components, or of that many U and then V.
/// A null component scores 0, not its rounding error.
pub fn score_rows(model: &Model, count: usize) -> Vec<Vec<f64>> {
    if model.method.has_two_sets() {
        return cca::variate_rows(&model.pairs[..count]);
    }
    if model.method == Method::Stretch {
        return model.channels.iter().map(|channel| channel.coefficients.clone()).collect();
    }
    let gain = |band: &Band| if model.standardized && band.variance > 0.0 { band.variance.sqrt().recip() } else { 1.0 };
    let row = |c: &crate::model::Component| {
        let raw: Vec<f64> = c.coefficients.iter().zip(&model.bands).map(|(weight, band)| weight * gain(band)).collect();
        scaled(&raw, f64::from(c.variance > 0.0))
    };
    model.components[..count].iter().map(row).collect()
}

/// The name and stretch of each of [`score_rows`].
fn named_scores(model: &Model, count: usize) -> Vec<(String, [f64; 2])> {
    let pairs = || model.pairs.iter().take(count).zip(1..);
    let components = model.components.iter().take(count).map(|c| (c.name.clone(), c.stretch));
    let variates = pairs()
        .map(|(p, k)| (format!("U{k}"), p.x_stretch))
        .chain(pairs().map(|(p, k)| (format!("V{k}"), p.y_stretch)));
    components.chain(variates).collect()
}

/// The stretch of each of [`score_rows`].
pub fn stretches_mut(model: &mut Model, count: usize) -> Vec<&mut [f64; 2]> {
    if model.method == Method::Stretch {
        return model.channels.iter_mut().map(|channel| &mut channel.stretch).collect();
    }
    let (u, v): (Vec<_>, Vec<_>) =
        model.pairs.iter_mut().take(count).map(|p| (&mut p.x_stretch, &mut p.y_stretch)).unzip();
    model.components.iter_mut().take(count).map(|c| &mut c.stretch).chain(u).chain(v).collect()
}

/// Each band's regression on the first `count` scores, which is the inverse of the whole matrix cut short.
fn back_rows(model: &Model, count: usize) -> Vec<Vec<f64>> {
    let row = |(i, band): (usize, &Band)| {
        let weight = |c: &crate::model::Component| {
            if c.variance > 0.0 { c.correlations[i] * (band.variance / c.variance).sqrt() } else { 0.0 }
        };
        model.components[..count].iter().map(weight).collect()
    };
    model.bands.iter().enumerate().map(row).collect()
}
