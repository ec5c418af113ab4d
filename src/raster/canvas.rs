//! An uncompressed GeoTIFF that every worker writes its own part of, with no lock.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use gdal::cpl::CslStringList;
use gdal::{GdalOpenFlags, Metadata};

use super::call::checked;
use super::direct::block_offsets;
use super::geo_keys::GeoKeys;
use super::open::{driver, open_with};
use super::pool::Pool;
use super::tags::Directory;
use super::vsi::Bytes;
use super::{Address, Grid, SIGNATURE, SOFTWARE};
use crate::buffer::Buffer;
use crate::chunk::Plane;
use crate::error::{Error, Result};
use crate::model::Band;
use crate::number::SampleType;
use crate::window::{Tiling, Window};

pub struct Canvas {
    path: PathBuf,
    /// Its name once it is in place.
    shown: String,
    blocks: Tiling,
    /// Of each block of each band.
    offsets: Vec<Vec<(u64, u64)>>,
    files: Pool<File>,
}

/// Tiles equal to the chunks where TIFF allows that, so that a chunk is one write. Otherwise strips.
fn blocks_for(chunks: Tiling) -> Tiling {
    let (Window { width, height, .. }, tile) = (chunks.image, chunks.tile);
    let tiled = chunks.across() > 1 && chunks.phase == (0, 0) && tile.0.is_multiple_of(16) && tile.1.is_multiple_of(16);
    let rows = if chunks.across() == 1 { tile.1 } else { ((256 << 10) / width).max(1) };
    Tiling::new(width, height, if tiled { tile } else { (width, rows.min(height)) })
}

impl Canvas {
    /// Has GDAL write the header and reserve the blocks, which read as zeros until they are written.
    pub fn create(
        path: &Path,
        shown: String,
        grid: &Grid,
        chunks: Tiling,
        (sample_type, no_data): (SampleType, f64),
        bands: &[Band],
    ) -> Result<Self> {
        let blocks = blocks_for(chunks);
        // The system says why a file cannot be this long, and GDAL would not.
        let length = (grid.window().pixels() * bands.len() * sample_type.size()) as u64;
        File::create(path)
            .and_then(|file| file.set_len(length))
            .and_then(|()| std::fs::remove_file(path))
            .map_err(Error::io(&shown))?;

        let photometric = if sample_type == SampleType::U8 && bands.len() == 3 { "RGB" } else { "MINISBLACK" };
        let mut options = vec![
            format!("BLOCKYSIZE={}", blocks.tile.1),
            "INTERLEAVE=BAND".into(),
            format!("PHOTOMETRIC={photometric}"),
        ];
        if blocks.across() > 1 {
            options.extend(["TILED=YES".into(), format!("BLOCKXSIZE={}", blocks.tile.0)]);
        }
        let options: CslStringList = options.into_iter().collect();
        let address = Address::local(path);
        let offsets = checked(|| {
            let gdal_type = if sample_type == SampleType::U8 {
                gdal_sys::GDALDataType::GDT_Byte
            } else {
                gdal_sys::GDALDataType::GDT_Float32
            };
            let [width, height, count] = [grid.width, grid.height, bands.len()].map(|size| size as i32);
            // SAFETY: the driver, the path and the options outlive the call, and a handle that is not null is ours.
            let mut dataset = unsafe {
                let handle = gdal_sys::GDALCreate(
                    driver("GTiff")?.c_driver(),
                    address.c_path().as_ptr(),
                    width,
                    height,
                    count,
                    gdal_type,
                    options.as_ptr(),
                );
                (!handle.is_null()).then(|| gdal::Dataset::from_c_dataset(handle))?
            };
            grid.write_to(&mut dataset).ok()?;
            dataset.set_metadata_item("TIFFTAG_SOFTWARE", SOFTWARE, "").ok()?;
            for (band, facts) in dataset.rasterbands().zip(bands) {
                let mut band = band.ok()?;
                band.set_description(&facts.name.replace('\0', " ")).ok()?;
                if let Some(signature) = &facts.signature {
                    band.set_metadata_item(SIGNATURE, signature, "").ok()?;
                }
                if let Some(wavelength) = facts.description.wavelength {
                    band.set_metadata_item("wavelength", &wavelength.to_string(), "").ok()?;
                    band.set_metadata_item("wavelength_units", "Nanometers", "").ok()?;
                }
            }
            let declare = |dataset: &gdal::Dataset| {
                dataset.rasterbands().try_for_each(|band| band?.set_no_data_value(Some(no_data))).ok()
            };
            // GDAL reserves blocks without writing them only while no-data is zero or absent.
            if no_data == 0.0 {
                declare(&dataset)?;
            }
            drop(dataset);
            let dataset = open_with(&address, GdalOpenFlags::GDAL_OF_UPDATE, &[]).ok()?;
            if no_data != 0.0 {
                declare(&dataset)?;
            }
            // Long strips are reported in pieces.
            let blocks = Tiling { tile: dataset.rasterband(1).ok()?.block_size(), ..blocks };
            let offsets: Vec<_> = dataset.rasterbands().flatten().map(|band| block_offsets(&band, blocks)).collect();
            offsets.iter().flatten().all(|place| place.0 > 0).then_some((blocks, offsets))
        });
        let (blocks, offsets) = offsets.map_err(|cause| Error::file(&shown, format!("cannot be written ({cause})")))?;
        if let Some(GeoKeys(tags)) = grid.keys_to_copy() {
            let bytes = Bytes::new(address);
            let directory = Directory::read(&bytes).ok_or_else(|| Error::file(&shown, "cannot be read back"))?;
            let writes = directory.with_tags(tags, bytes.length()?);
            let add = |file: File| writes.iter().try_for_each(|(offset, bytes)| file.write_all_at(bytes, *offset));
            File::options().write(true).open(path).and_then(add).map_err(Error::io(&shown))?;
        }
        Ok(Self { path: path.into(), shown, blocks, offsets, files: Pool::default() })
    }

    /// Writes the part `core` of planes that cover `window`.
    pub fn write(&self, planes: &[Plane], window: Window, core: Window, scratch: &mut Buffer) -> Result<()> {
        let failed = |cause| Error::io(&self.shown)(cause);
        let open = || File::options().write(true).open(&self.path).map_err(failed);
        self.files.with(open, |file| {
            for (plane, offsets) in planes.iter().zip(&self.offsets) {
                let size = plane.sample_type.size();
                for index in self.blocks.touching(core) {
                    let visible = self.blocks.window(index);
                    let (stored, part) = (Window { width: self.blocks.tile.0, ..visible }, visible.overlap(core));
                    let put = |samples: &[u8], y| {
                        file.write_all_at(samples, offsets[index].0 + (stored.index(part.x, y) * size) as u64)
                            .map_err(failed)
                    };
                    let run = |y, pixels: usize| &plane.bytes[window.index(part.x, y) * size..][..pixels * size];
                    if part.width < visible.width {
                        part.rows().try_for_each(|y| put(run(y, part.width), y))?;
                    } else if window.columns() == stored.columns() {
                        put(run(part.y, part.pixels()), part.y)?;
                    } else {
                        let rows = Window { width: stored.width, ..part };
                        let padded = scratch.sized(rows.pixels() * size);
                        padded.fill(0);
                        window.copy(plane.bytes, rows, padded, size);
                        put(padded, part.y)?;
                    }
                }
            }
            Ok(())
        })
    }
}
