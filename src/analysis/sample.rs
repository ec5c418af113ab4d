//! Pixels kept during the scan. They are chosen by position, so neither blocks nor threads change them.

use crate::buffer::Buffer;
use crate::chunk::{Chunk, Format};
use crate::number::with_type;
use crate::window::Window;

/// Which pixels of an image to keep.
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    pub shape: Shape,
    pub image: Window,
    pub step: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// One pixel at a pseudo-random place in each run of `step`, so stripes in the scene cannot line up with it.
    Scattered,
    /// Every `step`th column of every `step`th row.
    Lattice,
    /// Whole squares, which show what lies between the points of that lattice.
    Patches,
}

/// How many pixels a sample should hold.
pub fn wanted(format: &Format) -> usize {
    let fewest = if format.bands() <= 512 { 1 << 14 } else { 1 << 12 };
    ((10 << 20) / format.pixel_bytes().max(1)).clamp(fewest, 1 << 16)
}

impl Pattern {
    /// Keeps about `wanted` of the `valid` pixels.
    pub fn new(shape: Shape, image: Window, valid: u64, wanted: usize) -> Self {
        let mut step = (valid.div_ceil(wanted as u64) as usize).max(1);
        if shape != Shape::Scattered {
            // However few pixels are valid, the lattice as a whole has to fit in memory.
            let points = |step: usize| image.width.div_ceil(step) * image.height.div_ceil(step);
            step = (step.isqrt() | 1..).step_by(2).find(|&step| points(step) <= 8 * wanted).unwrap_or(1);
        }
        Self { shape, image, step }
    }

    pub fn is_much_sparser_than(&self, other: &Self) -> bool {
        self.step > other.step * if self.shape == Shape::Scattered { 4 } else { 2 }
    }

    /// The side of a patch, and how far apart patches start.
    pub fn patches(&self) -> (usize, usize) {
        let side = (2 * self.step).clamp(16, 128);
        (side, (side * self.step).min(self.image.width.max(self.image.height) / 3).max(side))
    }

    /// The chosen pixels of a window, as indexes into the window.
    fn pixels(&self, window: Window) -> Vec<usize> {
        let (side, period) = self.patches();
        let is_on = |at: usize| match self.shape {
            Shape::Lattice => at % self.step == self.step / 2,
            Shape::Patches => self.step > 1 && (at % period).wrapping_sub((period - side) / 2) < side,
            Shape::Scattered => false,
        };
        let columns: Vec<usize> = window.columns().filter(|&x| self.shape != Shape::Scattered && is_on(x)).collect();
        let (step, mut chosen) = (self.step, Vec::new());
        for y in window.rows() {
            let row = window.index(window.x, y);
            match self.shape {
                Shape::Lattice | Shape::Patches if is_on(y) => {
                    chosen.extend(columns.iter().map(|x| row + x - window.x))
                }
                Shape::Lattice | Shape::Patches => {}
                Shape::Scattered => {
                    let start = self.image.index(window.x, y);
                    let span = start..start + window.width;
                    let places = (start / step..span.end.div_ceil(step)).map(|run| run * step + scramble(run, step));
                    chosen.extend(places.filter(|place| span.contains(place)).map(|place| row + place - start));
                }
            }
        }
        chosen
    }

    pub fn pick(&self, chunk: &Chunk) -> Picked {
        let window = chunk.window;
        let mut pixels = if chunk.valid_count == 0 { Vec::new() } else { self.pixels(window) };
        pixels.retain(|&pixel| chunk.valid[pixel] != 0);
        if pixels.is_empty() {
            return Picked::default();
        }
        let mut samples =
            Vec::with_capacity(pixels.len() * chunk.planes.iter().map(|p| p.sample_type.size()).sum::<usize>());
        for plane in &chunk.planes {
            with_type!(plane.sample_type, T => {
                let from = plane.samples::<T>();
                let values: Vec<T> = pixels.iter().map(|&pixel| from[pixel]).collect();
                samples.extend_from_slice(bytemuck::cast_slice(&values));
            });
        }
        let place = |&pixel: &usize| self.image.index(window.x + pixel % window.width, window.y + pixel / window.width);
        Picked(vec![(pixels.iter().map(place).collect(), samples)])
    }
}

/// A fixed pseudo-random number below `limit`.
fn scramble(seed: usize, limit: usize) -> usize {
    let mixed = (seed as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ mixed >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    ((u128::from(mixed) * limit as u128) >> 64) as usize
}

/// What some chunks gave: for each, the places and then the samples band by band.
#[derive(Default)]
pub struct Picked(Vec<(Vec<usize>, Vec<u8>)>);

impl Picked {
    pub fn merge(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|part| part.0.len()).sum()
    }

    pub fn into_sample(self, pattern: Pattern, format: &Format) -> Sample {
        let (mut storage, mut places) = (Buffer::default(), Vec::with_capacity(self.count()));
        let mut chunk = format.lay_out_in(Window::whole(self.count(), 1), &mut storage);
        chunk.valid.fill(1);
        for (own_places, samples) in self.0 {
            let mut samples = samples.as_slice();
            for (plane, sample_type) in chunk.planes.iter_mut().zip(&format.sample_types) {
                let band = samples.split_off(..own_places.len() * sample_type.size()).expect("one run per band");
                plane[places.len() * sample_type.size()..][..band.len()].copy_from_slice(band);
            }
            places.extend(own_places);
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
        super::affine::Affine::new(centre, weights, &self.format.units).scores(&self.chunk())
    }

    /// At most `most` of the pixels.
    pub fn thinned(&self, most: usize) -> Self {
        let chunk = self.chunk();
        let pattern = Pattern::new(Shape::Scattered, chunk.window, self.places.len() as u64, most);
        let fewer = pattern.pick(&chunk).into_sample(self.pattern, &self.format);
        Self { places: fewer.places.iter().map(|&index| self.places[index]).collect(), ..fewer }
    }
}
