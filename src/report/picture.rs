//! The pictures of a report: what a method asks for, and the embedded PNG that it becomes.

use std::ops::Range;
use std::sync::Arc;

use base64::Engine;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use plotters::style::RGBColor;

use super::chart::legend;
use super::preview::Preview;
use super::tables::labels;
use crate::analysis::percentiles::Percentiles;
use crate::model::Band;

/// The pixels that a picture's stretch is measured on.
const STRETCH_SAMPLE: usize = 8192;
/// The few large distances are what matters, so little is clipped at the top.
const DISTANCE_STRETCH: Percentiles = Percentiles { low: 1.0, high: 99.7 };
/// The colours of light, in nanometres.
const BLUE: Range<f64> = 450.0..515.0;
const GREEN: Range<f64> = 515.0..595.0;
const RED: Range<f64> = 615.0..700.0;
const NEAR_INFRARED: Range<f64> = 760.0..920.0;
/// Natural colour, and else the standard false colour.
const COMPOSITES: [[Range<f64>; 3]; 2] = [[RED, GREEN, BLUE], [NEAR_INFRARED, RED, GREEN]];
/// Without those colours, how far along many bands the red, green and blue of a composite lie.
const COMPOSITE_PLACES: [f64; 3] = [0.8, 0.55, 0.3];

/// A band that a picture is made from.
#[derive(Clone, Copy, PartialEq)]
pub enum PictureBand {
    Input(usize),
    Output { output: usize, band: usize },
}

/// How values become colours. No data is black.
#[derive(Clone)]
pub enum Style {
    /// They are already levels from 1 to 255.
    Levels,
    /// They are stretched.
    Values,
    /// They are squared distances.
    Distances,
    /// The first plane holds classes, which from 1 on have these names and colours. Where it is 0, the others show in gray.
    Overlay(Vec<(String, RGBColor)>),
}

/// A picture that a method wants in its report.
#[derive(Clone)]
pub struct PictureSpec {
    pub title: String,
    pub caption: String,
    pub style: Style,
    /// One, or red, green and blue.
    pub planes: Vec<PictureBand>,
}

impl PictureSpec {
    /// A composite of the input's `bands`, of which the first is its band number `first`, from 0.
    pub fn of_input(title: &str, first: usize, bands: &[Band]) -> Self {
        let shown = usual_colours(bands).unwrap_or_else(|| spread_over(bands.len()));
        Self::composite(title, bands, shown, Style::Values, |band| PictureBand::Input(first + band))
    }

    /// A composite of an output that has these bands.
    pub fn of_output(title: &str, output: usize, bands: &[Band], style: Style) -> Self {
        // Three bands of levels are an image already, with its own order of colours.
        let usual = usual_colours(bands).filter(|_| !matches!(style, Style::Levels));
        Self::composite(title, bands, usual.unwrap_or_else(|| spread_over(bands.len())), style, |band| {
            PictureBand::Output { output, band }
        })
    }

    fn composite(
        title: &str,
        bands: &[Band],
        shown: Vec<usize>,
        style: Style,
        plane: impl Fn(usize) -> PictureBand,
    ) -> Self {
        let names = labels(&shown.iter().map(|&band| bands[band].clone()).collect::<Vec<_>>()).join(", ");
        let caption = if shown.len() == 3 { format!("{names} as RGB") } else { names };
        Self { title: title.into(), caption, style, planes: shown.into_iter().map(plane).collect() }
    }
}

/// The bands of the first of the [`COMPOSITES`] that their wavelengths allow.
fn usual_colours(bands: &[Band]) -> Option<Vec<usize>> {
    let band_of = |colour: &Range<f64>| {
        let middle = (colour.start + colour.end) / 2.0;
        let known = bands.iter().enumerate().filter_map(|(index, band)| Some((index, band.description.wavelength?)));
        let within = known.filter(|(_, wavelength)| colour.contains(wavelength));
        within.min_by(|a, b| (a.1 - middle).abs().total_cmp(&(b.1 - middle).abs())).map(|(index, _)| index)
    };
    COMPOSITES.iter().find_map(|colours| colours.iter().map(band_of).collect())
}

