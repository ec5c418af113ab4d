//! Opening the files of one set of inputs, and reading their names.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::PathBuf;

use super::paths::expand;
use super::products::{LayerName, QUALITY, Role, is_raster_name, is_side_file, product};
use crate::error::{Result, refuse};
use crate::model::{Band, Skipped};
use crate::raster::{Address, Raster};
use crate::select::BandNumber;
use crate::stream::Workers;
use crate::words::listed;

/// An open file, or one variable of a container.
pub struct File {
    pub raster: Raster,
    /// The file's name without its extension, or the variable's name.
    pub stem: String,
    pub name: LayerName,
    pub is_variable: bool,
}

fn stem(address: &Address) -> &str {
    let name = address.file_name().trim_end_matches(".gz");
    let is_extension = |end: &str| end.len() <= 4 && BandNumber::parse(end).is_none();
    name.rsplit_once('.').filter(|(stem, end)| !stem.is_empty() && is_extension(end)).map_or(name, |parts| parts.0)
}

fn passed_over(address: &Address, reason: &str) -> Skipped {
    Band { file: Some(address.to_string()), ..Band::named(address.file_name()) }.skipped(reason)
}

/// The rasters among some paths, and the files that are not.
pub fn open(typed: &[PathBuf], workers: &Workers) -> Result<(Vec<File>, Vec<Skipped>)> {
    let (mut side, mut addresses): (Vec<_>, Vec<_>) = expand(typed)?.into_iter().partition(is_side_file);
    if addresses.is_empty() {
        addresses = side.iter().filter_map(cube_of_header).collect();
    }
    // A product's own XML or PDF can be the raster, if it is all that there is.
    if addresses.is_empty() && side.len() == 1 {
        addresses = std::mem::take(&mut side);
    }

    let opened = workers.map(usize::MAX, &addresses, |address| Ok(Raster::open(address)))?;
    // A header's data file is no second raster, and a VRT of the other inputs is no second scene.
    let is_vrt = |address: &Address| address.extension() == "vrt";
    let parts: HashSet<PathBuf> = opened
        .iter()
        .flatten()
        .filter(|raster| !is_vrt(&raster.address))
        .flat_map(|raster| raster.files.clone())
        .collect();
    let (mut files, mut skipped) = (Vec::new(), Vec::new());
    for ((address, name), raster) in addresses.iter().zip(layer_names(&addresses)).zip(opened) {
        let is_part = address.as_file().is_some_and(|path| parts.contains(path));
        match (raster, name.role) {
            (Ok(raster), _)
                if is_vrt(address)
                    && raster.files.len() > 1
                    && raster.files[1..].iter().all(|file| parts.contains(file)) =>
            {
                side.push(address.clone())
            }
            (Ok(raster), _) if raster.bands.is_empty() => files.extend(variables(&raster)?),
            (Ok(raster), _) => files.push(File { raster, stem: stem(address).into(), name, is_variable: false }),
            // A layer that bears on no decision need not be readable.
            (Err(_), Role::Other(reason, None)) if reason != QUALITY && addresses.len() > 1 => {
                skipped.push(passed_over(address, &format!("unreadable {reason}")))
            }
            (Err(_), role) if is_part || role == Role::Measured && addresses.len() > 1 && is_text(address) => {
                side.push(address.clone())
            }
            (Err(error), _) => return Err(error),
        }
    }
    if files.is_empty() {
        refuse!(
            "found no rasters in {}",
            listed(typed.iter().map(|path| crate::raster::redacted(&path.to_string_lossy())), 4)
        );
    }
    skipped.extend(side.iter().map(|address| passed_over(address, "side file")));
    Ok((files, skipped))
}

/// The data that an ENVI header describes.
fn cube_of_header(header: &Address) -> Option<Address> {
    let bare = header.as_file().filter(|_| header.extension() == "hdr")?.with_extension("");
    let extensions =
        ["img", "dat", "bil", "bip", "bsq", "raw", "bin"].into_iter().flat_map(|e| [e.into(), e.to_uppercase()]);
    let mut paths =
        std::iter::once(bare.clone()).chain(extensions.map(|extension: String| bare.with_added_extension(extension)));
    paths.find(|path| path.is_file()).map(|path| Address::local(&path))
}

/// A note or a listing, under a name that does not claim to be a raster.
fn is_text(address: &Address) -> bool {
    let mut start = Vec::new();
    let read =
        address.as_file().and_then(|path| std::fs::File::open(path).ok()?.take(4096).read_to_end(&mut start).ok());
    let has_header = |path: &std::path::Path| {
        ["hdr", "HDR"].iter().any(|e| path.with_extension(e).exists() || path.with_added_extension(e).exists())
    };
    let is_note = !is_raster_name(address.file_name()) && !address.as_file().is_some_and(has_header);
    is_note
        && read.is_some_and(|length| length > 0)
        && start.iter().all(|&byte| byte >= b' ' || byte.is_ascii_whitespace())
}

/// Reads each file's layer from its name. It looks past an ending, as in `B4_clip` and `B5_clip`,
/// where that shows a band number in several files or the name is a product's.
fn layer_names(addresses: &[Address]) -> Vec<LayerName> {
    let readings = |address| {
        let (stem, whole) = (stem(address), LayerName::parse(stem(address)));
        let cuts = stem.rmatch_indices(['_', '-', '.', ' ']).take(if whole.role == Role::Measured { 4 } else { 0 });
        let shorter =
            cuts.map(|(at, _)| (&stem[at..], LayerName::parse(&stem[..at]))).filter(|cut| cut.1.role != Role::Measured);
        (shorter.collect::<Vec<_>>(), whole)
    };
    let (all, mut numbered): (Vec<_>, HashMap<&str, usize>) =
        (addresses.iter().map(readings).collect(), HashMap::new());
    for (ending, _) in all.iter().flat_map(|own| &own.0).filter(|cut| matches!(cut.1.role, Role::Numbered(_))) {
        *numbered.entry(ending).or_default() += 1;
    }
    let choose = |(shorter, whole): &(Vec<(&str, LayerName)>, LayerName)| {
        let cut =
            shorter.iter().find(|(ending, name)| numbered.get(ending) > Some(&1) || product(&name.scene).is_some());
        cut.map_or(whole.clone(), |(ending, name)| LayerName {
            scene: format!("{}{ending}", name.scene),
            ..name.clone()
        })
    };
    all.iter().map(choose).collect()
}

fn variables(container: &Raster) -> Result<Vec<File>> {
    if container.variables.is_empty() {
        return Err(crate::Error::file(&container.address, "it holds no raster bands"));
    }
    let rasters: Vec<Raster> =
        container.variables.iter().map(|variable| Raster::open(&variable.1)).collect::<Result<_>>()?;

    let file = |(raster, (stem, _)): (Raster, &(String, Address))| {
        // MODIS numbers the first observation of the day, as in `sur_refl_b01_1`.
        let names = [Some(stem.as_str()), stem.strip_suffix("_1")].into_iter().flatten().map(LayerName::parse);
        let name = names.reduce(|whole, cut| {
            if matches!(cut.role, Role::Numbered(_)) && whole.role == Role::Measured { cut } else { whole }
        });
        File { raster, stem: stem.clone(), name: name.unwrap_or_default(), is_variable: true }
    };
    Ok(rasters.into_iter().zip(&container.variables).map(file).collect())
}
