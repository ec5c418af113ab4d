//! Reading pixels through GDAL, which works for every layout.

use std::ffi::CStr;
use std::ptr::null_mut;

use gdal::Dataset;
use gdal_sys::{CPLErr, GDALDataType, GDALRWFlag};

use super::Raster;
use super::call::checked_with;
use super::open::open;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::window::Window;

impl Raster {
    fn reading(&self, settings: &[&CStr], read: impl FnOnce(&Dataset) -> Option<CPLErr::Type>) -> Result<()> {
        let failed = |cause| self.address.error(format!("cannot be read; it may be truncated or damaged ({cause})"));
        let succeeded = |status| (status == CPLErr::CE_None).then_some(());
        self.handles.with(
            || open(&self.address),
            |dataset| checked_with(settings, || succeeded(read(dataset)?)).map_err(failed),
        )
    }

    /// Reads bands of one type in one call, so that an interleaved block is decoded once.
    fn read_as(
        &self,
        gdal_type: GDALDataType::Type,
        bands: &[usize],
        window: Window,
        into: &mut [u8],
        settings: &[&CStr],
    ) -> Result<()> {
        let mut numbers: Vec<i32> = bands.iter().map(|&band| band as i32 + 1).collect();
        let [x, y, width, height] = [window.x, window.y, window.width, window.height].map(|value| value as i32);
        // SAFETY: a pure function of the type.
        let size = unsafe { gdal_sys::GDALGetDataTypeSizeBytes(gdal_type) } as usize;
        assert_eq!(into.len(), window.pixels() * bands.len() * size);
        // SAFETY: the dataset is open, and the buffer has just been checked to hold the window of every band.
        self.reading(settings, |dataset| unsafe {
            let (buffer, count) = (into.as_mut_ptr().cast(), numbers.len() as i32);
            Some(gdal_sys::GDALDatasetRasterIOEx(
                dataset.c_dataset(),
                GDALRWFlag::GF_Read,
                x,
                y,
                width,
                height,
                buffer,
                width,
                height,
                gdal_type,
                count,
                numbers.as_mut_ptr(),
                0,
                0,
                0,
                null_mut(),
            ))
        })
    }

    pub(super) fn read_bands(
        &self,
        bands: &[usize],
        window: Window,
        mut planes: &mut [&mut [u8]],
        (scratch, may_borrow_a_core): (&mut Buffer, bool),
    ) -> Result<()> {
        let settings: &[&CStr] =
            if may_borrow_a_core && self.driver == "JP2OpenJPEG" { &[c"GDAL_NUM_THREADS=2"] } else { &[] };
        if let (true, Some(palette)) = (self.as_colours, &self.palette) {
            let indexes = scratch.sized::<u16>(window.pixels());
            self.read_as(GDALDataType::GDT_UInt16, &[0], window, bytemuck::cast_slice_mut(indexes), settings)?;
            for (&channel, plane) in bands.iter().zip(planes) {
                let colour = |index: u16| palette.get(usize::from(index)).map_or(0, |entry| entry[channel]);
                plane.iter_mut().zip(indexes.iter()).for_each(|(out, &index)| *out = colour(index));
            }
            return Ok(());
        }
        for bands in bands.chunk_by(|&a, &b| self.bands[a].gdal_type == self.bands[b].gdal_type) {
            let (gdal_type, planes) =
                (self.bands[bands[0]].gdal_type, planes.split_off_mut(..bands.len()).expect("one plane per band"));
            if let [plane] = planes {
                self.read_as(gdal_type, bands, window, plane, settings)?;
            } else {
                let (each, all) = (planes[0].len(), scratch.sized(planes[0].len() * bands.len()));
                self.read_as(gdal_type, bands, window, all, settings)?;
                planes.iter_mut().zip(all.chunks(each)).for_each(|(plane, band)| plane.copy_from_slice(band));
            }
        }
        Ok(())
    }

    pub(super) fn read_mask(&self, band: usize, window: Window, plane: &mut [u8]) -> Result<()> {
        let (corner, size) = ((window.x as isize, window.y as isize), (window.width, window.height));
        self.reading(&[], |dataset| {
            let band = dataset.rasterband(band + 1).ok()?;
            band.open_mask_band().ok()?.read_into_slice(corner, size, size, plane, None).ok().map(|()| CPLErr::CE_None)
        })
    }
}
