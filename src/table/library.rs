//! An ENVI spectral library as a table: one spectrum per row, and one band per column.
//!
//! GDAL cannot read these headers, whose list of names may be one line of any length.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use super::Table;
use super::body::Body;
use super::cell::Notation;
use super::dialect::Dialect;
use super::file::refuse_options;
use super::index::Index;
use super::options::{Decimal, Delimiter};
use super::text::{Text, TextWriter};
use crate::band::Description;
use crate::chunk::Plane;
use crate::error::{Error, Result};
use crate::kernel::swap_bytes;
use crate::message::message;
use crate::number::{Number, SampleType, with_type};
use crate::options::Options;
use crate::select::{AvailableBands, BandInfo, SkipReason};
use crate::stream::Resources;
use crate::words::{counted, grouped};

pub fn read(path: &Path, options: &Options, resources: &Resources) -> Result<Table> {
    let text_options = [
        ("transpose", options.transpose),
        ("delimiter", options.delimiter.is_some()),
        ("decimal", options.decimal.is_some()),
        ("header", options.header.is_some()),
        ("footer", options.footer.is_some()),
        ("sheet", options.sheet.is_some()),
    ];
    refuse_options(&text_options, "a spectral library")?;
    let library = SpectralLibrary::open(path)?;
    let (text, has_values) = library.copy_spectra(options.nodata.is_some())?;

    let mut columns = vec![BandInfo { skip: Some((SkipReason::Text, "labels".into())), ..BandInfo::named("spectrum") }];
    columns.extend(library.bands(&has_values));
    let mut decisions = Vec::new();
    if library.scale != 1.0 {
        decisions.push(message!("Divided by the header's reflectance scale factor, {}", library.scale));
    }
    let titles: Vec<String> = columns.iter().map(|column| column.band.name.clone()).collect();
    let dialect = Dialect { delimiter: Delimiter::TAB, notation: Notation::Known(Decimal::Point) };
    let index = Index::build(&text, dialect.delimiter, 0, titles.len(), &resources.workers)?;
    Ok(Table {
        available: AvailableBands::new(vec![columns], Vec::new()),
        decisions,
        body: Body { text, dialect, index },
        usual_width: titles.len(),
        titles,
        summaries: Vec::new(),
    })
}

/// The `key = value` items of a header, under their keys in lower case.
struct HeaderItems {
    file: String,
    items: HashMap<String, String>,
}

impl HeaderItems {
    fn beside(library: &Path) -> Result<Self> {
        let names = ["hdr", "HDR"].map(|ending| [library.with_added_extension(ending), library.with_extension(ending)]);
        let Some(path) = names.iter().flatten().find(|path| path.is_file()) else {
            return Err(Error::file(library.display(), "a spectral library needs its .hdr file beside it"));
        };
        let bytes = fs::read(path).map_err(Error::io(path.display()))?;
        let text = String::from_utf8_lossy(&bytes);
        let mut items = HashMap::new();
        let mut lines = text.lines().filter(|line| !line.trim_start().starts_with(';'));
        while let Some(line) = lines.next() {
            let Some((key, value)) = line.split_once('=') else { continue };
            let mut value = value.trim().to_owned();
            // A list in braces may run over many lines.
            let mut is_open = value.starts_with('{') && !value.contains('}');
            while is_open && let Some(more) = lines.next() {
                value.push_str(more);
                is_open = !more.contains('}');
            }
            items.insert(key.trim().to_lowercase(), value.trim().trim_matches(['{', '}']).trim().to_owned());
        }
        Ok(Self { file: path.display().to_string(), items })
    }

    fn number<T: std::str::FromStr>(&self, key: &str) -> Result<Option<T>> {
        let Some(text) = self.items.get(key) else { return Ok(None) };
        text.parse().map(Some).map_err(|_| Error::file(&self.file, format!("its {key:?} cannot be {text:?}")))
    }

    fn required(&self, key: &str) -> Result<usize> {
        let number = self.number(key)?.filter(|&number| number > 0);
        number.ok_or_else(|| Error::file(&self.file, format!("it does not give the library's {key:?}")))
    }

    /// `None` unless the list has this many entries.
    fn list(&self, key: &str, length: usize) -> Option<Vec<&str>> {
        let entries: Vec<&str> = self.items.get(key)?.split(',').map(str::trim).collect();
        (entries.len() == length).then_some(entries)
    }
}

struct SpectralLibrary<'a> {
    path: &'a Path,
    header: HeaderItems,
    spectra: usize,
    bands: usize,
    sample_type: SampleType,
    /// Of the first sample in the file.
    offset: u64,
    /// What the stored values are divided by.
    scale: f64,
}

