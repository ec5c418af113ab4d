//! Checking the files that GDAL has written. On a full disk, it can report success for one that lacks its end.

use std::path::Path;

use gdal::raster::RasterBand;

use crate::raster::Address;
use crate::raster::call::checked;
use crate::raster::direct::block_places;
use crate::raster::open::open;
use crate::raster::vsi::Bytes;
use crate::window::Tiling;

/// Whether every block of a TIFF and of its overviews lies within the file.
pub fn is_whole_tiff(address: &Address, may_leave_blocks_out: bool) -> bool {
    let (Ok(dataset), Ok(length)) = (open(address), Bytes::new(address.clone()).length()) else { return false };
    let is_whole = |band: &RasterBand| {
        let places = block_places(band, Tiling::new(band.x_size(), band.y_size(), band.block_size()));
        places.iter().all(|place| (place.length > 0 || may_leave_blocks_out) && place.offset + place.length <= length)
    };
    let are_all_whole = || {
        for band in dataset.rasterbands() {
            let band = band.ok()?;
            let mut overviews = (0..band.overview_count().ok()? as usize).map(|level| band.overview(level));
            if !is_whole(&band) || !overviews.all(|overview| overview.is_ok_and(|overview| is_whole(&overview))) {
                return None;
            }
        }
        Some(())
    };
    checked(are_all_whole).is_ok()
}

/// Whether a PNG and its side files each have their last bytes.
pub fn is_whole_png(path: &Path) -> bool {
    let ends_with = |path: &Path, end: &[u8]| {
        let file = Bytes::new(Address::local(path));
        let start = file.length().ok().and_then(|length| length.checked_sub(end.len() as u64));
        start.is_some_and(|start| file.read_vec(start, end.len()).is_ok_and(|found| found == end))
    };
    let side_files: [(_, &[u8]); 2] =
        [(path.with_added_extension("aux.xml"), b"</PAMDataset>\n"), (path.with_extension("wld"), b"\n")];
    ends_with(path, b"IEND\xAE\x42\x60\x82")
        && side_files.iter().all(|(file, end)| !file.exists() || ends_with(file, end))
}
