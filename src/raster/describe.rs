//! What a raster file says about itself.

use std::path::PathBuf;

use gdal::raster::RasterBand;
use gdal::{Dataset, Metadata};
use gdal_sys::{GDALColorInterp, GDALDataType};

use super::call::{listening, take_list};
use super::direct::Header;
use super::geo_keys::GeoKeys;
use super::integrity::check_netcdf;
use super::open::{check_side_files, open};
use super::pool::Pool;
use super::tags::Directory;
use super::vsi::Bytes;
use super::{Address, Crs, Grid, SIGNATURE, SOFTWARE};
use crate::band::Description;
use crate::error::Result;
use crate::number::{SampleType, Units};

/// A mask that is stored beside a band's samples.
#[derive(Clone, Copy, PartialEq)]
pub enum Mask {
    None,
    /// One for all the file's bands.
    Shared,
    Own,
}

#[derive(Clone)]
pub struct BandFacts {
    /// `None` for complex pixels.
    pub sample_type: Option<SampleType>,
    /// The type that GDAL is asked for.
    pub(super) gdal_type: GDALDataType::Type,
    pub description: String,
    pub no_data: Option<f64>,
    pub units: Units,
    pub mask: Mask,
    pub tagged_alpha: bool,
    /// On the bad band list.
    pub bad: bool,
    /// What the file itself says that the band measures. It outranks what the band's product says.
    pub declared: Description,
    /// Of the model that made it, if it holds scores.
    pub signature: Option<String>,
}

pub struct Raster {
    pub address: Address,
    pub grid: Grid,
    pub bands: Vec<BandFacts>,
    /// A container's variables, by name.
    pub variables: Vec<(String, Address)>,
    /// Every file that GDAL reads for it.
    pub files: Vec<PathBuf>,
    pub made_by_pcimage: bool,
    /// Red, green, blue and opacity by index, unless the palette is only a gray ramp.
    pub palette: Option<Vec<[u8; 4]>>,
    /// Whether `bands` are the palette's colours in place of its indexes.
    pub(super) as_colours: bool,
    pub(super) driver: String,
    pub(super) block: (usize, usize),
    /// Whether decoding one band decodes all.
    pub(super) interleaved: bool,
    pub(super) tiff: Option<Directory>,
    pub(super) envi: Option<Header>,
    pub(super) handles: Pool<Dataset>,
}

impl Raster {
    pub fn open(address: &Address) -> Result<Self> {
        Self::open_within(address, 4)
    }

    /// `depth` is how many more VRTs to look behind. They can refer to each other in a circle.
    fn open_within(address: &Address, depth: usize) -> Result<Self> {
        let dataset = open(address)?;
        check_side_files(address)?;
        let (raster, messages) = listening(&[], || Self::describe(address, &dataset));
        let mut raster = raster?;
        // A mask that was cut off with the end of the file would otherwise pass for no mask.
        if let Some(failure) = messages.failures.iter().find(|failure| failure.contains("TIFF")) {
            return Err(address.error(format!("the file is truncated or damaged ({failure})")));
        }
        raster.handles.put(dataset);
        if raster.has_lost_its_mask() {
            return Err(address.error("its .msk file cannot be read as its mask"));
        }
        match raster.driver.as_str() {
            "VRT" if depth > 0 => raster.look_behind_vrt(depth - 1)?,
            "netCDF" if !address.is_variable() => check_netcdf(&Bytes::new(address.clone()))?,
            _ => drop(raster.envi.as_ref().map(|header| header.locate(&raster)).transpose()?),
        }
        Ok(raster)
    }