impl<'a> SpectralLibrary<'a> {
    fn open(path: &'a Path) -> Result<Self> {
        let length = fs::metadata(path).map_err(Error::io(path.display()))?.len();
        let header = HeaderItems::beside(path)?;
        let sample_type = match header.required("data type")? {
            1 => SampleType::U8,
            2 => SampleType::I16,
            3 => SampleType::I32,
            4 => SampleType::F32,
            5 => SampleType::F64,
            12 => SampleType::U16,
            13 => SampleType::U32,
            14 => SampleType::I64,
            15 => SampleType::U64,
            other => return Err(Error::file(&header.file, format!("its data type {other} is no real number"))),
        };
        let library = Self {
            path,
            spectra: header.required("lines")?,
            bands: header.required("samples")?,
            sample_type,
            offset: header.number("header offset")?.unwrap_or(0),
            scale: header.number("reflectance scale factor")?.filter(|&scale: &f64| scale.is_normal()).unwrap_or(1.0),
            header,
        };
        let samples = library.spectra.saturating_mul(library.bands);
        let expected = library.offset.saturating_add(samples.saturating_mul(sample_type.size()) as u64);
        if length != expected {
            let cause = format!("it has {}, and its header describes {}", counted(length, "byte"), grouped(expected));
            return Err(Error::file(path.display(), cause));
        }
        Ok(library)
    }

    /// The spectra as lines of text, each after its name, and whether each band has any value.
    /// `keeps_ignore_value` is for a user who gives a no-data value in its place.
    fn copy_spectra(&self, keeps_ignore_value: bool) -> Result<(Text, Vec<bool>)> {
        let name = self.path.display().to_string();
        let mut file = BufReader::new(File::open(self.path).map_err(Error::io(&name))?);
        file.seek(SeekFrom::Start(self.offset)).map_err(Error::io(&name))?;
        let is_big_endian = self.header.number::<u8>("byte order")?.is_some_and(|order| order != 0);
        let ignored = self.header.number::<f64>("data ignore value")?.filter(|_| !keeps_ignore_value);
        let ignored =
            ignored.map(|value| if self.sample_type == SampleType::F32 { f64::from(value as f32) } else { value });
        let names = self.header.list("spectra names", self.spectra);

        let mut text = TextWriter::new(name.clone(), "spectrum");
        let mut has_values = vec![false; self.bands];
        let mut buffer = crate::buffer::Buffer::default();
        let mut digits = zmij::Buffer::new();
        for spectrum in 0..self.spectra {
            let bytes = buffer.sized::<u8>(self.bands * self.sample_type.size());
            file.read_exact(bytes).map_err(Error::io(&name))?;
            if is_big_endian != cfg!(target_endian = "big") {
                swap_bytes(bytes, self.sample_type.size());
            }
            let plane = Plane { sample_type: self.sample_type, bytes };
            let values: Vec<f64> =
                with_type!(self.sample_type, T => plane.samples::<T>().iter().map(|sample| sample.to_f64()).collect());
            let mut cells = vec![names.as_ref().map_or((spectrum + 1).to_string(), |names| names[spectrum].into())];
            for (band, value) in values.into_iter().enumerate() {
                let is_valid = value.is_finite() && Some(value) != ignored;
                has_values[band] |= is_valid;
                cells.push(if is_valid { digits.format(value / self.scale).into() } else { String::new() });
            }
            text.write_row(cells)?;
        }
        Ok((text.finish()?, has_values))
    }

    fn bands(&self, has_values: &[bool]) -> Vec<BandInfo> {
        let list = |key| self.header.list(key, self.bands);
        let (wavelengths, widths, flags) = (list("wavelength"), list("fwhm"), list("bbl"));
        let number = |list: &Option<Vec<&str>>, band: usize| list.as_ref()?[band].parse::<f64>().ok();
        let units = self.header.items.get("wavelength units").map(String::as_str);
        let nanometres = number(&wavelengths, 0).and_then(|first| nanometres_per_unit(units, first));

        let mut bands = Vec::new();
        for (band, &has_values) in has_values.iter().enumerate() {
            let in_nanometres = |list| Some(number(list, band)? * nanometres?);
            let wavelength = in_nanometres(&wavelengths);
            // A name that was a bare number could not be told from a position in a list of bands.
            let mut info = BandInfo::named(match wavelength {
                Some(length) => format!("{} nm", (length * 1000.0).round() / 1000.0),
                None => format!("x{}", band + 1),
            });
            let description = Description { wavelength, fwhm: in_nanometres(&widths), ..Description::default() };
            info.band.description = description.credited_to("ENVI header");
            if number(&flags, band) == Some(0.0) {
                info.skip = Some((SkipReason::Flag, "flagged bad".into()));
            } else if !has_values {
                info.skip = Some((SkipReason::Flag, super::columns::EMPTY.into()));
            }
            bands.push(info);
        }
        bands
    }
}

/// `None` where the positions are no lengths, as wavenumbers and band numbers are not.
fn nanometres_per_unit(units: Option<&str>, first_wavelength: f64) -> Option<f64> {
    match units.unwrap_or_default().to_lowercase().as_str() {
        "wavenumber" | "ghz" | "mhz" | "index" => None,
        // Headers often leave the unit out or get it wrong. No optical band is under 30 nm or over 30 micrometres.
        _ if first_wavelength < 30.0 => Some(1000.0),
        _ => Some(1.0),
    }
}
