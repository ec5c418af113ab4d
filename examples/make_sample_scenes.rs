//! Writes the two synthetic scenes of `sample_scenes/`. Run it from the top of the repository.

use std::error::Error;
use std::path::Path;

use faer::{Mat, Side};
use gdal::raster::{Buffer, GdalType, RasterCreationOptions};
use gdal::{Dataset, DriverManager, Metadata};
use rand::prelude::*;
use rand_distr::StandardNormal;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

type Pixel = (i32, i32);

const RAILROAD_VALLEY: [[f64; 3]; 3] =
    [[2382.78, 2611.84, 2136.20], [2611.84, 3106.47, 2553.90], [2136.20, 2553.90, 2650.71]];
const SIDE: usize = 200;

fn main() -> Result<()> {
    let mut random = StdRng::seed_from_u64(1);
    railroad_valley(Path::new("sample_scenes/railroad_valley_synthetic"), &mut random)?;
    second_date(Path::new("sample_scenes/olinda"), Path::new("sample_scenes/olinda_later_synthetic"), &mut random)
}

fn write<T: GdalType + Copy>(path: &Path, size: (usize, usize), values: Vec<T>, like: Option<&Dataset>) -> Result<()> {
    std::fs::create_dir_all(path.parent().ok_or("no folder")?)?;
    let options = RasterCreationOptions::from_iter(["COMPRESS=DEFLATE", "PREDICTOR=2"]);
    let mut file = DriverManager::get_driver_by_name("GTiff")?
        .create_with_band_type_with_options::<T, _>(path, size.0, size.1, 1, &options)?;
    file.set_metadata_item("TIFFTAG_IMAGEDESCRIPTION", "Synthetic: not an observation of the ground", "")?;
    if let Some(like) = like {
        file.set_geo_transform(&like.geo_transform()?)?;
        file.set_projection(&like.projection())?;
    }
    Ok(file.rasterband(1)?.write((0, 0), size, &mut Buffer::new(size, values))?)
}

/// A sum of waves, with more strength in the long ones, as terrain has.
fn terrain(random: &mut StdRng) -> Vec<f64> {
    let mut field = vec![0.0; SIDE * SIDE];
    for _ in 0..300 {
        let (frequency, direction, phase) =
            (0.02 * 60f64.powf(random.random()), random.random_range(0.0..6.3f64), random.random_range(0.0..6.3));
        for (pixel, value) in field.iter_mut().enumerate() {
            let along = (pixel % SIDE) as f64 * direction.cos() + (pixel / SIDE) as f64 * direction.sin();
            *value += (frequency * along + phase).sin() / frequency.sqrt();
        }
    }
    field
}

/// Three fields, whitened and then mixed so that their sample covariance is exactly the published one.
fn railroad_valley(folder: &Path, random: &mut StdRng) -> Result<()> {
    let (fields, pixels) = ([(); 3].map(|()| terrain(random)), SIDE * SIDE);
    let means = fields.each_ref().map(|field| field.iter().sum::<f64>() / pixels as f64);
    let mut white = Mat::from_fn(3, pixels, |band, pixel| fields[band][pixel] - means[band]);
    (&white * white.transpose() / (pixels - 1) as f64)
        .llt(Side::Lower)?
        .L()
        .solve_lower_triangular_in_place(&mut white);
    let bands = Mat::from_fn(3, 3, |i, j| RAILROAD_VALLEY[i][j]).llt(Side::Lower)?.L() * white;
    for (band, number) in bands.row_iter().zip(1..) {
        write(
            &folder.join(format!("B{number}.tif")),
            (SIDE, SIDE),
            band.iter().map(|value| (value + 250.0) as f32).collect(),
            None,
        )?;
    }
    Ok(())
}

/// Olinda under another gain and offset and with fresh noise, where three round patches take other ground's pixels.
fn second_date(first: &Path, folder: &Path, random: &mut StdRng) -> Result<()> {
    /// Centre, radius, and the centre of the ground that takes its place.
    const PATCHES: [(Pixel, i32, Pixel); 3] =
        [((60, 50), 22, (150, 290)), ((130, 270), 16, (50, 40)), ((310, 300), 14, (200, 200))];
    for (number, gain, offset) in
        [(1, 0.80, 14.0), (2, 0.82, 11.0), (3, 0.85, 8.0), (4, 0.90, 6.0), (5, 0.92, 4.0), (7, 0.94, 3.0)]
    {
        let name = format!("B{number}.tif");
        let source = Dataset::open(first.join(&name))?;
        let (band, size) = (source.rasterband(1)?.read_band_as::<f64>()?, source.raster_size());
        let later = |pixel: usize| {
            let (x, y) = ((pixel % size.0) as i32, (pixel / size.0) as i32);
            let patch = PATCHES
                .iter()
                .find(|(centre, radius, _)| (x - centre.0).pow(2) + (y - centre.1).pow(2) <= radius * radius);
            let (x, y) = patch.map_or((x, y), |(centre, _, from)| (x - centre.0 + from.0, y - centre.1 + from.1));
            (gain * band[(y as usize, x as usize)] + offset + 1.5 * random.sample::<f64, _>(StandardNormal)).round()
                as u8
        };
        write(&folder.join(name), size, (0..size.0 * size.1).map(later).collect(), Some(&source))?;
    }
    Ok(())
}
