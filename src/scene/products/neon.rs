//! The imaging spectrometer of NEON's airborne observatory: one HDF5 file for each tile or flight line.

use super::CubeProduct;
use crate::axes::BandAxis;
use crate::band::{Description, Quantity, Role};
use crate::error::Result;
use crate::raster::{Container, Crs, Grid, Raster, Transform};

pub const CUBE: CubeProduct = CubeProduct { recognises, band_axis: BandAxis::Last, describe };

/// It lies in a group that is named after the site.
const REFLECTANCE: &str = "Reflectance/Reflectance_Data";
/// Attributes that each hold the two ends, in nanometres, of a stretch that water vapour absorbs.
const ABSORBED: [&str; 2] = ["Band_Window_1_Nanometers", "Band_Window_2_Nanometers"];
const SOURCE: &str = "NEON metadata";

fn recognises(file: &Container) -> bool {
    file.variable(REFLECTANCE).is_some()
}

fn describe(file: &Container, rasters: &mut [Raster]) -> Result<()> {
    let numbers = |path| file.variable(path).map_or(Ok(Vec::new()), |list| list.numbers());
    let centres = numbers("Spectral_Data/Wavelength")?;
    let widths = numbers("Spectral_Data/FWHM")?;
    let map = map(file)?;
    for raster in rasters {
        let Some(variable) = raster.variable().cloned() else { continue };
        if let Some((transform, crs)) = &map {
            raster.grid = Grid::new(raster.grid.width, raster.grid.height, Some(*transform), crs.clone());
        }
        for band in &mut raster.bands {
            band.no_data = variable.attributes.number("Data_Ignore_Value").or(band.no_data);
        }
        if !variable.is_called(REFLECTANCE) {
            raster.set_role(Role::Auxiliary);
            continue;
        }
        let absorbed = ABSORBED.map(|name| file.attributes(variable.group()).numbers(name));
        let divisor = variable.attributes.number("Scale_Factor").filter(|divisor| divisor.is_normal());
        for (index, band) in raster.bands.iter_mut().enumerate() {
            let spectral = |&centre: &f64| Description::spectral(centre, widths.get(index).copied(), "nm");
            let facts = Description {
                sensor: Some("NEON imaging spectrometer".into()),
                quantity: Some(Quantity::SurfaceReflectance),
                gain: divisor.map(f64::recip),
                ..centres.get(index).map(spectral).unwrap_or_default()
            };
            let is_within = |ends: &Vec<f64>| matches!((&ends[..], facts.wavelength), (&[low, high], Some(centre)) if (low..=high).contains(&centre));
            band.bad = absorbed.iter().any(is_within);
            band.declared = facts.credited_to(SOURCE);
        }
    }
    Ok(())
}

/// The place of the first pixel and the size of the pixels, which are written as in an ENVI header.
fn map(file: &Container) -> Result<Option<(Transform, Crs)>> {
    let text = |path| file.variable(path).and_then(|variable| variable.texts().pop());
    let Some(map_info) = text("Coordinate_System/Map_Info") else { return Ok(None) };
    let numbers: Vec<f64> = map_info.split(',').skip(1).map_while(|field| field.trim().parse().ok()).collect();
    let [column, row, x, y, across, down, ..] = numbers[..] else { return Ok(None) };
    let transform = Transform([x - (column - 1.0) * across, across, 0.0, y + (row - 1.0) * down, 0.0, -down]);

    let code = match file.variable("Coordinate_System/EPSG Code") {
        Some(code) => code.numbers()?.pop().or_else(|| code.texts().pop()?.parse().ok()),
        None => None,
    };
    let by_wkt = || Crs::from_wkt(&text("Coordinate_System/Coordinate_System_String")?);
    Ok(Some((transform, code.and_then(|code| Crs::from_epsg(code as u32)).or_else(by_wkt).unwrap_or_default())))
}
