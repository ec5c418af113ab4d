//! One file's bands, read onto the common grid.

use super::align::{Frame, Placement, extent, outline};
use super::resample::{Axis, Resampler};
use crate::buffer::Buffer;
use crate::chunk::{Format, Plane};
use crate::error::{Error, Result};
use crate::kernel::{self, Invalid};
use crate::number::{Number, SampleType};
use crate::raster::{Grid, Mask, Pixels, Raster, Resampling, Scratch, warp};
use crate::window::{Tiling, Window};

/// A file is resampled in parts of at most about this many bytes.
pub const PART_BYTES: usize = 4 << 20;

pub struct Input<'a> {
    /// Reads the bands, then the alpha band, then the stored masks.
    pub pixels: Pixels<'a>,
    /// Where each of its bands goes in a chunk.
    pub slots: Vec<usize>,
    pub has_alpha: bool,
    pub placement: Placement,
    /// The alpha band and the stored masks.
    mask_format: Format,
    /// For each band, which of those is its stored mask.
    stored_masks: Vec<Option<usize>>,
    own_grid: Grid,
    /// Whether others have georeferencing that it lacks or differs in.
    is_presumed: bool,
    common_grid: Grid,
}

/// What makes one band's samples invalid.
#[derive(Clone, Copy, Default)]
pub struct Rule {
    pub invalid: Invalid,
    /// A value that is fill only where other bands hold it too.
    pub shared_fill: Option<f64>,
}

/// One worker's buffers, for all inputs.
#[derive(Default)]
pub struct InputScratch {
    pub decoding: Scratch,
    source: Buffer,
    stored: Buffer,
    part: Buffer,
    valid: Buffer,
    source_masks: Masks,
    resampler: Resampler,
}

/// An input's alpha band and stored masks in one window, as 0 and 1.
#[derive(Default)]
pub struct Masks(Vec<Vec<u8>>);

impl Masks {
    fn set(&mut self, planes: &[Plane]) {
        self.0.resize_with(planes.len(), Vec::new);
        for (mask, plane) in self.0.iter_mut().zip(planes) {
            mask.resize(plane.bytes.len() / plane.sample_type.size(), 0);
            kernel::mark_valid(*plane, Invalid::of([Some(0.0)]), mask);
        }
    }
}

impl<'a> Input<'a> {
    /// `members` pairs each place in a chunk with a band of the raster.
    pub fn new(
        raster: &'a Raster,
        members: impl Iterator<Item = (usize, usize)>,
        alpha: Option<usize>,
        frame: &Frame,
        method: Option<Resampling>,
    ) -> Result<Self> {
        let (slots, bands): (Vec<usize>, Vec<usize>) = members.unzip();
        let mut masks: Vec<usize> = Vec::new();
        let mut mask_of = |&band: &usize| {
            let sample_type = Some(raster.bands[band].mask).filter(|&sample_type| sample_type != Mask::None)?;
            let shared =
                masks.iter().position(|&other| sample_type == Mask::Shared && raster.bands[other].mask == sample_type);
            masks.extend(shared.is_none().then_some(band));
            Some(usize::from(alpha.is_some()) + shared.unwrap_or(masks.len() - 1))
        };
        let stored_masks = bands.iter().map(&mut mask_of).collect();
        let pixels = Pixels::new(raster, bands.into_iter().chain(alpha).collect(), masks)?;
        let own_grid = frame.grid_of(raster)?.clone();
        Ok(Self {
            mask_format: Format::plain(pixels.format.sample_types[slots.len()..].to_vec()),
            placement: frame.place(&own_grid, method),
            has_alpha: alpha.is_some(),
            is_presumed: !raster.grid.is_placed && !raster.grid.has_control_of(&own_grid),
            common_grid: frame.grid.clone(),
            own_grid,
            pixels,
            slots,
            stored_masks,
        })
    }

    /// A layer that says which pixels count. Its values are never blended.
    pub fn gate(raster: &'a Raster, band: usize, frame: &Frame) -> Result<Self> {
        let alpha = raster
            .bands
            .iter()
            .position(|facts| facts.tagged_alpha)
            .filter(|&alpha| alpha != band && raster.bands.len() <= 4);
        Self::new(raster, [(0, band)].into_iter(), alpha, frame, Some(Resampling::Nearest))
    }

