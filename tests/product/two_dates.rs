//! Change detection and normalisation.

use pcimage::methods::{ChangeMap, Normalization};

use crate::fixtures::{Cube, GRID, Storage, TIFF};
use crate::support::{Scratch, assert_close};

pub const TILED: Storage = Storage { options: "TILED=YES COMPRESS=DEFLATE", ..TIFF };
pub const CHANGE: &str = "change --before a.tif --after b.tif --out change";

pub fn pair(before: &Cube, after: &Cube) -> Scratch {
    let scratch = Scratch::new();
    before.write::<f32>(&scratch.at("a.tif"), TILED);
    after.write::<f32>(&scratch.at("b.tif"), TILED);
    scratch
}

#[test]
fn without_change_the_statistic_is_chi_square() {
    for (bands, one_percent) in [(1, 6.635), (2, 9.210), (6, 16.812)] {
        let ground = Cube::scene(bands, 300, 200, 0);
        let scratch = pair(&ground.noisy(5.0, 0), &ground.map(|_, _, _, value| 1.3 * value - 700.0).noisy(5.0, 1));
        let change = scratch.fitted::<ChangeMap>(CHANGE).solution.change;
        let statistic = Cube::read(&scratch.at("change/chi2.tif")).values();
        assert_close([statistic.iter().filter(|&&z| z > one_percent).count() as f64 / 600.0], [1.0], 0.25);
        assert!(change.changed_percent.unwrap() < 0.02);
    }
}

#[test]
fn the_map_is_the_edit_with_no_halo_and_no_seam() {
    let ground = Cube::scene(3, 600, 400, 0).without(|x, y| x + y < 50);
    let itself = pair(&ground, &ground).fitted::<ChangeMap>(CHANGE);
    assert_eq!((itself.solution.change.changed_pixels, itself.run.notes), (Some(0), Vec::new()));

    let is_edited = |x: usize, y: usize| x.abs_diff(256) < 20 && y.abs_diff(256) < 20 || (x, y) == (500, 100);
    let scratch = pair(&ground, &ground.map(|_, x, y, value| if is_edited(x, y) { value + 900.0 } else { value }));
    let change = scratch.fitted::<ChangeMap>(CHANGE).solution.change;
    let expected = ground.pick([0]).map(|_, x, y, value| if value.is_nan() { 255.0 } else { is_edited(x, y).into() });
    assert!(Cube::read(&scratch.at("change/change.tif")) == expected);
    assert_close([change.changed_km2.unwrap()], [(39.0 * 39.0 + 1.0) * 0.0009], 1e-9);
}

#[test]
fn the_map_does_not_depend_on_where_chunks_end() {
    let ground = Cube::scene(2, 600, 400, 0);
    let (before, after) = (ground.noisy(5.0, 0), ground.noisy(5.0, 1));
    let scratch = pair(&before, &after);
    scratch.run(&format!("{CHANGE} --significance 0.2"));
    before.write::<f32>(&scratch.at("c.tif"), TIFF);
    after.write::<f32>(&scratch.at("d.tif"), TIFF);
    scratch.run("apply change/model.json --before c.tif --after d.tif --out strips");
    let map = Cube::read(&scratch.at("change/change.tif"));
    assert!(Cube::read(&scratch.at("change/classes.tif")) == Cube::read(&scratch.at("strips/classes.tif")));
    assert!(map.values().iter().sum::<f64>() > 1000.0 && map == Cube::read(&scratch.at("strips/change.tif")));
}

#[test]
fn the_sample_pair_s_three_patches_are_found() {
    let scratch = Scratch::new();
    scratch.run("change --before samples/olinda --after samples/olinda_later_synthetic --scores --out change");
    let in_patch = |x: usize, y: usize| {
        [(60, 50, 22), (130, 270, 16), (310, 300, 14)]
            .iter()
            .any(|&(a, b, r)| x.abs_diff(a).pow(2) + y.abs_diff(b).pow(2) <= r * r)
    };
    let wrong: f64 = Cube::read(&scratch.at("change/change.tif"))
        .map(|_, x, y, class| f64::from((class == 1.0) != in_patch(x, y)))
        .values()
        .iter()
        .sum();
    assert!(wrong < 250.0, "{wrong} pixels differ from patches of 2,900");
    assert_eq!(Cube::read(&scratch.at("change/scores.tif")).bands.len(), 6);
}

#[test]
fn normalisation_ignores_what_changed_and_covers_the_whole_target() {
    let (ground, other) = (Cube::scene(3, 200, 150, 0), Cube::scene(3, 200, 150, 5));
    let target =
        ground.map(|band, x, y, value| 400.0 + 0.8 * if y < 30 { other.bands[band][y * 200 + x] } else { value });
    let scratch =
        pair(&ground.noisy(3.0, 0).regridded(160, 150, |x, y| (x, y)).without(|x, _| x == 9), &target.noisy(3.0, 1));
    let model = scratch.fitted::<Normalization>("normalize --reference a.tif --target b.tif --out norm");
    assert_close(model.lines.iter().map(|line| line.slope), [1.25; 3], 0.002);
    let normalized = Cube::read(&scratch.at("norm/normalized.tif"));
    assert_close(normalized.without(|_, y| y < 30).values(), ground.without(|_, y| y < 30).values(), 20.0);
    assert_eq!(crate::fixtures::transform_of(&scratch.at("norm/normalized.tif")), GRID);

    scratch.run("apply norm/model.json b.tif --out again");
    assert!(Cube::read(&scratch.at("again/normalized.tif")) == normalized);
}

#[test]
fn a_fit_that_cannot_be_trusted_is_an_error() {
    for seed in 1..6 {
        let scratch = pair(&Cube::scene(3, 200, 150, 0), &Cube::scene(3, 200, 150, seed));
        scratch.refused("normalize --reference a.tif --target b.tif --out norm", "unchanged");
        scratch.refused(CHANGE, "no unchanged ground");
        assert!(!scratch.at("norm").exists() && !scratch.at("change").exists());
    }
    pair(&Cube::small(3), &Cube::small(2)).refused("normalize --reference a.tif --target b.tif", "2 bands");
}

#[test]
fn saturation_in_both_dates_is_neither_fitted_nor_flagged() {
    let ground = Cube::scene(3, 300, 200, 0).as_bytes();
    let date = |cube: Cube| cube.map(|_, _, y, value| if y < 20 { 255.0 } else { value.round() });
    let scratch =
        pair(&date(ground.noisy(1.0, 0)), &date(ground.map(|_, _, _, value| 0.8 * value + 5.0).noisy(1.0, 1)));
    assert!(scratch.fitted::<ChangeMap>(CHANGE).solution.change.changed_percent.unwrap() < 0.02);
    assert_close(
        scratch
            .fitted::<Normalization>("normalize --reference a.tif --target b.tif")
            .lines
            .iter()
            .map(|line| line.slope),
        [1.25; 3],
        0.01,
    );
}

#[test]
fn rounding_alone_is_no_change() {
    let ground = Cube::scene(4, 300, 200, 0).as_bytes();
    for after in [ground.map(|_, _, _, value| 1.02 * value), ground.noisy(0.3, 0)] {
        let scratch =
            pair(&ground, &after.map(|_, x, y, value| value.round() + if x < 10 && y < 10 { 9.0 } else { 0.0 }));
        let changed = scratch.fitted::<ChangeMap>(CHANGE).solution.change.changed_pixels.unwrap();
        assert!((100..140).contains(&changed), "{changed}");
    }
}
