//! What `change` does to each chunk once its statistic is known: flagging, sorting into kinds, and adding up.

use crate::analysis::change_kinds::Classifier;
use crate::analysis::change_map::{self, CHANGED, Limits, NO_DATA, UNCHANGED};
use crate::analysis::levels;
use crate::analysis::steps::PixelStep;
use crate::chunk::{Chunk, Plane};
use crate::kernel::vectorised;
use crate::number::with_type;
use crate::window::Window;

/// Some of an image's pixels, at one bit each.
pub struct PixelSet {
    image: Window,
    bits: Vec<u8>,
    rows_added: usize,
}

impl PixelSet {
    pub fn bytes(image: Window) -> usize {
        image.pixels().div_ceil(8)
    }

    pub fn new(image: Window) -> Self {
        Self { image, bits: vec![0; Self::bytes(image)], rows_added: 0 }
    }

    /// Adds the pixels of the image's next row that hold `value`.
    pub fn add_row(&mut self, row: &[u8], value: u8) {
        for x in memchr::memchr_iter(value, row) {
            let place = self.image.index(x, self.rows_added);
            self.bits[place / 8] |= 1 << (place % 8);
        }
        self.rows_added += 1;
    }

    fn contains(&self, x: usize, y: usize) -> bool {
        let place = self.image.index(x, y);
        self.bits[place / 8] & 1 << (place % 8) != 0
    }
}

/// Makes the change map from the statistic.
pub struct Flagging {
    pub limits: Limits,
    /// Where the bands hold these values, the statistic is set to 0.
    pub flat: Option<Vec<f64>>,
    /// The only pixels that may be flagged.
    pub allowed: Option<PixelSet>,
}

impl PixelStep for Flagging {
    fn finish(&self, input: &Chunk, earlier: &mut [&mut [u8]], own: &mut [&mut [u8]]) {
        let statistic: &mut [f32] = bytemuck::cast_slice_mut(earlier[super::STATISTIC]);
        if let Some(flat) = &self.flat {
            for (z, differs) in statistic.iter_mut().zip(levels::differs_from(input, flat)) {
                *z *= f32::from(differs);
            }
        }
        let window = input.window;
        change_map::flag(statistic, input.valid, window.width, self.limits, own[0]);
        let Some(allowed) = &self.allowed else { return };
        for (y, row) in window.rows().zip(own[0].chunks_exact_mut(window.width)) {
            for (x, flag) in window.columns().zip(row) {
                if *flag == CHANGED && !allowed.contains(x, y) {
                    *flag = UNCHANGED;
                }
            }
        }
    }

    fn margin(&self) -> usize {
        change_map::RADIUS
    }

    fn working_bytes(&self) -> usize {
        2 * size_of::<f32>()
    }
}

/// Makes the map of kinds from the change map, and adds up each class.
pub struct Classifying {
    pub classifier: Classifier,
    /// The kinds, and the unchanged ground.
    pub class_count: usize,
}

impl PixelStep for Classifying {
    fn finish(&self, input: &Chunk, earlier: &mut [&mut [u8]], own: &mut [&mut [u8]]) {
        self.classifier.classify(input, earlier[super::MAP], own[0]);
    }

    fn margin(&self) -> usize {
        change_map::RADIUS + Classifier::RADIUS
    }

    fn working_bytes(&self) -> usize {
        self.classifier.bytes_per_pixel()
    }

    /// For each class, its pixels and then the sum of each band's stored values.
    fn totals(&self, input: &Chunk, own: &Chunk, core: Window) -> Vec<f64> {
        let runs = runs_of_one_class(own, core);
        let per_class = 1 + input.planes.len();
        let mut totals = vec![0.0; self.class_count * per_class];
        for run in &runs {
            totals[run.class * per_class] += run.pixels.len() as f64;
        }
        for (band, plane) in input.planes.iter().enumerate() {
            vectorised!({
                for run in &runs {
                    totals[run.class * per_class + 1 + band] += sum(plane.part(run.pixels.clone()));
                }
            });
        }
        totals
    }
}

/// Pixels of one class that follow each other in a row.
struct Run {
    class: usize,
    pixels: std::ops::Range<usize>,
}

/// The valid pixels of the part `core` of a map of classes.
fn runs_of_one_class(map: &Chunk, core: Window) -> Vec<Run> {
    let mut runs = Vec::new();
    for y in core.rows() {
        let mut start = map.window.index(core.x, y);
        for same in map.planes[0].bytes[start..][..core.width].chunk_by(|a, b| a == b) {
            if same[0] != NO_DATA {
                runs.push(Run { class: same[0].into(), pixels: start..start + same.len() });
            }
            start += same.len();
        }
    }
    runs
}

/// Whole numbers are summed as such, which is exact, and lets the compiler take many at once.
#[inline(always)]
#[allow(clippy::unnecessary_cast, reason = "the casts are compiled for every type")]
fn sum(plane: Plane) -> f64 {
    with_type!(plane.sample_type, T => {
        let samples = plane.samples::<T>().iter();
        if plane.sample_type.is_float() || size_of::<T>() > size_of::<u32>() {
            samples.map(|&sample| sample as f64).sum()
        } else {
            samples.map(|&sample| sample as i64).sum::<i64>() as f64
        }
    })
}
