//! The pictures of a report: what a method asks for, and the embedded PNG that it becomes.

use base64::Engine;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};

use super::preview::Preview;
use super::tables::labels;
use crate::analysis::percentiles::Percentiles;
use crate::model::Band;

/// The pixels that a picture's stretch is measured on.
const STRETCH_SAMPLE: usize = 8192;
/// The few large distances are what matters, so little is clipped at the top.
const DISTANCE_STRETCH: Percentiles = Percentiles { low: 1.0, high: 99.7 };
/// How far along many bands the red, green and blue of a composite lie.
const COMPOSITE_PLACES: [f64; 3] = [0.8, 0.55, 0.3];

/// A band that a picture is made from.
#[derive(Clone, Copy, PartialEq)]
pub enum Plane {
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
    /// Each is the number of its colour.
    Classes(Vec<[u8; 3]>),
}

/// A picture that a method wants in its report.
#[derive(Clone)]
pub struct PictureSpec {
    pub title: String,
    pub caption: String,
    pub style: Style,
    /// One, or red, green and blue.
    pub planes: Vec<Plane>,
}

impl PictureSpec {
    /// A composite of the input's `bands`, of which the first is its band number `first`, from 0.
    pub fn of_input(title: &str, first: usize, bands: &[Band]) -> Self {
        Self::composite(title, bands, Style::Values, |band| Plane::Input(first + band))
    }

    /// A composite of an output that has these bands.
    pub fn of_output(title: &str, output: usize, bands: &[Band], style: Style) -> Self {
        Self::composite(title, bands, style, |band| Plane::Output { output, band })
    }

    fn composite(title: &str, bands: &[Band], style: Style, plane: impl Fn(usize) -> Plane) -> Self {
        let shown = match bands.len() {
            ..3 => vec![0],
            3 => vec![0, 1, 2],
            count => COMPOSITE_PLACES.map(|along| (along * count as f64) as usize).into(),
        };
        let names = labels(&shown.iter().map(|&band| bands[band].clone()).collect::<Vec<_>>()).join(", ");
        let caption = if shown.len() == 3 { format!("{names} as RGB") } else { names };
        Self { title: title.into(), caption, style, planes: shown.into_iter().map(plane).collect() }
    }
}

/// A picture as the page holds it.
pub struct Picture {
    pub title: String,
    pub caption: String,
    pub uri: String,
    pub size: (usize, usize),
}

impl Picture {
    pub fn of(Preview { spec, size, planes }: &Preview) -> Self {
        let samples = match (&spec.style, &planes[..]) {
            (Style::Classes(colours), [classes, ..]) => {
                let colour = |class: &f32| colours.get(*class as usize).filter(|_| class.is_finite()).copied();
                classes.iter().flat_map(|class| colour(class).unwrap_or_default()).collect()
            }
            (style, [red, green, blue]) => {
                let [red, green, blue] = [red, green, blue].map(|plane| levels(plane, style));
                let pixels: Vec<[u8; 3]> = red.iter().zip(&green).zip(&blue).map(|((&r, &g), &b)| [r, g, b]).collect();
                pixels.into_flattened()
            }
            (style, _) => levels(&planes[0], style),
        };
        Self { title: spec.title.clone(), caption: spec.caption.clone(), uri: data_uri(&samples, *size), size: *size }
    }
}

/// From 1 to 255, with 0 for NaN.
fn levels(plane: &[f32], style: &Style) -> Vec<u8> {
    match style {
        Style::Values => stretched(plane, Percentiles::default(), |value| value),
        Style::Distances => stretched(plane, DISTANCE_STRETCH, f32::sqrt),
        Style::Levels | Style::Classes(_) => plane.iter().map(|&level| level as u8).collect(),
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
