//! Reading an image that was delivered in tiles as one, through the file that lists them.

use std::collections::{HashMap, HashSet};

use super::paths::Found;
use super::pattern::Pattern;
use crate::band::Skipped;

/// A name with a row and a column in it, and what is before and after them.
static TILE: Pattern = Pattern::hinted(&["_R"], r"(.*)_R\d+C\d+(.*)\.(?:TIF|JP2|NTF)$");

/// Moves each list of several tiles from the side files to the rasters, in the place of its tiles.
pub fn join(rasters: &mut Vec<Found>, side_files: &mut Vec<Found>, skipped: &mut Vec<Skipped>) {
    let mut tile_counts: HashMap<String, usize> = HashMap::new();
    // Pléiades Neo has two files for each tile, one of them with `_NED` in its name.
    for list in rasters.iter().filter(|file| !file.address.file_name().contains("_NED_")).filter_map(list_of) {
        *tile_counts.entry(list).or_default() += 1;
    }
    let mut joined = HashSet::new();
    for file in std::mem::take(rasters) {
        let Some(list) = list_of(&file).filter(|list| tile_counts.get(list) > Some(&1)) else {
            rasters.push(file);
            continue;
        };
        if let Some(index) = side_files.iter().position(|other| path_of(other, other.address.file_name()) == list) {
            rasters.push(side_files.remove(index));
            joined.insert(list.clone());
        }
        if joined.contains(&list) {
            skipped.push(file.passed_over("tile, read as part of its image"));
        } else {
            rasters.push(file);
        }
    }
}

/// A name in a file's folder, in upper case.
fn path_of(file: &Found, name: &str) -> String {
    format!("{}/{}", file.address.folder(), name.to_ascii_uppercase())
}

/// The file that would list a tile: Airbus's `DIM_*.XML`, or Maxar's `.TIL`.
fn list_of(tile: &Found) -> Option<String> {
    let name = tile.address.file_name().to_ascii_uppercase();
    let parts = TILE.at_start(&name)?;
    let list = match parts[1].strip_prefix("IMG_") {
        Some(id) => format!("DIM_{}.XML", id.trim_end_matches("_RGB").trim_end_matches("_NED")),
        None => format!("{}{}.TIL", &parts[1], &parts[2]),
    };
    Some(path_of(tile, &list))
}