/// One or three of `count` bands, about which nothing is known.
fn spread_over(count: usize) -> Vec<usize> {
    match count {
        ..3 => vec![0],
        3 => vec![0, 1, 2],
        _ => COMPOSITE_PLACES.map(|along| (along * count as f64) as usize).into(),
    }
}

/// A picture as the page holds it.
pub struct Picture {
    pub title: String,
    pub caption: String,
    pub uri: String,
    pub size: (usize, usize),
    /// Names and CSS colours.
    pub legend: Vec<(String, String)>,
}

impl Picture {
    pub fn of(Preview { spec, size, planes }: &Preview) -> Self {
        let samples = match (&spec.style, &planes[..]) {
            (Style::Overlay(key), [classes, ground @ ..]) => overlaid(classes, key, ground),
            (style, [red, green, blue]) => {
                let [red, green, blue] = [red, green, blue].map(|plane| levels(plane, style));
                let pixels: Vec<[u8; 3]> = red.iter().zip(&green).zip(&blue).map(|((&r, &g), &b)| [r, g, b]).collect();
                pixels.into_flattened()
            }
            (style, _) => levels(&planes[0], style),
        };
        let legend = if let Style::Overlay(key) = &spec.style { legend(key) } else { Vec::new() };
        Self {
            title: spec.title.clone(),
            caption: spec.caption.clone(),
            uri: data_uri(&samples, *size),
            size: *size,
            legend,
        }
    }
}

/// The red, green and blue of each pixel: its class's colour, or else the mean level of the `ground`.
fn overlaid(classes: &[f32], key: &[(String, RGBColor)], ground: &[Arc<[f32]>]) -> Vec<u8> {
    let ground: Vec<Vec<u8>> = ground.iter().map(|plane| levels(plane, &Style::Values)).collect();
    let colour = |(pixel, &class): (usize, &f32)| match (class as usize).checked_sub(1).and_then(|index| key.get(index))
    {
        Some(&(_, RGBColor(red, green, blue))) => [red, green, blue],
        None => [(ground.iter().map(|levels| usize::from(levels[pixel])).sum::<usize>() / ground.len()) as u8; 3],
    };
    classes.iter().enumerate().flat_map(colour).collect()
}

/// From 1 to 255, with 0 for NaN.
fn levels(plane: &[f32], style: &Style) -> Vec<u8> {
    match style {
        Style::Values => stretched(plane, Percentiles::default(), |value| value),
        Style::Distances => stretched(plane, DISTANCE_STRETCH, f32::sqrt),
        Style::Levels | Style::Overlay(_) => plane.iter().map(|&level| level as u8).collect(),
    }
}

fn stretched(plane: &[f32], percentiles: Percentiles, scale: impl Fn(f32) -> f32) -> Vec<u8> {
    // An odd step does not keep to the same columns of an even width.
    let sampled = plane.iter().step_by((plane.len() / STRETCH_SAMPLE) | 1).filter(|value| value.is_finite());
    let mut values: Vec<f64> = sampled.map(|&value| scale(value).into()).collect();
    let [low, high] =
        if values.is_empty() { [0.0; 2] } else { percentiles.of_values(&mut values).map(|end| end as f32) };
    let gain = 254.0 / (high - low).max(f32::MIN_POSITIVE * 256.0);
    plane.iter().map(|&value| (1.0 + (scale(value) - low) * gain).clamp(1.0, 255.0) as u8).collect()
}

/// A PNG of gray or RGB samples, by how many there are, as a `data:` address.
pub fn data_uri(samples: &[u8], (width, height): (usize, usize)) -> String {
    let colour = if samples.len() == width * height { ExtendedColorType::L8 } else { ExtendedColorType::Rgb8 };
    let mut png = Vec::with_capacity(samples.len());
    let encoder = PngEncoder::new_with_quality(&mut png, CompressionType::Fast, FilterType::Up);
    encoder.write_image(samples, width as u32, height as u32, colour).expect("the samples fill the image");
    let mut uri = String::from("data:image/png;base64,");
    base64::engine::general_purpose::STANDARD.encode_string(png, &mut uri);
    uri
}
