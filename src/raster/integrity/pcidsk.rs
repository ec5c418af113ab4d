//! The length that a PCIDSK file must have. GDAL reads zeros past the end of one.

use std::ops::Range;

use crate::error::Result;
use crate::raster::vsi::Bytes;

/// Sizes and places are counted in blocks of this many bytes, from 1.
const BLOCK: u64 = 512;
/// The fields of the file's header, which hold numbers as text.
const FILE_BLOCKS: Range<usize> = 16..32;
const SEGMENT_TABLE_START: Range<usize> = 440..456;
const SEGMENT_TABLE_BLOCKS: Range<usize> = 456..464;
const SEGMENT_ENTRY_BYTES: usize = 32;
const SEGMENT_HEADER_BYTES: u64 = 1024;

pub fn check_pcidsk(file: &Bytes) -> Result<()> {
    let header = file.read_vec(0, BLOCK as usize)?;
    let Some(blocks) = field(&header, FILE_BLOCKS) else { return Ok(()) };
    let whole = blocks.saturating_mul(BLOCK);
    if file.length()? >= whole {
        return Ok(());
    }
    // The header also counts room that is set aside for tiles, and was never written.
    file.require_length(written_length(file, &header).unwrap_or(whole))
}

fn field(bytes: &[u8], place: Range<usize>) -> Option<u64> {
    str::from_utf8(bytes.get(place)?).ok()?.trim().parse().ok()
}

fn offset_of(block: u64) -> Option<u64> {
    block.checked_sub(1)?.checked_mul(BLOCK)
}

/// `None` unless all of the range is in the file.
fn read(file: &Bytes, range: &Range<u64>) -> Option<Vec<u8>> {
    file.require_length(range.end).ok()?;
    file.read_vec(range.start, range.end.checked_sub(range.start)? as usize).ok()
}

struct Segment {
    name: String,
    /// What follows its header.
    content: Range<u64>,
}

impl Segment {
    /// `None` for an entry that is not in use.
    fn parse(entry: &[u8]) -> Option<Self> {
        let start = offset_of(field(entry, 12..23).filter(|_| entry[0] != b'D')?)?;
        let end = start + field(entry, 23..32)? * BLOCK;
        Some(Self {
            name: String::from_utf8_lossy(&entry[4..12]).trim().into(),
            content: start + SEGMENT_HEADER_BYTES..end,
        })
    }
}

/// The end of the last tile or other segment. `None` without a directory of tiles.
fn written_length(file: &Bytes, header: &[u8]) -> Option<u64> {
    let start = offset_of(field(header, SEGMENT_TABLE_START)?)?;
    let table = read(file, &(start..start.checked_add(field(header, SEGMENT_TABLE_BLOCKS)? * BLOCK)?))?;
    let segments: Vec<Option<Segment>> = table.chunks_exact(SEGMENT_ENTRY_BYTES).map(Segment::parse).collect();
    let directory = segments.iter().flatten().find(|segment| segment.name == "TileDir")?;
    let tiles_end = end_of_tiles(&read(file, &directory.content)?, &segments)?;
    let others = segments.iter().flatten().filter(|segment| segment.name != "TileData");
    Some(others.map(|segment| segment.content.end).fold(tiles_end, u64::max))
}

/// The directory has a header, each layer's run of pages, each layer's tiling, the run of free pages, and then the
/// segment and number of each page.
fn end_of_tiles(directory: &[u8], segments: &[Option<Segment>]) -> Option<u64> {
    const BYTE_ORDER: usize = 509;
    const RUN_BYTES: u64 = 18;
    const TILING_BYTES: u64 = 38;
    const PAGE_ENTRY_BYTES: u64 = 6;
    let is_big_endian = *directory.get(BYTE_ORDER)? == b'B';
    let number = |at: u64, size: usize| {
        let bytes = directory.get(at as usize..)?.get(..size)?;
        Some(crate::raster::tags::unsigned(bytes, is_big_endian))
    };
    let layers = number(10, 4)?;
    let page_bytes = number(14, 4)?;
    let pages_start = BLOCK + layers * (RUN_BYTES + TILING_BYTES) + RUN_BYTES;

    let mut end = 0;
    for run in (0..layers).map(|layer| BLOCK + layer * RUN_BYTES) {
        let first_page = number(run + 2, 4)?;
        let layer_bytes = number(run + 10, 8)?;
        for page in 0..number(run + 6, 4)? {
            let entry = pages_start + (first_page + page) * PAGE_ENTRY_BYTES;
            let segment = segments.get((number(entry, 2)? as usize).checked_sub(1)?)?.as_ref()?;
            let used = layer_bytes.saturating_sub(page * page_bytes).min(page_bytes);
            if used > 0 {
                let within = number(entry + 2, 4)? * page_bytes + used;
                end = end.max(segment.content.start.saturating_add(within));
            }
        }
    }
    Some(end)
}
