//! From what the user typed to files: folders, archives, patterns and URLs.

use std::path::{Path, PathBuf};

use super::products::{is_raster_name, is_side_file};
use crate::error::{Error, Result};
use crate::model::results_in;
use crate::raster::{Address, list_archive};

/// A Sentinel-2 product lies five folders deep.
const DEEPEST: usize = 7;

pub fn expand(typed: &[PathBuf]) -> Result<Vec<Address>> {
    let mut given = Vec::new();
    for path in typed {
        let text = path.to_string_lossy();
        match path.metadata() {
            Ok(_) => add_path(path, &mut given)?,
            Err(cause) => match Address::special(&text) {
                Some(address) => given.push(address),
                None if text.contains(['*', '?', '[']) => {
                    matches(&text)?.iter().try_for_each(|path| add_path(path, &mut given))?
                }
                None => return Err(Error::io(path.display())(cause)),
            },
        }
    }
    let mut files = Vec::new();
    for address in &given {
        match address.unpacked() {
            Some(inside) if !address.is_archive() => {
                address.check_packing(&[])?;
                files.push(inside);
            }
            Some(inside) => {
                let mut names = list_archive(&inside)?;
                names.retain(|name| !name.split('/').any(is_hidden));
                names.sort();
                keep_only_images(&mut names, String::clone);
                if !is_unpacked(&inside, &names, &given)? {
                    address.check_packing(&names.iter().map(String::as_str).collect::<Vec<_>>())?;
                    files.extend(names.iter().map(|name| inside.member(name)));
                }
            }
            None => files.push(address.clone()),
        }
    }
    Ok(files)
}

/// Whether an archive's bands are also given as loose files. Their names do not tell: two dates can share those.
fn is_unpacked(archive: &Address, names: &[String], given: &[Address]) -> Result<bool> {
    let mut found_one = false;
    for name in names.iter().filter(|name| is_raster_name(name)) {
        let member = archive.member(name);
        let mut is_loose = false;
        for namesake in given.iter().filter(|file| file.file_name() == member.file_name()) {
            is_loose = is_loose || namesake.has_same_bytes(&member)?;
        }
        if !is_loose {
            return Ok(false);
        }
        found_one = true;
    }
    Ok(found_one)
}

fn matches(pattern: &str) -> Result<Vec<PathBuf>> {
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let found: Vec<PathBuf> = glob::glob_with(pattern, options).into_iter().flatten().flatten().collect();
    if found.is_empty() { Err(Error::file(pattern, "no file matches this pattern")) } else { Ok(found) }
}

fn is_hidden(name: &str) -> bool {
    name.starts_with('.') && name != "." || name == "__MACOSX"
}

/// Zarr stores and Arc/Info grids are folders that GDAL opens as one raster.
fn is_plain_folder(path: &Path) -> bool {
    path.is_dir() && path.extension().is_none_or(|extension| extension != "zarr") && !path.join("hdr.adf").exists()
}

fn add_path(path: &Path, files: &mut Vec<Address>) -> Result<()> {
    if is_plain_folder(path) {
        let mut inside = folder(path, 0)?;
        keep_only_images(&mut inside, Address::to_string);
        files.extend(inside);
    } else {
        files.push(Address::local(path));
    }
    Ok(())
}

/// A folder's files. Its subfolders count only if it has no rasters of its own.
fn folder(path: &Path, depth: usize) -> Result<Vec<Address>> {
    let listing = std::fs::read_dir(path).and_then(|entries| entries.collect::<std::io::Result<Vec<_>>>());
    let mut entries = listing.map_err(Error::io(path.display()))?;
    entries.retain(|entry| !is_hidden(&entry.file_name().to_string_lossy()));
    entries.sort_by_key(std::fs::DirEntry::file_name);
    let (folders, files): (Vec<_>, Vec<_>) =
        entries.iter().map(std::fs::DirEntry::path).partition(|path| is_plain_folder(path));
    let mut files: Vec<Address> = files.iter().map(|path| Address::local(path)).collect();
    let is_product = |folder: &PathBuf| folder.ends_with("GRANULE") || folder.ends_with("IMG_DATA");
    let results = results_in(path);
    let is_result = |file: &Address| results.iter().any(|name| name == file.file_name());
    let holds_rasters = files.iter().any(|file| !is_side_file(file) && !file.is_archive() && !is_result(file));
    if depth < DEEPEST && (!holds_rasters || folders.iter().any(is_product)) {
        for subfolder in &folders {
            files.extend(folder(subfolder, depth + 1)?);
        }
    }
    Ok(files)
}

/// Of a Sentinel-2 product, only the image folders.
fn keep_only_images<T>(files: &mut Vec<T>, path: impl Fn(&T) -> String) {
    let is_image = |file: &T| path(file).split('/').any(|part| part == "IMG_DATA");
    if files.iter().any(is_image) {
        files.retain(is_image);
    }
}
