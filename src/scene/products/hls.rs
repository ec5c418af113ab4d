//! Harmonized Landsat and Sentinel-2 (HLS): L30 and S30, as NASA delivers them and as AppEEARS clips them.

use super::{Delivery, FILE_NAME, Family, Product, SENSOR_TABLE, landsat, sentinel2};
use crate::band::{Quantity, Role};
use crate::scene::clouds::{CloudFlags, Values};
use crate::scene::pattern::Pattern;
use crate::scene::time;

pub const FAMILY: Family = Family { describe, metadata: Some(&METADATA) };

static METADATA: Pattern = Pattern::hinted(&["HLS"], r"(HLS\..*)\.CMR\.XML$");

/// `HLS.L30.T11SMA.2021320T184337`, or `HLSL30.020`.
static NAME: Pattern = Pattern::hinted(&["HLS"], r"HLS\.?([LS])30\.(?:T\d\d[A-Z]{3}\.(\d{7}))?");

/// Cloud, the pixels next to it, and shadow; fill.
const FMASK: CloudFlags = CloudFlags { cloud: Values::with_any_bit(0b1110), unusable: Values::NONE.or(255) };

/// The bands of water vapour and cirrus are not corrected for the atmosphere, which is what they measure.
const UNCORRECTED: std::ops::Range<f64> = 900.0..1400.0;
const ZERO_CELSIUS: f64 = 273.15;

fn describe(file: &Delivery) -> Option<Product> {
    let (is_landsat, day) = file.read_name(&NAME, |name| {
        Some((&name[1] == "L", name.get(2).and_then(|day| time::of_year_and_day(day.as_str()))))
    })?;
    let (sensor, table) = if is_landsat { ("Landsat OLI", landsat::OLI) } else { (sentinel2::SENSOR, sentinel2::MSI) };
    let mut product = file.product_layers();
    product.reflective_bands = &[1, 2, 3, 4, 5, 6, 7];
    for layer in &mut product.layers {
        layer.learn_time(day.clone().or_else(|| file.day_of_clip()), FILE_NAME);
        if matches!(layer.label.as_str(), "FMASK" | "QA") {
            layer.set_clouds(FMASK);
        }
        let Some(band) = file.sensor_band(layer, table) else { continue };
        layer.learn_band(sensor, band);
        layer.learn_fill(-9999.0, None);
        let (quantity, gain, offset) = match band.role {
            Role::Thermal => (Quantity::Temperature, 0.01, ZERO_CELSIUS),
            _ if UNCORRECTED.contains(&band.wavelength) => (Quantity::ToaReflectance, 1e-4, 0.0),
            _ => (Quantity::SurfaceReflectance, 1e-4, 0.0),
        };
        if file.holds_whole_numbers() {
            layer.learn_gain(quantity, gain, offset, SENSOR_TABLE);
        }
    }
    Some(product)
}
