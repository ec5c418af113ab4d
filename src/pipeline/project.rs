//! Reading an input for a model that already exists.

use super::job::Job;
use super::method::Spec;
use super::opened::Data;
use crate::error::{Result, refuse};
use crate::model::{ModelView, ReadSettings};
use crate::select::{Choice, Selection};
use crate::stream::Stream;

impl Job<'_> {
    /// The input's bands that stand for the model's.
    pub fn matched(&self, model: ModelView, spec: &Spec) -> Result<Selection> {
        if !model.has_means() {
            refuse!("the model was made from a matrix, so it has no means to centre observations on");
        }
        self.opened.available().choose(Choice::Like { bands: spec.input_bands(model), reading: model.reading })
    }

    /// Reads some bands as the model's own scene was read, and hands them to `work`.
    pub fn read_as<T>(
        &self,
        model: ModelView,
        spec: &Spec,
        used: &[usize],
        work: impl FnOnce(&Data, &mut Stream) -> Result<T>,
    ) -> Result<T> {
        self.read_with(model.reading, spec.bytes_to_apply(model), used, work)
    }

    /// Reads some bands with these settings, while the job holds `held` bytes of its budget.
    pub fn read_with<T>(
        &self,
        settings: &ReadSettings,
        held: usize,
        used: &[usize],
        work: impl FnOnce(&Data, &mut Stream) -> Result<T>,
    ) -> Result<T> {
        let data = self.opened.data(used, Some(settings), self.setup.options, &self.setup.resources)?;
        let mut stream = Stream::new(data.source(), &self.setup.resources, held, false);
        // What is held is refused now, before the work of making the outputs.
        stream.make_room(Default::default())?;
        work(&data, &mut stream)
    }
}
