//! Reading the layers that flag a scene's cloud and shadow.

use super::align::Frame;
use super::catalogue::Catalogue;
use super::input::{Input, InputScratch, Masks, Rule};
use super::products::CloudFlags;
use crate::buffer::Buffer;
use crate::chunk::Plane;
use crate::error::Result;
use crate::kernel;
use crate::number::{Number, with_type};
use crate::window::Window;

/// The quality layers of the scenes in use.
pub struct Clouds<'a>(Vec<(Input<'a>, CloudFlags)>);

impl<'a> Clouds<'a> {
    /// If they are `required`, a scene without one is an error.
    pub fn new(catalogue: &'a Catalogue, used: &[usize], frame: &Frame, required: bool) -> Result<Self> {
        let mut layers = Vec::new();
        for (layer, flags) in catalogue.cloud_layers(used, required)? {
            match Input::gate(&catalogue.rasters[layer.raster], layer.band, frame) {
                Ok(input) => layers.push((input, flags)),
                Err(error) if required => return Err(error),
                Err(_) => {} // it would only have given the share of cloud
            }
        }
        Ok(Self(layers))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn inputs_mut(&mut self) -> impl Iterator<Item = &mut Input<'a>> {
        self.0.iter_mut().map(|(input, _)| input)
    }

    /// Sets `cloudy` under cloud and shadow, and clears `usable` there and where the layers mark other faults.
    pub fn flag(
        &self,
        window: Window,
        cloudy: &mut [u8],
        usable: &mut [u8],
        buffer: &mut Buffer,
        scratch: &mut InputScratch,
    ) -> Result<()> {
        for (input, flags) in &self.0 {
            let sample_type = input.sample_type(0);
            let bytes = buffer.sized(window.pixels() * sample_type.size());
            input.read(window, &mut [bytes], &[Rule::default()], &mut Masks::default(), scratch)?;
            flag_clouds(Plane { sample_type, bytes }, *flags, cloudy, usable);
        }
        Ok(())
    }
}

fn flag_clouds(quality: Plane, flags: CloudFlags, cloudy: &mut [u8], usable: &mut [u8]) {
    with_type!(quality.sample_type, T => kernel::vectorised!({
        for ((cloudy, usable), &value) in cloudy.iter_mut().zip(usable).zip(quality.samples::<T>()) {
            let (bits, known) = (value.to_i32() as u16, Number::is_finite(value));
            *cloudy |= u8::from(flags.is_cloud(bits));
            *usable &= u8::from(known & !flags.is_cloud(bits) & !flags.is_unusable(bits));
        }
    }))
}
