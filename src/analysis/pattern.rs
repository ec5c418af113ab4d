//! Which pixels a sample holds. They are chosen by position, so neither blocks nor threads change them.

use std::ops::Range;

use crate::window::Window;

/// However few pixels are valid, a lattice as a whole has to fit in memory. It may have this many times the wanted points.
const LATTICE_ALLOWANCE: usize = 8;
/// A lattice's lines run straight for this many points before they step aside, so near points are whole cells apart.
const STRAIGHT_RUN: usize = 16;
/// The side of the smallest patch. In smaller ones most pixels would lie at an edge.
const SMALLEST_PATCH: usize = 16;
/// The pixels of the largest patch, so that a sample still holds several.
const LARGEST_PATCH: usize = 128 * 128;

/// Which pixels of an image to keep.
#[derive(Clone, Copy, Debug)]
pub struct SamplePattern {
    pub shape: Shape,
    pub image: Window,
    /// The length of a scattered pattern's runs, or the side of a lattice's cells where they are square.
    pub step: usize,
    /// One patch is kept in each run of this many.
    patches_per_run: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// One pixel at a pseudo-random place in each run of `step`, so stripes in the scene cannot line up with it.
    Scattered,
    /// One pixel in each cell of a grid. Its lines of points weave from side to side, so that they meet every row
    /// and column, and no strip of valid pixels can lie between them.
    Lattice,
    /// Whole rectangles at pseudo-random places, which show what lies between the points of that lattice.
    Patches,
}

impl SamplePattern {
    /// Keeps about `wanted` of the `valid` pixels.
    pub fn new(shape: Shape, image: Window, valid: u64, wanted: usize) -> Self {
        let pixels_per_point = (valid.div_ceil(wanted as u64) as usize).max(1);
        let mut pattern = Self { shape, image, step: pixels_per_point, patches_per_run: pixels_per_point };
        if shape != Shape::Scattered {
            pattern.step = pixels_per_point.isqrt() | 1;
            while pattern.cell_count() > LATTICE_ALLOWANCE * wanted {
                pattern.step += 2;
            }
        }
        pattern
    }

    /// Whether it keeps under a quarter of the pixels that `other` does.
    pub fn is_much_sparser_than(&self, other: &Self) -> bool {
        match self.shape {
            Shape::Scattered => self.step > 4 * other.step,
            Shape::Lattice | Shape::Patches => self.step > 2 * other.step,
        }
    }

    /// The width and height of a lattice's cells. Both are odd, so that a cell has a middle pixel.
    /// In an image narrower than the step, the cells are as narrow as the image and so much the longer.
    pub fn cell(&self) -> [usize; 2] {
        let narrowest = self.image.width.min(self.image.height).max(1);
        let short = self.step.min((narrowest - 1) | 1);
        let long = (self.step * self.step / short) | 1;
        if self.image.width < self.image.height { [short, long] } else { [long, short] }
    }

    fn cell_count(&self) -> usize {
        let [width, height] = self.cell();
        self.image.width.div_ceil(width) * self.image.height.div_ceil(height)
    }

    /// The width and height of a patch: two cells each way, within bounds.
    pub fn patch(&self) -> [usize; 2] {
        let [width, height] = self.cell().map(|side| (2 * side).max(SMALLEST_PATCH));
        let short = width.min(height).min(LARGEST_PATCH.isqrt());
        let long = width.max(height).min(LARGEST_PATCH / short);
        if width < height { [short, long] } else { [long, short] }
    }

    /// The chosen pixels of a window, as indexes into the window.
    pub fn pixels(&self, window: Window) -> Vec<usize> {
        match self.shape {
            Shape::Scattered => self.scattered_pixels(window),
            Shape::Lattice => self.lattice_pixels(window),
            // The lattice then holds every pixel.
            Shape::Patches if self.step == 1 => Vec::new(),
            Shape::Patches => self.patch_pixels(window),
        }
    }

    fn scattered_pixels(&self, window: Window) -> Vec<usize> {
        let mut chosen = Vec::new();
        for y in window.rows() {
            let start = self.image.index(window.x, y);
            let row_in_window = window.index(window.x, y);
            for place in one_in_each_run(start..start + window.width, self.step) {
                chosen.push(row_in_window + place - start);
            }
        }
        chosen
    }

    fn lattice_pixels(&self, window: Window) -> Vec<usize> {
        let [width, height] = self.cell();
        let mut chosen = Vec::new();
        for row in runs_touching(window.rows(), height) {
            for column in runs_touching(window.columns(), width) {
                let x = column * width + back_and_forth(row / STRAIGHT_RUN, width);
                let y = row * height + back_and_forth(column / STRAIGHT_RUN, height);
                if window.columns().contains(&x) && window.rows().contains(&y) {
                    chosen.push(window.index(x, y));
                }
            }
        }
        chosen
    }

    fn patch_pixels(&self, window: Window) -> Vec<usize> {
        let [width, height] = self.patch();
        let across = self.image.width.div_ceil(width);
        let columns = runs_touching(window.columns(), width);
        let mut chosen = Vec::new();
        for row in runs_touching(window.rows(), height) {
            let first = row * across;
            for number in one_in_each_run(first + columns.start..first + columns.end, self.patches_per_run) {
                let part = Window { x: (number - first) * width, y: row * height, width, height }.overlap(window);
                for y in part.rows() {
                    chosen.extend(part.columns().map(|x| window.index(x, y)));
                }
            }
        }
        chosen
    }
}

/// With the whole numbers cut into runs of `length`, the runs that `span` touches.
fn runs_touching(span: Range<usize>, length: usize) -> Range<usize> {
    span.start / length..span.end.div_ceil(length)
}

/// Each run of `length` numbers has one chosen number. These are the ones in `span`.
fn one_in_each_run(span: Range<usize>, length: usize) -> impl Iterator<Item = usize> {
    let chosen = runs_touching(span.clone(), length).map(move |run| run * length + scramble(run, length));
    chosen.filter(move |number| span.contains(number))
}

/// Counts up from 0 to `length - 1`, down again, and so on.
fn back_and_forth(count: usize, length: usize) -> usize {
    let phase = count % (2 * length);
    phase.min(2 * length - 1 - phase)
}

/// A fixed pseudo-random number below `limit`.
pub fn scramble(seed: usize, limit: usize) -> usize {
    let mixed = (seed as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ mixed >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    ((u128::from(mixed) * limit as u128) >> 64) as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::window::Tiling;

    #[test]
    fn every_shape_keeps_about_the_wanted_pixels_however_the_image_is_cut() {
        for (width, height) in [(700, 500), (40_000, 9), (2, 150_000), (300_000, 1)] {
            for shape in [Shape::Scattered, Shape::Lattice, Shape::Patches] {
                let tiling = Tiling::new(width, height, (100, 70));
                let pattern = SamplePattern::new(shape, tiling.image, (width * height) as u64, 4000);
                let mut places = Vec::new();
                for window in (0..tiling.count()).map(|index| tiling.window(index)) {
                    for pixel in pattern.pixels(window) {
                        places.push((window.y + pixel / window.width) * width + window.x + pixel % window.width);
                    }
                }
                places.sort_unstable();
                let mut uncut = pattern.pixels(tiling.image);
                uncut.sort_unstable();
                assert_eq!(places, uncut);
                assert!((3000..6000).contains(&places.len()), "{shape:?} of {width} x {height}: {}", places.len());
            }
        }
    }
}
