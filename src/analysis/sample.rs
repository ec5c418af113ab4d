//! Pixels kept during the scan, for the steps that need more than moments.

use super::affine::Affine;
pub use super::pattern::{Pattern, Shape};
use crate::buffer::Buffer;
use crate::chunk::{Chunk, Format, Plane};
use crate::number::with_type;
use crate::window::Window;

/// The memory that a sample aims for.
const SAMPLE_BYTES: usize = 10 << 20;
/// Enough to place a percentile to a fraction of a grey level.
const MOST_PIXELS: usize = 1 << 16;

/// How many pixels a sample should hold.
pub fn wanted(format: &Format) -> usize {
    let fewest = if format.bands() <= 512 { MOST_PIXELS / 4 } else { MOST_PIXELS / 16 };
    (SAMPLE_BYTES / format.pixel_bytes().max(1)).clamp(fewest, MOST_PIXELS)
}

/// Some pixels of one chunk.
struct Part {
    /// Each pixel's row-major index in the image.
    places: Vec<usize>,
    /// The samples, band after band.
    bytes: Vec<u8>,
}

/// What some chunks gave to a sample.
#[derive(Default)]
pub struct Picked(Vec<Part>);

/// The samples of some pixels, band after band.
fn gather(planes: &[Plane], pixels: &[usize]) -> Vec<u8> {
    let pixel_bytes: usize = planes.iter().map(|plane| plane.sample_type.size()).sum();
    let mut bytes = Vec::with_capacity(pixels.len() * pixel_bytes);
    for plane in planes {
        with_type!(plane.sample_type, T => {
            let all = plane.samples::<T>();
            let values: Vec<T> = pixels.iter().map(|&pixel| all[pixel]).collect();
            bytes.extend_from_slice(bytemuck::cast_slice(&values));
        });
    }
    bytes
}

impl Pattern {
    /// The valid pixels of a chunk that lie on the pattern.
    pub fn pick(&self, chunk: &Chunk) -> Picked {
        if chunk.valid_count == 0 {
            return Picked::default();
        }
        let window = chunk.window;
        let mut pixels = self.pixels(window);
        pixels.retain(|&pixel| chunk.valid[pixel] != 0);
        if pixels.is_empty() {
            return Picked::default();
        }
        let place = |&pixel: &usize| self.image.index(window.x + pixel % window.width, window.y + pixel / window.width);
        Picked(vec![Part { places: pixels.iter().map(place).collect(), bytes: gather(&chunk.planes, &pixels) }])
    }
}

impl Picked {
    pub fn merge(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|part| part.places.len()).sum()
    }

    pub fn into_sample(self, pattern: Pattern, format: &Format) -> Sample {
        let mut storage = Buffer::default();
        let mut places = Vec::with_capacity(self.count());
        let mut chunk = format.lay_out_in(Window::whole(self.count(), 1), &mut storage);
        chunk.valid.fill(1);
        for part in self.0 {
            let mut rest = part.bytes.as_slice();
            for (plane, sample_type) in chunk.planes.iter_mut().zip(&format.sample_types) {
                let band = rest.split_off(..part.places.len() * sample_type.size()).expect("one run per band");
                plane[places.len() * sample_type.size()..][..band.len()].copy_from_slice(band);
            }
            places.extend(part.places);
        }
        Sample { pattern, places, format: format.clone(), storage }
    }
}

/// The valid pixels of a pattern.
pub struct Sample {
    pub pattern: Pattern,
    /// Each pixel's row-major index in the image.
    pub places: Vec<usize>,
    pub format: Format,
    storage: Buffer,
}

impl Sample {
    pub fn chunk(&self) -> Chunk<'_> {
        self.format.view(Window::whole(self.places.len(), 1), self.storage.bytes())
    }

    /// `weights * (x - centre)` for every pixel, one list per row of weights.
    pub fn scores(&self, centre: &[f64], weights: &[Vec<f64>]) -> Vec<Vec<f64>> {
        Affine::new(centre, weights, &self.format.units).scores(&self.chunk())
    }

    /// Some of the pixels, in the order given.
    pub fn subset(&self, pixels: &[usize]) -> Self {
        let places = pixels.iter().map(|&pixel| self.places[pixel]).collect();
        let part = Part { places, bytes: gather(&self.chunk().planes, pixels) };
        Picked(vec![part]).into_sample(self.pattern, &self.format)
    }

    /// At most `most` of the pixels.
    pub fn thinned(&self, most: usize) -> Self {
        let all = Window::whole(self.places.len(), 1);
        self.subset(&Pattern::new(Shape::Scattered, all, all.pixels() as u64, most).pixels(all))
    }
}