    pub fn is_resampled(&self) -> bool {
        !matches!(self.placement, Placement::Shifted(..))
    }

    /// How many of the file's pixels span one of the grid's, along each axis.
    pub fn step(&self) -> [f64; 2] {
        match self.placement {
            Placement::Shifted(..) => [1.0; 2],
            Placement::Scaled { step, .. } | Placement::Warped { step, .. } => step,
        }
    }

    /// The type of a band in the chunk. Resampled bands are floats, with NaN where they are invalid.
    pub fn sample_type(&self, band: usize) -> SampleType {
        let sample_types = &self.pixels.format.sample_types[..self.slots.len()];
        if self.is_resampled() {
            sample_types
                .iter()
                .map(|sample_type| sample_type.as_float())
                .max_by_key(|sample_type| sample_type.size())
                .unwrap_or(SampleType::F64)
        } else {
            sample_types[band]
        }
    }

    /// What is done to its bands, in words.
    pub fn treatment(&self) -> Option<String> {
        match self.placement {
            Placement::Shifted(..) if self.is_presumed => {
                Some("Taken to lie pixel on pixel, for want of a map grid".into())
            }
            Placement::Shifted(..) => None,
            Placement::Scaled { average: true, .. } => Some("Averaged onto the grid".into()),
            Placement::Scaled { .. } => Some("Brought onto the grid by nearest neighbour".into()),
            Placement::Warped { method, .. } => Some(format!("Warped onto the grid ({})", method.name())),
        }
    }

