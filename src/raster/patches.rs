//! The patches of a map of classes: which are too small, and their outlines as polygons.
//!
//! A patch is pixels of one class that share edges. GDAL goes through a map row by row, and keeps only a list of them.

use std::ffi::{c_char, c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;

use gdal::raster::RasterBand;
use gdal::vector::{Layer, LayerAccess, LayerOptions, OGRFieldType, OGRwkbGeometryType};
use gdal::{Dataset, GdalOpenFlags};

use super::call::checked;
use super::open::{driver, open_with};
use super::{Address, CacheLimit, Grid, Transform};
use crate::error::{Error, Result};
use crate::stream::Watcher;

/// What GDAL keeps of each piece of a patch, with room for its lists to double.
const BYTES_PER_PIECE: usize = 64;
/// And for each column: a few rows of values and of patch numbers.
const BYTES_PER_COLUMN: usize = 48;
/// GDAL's number for patches whose pixels share edges, and not only corners.
const SHARING_EDGES: c_int = 4;
/// The fields of a polygon.
const FIELDS: [(&str, OGRFieldType::Type); 3] =
    [("class", OGRFieldType::OFTInteger), ("pixels", OGRFieldType::OFTInteger64), ("km2", OGRFieldType::OFTReal)];

/// An 8-bit raster of this run's own making. 0 is the class of no interest.
pub struct ClassMap<'a> {
    dataset: Dataset,
    /// The result that an error is about.
    shown: &'a str,
    watcher: &'a dyn Watcher,
    /// Room for the blocks that a row runs through.
    cache_bytes: usize,
    _cache: CacheLimit,
}

/// GDAL's progress callback, by which the work on a map can be stopped.
unsafe extern "C" fn goes_on(_: f64, _: *const c_char, watcher: *mut c_void) -> c_int {
    // SAFETY: the callers below pass a pointer to their map's own reference.
    c_int::from(!unsafe { *watcher.cast::<&dyn Watcher>() }.should_stop())
}

impl<'a> ClassMap<'a> {
    pub fn open(path: &Path, shown: &'a str, watcher: &'a dyn Watcher) -> Result<Self> {
        let dataset = open_with(&Address::local(path), GdalOpenFlags::GDAL_OF_UPDATE, &[])?;
        let block = dataset.rasterband(1).map_or((0, 0), |band| band.block_size());
        let cache_bytes = 3 * (dataset.raster_size().0 + block.0) * block.1 + (1 << 20);
        Ok(Self { dataset, shown, watcher, cache_bytes, _cache: CacheLimit::new(cache_bytes) })
    }

    /// Runs `work` on the map's band, and words what goes wrong.
    fn with_band<T>(&self, work: impl FnOnce(&RasterBand) -> Option<T>) -> Result<T> {
        checked(|| work(&self.dataset.rasterband(1).ok()?)).map_err(|cause| {
            if self.watcher.should_stop() {
                return Error::Interrupted;
            }
            Error::file(self.shown, format!("cannot be written ({cause})"))
        })
    }

    /// Calls `each` with every row, from the top.
    pub fn for_rows(&self, mut each: impl FnMut(&[u8])) -> Result<()> {
        let (width, height) = self.dataset.raster_size();
        let mut row = vec![0; width];
        self.with_band(|band| {
            for y in 0..height {
                band.read_into_slice((0, y as isize), (width, 1), (width, 1), &mut row, None).ok()?;
                each(&row);
            }
            Some(())
        })
    }

    /// The memory that sieving or outlining takes. GDAL starts a piece at each pixel that differs from the ones to
    /// its left and above it.
    pub fn working_bytes(&self) -> Result<usize> {
        let width = self.dataset.raster_size().0;
        let mut above = vec![0; width];
        let mut pieces = 0;
        self.for_rows(|row| {
            let starts = row.iter().zip(&row[1..]).zip(&above[1..]);
            pieces += 1 + starts.filter(|((left, own), above)| own != left && own != above).count();
            above.copy_from_slice(row);
        })?;
        Ok(self.cache_bytes + BYTES_PER_COLUMN * width + BYTES_PER_PIECE * pieces)
    }

    /// Gives each patch of under `fewest` pixels the class of its largest neighbour.
    pub fn sieve(&mut self, fewest: usize) -> Result<()> {
        let fewest = c_int::try_from(fewest).unwrap_or(c_int::MAX);
        self.with_band(|band| {
            // SAFETY: the band and the watcher outlive the call, and GDAL allows a band to be sieved in place.
            let status = unsafe {
                let band = band.c_rasterband();
                let context = (&raw const self.watcher).cast_mut().cast();
                gdal_sys::GDALSieveFilter(
                    band,
                    null_mut(),
                    band,
                    fewest,
                    SHARING_EDGES,
                    null_mut(),
                    Some(goes_on),
                    context,
                )
            };
            (status == gdal_sys::CPLErr::CE_None).then_some(())
        })
    }

    /// Writes a GeoPackage with a polygon for each patch that is neither 0 nor `no_data`.
    pub fn write_polygons(&self, path: &Path, layer_name: &str, grid: &Grid, no_data: u8) -> Result<()> {
        self.with_band(|band| {
            let mut package = driver("GPKG")?.create_vector_only(path).ok()?;
            let reference = self.dataset.spatial_ref().ok();
            let mut transaction = package.start_transaction().ok()?;
            let options = LayerOptions {
                name: layer_name,
                srs: reference.as_ref(),
                ty: OGRwkbGeometryType::wkbPolygon,
                options: None,
            };
            let layer = transaction.create_layer(options).ok()?;
            layer.create_defn_fields(&FIELDS).ok()?;
            // SAFETY: the band, the layer and the watcher outlive the call. The band is its own mask, which leaves out 0.
            let status = unsafe {
                let band = band.c_rasterband();
                let context = (&raw const self.watcher).cast_mut().cast();
                gdal_sys::GDALPolygonize(band, band, layer.c_layer(), 0, null_mut(), Some(goes_on), context)
            };
            if status != gdal_sys::CPLErr::CE_None {
                return None;
            }
            self.measure(&layer, grid, no_data)?;
            transaction.commit().ok()?;
            package.close().ok()
        })
    }

    /// Fills in each polygon's size, and deletes those of no data.
    fn measure(&self, layer: &Layer, grid: &Grid, no_data: u8) -> Option<()> {
        let map_area_of_pixel = self.dataset.geo_transform().map_or(1.0, |transform| Transform(transform).pixel_area());
        let square_metres = grid.pixel_area();
        for id in 1..=layer.feature_count() {
            if self.watcher.should_stop() {
                return None;
            }
            let mut feature = layer.feature(id)?;
            if feature.field_as_integer(0).ok()? == Some(no_data.into()) {
                // SAFETY: the layer is open. A failure reaches the error handler.
                unsafe { gdal_sys::OGR_L_DeleteFeature(layer.c_layer(), id as i64) };
                continue;
            }
            let pixels = (feature.geometry()?.area() / map_area_of_pixel).round();
            feature.set_field_integer64(1, pixels as i64).ok()?;
            if let Some(square_metres) = square_metres {
                feature.set_field_double(2, pixels * square_metres / 1e6).ok()?;
            }
            layer.set_feature(feature).ok()?;
        }
        Some(())
    }
}
