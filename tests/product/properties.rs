//! Any block layout, band type, no-data pattern and thread count gives the statistics of two plain passes.

use pcimage::{Options, Solver};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::fixtures::{Cube, Storage, TIFF};
use crate::support::Scratch;

#[derive(Clone, Debug)]
struct File {
    bands: usize,
    kind: &'static str,
    layout: String,
    /// Every so many pixels one is missing, and so is a corner of this size.
    holes: Option<(usize, usize)>,
}

fn files() -> impl Strategy<Value = File> {
    let blocks = prop_oneof![
        (1..5usize, 1..9usize).prop_map(|(x, y)| format!("TILED=YES BLOCKXSIZE={} BLOCKYSIZE={}", 16 * x, 16 * y)),
        (1..400usize).prop_map(|rows| format!("BLOCKYSIZE={rows}")),
    ];
    let tiff = (blocks, select(&["NONE", "DEFLATE", "LZW", "PACKBITS"][..]), select(&["BAND", "PIXEL"][..])).prop_map(
        |(blocks, codec, order)| format!("{blocks} COMPRESS={codec} INTERLEAVE={order} PHOTOMETRIC=MINISBLACK"),
    );
    let layout =
        prop_oneof![3 => tiff, 1 => select(&["BSQ", "BIL", "BIP"][..]).prop_map(|order| format!("INTERLEAVE={order}"))];
    (
        1..4usize,
        select(&["u8", "i16", "u16", "i32", "f32", "f64"][..]),
        layout,
        proptest::option::of((5..90usize, 0..60usize)),
    )
        .prop_map(|(bands, kind, layout, holes)| File { bands, kind, layout, holes })
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 30, ..Config::default() })]

    #[test]
    fn statistics_equal_two_plain_passes(
        files in proptest::collection::vec(files(), 2..4),
        (width, height) in (65..500usize, 65..330usize),
        threads in 1..6usize,
        solver in select(&[Solver::Eigen, Solver::Svd][..]),
    ) {
        let (scratch, mut paths, mut cubes) = (Scratch::new(), Vec::new(), Vec::new());
        for (index, file) in files.iter().enumerate() {
            let is_hole = |band: usize, x: usize, y: usize| file.holes.is_some_and(|(step, corner)| (y * width + x + band).is_multiple_of(step) || x < corner && y < corner);
            let cube = Cube::scene(file.bands, width, height, index as u64);
            let cube = if file.kind == "u8" { cube.as_bytes() } else { cube }.map(|band, x, y, value| if is_hole(band, x, y) { f64::NAN } else { value });
            let is_envi = !file.layout.contains("COMPRESS");
            let path = scratch.at(&format!("file{index}.{}", if is_envi { "img" } else { "tif" }));
            let driver = if is_envi { "ENVI" } else { "GTiff" };
            let storage = |fill: f64| Storage { driver, options: &file.layout, fill, declared: file.holes.is_some() && !fill.is_nan(), ..TIFF };
            match file.kind {
                "u8" => cube.write::<u8>(&path, storage(255.0)),
                "i16" => cube.write::<i16>(&path, storage(-9999.0)),
                "u16" => cube.write::<u16>(&path, storage(0.0)),
                "i32" => cube.write::<i32>(&path, storage(-1.0)),
                "f32" => cube.write::<f32>(&path, storage(f64::NAN)),
                _ => cube.write::<f64>(&path, storage(f64::MIN)),
            }
            paths.push(path);
            cubes.push(cube);
        }
        let model = pcimage::pca(paths, &Options { threads: Some(threads), solver, ..Options::default() }).unwrap();
        cubes.into_iter().reduce(|all, cube| all.and(&cube)).unwrap().assert_described_by(&model);
    }
}
