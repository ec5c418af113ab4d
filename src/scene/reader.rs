//! Reading one chunk of a scene, and deciding which of its pixels count.

use std::collections::VecDeque;

use super::Scene;
use super::input::{Input, InputScratch, Masks, Rule};
use crate::buffer::Buffer;
use crate::chunk::{ChunkMut, Plane};
use crate::error::Result;
use crate::kernel::{self, Invalid};
use crate::options::Bounds;
use crate::stream::{PixelCounts, Reader, ValidMaskBuilder};
use crate::window::Window;

pub struct SceneReader<'a> {
    scene: &'a Scene<'a>,
    scratch: InputScratch,
    valid_mask: ValidMaskBuilder,
    /// One for each input, and a last one for gates.
    masks: Vec<Masks>,
    gate: Buffer,
    /// Where `--mask` and `--bounds` allow; empty if they allow everything.
    allowed: Vec<u8>,
}

impl<'a> SceneReader<'a> {
    pub fn new(scene: &'a Scene<'a>) -> Self {
        let mut scratch = InputScratch::default();
        scratch.decoding.may_borrow_a_core = scene.has_every_core;
        Self {
            scene,
            scratch,
            valid_mask: ValidMaskBuilder::default(),
            masks: (0..=scene.inputs.len()).map(|_| Masks::default()).collect(),
            gate: Buffer::default(),
            allowed: Vec::new(),
        }
    }

    fn read_gate(&mut self, input: &Input, window: Window, rule: Rule) -> Result<(Plane<'_>, &Masks)> {
        let (sample_type, masks) = (input.sample_type(0), self.masks.last_mut().expect("one is for gates"));
        let bytes = self.gate.sized(window.pixels() * sample_type.size());
        input.read(window, &mut [bytes], &[rule], masks, &mut self.scratch)?;
        Ok((Plane { sample_type, bytes }, masks))
    }

    fn find_allowed(&mut self, window: Window) -> Result<()> {
        let (scene, mut allowed) = (self.scene, std::mem::take(&mut self.allowed));
        allowed.clear();
        if let Some(mask) = &scene.mask {
            let invalid = Invalid::of([mask.pixels.raster.bands[0].no_data, Some(0.0)]);
            allowed.resize(window.pixels(), 0);
            let (plane, masks) = self.read_gate(mask, window, Rule { invalid, shared_fill: None })?;
            kernel::mark_valid(plane, invalid, &mut allowed);
            mask.masks_of(0, masks).into_iter().flatten().for_each(|stored| kernel::and(&mut allowed, stored));
        }
        if let Some(Bounds([left, bottom, right, top])) = scene.skew_bounds {
            allowed.resize(window.pixels(), 1);
            let centres = window.rows().flat_map(|y| {
                window.columns().map(move |x| scene.grid.placement.apply([x as f64 + 0.5, y as f64 + 0.5]))
            });
            allowed.iter_mut().zip(centres).for_each(|(allowed, [x, y])| {
                *allowed &= u8::from((left..right).contains(&x) && (bottom..top).contains(&y))
            });
        }
        self.allowed = allowed;
        Ok(())
    }

    fn read_bands(&mut self, chunk: &mut ChunkMut) -> Result<()> {
        let Scene { inputs, missing, .. } = self.scene;
        let mut waiting: VecDeque<(usize, bool)> = (0..inputs.len()).map(|index| (index, false)).collect();
        while let Some((index, deferred)) = waiting.pop_front() {
            let input = &inputs[index];
            if !deferred && input.is_busy(chunk.window) {
                waiting.push_back((index, true));
                continue;
            }
            let mut planes: Vec<&mut [u8]> =
                input.slots.iter().map(|&slot| std::mem::take(&mut chunk.planes[slot])).collect();
            let rules: Vec<Rule> = input.slots.iter().map(|&slot| missing.rules[slot]).collect();
            input.read(chunk.window, &mut planes, &rules, &mut self.masks[index], &mut self.scratch)?;
            input.slots.iter().zip(planes).for_each(|(&slot, plane)| chunk.planes[slot] = plane);
        }
        Ok(())
    }

    fn valid_mask(&mut self, chunk: &mut ChunkMut) -> PixelCounts {
        let (scene, pixels) = (self.scene, chunk.window.pixels());
        let plane =
            |slot: usize| Plane { sample_type: scene.layout.format.sample_types[slot], bytes: chunk.planes[slot] };

        // For each band, where it is not the fill that it shares with others.
        let (mut not_fill, mut fill_of): (Vec<Vec<u8>>, _) = (Vec::new(), vec![None; chunk.planes.len()]);
        for fill in scene.missing.shared() {
            let mut ground = kernel::differs_from(fill.bands.iter().map(|&slot| (plane(slot), fill.value)), pixels);
            if ground.contains(&0) {
                let mut earlier: Vec<usize> =
                    fill.bands.iter().filter_map(|&slot| fill_of[slot].replace(not_fill.len())).collect();
                earlier.dedup();
                earlier.into_iter().for_each(|earlier| kernel::and(&mut ground, &not_fill[earlier]));
                not_fill.push(ground);
            }
        }
        self.valid_mask.begin(chunk.planes.len(), chunk.valid);
        for (input, masks) in scene.inputs.iter().zip(&self.masks) {
            for (band, &slot) in input.slots.iter().enumerate() {
                let ([alpha, stored], allowed) =
                    (input.masks_of(band, masks), Some(&self.allowed[..]).filter(|allowed| !allowed.is_empty()));
                let invalid = if input.is_resampled() { Invalid::default() } else { scene.missing.rules[slot].invalid };
                self.valid_mask.add(
                    slot,
                    plane(slot),
                    invalid,
                    &[alpha, stored, allowed, fill_of[slot].map(|index| &not_fill[index][..])],
                    chunk.valid,
                );
            }
        }
        self.valid_mask.finish(chunk.valid)
    }

    fn count_clouds(&mut self, chunk: &mut ChunkMut, counts: &mut PixelCounts) -> Result<()> {
        let (scene, mut cloudy) = (self.scene, vec![0; chunk.valid.len()]);
        let mut usable = chunk.valid.to_vec();
        scene.clouds.flag(chunk.window, &mut cloudy, &mut usable, &mut self.gate, &mut self.scratch)?;
        kernel::and(&mut cloudy, chunk.valid);
        counts.cloudy = kernel::count(&cloudy) as u64;
        if scene.mask_clouds {
            chunk.valid.copy_from_slice(&usable);
            counts.used = kernel::count(chunk.valid) as u64;
        }

        Ok(())
    }
}

impl Reader for SceneReader<'_> {
    fn read(&mut self, chunk: &mut ChunkMut) -> Result<PixelCounts> {
        self.find_allowed(chunk.window)?;
        if !self.allowed.is_empty() && !self.allowed.contains(&1) {
            chunk.valid.fill(0);
            return Ok(PixelCounts { offered: chunk.valid.len() as u64, ..PixelCounts::default() });
        }
        self.read_bands(chunk)?;
        let mut counts = self.valid_mask(chunk);
        if counts.used > 0 && !self.scene.clouds.is_empty() {
            self.count_clouds(chunk, &mut counts)?;
        }
        Ok(counts)
    }
}
