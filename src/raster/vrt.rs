//! Looking behind a VRT, which hides its sources' blocks, their damage and what they say of their bands.

use std::collections::{HashMap, HashSet};
use std::ffi::{CStr, CString};
use std::path::Path;

use gdal::{Dataset, Metadata};

use super::call::text_at;
use super::open::open;
use super::{Address, BandFacts, Raster};
use crate::band::Description;
use crate::error::Result;
use crate::window::Window;

/// How many VRTs to look behind, one after the other. They can refer to each other in a circle.
pub const DEEPEST_VRT: usize = 4;
/// GDAL keeps at most this many of the files behind VRTs open.
const OPEN_SOURCES: usize = 100;

/// What a handle keeps for each band of each source that the VRT lists, open or not.
const BYTES_PER_SOURCE: usize = 4 << 10;

/// Left, top, width and height, in pixels.
type Rectangle = [f64; 4];

/// A band of a file on this machine that fills a part of a band of a VRT. Bands count from 0.
#[derive(Clone)]
pub struct VrtSource {
    pub address: Address,
    pub band: usize,
    pub fills: usize,
    /// In the file and in the VRT. `None` where the VRT does not tell.
    rectangles: Option<[Rectangle; 2]>,
    /// Whether its values pass through unchanged.
    keeps_values: bool,
}

impl VrtSource {
    /// The sources of all the bands. `files` are those that GDAL lists, with the VRT itself first.
    pub fn all(address: &Address, dataset: &Dataset, files: &[String]) -> Vec<Self> {
        let folder = address.path.parent().unwrap_or(Path::new(""));
        let mut sources = Vec::new();
        for (fills, band) in dataset.rasterbands().flatten().enumerate() {
            for item in band.metadata_domain("vrt_sources").unwrap_or_default() {
                sources.extend(item.split_once('=').and_then(|(_, xml)| Self::parse(xml, folder, fills)));
            }
        }
        // A warped VRT has one source, and does not list it by band.
        if let ([], [_, file]) = (&sources[..], files) {
            let address = Address::local(Path::new(file));
            let whole =
                |band| Self { address: address.clone(), band, fills: band, rectangles: None, keeps_values: true };
            if open(&address).is_ok_and(|source| source.raster_count() == dataset.raster_count()) {
                sources = (0..dataset.raster_count()).map(whole).collect();
            }
        }
        sources
    }

    fn parse(text: &str, folder: &Path, fills: usize) -> Option<Self> {
        let xml = Xml::parse(text)?;
        let name = xml.value(c"SourceFilename")?;
        let is_relative = xml.value(c"SourceFilename.relativeToVRT").is_some_and(|flag| flag == "1");
        let path = if is_relative { folder.join(name) } else { name.into() };
        if !path.is_file() {
            return None;
        }
        let number = |key: &CStr| xml.value(key)?.parse::<f64>().ok();
        let rectangle =
            |keys: [&CStr; 4]| Some([number(keys[0])?, number(keys[1])?, number(keys[2])?, number(keys[3])?]);
        let from = rectangle([c"SrcRect.xOff", c"SrcRect.yOff", c"SrcRect.xSize", c"SrcRect.ySize"]);
        let to = rectangle([c"DstRect.xOff", c"DstRect.yOff", c"DstRect.xSize", c"DstRect.ySize"]);
        Some(Self {
            address: Address::local(&path),
            band: xml.value(c"SourceBand")?.parse::<usize>().ok()?.checked_sub(1)?,
            fills,
            rectangles: from.zip(to).map(Into::into),
            keeps_values: [c"ScaleRatio", c"ScaleOffset", c"Exponent", c"LUT"]
                .iter()
                .all(|key| xml.value(key).is_none()),
        })
    }

    pub fn has_place_of(&self, other: &Self) -> bool {
        self.address.as_file() == other.address.as_file() && self.rectangles == other.rectangles
    }

    /// How many of its pixels span one of the VRT's.
    pub fn shrink(&self) -> f64 {
        self.rectangles.map_or(1.0, |[from, to]| (from[2] / to[2]).min(from[3] / to[3]))
    }

