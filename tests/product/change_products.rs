//! What `change` hands on: kinds of change, their areas, patches and polygons.

use std::collections::BTreeMap;

use gdal::Dataset;
use gdal::vector::LayerAccess;
use pcimage::methods::ChangeMap;

use crate::fixtures::Cube;
use crate::support::{Scratch, assert_close};
use crate::two_dates::{CHANGE, TILED, pair};

/// The kind of each pixel: a square with a pinhole across a corner of the tiles, a smaller one, and two specks.
fn kind(x: usize, y: usize) -> usize {
    match (x, y) {
        (250, 250) => 0,
        (230..280, 230..280) | (100, 100) => 1,
        (20..60, 40..70) | (400..402, 10..14) => 2,
        _ => 0,
    }
}

fn is_missing(x: usize, y: usize) -> bool {
    x + y < 30
}

/// The two dates, and a folder that holds them.
fn scene() -> (Cube, Cube, Scratch) {
    let before = Cube::scene(4, 420, 300, 0).without(is_missing);
    let edit = |band: usize, x, y, value| value + [[0.0, 0.0], [2000.0, 0.0], [0.0, -2000.0]][kind(x, y)][band / 2];
    let after = before.map(edit);
    let scratch = pair(&before, &after);
    (before, after, scratch)
}

fn colour(scratch: &Scratch, file: &str, value: usize) -> [i16; 3] {
    let dataset = Dataset::open(scratch.at(file)).unwrap();
    let band = dataset.rasterband(1).unwrap();
    let entry = band.color_table().unwrap().entry_as_rgb(value).unwrap();
    [entry.r, entry.g, entry.b]
}

#[test]
fn kinds_are_told_apart_and_added_up() {
    let (before, after, scratch) = scene();
    scratch.run(CHANGE);
    let classes = Cube::read(&scratch.at("change/classes.tif"));
    let class = |x: usize, y: usize| classes.bands[0][y * 420 + x];
    // Smoothing closes the pinhole.
    let expected = |x, y| if (x, y) == (250, 250) { 1.0 } else { kind(x, y) as f64 };
    assert!(classes == classes.map(|_, x, y, _| if is_missing(x, y) { 255.0 } else { expected(x, y) }));

    let table = scratch.text("change/areas.csv");
    assert!(table.starts_with("class,pixels,km2,before_") && table.lines().count() == 4);
    for (number, line) in table.lines().skip(1).enumerate() {
        let (pixels, means, _) = before.and(&after).without(|x, y| class(x, y) != number as f64).statistics();
        let expected = [number as f64, pixels as f64, pixels as f64 * 0.0009].into_iter().chain(means);
        assert_close(line.split(',').map(|cell| cell.parse().unwrap()), expected, 1e-6);
    }
    assert_ne!(colour(&scratch, "change/classes.tif", 1), colour(&scratch, "change/classes.tif", 2));
    assert_ne!(colour(&scratch, "change/change.tif", 0), colour(&scratch, "change/change.tif", 1));
    assert!(scratch.text("change/report.html").contains("Kind 2"));
}

#[test]
fn the_number_of_kinds_can_be_set() {
    let (before, _, scratch) = scene();
    for count in [1, 3] {
        let areas = scratch.fitted::<ChangeMap>(&format!("{CHANGE} --classes {count}")).solution.areas;
        assert_eq!((areas.len(), areas[1].pixels > 3000), (1 + count, count == 1));
    }
    scratch.refused(&format!("{CHANGE} --classes 0"), "--classes");
    let unchanged =
        pair(&before, &before).fitted::<ChangeMap>(&format!("{CHANGE} --classes 3 --min-area 5 --polygons"));
    assert!(unchanged.run.notes[0].contains("too little change"));
}

#[test]
fn small_patches_are_removed_from_every_result() {
    let (_, _, scratch) = scene();
    for (options, fewest, expected) in [("", 8, vec![8, 1200, 2500]), ("--format cog", 9, vec![1200, 2500])] {
        let model = scratch.fitted::<ChangeMap>(&format!("{CHANGE} --min-area {fewest} --polygons {options}"));
        let all: i64 = expected.iter().sum();
        assert_eq!(model.solution.change.changed_pixels, Some(all as u64));
        for map in ["change/change.tif", "change/classes.tif"] {
            let values = Cube::read(&scratch.at(map)).values();
            assert_eq!(values.iter().filter(|&&value| value > 0.0 && value < 255.0).count() as i64, all);
            assert_eq!(colour(&scratch, map, 1), [213, 94, 0]);
        }

        let package = Dataset::open(scratch.at("change/change.gpkg")).unwrap();
        let mut layer = package.layer_by_name("change").unwrap();
        assert_eq!(layer.spatial_ref().unwrap().auth_code().unwrap(), 32611);
        let mut class_by_size = BTreeMap::new();
        for feature in layer.features() {
            let pixels = feature.field_as_integer64(1).unwrap().unwrap();
            let areas = [feature.geometry().unwrap().area() / 1e6, feature.field_as_double(2).unwrap().unwrap()];
            assert_close(areas, [pixels as f64 * 0.0009; 2], 1e-9);
            class_by_size.insert(pixels, feature.field_as_integer(0).unwrap().unwrap());
        }
        assert_eq!((class_by_size[&2500], class_by_size[&1200]), (1, 2));
        assert_eq!(class_by_size.into_keys().collect::<Vec<_>>(), expected);
    }
    scratch.refused("change --before a.tif --after b.tif --min-area 9", "--out");
    scratch.refused(&format!("{CHANGE} --min-area 100000"), "quarter");
}

#[test]
fn a_model_gives_a_tile_the_same_kinds() {
    let (before, after, scratch) = scene();
    scratch.run(&format!("{CHANGE} --min-area 9"));
    let tile = |cube: &Cube| cube.regridded(150, 150, |x, y| (x, y));
    tile(&before).write::<f32>(&scratch.at("c.tif"), TILED);
    tile(&after).write::<f32>(&scratch.at("d.tif"), TILED);
    scratch.run("apply change --before c.tif --after d.tif --min-area 9 --polygons --out tile");
    assert!(Cube::read(&scratch.at("tile/classes.tif")) == tile(&Cube::read(&scratch.at("change/classes.tif"))));
    assert!(scratch.text("tile/areas.csv").contains("\n1,0,0,,") && scratch.at("tile/change.gpkg").exists());

    scratch.run("a.tif --out pcs");
    scratch.refused("apply pcs c.tif --polygons --out other", "--polygons");
}

#[test]
fn the_report_dates_its_pictures_and_picks_their_colours_by_wavelength() {
    let scratch = Scratch::new();
    let ground = Cube::small(7);
    for (day, seed) in [("20240701", 0), ("20240903", 1)] {
        let name = format!("{day}/T11SPD_{day}T182919_{{}}.tif");
        ground.noisy(5.0, seed).write_bands(&scratch, &name, "B02 B03 B04 B08 B10 B11 B12", TILED);
    }
    for (options, colours) in [("", "B4_1, B3_1, B2_1 as RGB"), ("--exclude B2", "B8_1, B4_1, B3_1 as RGB")] {
        scratch.run(&format!("change --before 20240701 --after 20240903 --out change {options}"));
        let page = scratch.text("change/report.html");
        assert!(page.contains("Before (2024-07-01)") && page.contains("After (2024-09-03)") && page.contains(colours));
    }
}
