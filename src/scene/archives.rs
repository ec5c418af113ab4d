//! Replacing archives and compressed files by what is inside them.

use super::names::{self, LayerName};
use super::paths::{Found, is_hidden, keep_product_files};
use crate::band::Skipped;
use crate::error::Result;
use crate::raster::{Address, list_archive};

/// The files with each archive's members in its place. An archive that adds nothing goes into `skipped`.
pub fn unpack(files: &[Found], skipped: &mut Vec<Skipped>) -> Result<Vec<Found>> {
    let has_loose_rasters = files.iter().any(|file| names::is_named_as_raster(&file.address));
    let mut unpacked = Vec::new();
    for file in files {
        let Some(inside) = file.address.unpacked() else {
            unpacked.push(file.clone());
            continue;
        };
        if !file.address.is_archive() {
            if !names::is_side_file(&file.address) {
                file.address.check_packing(&[])?;
            }
            unpacked.push(Found { address: inside, ..file.clone() });
            continue;
        }
        let mut members = match list_archive(&inside) {
            Ok(members) => members,
            Err(_) if file.is_delivered && has_loose_rasters => {
                skipped.push(file.passed_over("unreadable archive"));
                continue;
            }
            Err(error) => return Err(error),
        };
        members.retain(|name| !name.split('/').any(is_hidden));
        members.sort();
        keep_product_files(&mut members, String::clone);
        let addresses: Vec<Address> = members.iter().map(|name| inside.member(name)).collect();
        if is_unpacked(&addresses, files)? {
            skipped.push(file.passed_over("already unpacked"));
            continue;
        }
        file.address.check_packing(&members.iter().map(String::as_str).collect::<Vec<_>>())?;
        unpacked.extend(addresses.into_iter().map(Found::delivered));
    }
    Ok(unpacked)
}

/// Whether an archive's bands are also given as loose files. Their names do not tell: two dates can share those.
fn is_unpacked(members: &[Address], files: &[Found]) -> Result<bool> {
    let mut found_one = false;
    for member in members.iter().filter(|member| is_measured_raster(member)) {
        let mut is_loose = false;
        for namesake in files.iter().filter(|file| file.address.file_name() == member.file_name()) {
            is_loose = is_loose || namesake.address.has_same_bytes(member)?;
        }
        if !is_loose {
            return Ok(false);
        }
        found_one = true;
    }
    Ok(found_one)
}

fn is_measured_raster(file: &Address) -> bool {
    names::is_named_as_raster(file) && LayerName::parse(names::stem(file)).role.is_measurement()
}
