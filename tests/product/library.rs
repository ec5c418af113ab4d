//! The same jobs from Rust.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use pcimage::{Array, Components, Error, Model, Options, Watcher};

use crate::fixtures::{Cube, Storage, TIFF};
use crate::support::{Scratch, assert_close};

#[test]
fn slices_in_either_order_and_files_give_one_result() {
    let (scratch, cube) = (Scratch::new(), Cube::scene(3, 600, 300, 0).without(|x, y| x < y));
    cube.write::<f64>(&scratch.at("a.tif"), Storage { options: "TILED=YES", ..TIFF });
    let by_band = cube.values();
    let by_pixel: Vec<f64> = (0..by_band.len()).map(|at| cube.bands[at % 3][at / 3]).collect();
    let (shorts, mask): (Vec<u16>, Vec<u8>) =
        by_pixel.iter().map(|&value| (value as u16, u8::from(value.is_nan()))).unzip();
    let options = Options { components: Some(Components::All), ..Options::default() };
    let model = pcimage::pca(scratch.at("a.tif"), &options).unwrap();
    let from_file = model.transform::<f64>(scratch.at("a.tif"), &options).unwrap();
    for array in [
        Array::image(&by_band, 3, 300, 600).unwrap(),
        Array::image(&shorts, 3, 300, 600).unwrap().interleaved().masked(&mask).unwrap(),
    ] {
        cube.assert_described_by(&pcimage::pca(array.clone(), &options).unwrap());
        assert_close(model.transform::<f64>(array, &options).unwrap().values, from_file.values.clone(), 1e-9);
    }
    let restored =
        model.inverse_transform::<f64>(Array::image(&from_file.values, 3, 300, 600).unwrap(), &options).unwrap();
    assert_close(restored.values, by_band, 1e-8);

    model.save(scratch.at("saved.json")).unwrap();
    assert_eq!(Model::load(scratch.at("saved.json")).unwrap().solution, model.solution.into());
    assert!(matches!(Array::image(&shorts, 3, 300, 601), Err(Error::Usage(_))));
}

#[test]
fn a_watcher_follows_a_job_and_can_stop_it() {
    struct StopsAfter(usize, AtomicUsize);
    impl Watcher for StopsAfter {
        fn advance(&self) {
            self.1.fetch_add(1, Ordering::Relaxed);
        }

        fn should_stop(&self) -> bool {
            self.1.load(Ordering::Relaxed) >= self.0
        }
    }
    let (scratch, values) = (Scratch::new(), Cube::scene(2, 700, 700, 0).values());
    let run = |steps| {
        let watcher = Arc::new(StopsAfter(steps, AtomicUsize::new(0)));
        let options = Options {
            out: Some(scratch.at("pcs")),
            watcher: Some(watcher.clone()),
            threads: Some(1),
            ..Options::default()
        };
        (pcimage::pca(Array::image(&values, 2, 700, 700).unwrap(), &options), watcher.1.load(Ordering::Relaxed))
    };
    assert!(matches!(run(3), (Err(Error::Interrupted), 3)) && !scratch.at("pcs").exists());
    assert!(matches!(run(usize::MAX), (Ok(_), 10..)) && scratch.at("pcs/PC2.tif").exists());
}

#[test]
fn an_input_that_is_rewritten_between_the_passes_is_refused() {
    /// Writes other bytes into a file when the second stage begins.
    struct Rewrites(PathBuf, Vec<u8>, AtomicUsize);
    impl Watcher for Rewrites {
        fn begin(&self, _: &str, _: u64) {
            if self.2.fetch_add(1, Ordering::Relaxed) == 1 {
                std::fs::write(&self.0, &self.1).unwrap();
            }
        }
    }
    let scratch = Scratch::new();
    Cube::scene(3, 90, 70, 0).write::<u16>(&scratch.at("a.tif"), TIFF);
    Cube::scene(3, 90, 70, 1).write::<u16>(&scratch.at("b.tif"), TIFF);
    // File systems count time in ticks of a few milliseconds.
    std::thread::sleep(std::time::Duration::from_millis(20));
    let watcher = Rewrites(scratch.at("a.tif"), std::fs::read(scratch.at("b.tif")).unwrap(), AtomicUsize::new(0));
    let options = Options { out: Some(scratch.at("pcs")), watcher: Some(Arc::new(watcher)), ..Options::default() };
    let error = pcimage::pca(scratch.at("a.tif"), &options).unwrap_err().to_string();
    assert!(error.contains("a.tif: it changed while it was being read"), "{error}");
    assert!(!scratch.at("pcs").exists());
}

#[test]
fn an_option_that_would_do_nothing_is_refused_by_every_interface() {
    let scratch = Scratch::new();
    scratch.save("table.csv", "a,b\n1,2\n2,1\n4,5\n");
    scratch.refused("cca samples/olinda --x 1-3 --y 4,5 --standardize", "--standardize");
    scratch.refused("table.csv --format png --out pcs", "--format");
    scratch.refused("samples/olinda --transpose", "--transpose");

    let olinda = scratch.at("samples/olinda");
    let options = Options { denoise: true, out: Some(scratch.at("pcs")), ..Options::default() };
    let error = pcimage::cca(pcimage::Sets::Separate((&olinda).into(), (&olinda).into()), &options).unwrap_err();
    assert!(matches!(error, Error::NotApplicable { option: "denoise", .. }), "{error}");
    assert!(!error.to_string().contains("--"), "{error}");
}
