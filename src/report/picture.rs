//! Previews as embedded PNGs.

use base64::Engine;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};

use super::preview::{Preview, Style};
use crate::analysis::percentiles::Percentiles;
use crate::model::{Method, Model};
use crate::words::{figure, listed};

const CHANGED: [u8; 3] = [213, 94, 0];
const UNCHANGED: [u8; 3] = [226, 229, 233];

pub struct Picture {
    pub title: String,
    pub caption: String,
    pub uri: String,
    pub size: (usize, usize),
}

/// A picture that is yet to be encoded.
pub struct View<'a> {
    title: String,
    caption: String,
    style: Style,
    size: (usize, usize),
    planes: Vec<&'a [f32]>,
}

/// Gray or RGB, by how many bytes there are.
pub fn data_uri(samples: &[u8], (width, height): (usize, usize)) -> String {
    let (colour, mut png) = (
        if samples.len() == width * height { ExtendedColorType::L8 } else { ExtendedColorType::Rgb8 },
        Vec::with_capacity(samples.len()),
    );
    let encoder = PngEncoder::new_with_quality(&mut png, CompressionType::Fast, FilterType::Up);
    encoder.write_image(samples, width as u32, height as u32, colour).expect("the samples fill the image");
    let mut uri = String::from("data:image/png;base64,");
    base64::engine::general_purpose::STANDARD.encode_string(png, &mut uri);
    uri
}

fn colours<T: AsRef<str>>(names: &[T]) -> String {
    format!("{} as RGB", listed(names, 3))
}

fn caption(model: &Model, preview: &Preview) -> String {
    let component = model.components.iter().find(|component| component.name == preview.name);
    let pair =
        preview.name.strip_prefix(['U', 'V']).and_then(|number| model.pairs.get(number.parse::<usize>().ok()? - 1));
    match (component, pair, preview.style) {
        (Some(component), ..) => {
            component.snr.map_or(format!("{:.1}% of the variance", component.variance_percent), |snr| {
                format!("signal to noise {}", figure(snr))
            })
        }
        (_, Some(pair), _) => format!("r = {:.3}", pair.correlation),
        (.., Style::ChangeMap) => "orange where the ground changed".into(),
        (.., Style::Distances) if model.method == Method::Change => "brighter is stronger change".into(),
        (.., Style::Distances) => "brighter is further from the mean".into(),
        _ if preview.bands.len() == 3 => colours(&preview.bands),
        _ => listed(&preview.bands, 1),
    }
}

pub fn views<'a>(model: &Model, previews: &'a [Preview]) -> Vec<View<'a>> {
    let view = |preview: &'a Preview| View {
        title: preview.name[..1].to_uppercase() + &preview.name[1..],
        caption: caption(model, preview),
        style: preview.style,
        size: preview.size,
        planes: preview.planes.iter().map(Vec::as_slice).collect(),
    };
    let mut views: Vec<View> = previews.iter().map(view).collect();
    match model.method {
        Method::Cca => views.sort_by_key(|view| view.title[1..].to_string()),
        Method::Change => views.sort_by_key(|view| view.style == Style::Distances),
        Method::Pca | Method::Mnf if views.get(2).is_some_and(|third| third.style == Style::Levels) => {
            let names: Vec<&str> = views[..3].iter().map(|view| view.title.as_str()).collect();
            let planes = views[..3].iter().map(|view| view.planes[0]).collect();
            views.insert(3, View { title: "Composite".into(), caption: colours(&names), planes, ..views[0] });
        }
        _ => {}
    }
    views
}

impl View<'_> {
    /// No data is black.
    fn levels(&self, plane: &[f32]) -> Vec<u8> {
        let stretched = |percentiles: Percentiles, scale: fn(f32) -> f32| {
            let mut values: Vec<f64> = plane
                .iter()
                .step_by(1 | (plane.len() / 8192))
                .filter(|value| value.is_finite())
                .map(|&value| scale(value).into())
                .collect();
            let [low, high] =
                if values.is_empty() { [0.0; 2] } else { percentiles.of_values(&mut values).map(|end| end as f32) };
            let gain = 254.0 / (high - low).max(f32::MIN_POSITIVE * 256.0);
            plane.iter().map(|&value| (1.0 + (scale(value) - low) * gain).clamp(1.0, 255.0) as u8).collect()
        };
        match self.style {
            Style::Values => stretched(Percentiles::default(), |value| value),
            Style::Distances => stretched(Percentiles { low: 1.0, high: 99.7 }, f32::sqrt),
            _ => plane.iter().map(|&level| level as u8).collect(),
        }
    }

    pub fn picture(&self) -> Picture {
        let samples = match self.planes[..] {
            [map] if self.style == Style::ChangeMap => map
                .iter()
                .flat_map(|&class| {
                    if class == 1.0 {
                        CHANGED
                    } else if class == 0.0 {
                        UNCHANGED
                    } else {
                        [0; 3]
                    }
                })
                .collect(),
            [red, green, blue] => {
                let [red, green, blue] = [red, green, blue].map(|plane| self.levels(plane));
                red.iter().zip(&green).zip(&blue).map(|((&r, &g), &b)| [r, g, b]).collect::<Vec<_>>().into_flattened()
            }
            _ => self.levels(self.planes[0]),
        };
        Picture {
            title: self.title.clone(),
            caption: self.caption.clone(),
            uri: data_uri(&samples, self.size),
            size: self.size,
        }
    }
}
