//! Scenes on which a plain reweighting finds the wrong ground unchanged.

use pcimage::methods::{ChangeMap, Normalization};

use crate::fixtures::{Cube, TIFF};
use crate::support::{Scratch, assert_close};
use crate::two_dates::{CHANGE, pair};

const WIDTH: usize = 250;
const HEIGHT: usize = 200;

fn ground(bands: usize) -> Cube {
    Cube::scene(bands, WIDTH, HEIGHT, 0)
}

/// The share of some pixels that the map flags.
fn flagged(scratch: &Scratch, counts: impl Fn(usize, usize) -> bool) -> f64 {
    let map = Cube::read(&scratch.at("change/change.tif")).without(|x, y| !counts(x, y));
    let flags: Vec<f64> = map.values().into_iter().filter(|flag| !flag.is_nan()).collect();
    flags.iter().sum::<f64>() / flags.len() as f64
}

#[track_caller]
fn assert_found(before: &Cube, after: &Cube, is_changed: impl Fn(usize, usize) -> bool) -> Scratch {
    let scratch = pair(before, after);
    scratch.run(CHANGE);
    let hits = flagged(&scratch, &is_changed);
    let alarms = flagged(&scratch, |x, y| !is_changed(x, y));
    assert!(hits > 0.98 && alarms < 0.02, "{hits} of the change is flagged, and {alarms} of the rest");
    scratch
}

#[test]
fn a_change_of_two_fifths_of_the_scene_is_found_at_either_date() {
    let is_changed = |x: usize, _| x < WIDTH * 2 / 5;
    let scar: fn(f64) -> f64 = |value| 0.5 * value;
    for (bands, edit) in [(1, scar), (6, scar), (6, |value| 1.5 * value), (6, |_| 800.0)] {
        let plain = ground(bands).noisy(20.0, 0);
        let edited =
            ground(bands).map(|_, x, y, value| if is_changed(x, y) { edit(value) } else { value }).noisy(20.0, 1);
        assert_found(&edited, &plain, is_changed);
        let scratch = assert_found(&plain, &edited, is_changed);
        let lines = scratch.fitted::<Normalization>("normalize --reference a.tif --target b.tif").solution.lines;
        assert_close(lines.iter().map(|line| line.slope), vec![1.0; bands], 0.01);
    }
}

#[test]
fn calm_water_does_not_set_the_noise_of_land() {
    let in_patch = |x: usize, y: usize| x < 20 && y >= HEIGHT - 2;
    for (bands, water_rows) in [(6, 60), (6, 180), (6, 198), (1, 150)] {
        let date = |gain: f64, edit: f64, seed| {
            let land = ground(bands).map(|_, x, y, value| gain * value + if in_patch(x, y) { edit } else { 0.0 });
            let land = land.noisy(40.0, seed);
            let water = land.map(|_, _, _, _| gain * 300.0).noisy(4.0, seed);
            land.map(|band, x, y, value| if y < water_rows { water.bands[band][y * WIDTH + x] } else { value })
        };
        let scratch = assert_found(&date(1.0, 0.0, 0), &date(1.2, 2000.0, 1), in_patch);
        assert!(flagged(&scratch, |x, y| x > 25 && y >= water_rows) < 0.02, "{water_rows} rows of water");
    }
}

#[test]
fn a_date_that_is_mostly_cloud_is_mapped_and_one_that_is_all_cloud_is_refused() {
    let cloud = Cube::scene(1, WIDTH, HEIGHT, 9).values();
    let clouded = |rows: usize| {
        let covered = |_, x, y, value| if y < rows { 2.0 * cloud[y * WIDTH + x] } else { value };
        ground(6).map(covered).noisy(20.0, 1)
    };
    assert_found(&ground(6), &clouded(140), |_, y| y < 140);
    pair(&ground(6), &clouded(HEIGHT)).refused(CHANGE, "no unchanged ground");
}

#[test]
fn noise_raises_no_more_alarms_than_the_significance_says() {
    for bands in [1, 3, 8] {
        // Resampling makes neighbours share their noise, which smoothing cannot then average away.
        for shared_by in [1, 2] {
            let date = |seed| {
                let noise = ground(bands).map(|_, _, _, _| 0.0).noisy(60.0, seed);
                ground(bands).map(|band, x, y, value| value + noise.bands[band][y / shared_by * WIDTH + x / shared_by])
            };
            let scratch = pair(&date(0), &date(1));
            for significance in [0.05, 0.001] {
                let command = format!("change --before a.tif --after b.tif --significance {significance}");
                let percent = scratch.fitted::<ChangeMap>(&command).solution.change.changed_percent.unwrap();
                assert!(percent <= 100.0 * significance, "{bands} bands: {percent}% at {significance}");
            }
        }
    }
}

#[test]
fn dates_may_have_different_numbers_of_bands() {
    let in_patch = |x: usize, y: usize| x < 30 && y < 30;
    let after = ground(5).map(|_, x, y, value| if in_patch(x, y) { value + 1500.0 } else { value });
    assert_found(&ground(5).pick(0..3).noisy(10.0, 0), &after.noisy(10.0, 1), in_patch);
}

#[test]
fn too_few_pixels_for_the_bands_are_refused() {
    let cube = Cube::scene(12, 10, 10, 0);
    pair(&cube, &cube.noisy(1.0, 0)).refused(CHANGE, "--bands");
}

#[test]
fn the_fit_does_not_depend_on_the_files_blocks() {
    let before = Cube::scene(3, 600, 400, 0);
    let after = before.map(|_, x, _, value| if x < 50 { value + 900.0 } else { value }).noisy(10.0, 0);
    let scratch = pair(&before, &after);
    before.write::<f32>(&scratch.at("c.tif"), TIFF);
    after.write::<f32>(&scratch.at("d.tif"), TIFF);
    let [tiles, strips] = [("a", "b"), ("c", "d")].map(|(before, after)| {
        scratch.fitted::<ChangeMap>(&format!("change --before {before}.tif --after {after}.tif"))
    });
    assert_eq!(tiles.solution.pairs, strips.solution.pairs);
    assert_eq!(tiles.solution.signatures, strips.solution.signatures);
}
