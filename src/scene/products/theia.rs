//! Sentinel-2 as Theia delivers it, corrected by MAJA.

use super::{Delivery, Family, Product, SENSOR_TABLE, sentinel2};
use crate::band::{Quantity, Role};
use crate::scene::pattern::Pattern;

pub const FAMILY: Family = Family { describe, metadata: Some(&METADATA) };

static METADATA: Pattern = Pattern::hinted(&["MTD_ALL"], r"(SENTINEL2.*)MTD_ALL\.XML$");

/// The scene, and then the kind of layer: `SENTINEL2A_20220417-104906-443_L2A_T31TCJ_C_V3-0_FRE`.
static NAME: Pattern =
    Pattern::hinted(&["SENTINEL2"], r"(SENTINEL2[A-X]_[\d-]+_L[23]A_T\d\d[A-Z]{3}_[A-Z]_V[\d-]+)_([A-Z0-9]{3})");

fn describe(file: &Delivery) -> Option<Product> {
    let name = NAME.at_a_word(&file.name)?;
    let mut product = file.product_layers();
    product.scene = Some(name[1].into());
    for layer in &mut product.layers {
        match &name[2] {
            "FRE" | "FRC" => {}
            // The same bands before the slope of the ground was corrected for.
            "SRE" => layer.rank = 1,
            "QKL" => layer.set_role(Role::Preview),
            "CLM" | "MG2" | "EDG" | "SAT" | "IAO" | "IAB" | "DFP" | "DTF" | "FLG" => layer.set_role(Role::Mask),
            "ATB" | "DTS" | "WGT" => layer.set_role(Role::Auxiliary),
            _ => {}
        }
        if let Some(band) = file.sensor_band(layer, sentinel2::MSI) {
            layer.learn_band(sentinel2::SENSOR, band);
            layer.learn_fill(-10_000.0, None);
            if file.holds_whole_numbers() {
                layer.learn_gain(Quantity::SurfaceReflectance, 1e-4, 0.0, SENSOR_TABLE);
            }
        }
    }
    Some(product)
}
