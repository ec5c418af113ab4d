//! An ENVI spectral library as a table: one spectrum per row, and one band per column.

use std::fs::{self, File};
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::InputTable;
use super::body::Body;
use super::cell::Notation;
use super::columns::EMPTY;
use super::dialect::Dialect;
use super::file::refuse_options;
use super::head::MAX_COLUMNS;
use super::index::Index;
use super::options::{Decimal, Delimiter};
use super::text::{Text, TextWriter};
use crate::buffer::Buffer;
use crate::chunk::Plane;
use crate::error::{Error, Result};
use crate::kernel::{Invalid, mark_valid, swap_bytes};
use crate::number::{Number, SampleType, with_type};
use crate::options::Options;
use crate::raster::{Address, BandFacts, EnviHeader};
use crate::select::{AvailableBands, BandInfo, SkipReason};
use crate::stream::Resources;
use crate::words::{counted, grouped};

pub fn read(path: &Path, options: &Options, resources: &Resources) -> Result<InputTable> {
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
    for (band, (facts, has_values)) in library.bands.iter().zip(has_values).enumerate() {
        columns.push(column(band, facts, has_values));
    }
    let titles: Vec<String> = columns.iter().map(|column| column.band.name.clone()).collect();
    let dialect = Dialect { delimiter: Delimiter::TAB, notation: Notation::Known(Decimal::Point) };
    let index = Index::build(&text, dialect.delimiter, 0, titles.len(), &resources.workers)?;
    Ok(InputTable {
        available: AvailableBands::new(vec![columns], Vec::new()),
        decisions: Vec::new(),
        body: Body { text, dialect, index },
        usual_width: titles.len(),
        titles,
        summaries: Vec::new(),
        side_file: Some(library.header_path),
    })
}

fn column(band: usize, facts: &BandFacts, has_values: bool) -> BandInfo {
    // A name that was a bare number could not be told from a position in a list of bands.
    let mut column = BandInfo::named(match facts.declared.wavelength {
        Some(length) => format!("{} nm", (length * 1000.0).round() / 1000.0),
        None => format!("x{}", band + 1),
    });
    column.band.description = facts.declared.clone();
    if facts.bad {
        column.skip = Some((SkipReason::Flag, "flagged bad".into()));
    } else if !has_values {
        column.skip = Some((SkipReason::Flag, EMPTY.into()));
    }
    column
}

struct SpectralLibrary<'a> {
    path: &'a Path,
    header_path: PathBuf,
    header: EnviHeader,
    spectra: usize,
    bands: Vec<BandFacts>,
    sample_type: SampleType,
    /// Of the first sample in the file.
    offset: u64,
}

impl<'a> SpectralLibrary<'a> {
    fn open(path: &'a Path) -> Result<Self> {
        let length = fs::metadata(path).map_err(Error::io(path.display()))?.len();
        let names = ["hdr", "HDR"].map(|ending| [path.with_added_extension(ending), path.with_extension(ending)]);
        let Some(header_path) = names.into_iter().flatten().find(|name| name.is_file()) else {
            return Err(Error::file(path.display(), "a spectral library needs its .hdr file beside it"));
        };
        let header = EnviHeader::read(Address::local(&header_path))?;
        let lacks = |field: &str| Error::file(header_path.display(), format!("it has no usable {field:?}"));
        let count =
            |field| header.text(field).parse::<usize>().ok().filter(|&count| count > 0).ok_or_else(|| lacks(field));
        let spectra = count("lines")?;
        let band_count = count("samples")?;
        if band_count > MAX_COLUMNS {
            return Err(Error::file(path.display(), format!("its bands are past the limit of {MAX_COLUMNS}")));
        }
        let sample_type = sample_type(count("data type")?).ok_or_else(|| lacks("data type"))?;
        let offset = header.number("header offset").unwrap_or(0.0) as u64;

        let expected = offset.saturating_add(spectra.saturating_mul(band_count * sample_type.size()) as u64);
        if length != expected {
            let cause = format!("it has {}, and its header describes {}", counted(length, "byte"), grouped(expected));
            return Err(Error::file(path.display(), cause));
        }
        let mut bands = vec![BandFacts::plain(sample_type); band_count];
        header.describe(&mut bands);
        Ok(Self { path, header_path, header, spectra, bands, sample_type, offset })
    }

    /// The spectra as lines of text, each after its name, and whether each band has any value.
    /// `keeps_ignore_value` is for a user who gives a no-data value in its place.
    fn copy_spectra(&self, keeps_ignore_value: bool) -> Result<(Text, Vec<bool>)> {
        let name = self.path.display().to_string();
        let mut file = BufReader::new(File::open(self.path).map_err(Error::io(&name))?);
        file.seek(SeekFrom::Start(self.offset)).map_err(Error::io(&name))?;
        let is_big_endian = self.header.number("byte order").is_some_and(|order| order != 0.0);
        let ignored = Invalid::of([self.bands[0].no_data.filter(|_| !keeps_ignore_value)]);
        let names = self.header.list("spectra names", self.spectra);

        let mut text = TextWriter::new(name.clone(), "spectrum");
        let mut has_values = vec![false; self.bands.len()];
        let mut is_valid = vec![0; self.bands.len()];
        let mut buffer = Buffer::default();
        let mut digits = zmij::Buffer::new();
        for spectrum in 0..self.spectra {
            let bytes = buffer.sized::<u8>(self.bands.len() * self.sample_type.size());
            file.read_exact(bytes).map_err(Error::io(&name))?;
            if is_big_endian != cfg!(target_endian = "big") {
                swap_bytes(bytes, self.sample_type.size());
            }
            let plane = Plane { sample_type: self.sample_type, bytes };
            mark_valid(plane, ignored, &mut is_valid);
            let mut cells = vec![names.get(spectrum).map_or((spectrum + 1).to_string(), |&name| name.into())];
            for (band, &mark) in is_valid.iter().enumerate() {
                let value = with_type!(self.sample_type, T => plane.samples::<T>()[band].to_f64());
                cells.push(if mark == 1 { digits.format(value).into() } else { String::new() });
                has_values[band] |= mark == 1;
            }
            text.write_row(cells)?;
        }
        Ok((text.finish()?, has_values))
    }
}

/// By ENVI's number for it. `None` for complex numbers.
fn sample_type(data_type: usize) -> Option<SampleType> {
    Some(match data_type {
        1 => SampleType::U8,
        2 => SampleType::I16,
        3 => SampleType::I32,
        4 => SampleType::F32,
        5 => SampleType::F64,
        12 => SampleType::U16,
        13 => SampleType::U32,
        14 => SampleType::I64,
        15 => SampleType::U64,
        _ => return None,
    })
}