    fn describe(address: &Address, dataset: &Dataset) -> Result<Self> {
        let driver = dataset.driver().short_name();
        // SAFETY: the dataset is open, and the list is ours to free.
        let files = unsafe { take_list(gdal_sys::GDALGetFileList(dataset.c_dataset())) };
        let has_side_notes = files.iter().any(|file| file.to_ascii_lowercase().contains(".aux"));
        let bytes = Bytes::new(address.clone());
        let tiff = (driver == "GTiff").then(|| Directory::read(&bytes)).flatten();
        let envi = (driver == "ENVI").then(|| Header::read(address, dataset, has_side_notes)).transpose()?;
        let crs = match tiff.as_ref().filter(|_| !has_side_notes).and_then(|tiff| GeoKeys::read(tiff, &bytes)) {
            Some(keys) => Crs::from_keys(address.clone(), keys),
            None => Crs::of(dataset),
        };
        let mut bands: Vec<_> = dataset.rasterbands().flatten().map(|band| describe_band(&band, &driver)).collect();
        for (band, good) in bands.iter_mut().zip(envi.iter().flat_map(|header| &header.good_bands)) {
            band.bad = !good;
        }
        for band in bands.iter_mut().filter(|band| driver == "ENVI" && band.declared.wavelength.is_some()) {
            // GDAL adds the wavelength to the name that the header gives.
            band.description.truncate(
                band.description.rfind(" (").filter(|_| band.description.ends_with(')')).unwrap_or(usize::MAX),
            );
        }
        let first = dataset.rasterband(1).ok();
        Ok(Self {
            address: address.clone(),
            grid: Grid::of(dataset, crs),
            variables: if bands.is_empty() { variables(address, dataset) } else { Vec::new() },
            files: files.iter().map(PathBuf::from).collect(),
            made_by_pcimage: dataset.metadata_item("TIFFTAG_SOFTWARE", "").is_some_and(|tag| tag == SOFTWARE),
            palette: first.as_ref().filter(|_| bands.len() == 1).and_then(palette),
            as_colours: false,
            block: first.map_or((1, 1), |band| band.block_size()),
            interleaved: dataset.metadata_item("INTERLEAVE", "IMAGE_STRUCTURE").is_some_and(|order| order == "PIXEL"),
            handles: Pool::default(),
            bands,
            driver,
            tiff,
            envi,
        })
    }

    fn has_lost_its_mask(&self) -> bool {
        let is_stored = self.address.as_file().is_some_and(|file| file.with_added_extension("msk").exists());
        is_stored
            && self.driver == "GTiff"
            && self.bands.iter().all(|band| band.mask == Mask::None && !band.tagged_alpha)
    }

    /// A VRT hides its sources' blocks, and their truncation.
    fn look_behind_vrt(&mut self, depth: usize) -> Result<()> {
        let sources = self.files.iter().skip(1).filter(|path| path.is_file()).map(|path| Address::local(path));
        // TIFFs report their own truncation, so only the first is opened. Some of the files are no rasters.
        let is_wanted = |(index, source): &(usize, Address)| {
            (*index == 0 || !source.extension().starts_with("tif")) && open(source).is_ok()
        };
        let (mut block, mut behind) = (None, Vec::new());
        for (_, source) in sources.enumerate().filter(is_wanted) {
            let source = Self::open_within(&source, depth)?;
            block.get_or_insert(if source.block.0 >= source.grid.width {
                (self.grid.width, source.block.1)
            } else {
                source.block
            });
            behind.extend(source.files);
        }
        self.block = block.unwrap_or(self.block);
        self.files.extend(behind);
        Ok(())
    }

    /// Refuses complex pixels.
    pub fn sample_type(&self, band: usize) -> Result<SampleType> {
        let advice = "it has complex pixels; convert them to amplitude, or to real and imaginary bands, first";
        self.bands[band].sample_type.ok_or_else(|| self.address.error(advice))
    }

    /// Makes the palette's colours the bands, with an alpha band if some are transparent.
    pub fn expand_palette(&mut self) {
        let Some(palette) = &mut self.palette else { return };
        let index = self.bands[0].clone();
        if let Some(entry) =
            index.no_data.filter(|&value| value >= 0.0).and_then(|value| palette.get_mut(value as usize))
        {
            entry[3] = 0;
        }
        let names = &["red", "green", "blue", "alpha"][..3 + usize::from(palette.iter().any(|entry| entry[3] == 0))];
        let colour = |&name: &&str| BandFacts {
            sample_type: Some(SampleType::U8),
            description: name.into(),
            no_data: None,
            tagged_alpha: name == "alpha",
            ..index.clone()
        };
        (self.bands, self.as_colours) = (names.iter().map(colour).collect(), true);
    }
}

