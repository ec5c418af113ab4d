//! The chosen bands of one or two arrays as a source of chunks.

use super::{Array, ArrayPart};
use crate::buffer::Buffer;
use crate::chunk::{ChunkMut, Format, Plane};
use crate::error::Result;
use crate::kernel::{Invalid, Strided, vectorised};
use crate::message::Message;
use crate::number::Units;
use crate::options::NoData;
use crate::stream::{Layout, PixelCounts, Reader, Source, ValidMaskBuilder};
use crate::window::{Tiling, Window};

pub struct MemorySource<'a> {
    /// One line for each decision.
    pub decisions: Vec<Message>,
    runs: Vec<BandRun<'a>>,
    no_data: Option<NoData>,
    layout: Layout,
}

/// Chosen bands that follow each other and lie in one slice, so that they are copied together.
struct BandRun<'a> {
    part: &'a ArrayPart<'a>,
    bands: Vec<usize>,
}

impl<'a> MemorySource<'a> {
    /// `used` counts through the bands of all the arrays. `no_data` takes the place of what they declare.
    pub fn new(arrays: &'a [Array<'a>], used: &[usize], no_data: Option<NoData>) -> Result<Self> {
        for other in &arrays[1..] {
            arrays[0].check_same_pixels(other)?;
        }
        let parts = arrays.iter().flat_map(|array| &array.parts);
        let all: Vec<(&ArrayPart, usize)> =
            parts.flat_map(|part| (0..part.bands.len()).map(move |band| (part, band))).collect();

        let mut runs: Vec<BandRun> = Vec::new();
        let mut format = Format::default();
        let mut decisions: Vec<Message> = arrays.iter().flat_map(|array| array.decisions.clone()).collect();
        for &(part, band) in used.iter().map(|&index| &all[index]) {
            match runs.last_mut() {
                Some(run) if std::ptr::eq(run.part, part) => run.bands.push(band),
                _ => runs.push(BandRun { part, bands: vec![band] }),
            }
            format.sample_types.push(part.sample_type);
            format.units.push(part.bands[band].units);
        }
        if format.units.iter().any(|&units| units != Units::PLAIN) {
            decisions.push("Applied the scale and offset in the attributes".into());
        }

        let tiling = Tiling::runs(arrays[0].grid.width, arrays[0].grid.height, format.chunk_pixels());
        // A byte for each sample's mask, and two masks of the whole chunk.
        let reader_bytes = (format.bands() + 2) * tiling.largest().0 * tiling.largest().1;
        let layout = Layout { tiling, format, cheap: true, sequential: false, shared_bytes: 0, reader_bytes };
        Ok(Self { decisions, runs, no_data, layout })
    }
}

impl BandRun<'_> {
    /// Copies a window of these bands into planes, from the samples or from their mask.
    fn copy(&self, bytes: &[u8], image: Window, window: Window, planes: &mut [&mut [u8]]) {
        let (pixel_stride, band_stride) =
            if self.part.is_interleaved { (self.part.bands.len(), 1) } else { (1, image.pixels()) };
        let offsets: Vec<usize> = self.bands.iter().map(|band| band * band_stride).collect();
        let sample_size = bytes.len() / self.part.samples();
        let strided =
            Strided { bytes, sample_size, window: image, pixel_stride, line_stride: image.width * pixel_stride };
        strided.scatter(&offsets, window, planes);
    }
}

impl Source for MemorySource<'_> {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn reader(&self) -> Box<dyn Reader + '_> {
        let valid_mask = ValidMaskBuilder::default();
        Box::new(ArrayReader { source: self, valid_mask, masks: Buffer::default() })
    }
}

struct ArrayReader<'a> {
    source: &'a MemorySource<'a>,
    valid_mask: ValidMaskBuilder,
    masks: Buffer,
}

impl Reader for ArrayReader<'_> {
    fn read(&mut self, chunk: &mut ChunkMut) -> Result<PixelCounts> {
        let image = self.source.layout.tiling.image;
        let pixels = chunk.window.pixels();
        self.valid_mask.begin(chunk.planes.len(), chunk.valid);
        let mut first_slot = 0;
        for run in &self.source.runs {
            let planes = &mut chunk.planes[first_slot..first_slot + run.bands.len()];
            run.copy(run.part.bytes, image, chunk.window, planes);
            let mut masks: Vec<&mut [u8]> = Vec::new();
            if let Some(mask) = run.part.mask {
                masks = self.masks.sized(pixels * run.bands.len()).chunks_mut(pixels).collect();
                run.copy(mask, image, chunk.window, &mut masks);
                for mask in &mut masks {
                    mark_zeros(mask);
                }
            }

            let ArrayPart { sample_type, ref missing, .. } = *run.part;
            for (slot, bytes) in planes.iter_mut().enumerate() {
                let no_data = self.source.no_data.map_or(run.part.bands[run.bands[slot]].no_data, NoData::value);
                if let (Some(missing), None) = (missing, self.source.no_data) {
                    missing.replace(bytes, sample_type);
                }
                let unmasked = masks.get(slot).map(|mask| &mask[..]);
                let plane = Plane { sample_type, bytes };
                self.valid_mask.add(first_slot + slot, plane, Invalid::of([no_data]), &[unmasked], chunk.valid);
            }
            first_slot += run.bands.len();
        }
        Ok(self.valid_mask.finish(chunk.valid))
    }
}

/// Turns a mask of what is missing into one of what is there.
fn mark_zeros(mask: &mut [u8]) {
    vectorised!({
        for mark in mask {
            *mark = u8::from(*mark == 0);
        }
    });
}