    /// What a window of the VRT reads of the file. It can reach past the file's edges.
    pub fn part_behind(&self, window: Window) -> Option<Window> {
        const WIDEST_RASTER: usize = i32::MAX as usize;
        let Some([from, to]) = self.rectangles else { return Some(Window::whole(WIDEST_RASTER, WIDEST_RASTER)) };
        let span = |pixels: std::ops::Range<usize>, axis: usize| {
            let [start, end] = [pixels.start, pixels.end].map(|edge| {
                let share = ((edge as f64 - to[axis]) / to[axis + 2]).clamp(0.0, 1.0);
                (from[axis] + share * from[axis + 2]).min(WIDEST_RASTER as f64)
            });
            (start < end).then_some(start as usize..end.ceil() as usize)
        };
        Some(Window::spanning(span(window.columns(), 0)?, span(window.rows(), 1)?))
    }

    fn hand_on(&self, own: &BandFacts, band: &mut BandFacts) {
        let mut declared = own.declared.clone();
        if !self.keeps_values || own.units != band.units {
            let Description { wavelength, fwhm, time, .. } = declared;
            declared =
                Description { wavelength, fwhm, time, ..Description::default() }.credited_to(self.address.file_name());
        }
        band.declared = std::mem::take(&mut band.declared).or(declared);
        band.bad |= own.bad;
    }
}

/// A tree from GDAL's XML parser.
struct Xml(*mut gdal_sys::CPLXMLNode);

impl Xml {
    fn parse(text: &str) -> Option<Self> {
        let text = CString::new(text).ok()?;
        // SAFETY: the text is a C string.
        let root = unsafe { gdal_sys::CPLParseXMLString(text.as_ptr()) };
        (!root.is_null()).then(|| Self(root))
    }

    /// The text of an element or attribute, at a path such as `SrcRect.xOff`.
    fn value(&self, path: &CStr) -> Option<String> {
        // SAFETY: the tree is alive, and the value that it owns is copied at once.
        let value = unsafe { text_at(gdal_sys::CPLGetXMLValue(self.0, path.as_ptr(), std::ptr::null())) };
        (!value.is_empty()).then_some(value)
    }
}

impl Drop for Xml {
    fn drop(&mut self) {
        // SAFETY: the tree is ours, and is freed only here.
        unsafe { gdal_sys::CPLDestroyXMLNode(self.0) };
    }
}

impl Raster {
    /// Opens the sources to check them, and takes on their blocks and what they say of the bands.
    pub(super) fn look_behind_vrt(&mut self, depth: usize) -> Result<()> {
        let mut first_sources: Vec<&VrtSource> = self.vrt_sources.iter().collect();
        first_sources.dedup_by_key(|source| source.fills);
        let describing: HashSet<&Path> = first_sources.iter().filter_map(|source| source.address.as_file()).collect();
        let listed: Vec<_> = self.files.iter().skip(1).filter(|path| path.is_file()).cloned().collect();

        let mut facts = HashMap::new();
        for (index, path) in listed.iter().enumerate() {
            let address = Address::local(path);
            // A TIFF reports its own truncation, so a mosaic's many need not be opened. Some files are no rasters.
            let is_needed =
                index == 0 || describing.contains(path.as_path()) || !address.extension().starts_with("tif");
            if !is_needed || open(&address).is_err() {
                continue;
            }
            let source = Self::open_within(&address, depth)?;
            if facts.is_empty() {
                let is_in_strips = source.block.0 >= source.grid.width && source.block.1 < source.grid.height;
                self.block = if is_in_strips { (self.grid.width, source.block.1) } else { source.block };
            }
            self.handle_bytes =
                self.handle_bytes.max(source.handle_bytes.saturating_mul(listed.len().min(OPEN_SOURCES)));
            self.files.extend(source.files);
            facts.insert(path.as_path(), source.bands);
        }
        self.handle_bytes = self.handle_bytes.saturating_add(self.vrt_sources.len() * BYTES_PER_SOURCE);
        for source in first_sources {
            let own = source.address.as_file().and_then(|path| facts.get(path)?.get(source.band));
            if let Some(own) = own {
                source.hand_on(own, &mut self.bands[source.fills]);
            }
        }
        Ok(())
    }
}
