//! PRISMA: one HDF-EOS5 file with a cube for each of its two spectrometers, and a panchromatic image.

use super::CubeProduct;
use crate::axes::BandAxis;
use crate::band::{Description, Quantity, Role};
use crate::error::Result;
use crate::number::Units;
use crate::raster::{Attributes, Container, Crs, Grid, Raster, Transform, Variable, iso_time};

pub const CUBE: CubeProduct = CubeProduct { recognises, band_axis: BandAxis::Middle, describe };

/// The swath and the name of each image, and what the file's attributes call its detector.
/// Level 1 also has the same images before they were co-registered, in other swaths.
const IMAGES: [(&str, &str); 3] =
    [("_HCO/Data Fields/VNIR_Cube", "Vnir"), ("_HCO/Data Fields/SWIR_Cube", "Swir"), ("_PCO/Data Fields/Cube", "Pan")];
/// Level 2 spreads the range between two attributes over 16 bits.
const FULL_SCALE: f64 = 65535.0;
const SOURCE: &str = "PRISMA metadata";

fn recognises(file: &Container) -> bool {
    file.variables.iter().any(|variable| variable.path.starts_with("HDFEOS/SWATHS/PRS_"))
}

fn describe(file: &Container, rasters: &mut [Raster]) -> Result<()> {
    for raster in rasters.iter_mut() {
        let Some(variable) = raster.variable().cloned() else { continue };
        let image = IMAGES.iter().find(|(end, _)| variable.path.ends_with(end));
        match image {
            Some(&(_, detector)) => describe_bands(file.attributes(""), &variable, detector, raster),
            None => raster.set_role(Role::Auxiliary),
        }
        if variable.path.contains("PRS_L2D_") {
            place_on_map(file.attributes(""), &mut raster.grid);
        } else if image.is_some() {
            place_swath(file, &variable, &mut raster.grid)?;
        }
    }
    // The file lists its images by name, which puts the infrared first.
    rasters.sort_by_key(|raster| !raster.is_variable("VNIR_Cube"));
    Ok(())
}

fn describe_bands(attributes: &Attributes, variable: &Variable, detector: &str, raster: &mut Raster) {
    let centres = attributes.numbers(&format!("List_Cw_{detector}"));
    let widths = attributes.numbers(&format!("List_Fwhm_{detector}"));
    let in_use = attributes.numbers(&format!("List_Cw_{detector}_Flags"));
    let is_radiance = variable.path.contains("PRS_L1_") || variable.path.contains("PRS_L2B_");
    // The two spectrometers have different scales, so their stored values cannot be analysed together.
    let units = units(attributes, detector);
    for (index, band) in raster.bands.iter_mut().enumerate() {
        let spectral = |&centre: &f64| Description::spectral(centre, widths.get(index).copied(), "nm");
        let facts = Description {
            sensor: Some("PRISMA".into()),
            time: iso_time(attributes.text("Product_StartTime")),
            quantity: Some(if is_radiance { Quantity::Radiance } else { Quantity::SurfaceReflectance }),
            gain: units.map(|_| 1.0),
            role: if detector == "Pan" { Role::Panchromatic } else { Role::Band },
            ..centres.get(index).map(spectral).unwrap_or_default()
        };
        band.declared = facts.credited_to(SOURCE);
        band.units = units.unwrap_or(Units::PLAIN);
        band.bad = centres.get(index) == Some(&0.0) || in_use.get(index) == Some(&0.0);
    }
    raster.sort_by_wavelength();
}

fn units(attributes: &Attributes, detector: &str) -> Option<Units> {
    let level_2 = || {
        let least = attributes.number(&format!("L2Scale{detector}Min"))?;
        let most = attributes.number(&format!("L2Scale{detector}Max"))?;
        Some(Units { scale: (most - least) / FULL_SCALE, offset: least })
    };
    let level_1 = || {
        let divisor = attributes.number(&format!("ScaleFactor_{detector}"))?;
        Some(Units { scale: divisor.recip(), offset: -attributes.number(&format!("Offset_{detector}")).unwrap_or(0.0) })
    };
    level_2().or_else(level_1).filter(|units| units.scale.is_normal())
}

/// The corners that Level 2D gives are the centres of its corner pixels.
fn place_on_map(attributes: &Attributes, grid: &mut Grid) {
    let corner = |name: &str| attributes.number(&format!("Product_{name}"));
    let [Some(west), Some(north), Some(east), Some(south)] =
        ["ULcorner_easting", "ULcorner_northing", "LRcorner_easting", "LRcorner_northing"].map(corner)
    else {
        return;
    };
    // They are 32-bit floats, and the pixels are whole metres.
    let across = ((east - west) / (grid.width as f64 - 1.0)).round();
    let down = ((north - south) / (grid.height as f64 - 1.0)).round();
    let transform = Transform([west - across / 2.0, across, 0.0, north + down / 2.0, 0.0, -down]);
    let crs = attributes.number("Epsg_Code").and_then(|code| Crs::from_epsg(code as u32));
    *grid = Grid::new(grid.width, grid.height, Some(transform), crs.unwrap_or_default());
}

/// The earlier levels have only each pixel's longitude and latitude.
fn place_swath(file: &Container, image: &Variable, grid: &mut Grid) -> Result<()> {
    let fields = image.group().replace("Data Fields", "Geolocation Fields");
    let field = |name: &str| ["", "_VNIR"].iter().find_map(|ending| file.variable(&format!("{fields}/{name}{ending}")));
    match (field("Longitude"), field("Latitude")) {
        (Some(longitudes), Some(latitudes)) => grid.add_swath_points(longitudes, latitudes),
        _ => Ok(()),
    }
}
