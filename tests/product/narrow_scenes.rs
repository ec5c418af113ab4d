//! The effective n where the valid pixels are a long, narrow strip.

use pcimage::{Array, Sets};

use crate::fixtures::Cube;

/// How many pixels are worth one observation, between two unrelated fields. Each is a moving sum of `length` pixels
/// along the image's longer side, is the same across it, and is missing outside the strip.
fn pixels_per_observation(width: usize, height: usize, length: usize, in_strip: fn(usize, usize) -> bool) -> f64 {
    let [x, y] = [0, 1].map(|seed| {
        let size = width.max(height) + length;
        let noise = Cube { width: size, height: 1, bands: vec![vec![0.0; size]] }.noisy(1.0, seed).values();
        let sums: Vec<f64> = noise.windows(length).map(|run| run.iter().sum()).collect();
        let value = |x, y| if in_strip(x, y) { sums[if width > height { x } else { y }] } else { f64::NAN };
        (0..width * height).map(|at| value(at % width, at / width)).collect::<Vec<f64>>()
    });
    let image = |values| Array::image(values, 1, height, width).unwrap().into();
    let model = pcimage::cca(Sets::Separate(image(&x), image(&y)), &Default::default()).unwrap();
    model.n.unwrap() as f64 / model.effective_n.unwrap()
}

/// The autocorrelation of a moving sum is 1 - h / length. This is the sum of its squares.
fn true_area(length: usize) -> f64 {
    (2.0 * (length * length) as f64 + 1.0) / (3.0 * length as f64)
}

#[test]
fn the_effective_n_of_a_narrow_image_follows_its_texture() {
    for (width, height) in [(40_000, 24), (24, 40_000), (400_000, 2), (1, 700_000)] {
        for length in [3, 40] {
            let expected = true_area(length) * width.min(height) as f64;
            let ratio = pixels_per_observation(width, height, length, |_, _| true) / expected;
            // Texture shorter than a cell is counted over the whole cell, which errs towards too few observations.
            assert!((0.8..3.0).contains(&ratio), "{width} x {height}, sums of {length}: {ratio}");
        }
    }
}

#[test]
fn a_strip_that_a_mask_leaves_is_found_wherever_it_lies() {
    let strips: [fn(usize, usize) -> bool; 3] = [|_, y| y == 0, |_, y| y == 77, |_, y| y == 79];
    for (index, in_strip) in strips.into_iter().enumerate() {
        for length in [2, 30] {
            // A lattice takes a strip to be as wide as its cells, which errs towards too few observations.
            let ratio = pixels_per_observation(5000, 130, length, in_strip) / true_area(length);
            assert!((0.8..3.5).contains(&ratio), "strip {index}, sums of {length}: {ratio}");
        }
    }
}