    /// The masks that [`Self::read`] left for a band.
    pub fn masks_of<'m>(&self, band: usize, masks: &'m Masks) -> [Option<&'m [u8]>; 2] {
        [self.has_alpha.then_some(0), self.stored_masks[band]].map(|index| Some(masks.0.get(index?)?.as_slice()))
    }

    /// Whether [`Self::read`] would wait for another worker.
    pub fn is_busy(&self, window: Window) -> bool {
        !matches!(self.placement, Placement::Warped { .. }) && self.pixels.is_busy(self.source_window(window))
    }

    /// Fills one plane per band. Unless they are resampled, `rules` and `masks` are left for the caller to apply.
    pub fn read(
        &self,
        window: Window,
        planes: &mut [&mut [u8]],
        rules: &[Rule],
        masks: &mut Masks,
        scratch: &mut InputScratch,
    ) -> Result<()> {
        if !self.is_resampled() {
            let stored = self.mask_format.lay_out_in(window, &mut scratch.stored).planes;
            let mut all: Vec<&mut [u8]> = planes.iter_mut().map(|plane| &mut **plane).chain(stored).collect();
            self.pixels.read(self.source_window(window), &mut all, &mut scratch.decoding)?;
            masks.set(&self.mask_format.planes(window, scratch.stored.bytes()));
            return Ok(());
        }
        let resample =
            if self.sample_type(0) == SampleType::F32 { Self::resample::<f32> } else { Self::resample::<f64> };
        let shrink = self.step().iter().map(|step| step.max(1.0)).product::<f64>();
        let pixels = (PART_BYTES as f64 / (shrink * self.pixels.format.pixel_bytes().max(4) as f64)).max(1.0) as usize;
        if window.pixels() <= pixels {
            return resample(self, window, planes, rules, scratch);
        }
        let width = window.width.min((pixels / window.height).max(pixels.isqrt()));
        let (parts, sample_type) =
            (Tiling::new(window.width, window.height, (width, pixels / width)), self.sample_type(0));
        let (format, mut storage) = (Format::plain(vec![sample_type; planes.len()]), std::mem::take(&mut scratch.part));
        for part in (0..parts.count()).map(|index| parts.window(index)) {
            let part = Window { x: window.x + part.x, y: window.y + part.y, ..part };
            let mut own = format.lay_out_in(part, &mut storage).planes;
            resample(self, part, &mut own, rules, scratch)?;
            own.iter()
                .zip(planes.iter_mut())
                .for_each(|(own, plane)| part.copy(own, window, plane, sample_type.size()));
        }
        scratch.part = storage;
        Ok(())
    }

    /// The part of the file that a window of the grid needs.
    pub fn source_window(&self, window: Window) -> Window {
        let (range, reach) = match self.placement {
            Placement::Shifted(x, y) => return Window { x: window.x + x, y: window.y + y, ..window },
            Placement::Scaled { origin, step, .. } => {
                let ends = [window.columns(), window.rows()].map(|range| [range.start as f64, range.end as f64]);
                ([0, 1].map(|axis| ends[axis].map(|at| origin[axis] + step[axis] * at)), -super::align::NUDGE / 2.0)
            }
            // Lanczos, the widest kernel, reaches three of the larger pixels.
            Placement::Warped { step, .. } => (
                extent(&self.common_grid.locate(&self.own_grid, &outline(window))),
                3.0 * step[0].max(step[1]).max(1.0) + 2.0,
            ),
        };
        let [columns, rows] = range.map(|[low, high]| {
            (low - reach).floor().max(0.0) as usize..(high + reach).ceil().clamp(0.0, 1e15) as usize
        });
        Window::spanning(columns, rows).overlap(self.own_grid.window())
    }

    fn resample<T: Number + gdal::raster::GdalType>(
        &self,
        window: Window,
        planes: &mut [&mut [u8]],
        rules: &[Rule],
        scratch: &mut InputScratch,
    ) -> Result<()> {
        let (from, format) = (self.source_window(window), &self.pixels.format);
        if from.pixels() == 0 {
            planes.iter_mut().for_each(|plane| bytemuck::cast_slice_mut(plane).fill(T::from_f64(f64::NAN)));
            return Ok(());
        }
        self.pixels.read(from, &mut format.lay_out_in(from, &mut scratch.source).planes, &mut scratch.decoding)?;
        let sources = format.planes(from, scratch.source.bytes());
        scratch.source_masks.set(&sources[planes.len()..]);
        let (valid, mut for_warp, mut refills) = (scratch.valid.sized::<u8>(from.pixels()), Vec::new(), Vec::new());
        // Fill that takes several bands to tell is kept out of the blend, and put back where it was all there was.
        let filled = sources.iter().zip(rules).filter_map(|(source, rule)| Some((*source, rule.shared_fill?)));
        let ground = kernel::differs_from(filled, from.pixels());
        for (band, (plane, rule)) in planes.iter_mut().zip(rules).enumerate() {
            kernel::mark_valid(sources[band], rule.invalid, valid);
            refills.push(rule.shared_fill.filter(|_| kernel::count(valid) == valid.len()));
            kernel::and(valid, if rule.shared_fill.is_some() { &ground } else { &[] });
            self.masks_of(band, &scratch.source_masks).into_iter().flatten().for_each(|mask| kernel::and(valid, mask));
            if let Placement::Scaled { origin, step, average } = self.placement {
                let ranges = [(window.columns(), from.columns()), (window.rows(), from.rows())];
                let axes = [0, 1].map(|axis| {
                    Axis::new(origin[axis], step[axis], average, ranges[axis].0.clone(), ranges[axis].1.clone())
                });
                scratch.resampler.run::<T>(sources[band], valid, from.width, &axes, bytemuck::cast_slice_mut(plane));
            } else {
                for_warp.push(scratch.resampler.floats::<T>(sources[band], valid));
            }
        }
        if let Placement::Warped { step, method } = self.placement {
            let failed =
                |cause| Error::file(&self.pixels.raster.address, format!("cannot be brought onto the grid ({cause})"));
            warp((&self.own_grid.cropped(from), for_warp), (&self.common_grid.cropped(window), planes), method, step)
                .map_err(failed)?;
        }
        for (plane, fill) in planes.iter_mut().zip(refills).filter_map(|(plane, fill)| Some((plane, fill?))) {
            bytemuck::cast_slice_mut::<u8, T>(plane)
                .iter_mut()
                .filter(|value| !value.is_finite())
                .for_each(|value| *value = T::from_f64(fill));
        }
        Ok(())
    }
}
