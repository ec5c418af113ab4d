//! Direct reading gives the very bytes that GDAL gives.

use gdal::raster::{Buffer as Samples, GdalType, RasterCreationOptions};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use rand::{Rng as _, SeedableRng};

use super::{Decoder, Direct};
use crate::buffer::Buffer;
use crate::raster::open::driver;
use crate::raster::{Address, Raster};
use crate::window::Window;

/// Noise, long runs, and a blank corner that sparse files leave out.
fn write<T: GdalType + Copy>(
    path: &std::path::Path,
    (name, options): (&str, &str),
    size: (usize, usize),
    bands: usize,
) {
    let options = RasterCreationOptions::from_iter(options.split_whitespace());
    let dataset = driver(name)
        .unwrap()
        .create_with_band_type_with_options::<T, _>(path, size.0, size.1, bands, &options)
        .unwrap();
    let mut random = rand::rngs::StdRng::seed_from_u64(size.0 as u64);
    for band in dataset.rasterbands() {
        let (mut band, mut value) = (band.unwrap(), |at: usize| match (at % size.0, at / size.0) {
            (..64, ..64) => 9.0,
            (_, y) if y / 20 % 3 == 1 => (y / 20) as f64,
            _ => random.random_range(-70_000.0..70_000.0),
        });
        band.set_no_data_value(Some(9.0)).unwrap();
        band.write((0, 0), size, &mut Samples::new(size, (0..size.0 * size.1).map(&mut value).collect())).unwrap();
    }
}

fn layouts() -> impl Strategy<Value = (&'static str, String, u8)> {
    let blocks = prop_oneof![
        (1..9usize, 1..9usize).prop_map(|(x, y)| format!("TILED=YES BLOCKXSIZE={} BLOCKYSIZE={}", 16 * x, 16 * y)),
        (1..250usize).prop_map(|rows| format!("BLOCKYSIZE={rows}")),
    ];
    let extras = subsequence(vec!["INTERLEAVE=BAND", "BIGTIFF=YES", "SPARSE_OK=YES", "ENDIANNESS=BIG"], 0..=4);
    let tiff = (blocks, select(&["NONE", "DEFLATE", "LZW", "ZSTD"][..]), extras, 1..=3u8).prop_map(
        |(blocks, codec, extras, predictor)| {
            ("GTiff", format!("{blocks} COMPRESS={codec} PHOTOMETRIC=MINISBLACK {}", extras.join(" ")), predictor)
        },
    );
    prop_oneof![6 => tiff, 1 => select(&["BSQ", "BIL", "BIP"][..]).prop_map(|order| ("ENVI", format!("INTERLEAVE={order}"), 1))]
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 50, ..Config::default() })]

    #[test]
    fn direct_reading_equals_gdal_s(
        (name, options, predictor) in layouts(),
        sample_type in 0..6usize,
        size in (1..260usize, 1..200usize),
        count in select(&[1, 1, 2, 3, 5, 18][..]),
        edges in proptest::array::uniform4(-0.5..1.0f64),
    ) {
        let is_predicted = name == "GTiff" && !options.contains("NONE") && (predictor < 3 || sample_type >= 4 && !options.contains("=BIG"));
        let options = if is_predicted { format!("{options} PREDICTOR={predictor}") } else { options };
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("raster");
        [write::<u8>, write::<i16>, write::<u16>, write::<i32>, write::<f32>, write::<f64>][sample_type](&path, (name, &options), size, count);

        let span = |length: usize, before: f64, after: f64| {
            let start = (before * length as f64) as usize;
            start..length - (after * (length - start) as f64) as usize
        };
        let window = Window::spanning(span(size.0, edges[0], edges[1]), span(size.1, edges[2], edges[3]));
        let bands: Vec<usize> = (0..count).rev().filter(|band| band % 4 != 1).collect();
        let raster = Raster::open(&Address::local(&path)).unwrap();
        let format = crate::chunk::Format::plain(vec![raster.sample_type(0).unwrap(); bands.len()]);
        let (mut ours, mut theirs) = (Buffer::default(), Buffer::default());
        let (mut ours, mut theirs) = (format.lay_out_in(window, &mut ours).planes, format.lay_out_in(window, &mut theirs).planes);
        let direct = Direct::locate(&raster, &bands).unwrap().expect("this layout is read directly");
        direct.read(&bands, window, &mut ours, &mut Decoder::default()).unwrap();
        raster.read_bands(&bands, window, &mut theirs, &mut Buffer::default(), 1).unwrap();
        prop_assert!(ours == theirs);
    }
}