fn describe_band(band: &RasterBand, driver: &str) -> BandFacts {
    // The crate's own calls panic on, or hide, the values that later GDALs added.
    // SAFETY: the band belongs to an open dataset.
    let (stored, colour) = unsafe {
        (
            gdal_sys::GDALGetRasterDataType(band.c_rasterband()),
            gdal_sys::GDALGetRasterColorInterpretation(band.c_rasterband()),
        )
    };
    const INT8: GDALDataType::Type = 14;
    const FLOAT16: GDALDataType::Type = 15;
    let signed = || band.metadata_item("PIXELTYPE", "IMAGE_STRUCTURE").is_some_and(|tag| tag == "SIGNEDBYTE");
    let sample_type = match stored {
        GDALDataType::GDT_Byte => Some(if signed() { SampleType::I8 } else { SampleType::U8 }),
        INT8 => Some(SampleType::I8),
        GDALDataType::GDT_UInt16 => Some(SampleType::U16),
        GDALDataType::GDT_Int16 => Some(SampleType::I16),
        GDALDataType::GDT_UInt32 => Some(SampleType::U32),
        GDALDataType::GDT_Int32 => Some(SampleType::I32),
        12 => Some(SampleType::U64),
        13 => Some(SampleType::I64),
        GDALDataType::GDT_Float32 | FLOAT16 => Some(SampleType::F32),
        GDALDataType::GDT_Float64 => Some(SampleType::F64),
        _ => None,
    };
    let mask = match band.mask_flags() {
        Ok(flags) if flags.is_all_valid() || flags.is_alpha() => Mask::None,
        Ok(flags) if flags.is_per_dataset() => Mask::Shared,
        Ok(flags) if !flags.is_nodata() => Mask::Own,
        _ => Mask::None,
    };
    let mut scale = band.scale().filter(|scale| scale.is_normal()).unwrap_or(1.0);
    if driver.starts_with("HDF4") && scale >= 10.0 {
        scale = scale.recip(); // MODIS writes its divisor as the scale
    }
    let number = |key| band.metadata_item(key, "").and_then(|text| text.trim().parse::<f64>().ok());
    let wavelength = number("wavelength").filter(|&length| length.is_normal() && length > 0.0).map(|length| {
        // Headers often leave the unit out or get it wrong. No optical band is under 30 nm or over 30 micrometres.
        if length < 30.0 { length * 1000.0 } else { length }
    });
    BandFacts {
        sample_type,
        gdal_type: if stored == FLOAT16 { GDALDataType::GDT_Float32 } else { stored },
        description: band.description().unwrap_or_default().trim().into(),
        no_data: band.no_data_value(),
        units: Units { scale, offset: band.offset().filter(|offset| offset.is_finite()).unwrap_or(0.0) },
        mask,
        tagged_alpha: colour == GDALColorInterp::GCI_AlphaBand,
        signature: band.metadata_item(SIGNATURE, ""),
        bad: number("bbl") == Some(0.0),
        declared: Description { wavelength, ..Description::default() }.credited_to("tags"),
    }
}

fn palette(band: &RasterBand) -> Option<Vec<[u8; 4]>> {
    let table = band.color_table()?;
    let entry = |index| table.entry_as_rgb(index).map(|c| [c.r, c.g, c.b, c.a].map(|value| value as u8));
    let entries: Vec<[u8; 4]> = (0..table.entry_count()).map(entry).collect::<Option<_>>()?;
    let ramp = entries.iter().enumerate().all(|(index, entry)| entry[..3] == [index as u8; 3]);
    (!ramp).then_some(entries)
}

fn variables(address: &Address, dataset: &Dataset) -> Vec<(String, Address)> {
    let items = dataset.metadata_domain("SUBDATASETS").unwrap_or_default();
    let values =
        |suffix| items.iter().filter_map(|item| item.split_once('=')).filter(move |item| item.0.ends_with(suffix));
    let variable = |((_, name), (_, description)): ((&str, &str), (&str, &str))| {
        let last = name.rsplit([':', '/']).next().unwrap_or_default().trim_matches('"');
        // HDF4 numbers its variables, and names them only in a description such as "[40x50] name (16-bit integer)".
        let described = description.split_once("] ").and_then(|parts| parts.1.rsplit_once(" (")).map(|parts| parts.0);
        (described.filter(|_| last.parse::<usize>().is_ok()).unwrap_or(last).to_string(), address.variable(name))
    };
    values("_NAME").zip(values("_DESC")).map(variable).collect()
}
