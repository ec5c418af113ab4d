//! Small copies of the images, taken while they are written.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::analysis::layers::Touch;
use crate::analysis::projection::Projection;
use crate::chunk::Chunk;
use crate::model::{Band, Method, Model};
use crate::number::{Number, with_type};
use crate::window::Window;

const MOST_IMAGES: usize = 8;
/// The pixels of all the planes together, which bounds the page's size.
const ALL_PIXELS: usize = 1 << 20;
const EACH_PIXELS: usize = 360 * 360;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Already 1 to 255.
    Levels,
    /// To be stretched.
    Values,
    /// Squared distances, of which the few large ones matter.
    Distances,
    ChangeMap,
}

/// One plane, or three as red, green and blue. NaN marks the invalid pixels.
pub struct Preview {
    pub name: String,
    /// The bands shown, if it has several to choose from.
    pub bands: Vec<String>,
    pub style: Style,
    pub size: (usize, usize),
    pub planes: Vec<Vec<f32>>,
}

struct Tap {
    from_input: bool,
    plane: usize,
    samples: Vec<AtomicU32>,
}

pub struct Previewer {
    /// The image's column and row for each of a preview's.
    columns: Vec<usize>,
    rows: Vec<usize>,
    previews: Vec<(Preview, Vec<Tap>)>,
}

/// Three bands from long to short wavelengths, or the first alone.
fn composite(count: usize) -> Vec<usize> {
    match count {
        ..3 => vec![0],
        3 => vec![0, 1, 2],
        _ => [0.8, 0.55, 0.3].map(|along| (along * count as f64) as usize).into(),
    }
}

impl Previewer {
    pub fn new(model: &Model, projection: &Projection, image: Window) -> Self {
        let mut wanted: Vec<(&str, Style, bool, usize, &[Band])> = Vec::new();
        let (x, y) = model.sets();
        match model.method {
            Method::Change => {
                wanted.extend([("Before", Style::Values, true, 0, x), ("After", Style::Values, true, x.len(), y)])
            }
            Method::Normalize => wanted.push(("Target", Style::Values, true, 0, x)),
            Method::Stretch | Method::Anomaly => wanted.push(("Input", Style::Values, true, 0, x)),
            _ => {}
        }
        // The first few of each of U and V, or of the components.
        let each = if model.method == Method::Cca { MOST_IMAGES / 2 } else { MOST_IMAGES };
        let is_early = |name: &str| {
            name.trim_start_matches(char::is_alphabetic)
                .parse::<usize>()
                .map_or(name != "scores", |number| number <= each)
        };
        for (layer, planes) in projection.planes().filter(|(layer, _)| is_early(&layer.name)) {
            let style = match layer.touch {
                Touch::Gray(_) => Style::Levels,
                Touch::SquaredLength => Style::Distances,
                Touch::ChangeMap { .. } => Style::ChangeMap,
                _ => Style::Values,
            };
            wanted.push((&layer.name, style, false, planes.start, &layer.bands));
        }
        let planes: usize = wanted.iter().map(|preview| composite(preview.4.len()).len()).sum();
        let pixels = (ALL_PIXELS / planes.max(1)).min(EACH_PIXELS);
        let shrink =
            (image.pixels() as f64 / pixels as f64).sqrt().max(image.width.max(image.height) as f64 / 900.0).max(1.0);
        let places = |length: usize| {
            let count = ((length as f64 / shrink) as usize).max(1);
            (0..count).map(|at| (2 * at + 1) * length / (2 * count)).collect::<Vec<_>>()
        };
        let (columns, rows) = (places(image.width), places(image.height));
        let size = (columns.len(), rows.len());
        let preview = |(name, style, from_input, first, bands): (&str, Style, bool, usize, &[Band])| {
            let shown = composite(bands.len());
            let blank = || (0..size.0 * size.1).map(|_| AtomicU32::new(f32::NAN.to_bits())).collect();
            let taps = shown.iter().map(|band| Tap { from_input, plane: first + band, samples: blank() }).collect();
            let bands = shown.iter().filter(|_| bands.len() > 1).map(|&band| bands[band].label(24)).collect();
            (Preview { name: name.into(), bands, style, size, planes: Vec::new() }, taps)
        };
        Self { previews: wanted.into_iter().map(preview).collect(), columns, rows }
    }

    /// Takes what falls in `core` from a chunk and its output, which share a window.
    pub fn take(&self, input: &Chunk, output: &Chunk, core: Window) {
        let within = |places: &[usize], range: std::ops::Range<usize>| {
            places.partition_point(|&at| at < range.start)..places.partition_point(|&at| at < range.end)
        };
        let (columns, rows) = (within(&self.columns, core.columns()), within(&self.rows, core.rows()));
        for tap in self.previews.iter().flat_map(|preview| &preview.1).filter(|_| input.valid_count > 0) {
            let plane = if tap.from_input { input } else { output }.planes[tap.plane];
            with_type!(plane.sample_type, T => for row in rows.clone() {
                let (samples, out) = (plane.samples::<T>(), &tap.samples[row * self.columns.len()..]);
                for column in columns.clone() {
                    let pixel = input.window.index(self.columns[column], self.rows[row]);
                    if input.valid[pixel] != 0 {
                        out[column].store((samples[pixel].to_f64() as f32).to_bits(), Relaxed);
                    }
                }
            });
        }
    }

    pub fn finish(self) -> Vec<Preview> {
        let plane = |tap: Tap| tap.samples.into_iter().map(|bits| f32::from_bits(bits.into_inner())).collect();
        self.previews
            .into_iter()
            .map(|(preview, taps)| Preview { planes: taps.into_iter().map(plane).collect(), ..preview })
            .collect()
    }
}
