//! EnMAP and DESIS, which DLR delivers alike: a cube, quality layers, and an XML file with each band's wavelength and gain.

use super::{Delivery, FILE_NAME, Family, Meaning, Product, SENSOR_TABLE};
use crate::band::{Description, Quantity, Role};
use crate::number::SampleType;
use crate::scene::clouds;
use crate::scene::document::{Document, Node};
use crate::scene::pattern::Pattern;

pub const FAMILY: Family = Family { describe, metadata: Some(&METADATA) };

static METADATA: Pattern = Pattern::hinted(&["-METADATA"], r"((?:ENMAP|DESIS).*)-METADATA\.XML$");

/// The scene, with its sensor and level, and then the layer: `ENMAP01-____L2A-DT0000001234_..._V010400-SPECTRAL_IMAGE`.
static NAME: Pattern =
    Pattern::hinted(&["ENMAP", "DESIS"], r"((?:(ENMAP)\d\d-_*|DESIS-HSI-)L([12]).*)-((?:SPECTRAL_IMAGE|QL_).*)");

/// The bands of DESIS's second quality file, from 0, that flag shadow, cloud over land and cloud over water.
const DESIS_CLOUDS: [usize; 3] = [0, 5, 6];

/// To W / (m² sr µm), from EnMAP's W / (m² sr nm) and from DESIS's mW / (cm² sr µm).
const ENMAP_RADIANCE: f64 = 1000.0;
const DESIS_RADIANCE: f64 = 10.0;

fn describe(file: &Delivery) -> Option<Product> {
    let name = NAME.at_a_word(&file.name)?;
    let is_enmap = name.get(2).is_some();
    let mut product = Product::of(file.layers.clone());
    product.scene = Some(name[1].into());
    if let Some(kind) = name[4].strip_prefix("QL_") {
        describe_quicklook(&mut product.layers, kind);
        return Some(product);
    }

    let (quantity, unit) = match (&name[3], is_enmap) {
        ("2", _) => (Quantity::SurfaceReflectance, 1.0),
        (_, true) => (Quantity::Radiance, ENMAP_RADIANCE),
        (_, false) => (Quantity::Radiance, DESIS_RADIANCE),
    };
    let xml = file.metadata_beside(|other| other.contains(&name[1]) && other.ends_with("METADATA.XML"));
    if let Some(xml) = &xml {
        for (layer, band) in product.layers.iter_mut().zip(own_bands(file, xml)) {
            let wavelength = band.number("wavelengthCenterOfBand");
            let fwhm = band.number("FWHMOfBand").or(band.number("wavelengthWidthOfBand"));
            layer.learn(Description { wavelength, fwhm, ..Description::default() }, &xml.file_name);
            let line = band.number("gainOfBand").zip(band.number("offsetOfBand"));
            if let Some((gain, offset)) = line.filter(|_| file.holds_whole_numbers()) {
                layer.learn_gain(quantity, unit * gain, unit * offset, &xml.file_name);
            }
        }
    }
    for layer in &mut product.layers {
        layer.learn_sensor(if is_enmap { "EnMAP" } else { "DESIS" });
        layer.learn_quantity(quantity, FILE_NAME);
        match file.sample_type() {
            Some(SampleType::U16) => layer.learn_fill(0.0, None),
            _ => layer.learn_fill(i16::MIN.into(), None),
        }
        if quantity == Quantity::SurfaceReflectance && file.holds_whole_numbers() {
            layer.learn_gain(quantity, 1e-4, 0.0, SENSOR_TABLE);
        }
    }
    Some(product)
}

fn describe_quicklook(layers: &mut [Meaning], kind: &str) {
    let is_picture = ["VNIR", "SWIR", "IMAGE"].iter().any(|word| kind.starts_with(word));
    let flags_clouds = kind.starts_with("QUALITY_CLOUD") || kind.starts_with("QUALITY_CIRRUS");
    for (index, layer) in layers.iter_mut().enumerate() {
        layer.set_role(if is_picture { Role::Preview } else { Role::Quality });
        if flags_clouds || kind.starts_with("QUALITY-2") && DESIS_CLOUDS.contains(&index) {
            layer.set_clouds(clouds::ANY_BIT);
        }
    }
}

/// The XML's entries for a cube's bands. EnMAP's Level 1B has one cube for each of its two spectrometers.
fn own_bands<'a>(file: &Delivery, xml: &'a Document) -> Vec<Node<'a>> {
    let list = xml.root().first("bandCharacterisation").unwrap_or(xml.root());
    let is_band =
        |node: &Node| matches!(node.name(), "bandID" | "band") && node.first("wavelengthCenterOfBand").is_some();
    let mut bands: Vec<Node> = list.descendants().filter(is_band).collect();
    match bands.len().checked_sub(file.layers.len()) {
        Some(spare) if spare == 0 || file.has_word("VNIR") => bands,
        Some(spare) if file.has_word("SWIR") => bands.split_off(spare),
        // Somebody took bands out, and nothing tells which.
        _ => Vec::new(),
    }
}
