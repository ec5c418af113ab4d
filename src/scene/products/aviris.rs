//! AVIRIS Classic, AVIRIS-NG and AVIRIS-3: an ENVI cube, whose header has the wavelengths, beside cubes of its geometry.

use super::{Delivery, FILE_NAME, Family, Product, SENSOR_TABLE};
use crate::band::{Quantity, Role};
use crate::scene::pattern::Pattern;
use crate::scene::time;

pub const FAMILY: Family = Family { describe, metadata: None };

/// A flight line: `f080611t01p00r07`, `ang20190624t214359` or `AV320230711t225833`.
static NAME: Pattern = Pattern::new(r"F(\d{6})T\d\dP\d\dR\d\d|(ANG|AV3)(\d{8}T\d{6})");

/// Look-up tables, coordinates, angles, water vapour and the like.
const AUXILIARY: [&str; 10] = ["GLT", "IGM", "LOC", "OBS", "EPH", "H2O", "ATM", "UNC", "UNCERT", "BANDMASK"];

/// To W / (m² sr µm), from µW / (cm² sr nm).
const RADIANCE: f64 = 10.0;

fn describe(file: &Delivery) -> Option<Product> {
    let name = NAME.at_a_word(&file.name)?;
    let (sensor, time) = match name.get(1) {
        Some(day) => {
            ("AVIRIS", time::in_name(&format!("20{}", day.as_str())).filter(|_| !day.as_str().starts_with('9')))
        }
        None => (if &name[2] == "ANG" { "AVIRIS-NG" } else { "AVIRIS-3" }, time::in_name(&name[3])),
    };
    let is_auxiliary = AUXILIARY.iter().any(|word| file.has_word(word));
    let is_reflectance = ["CORR", "RFL", "REFL"].iter().any(|word| file.name.contains(word));
    let mut product = Product::of(file.layers.clone());
    for (layer, facts) in product.layers.iter_mut().zip(&file.file.raster.bands) {
        if is_auxiliary {
            layer.set_role(Role::Auxiliary);
        }
        if !layer.description.role.is_measurement() || facts.declared.wavelength.is_none() {
            continue;
        }
        layer.learn_sensor(sensor);
        layer.learn_time(time.clone(), FILE_NAME);
        layer.learn_fill(-9999.0, None);
        match (is_reflectance, file.holds_whole_numbers()) {
            (true, true) => layer.learn_gain(Quantity::SurfaceReflectance, 1e-4, 0.0, SENSOR_TABLE),
            (true, false) => layer.learn_gain(Quantity::SurfaceReflectance, 1.0, 0.0, SENSOR_TABLE),
            (false, _) if !file.name.contains("RDN") => {}
            // Classic's whole numbers have a gain for each band, in a file of its own.
            (false, true) => layer.learn_quantity(Quantity::Radiance, FILE_NAME),
            (false, false) => layer.learn_gain(Quantity::Radiance, RADIANCE, 0.0, SENSOR_TABLE),
        }
    }
    Some(product)
}
