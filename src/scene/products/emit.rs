//! EMIT: netCDF files of radiance, reflectance, uncertainty, masks and geometry, each a swath with a look-up table.
//!
//! Its wavelengths, bad bands, fill and time follow the general rules for netCDF.

use super::{CubeProduct, Delivery, Family, Product};
use crate::axes::BandAxis;
use crate::band::{Description, Quantity, Role};
use crate::error::Result;
use crate::raster::{Container, Crs, Grid, Raster, Transform};
use crate::scene::clouds::{CloudFlags, Values};

pub const CUBE: CubeProduct = CubeProduct { recognises, band_axis: BandAxis::Last, describe };
pub const FAMILY: Family = Family { describe: describe_clouds, metadata: None };

/// Each measurement, and its gain. Radiance is in µW / (cm² sr nm).
const MEASUREMENTS: [(&str, Quantity, f64); 2] =
    [("reflectance", Quantity::SurfaceReflectance, 1.0), ("radiance", Quantity::Radiance, 10.0)];
const SOURCE: &str = "EMIT metadata";
/// The band of the mask file that flags clouds and a margin around them.
const CLOUD_BAND: &str = "Dilated Cloud Flag";

fn recognises(file: &Container) -> bool {
    let is_named = file.address.file_name().starts_with("EMIT_") || file.attributes("").text("instrument") == "EMIT";
    is_named && file.variables.iter().any(|variable| variable.group() == "sensor_band_parameters")
}

fn describe(file: &Container, rasters: &mut [Raster]) -> Result<()> {
    let table = file.variable("location/glt_x").zip(file.variable("location/glt_y"));
    let map = table.and_then(|(columns, _)| map(file, &columns.shape));
    for raster in rasters {
        match MEASUREMENTS.iter().find(|(name, ..)| raster.is_variable(name)) {
            Some(&(_, quantity, gain)) => {
                let facts = Description {
                    sensor: Some("EMIT".into()),
                    quantity: Some(quantity),
                    gain: Some(gain),
                    ..Description::default()
                };
                for band in &mut raster.bands {
                    band.declared = std::mem::take(&mut band.declared).or(facts.clone().credited_to(SOURCE));
                }
            }
            None if raster.is_variable("mask") => describe_masks(file, raster),
            None if raster.is_variable("reflectance_uncertainty") => raster.set_role(Role::Quality),
            None => raster.set_role(Role::Auxiliary),
        }
        let is_swath = raster.variable().is_some_and(|variable| variable.has_dimension("downtrack"));
        if let (true, Some((columns, rows)), Some(map)) = (is_swath, table, &map) {
            raster.place_by_table(columns, rows, map.clone());
        }
    }
    Ok(())
}

/// The grid of the look-up table, which has this shape.
fn map(file: &Container, shape: &[usize]) -> Option<Grid> {
    let attributes = file.attributes("");
    let &[height, width] = shape else { return None };
    let transform = Transform(attributes.numbers("geotransform").try_into().ok()?);
    let crs = Crs::from_wkt(attributes.text("spatial_ref")).or_else(|| Crs::from_epsg(4326))?;
    Some(Grid::new(width, height, Some(transform), crs))
}

fn describe_masks(file: &Container, raster: &mut Raster) {
    raster.set_role(Role::Mask);
    let names = file.variable("mask_bands").map(|names| names.texts()).unwrap_or_default();
    for (band, name) in raster.bands.iter_mut().zip(names) {
        band.description = name;
    }
}

fn describe_clouds(file: &Delivery) -> Option<Product> {
    let raster = &file.file.raster;
    let band = raster.bands.iter().position(|band| band.description.eq_ignore_ascii_case(CLOUD_BAND))?;
    let mut product = Product::of(file.layers.clone());
    product.layers[band].set_clouds(CloudFlags::clouds(Values::NONE.or(1)));
    Some(product)
}
