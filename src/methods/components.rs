//! What the methods that solve for components have in common: their stretch and their outputs.

use super::scores::{self, MOST_PICTURES, Score};
use crate::analysis::pca::{inverse_rows, score_rows};
use crate::analysis::steps::Rebuilt;
use crate::error::Result;
use crate::model::{Component, ModelView};
use crate::pipeline::Fit;
use crate::pipeline::outputs::{Destination, Output, OutputSelection, Outputs, Samples};
use crate::report::{PictureBand, PictureSpec, Style};

pub fn variances(components: &[Component]) -> Vec<f64> {
    components.iter().map(|component| component.variance).collect()
}

/// Records how many components are kept, and notes any that are null.
pub fn take_stock(fit: &mut Fit, components: &[Component]) {
    fit.keep(&variances(components));
    fit.note_rank(components.iter().filter(|component| component.variance > 0.0).count());
}

/// Measures the stretch of the leading components. The others get that of a normal distribution.
pub fn set_stretches(fit: &mut Fit, components: &mut [Component]) -> Result<()> {
    let percentiles = fit.options.stretch.unwrap_or_default();
    for component in components.iter_mut() {
        component.stretch = percentiles.of_normal(component.variance);
    }
    let rows = score_rows(&components[..fit.stretched_count(components.len())], &fit.model.view().gains());
    for (component, measured) in components.iter_mut().zip(fit.stretches(&rows)?) {
        component.stretch = measured;
    }
    Ok(())
}

/// The images, scores and denoised bands of the selected components. `caption` says what the fit found of one.
pub fn outputs(
    model: ModelView,
    components: &[Component],
    selection: OutputSelection,
    caption: fn(&Component) -> String,
) -> Outputs {
    let kept = &components[..selection.count];
    let score = |(component, weights): (&Component, _)| Score {
        name: component.name.clone(),
        weights,
        stretch: component.stretch,
    };
    let mut outputs = scores::outputs(
        model.mean(),
        kept.iter().zip(score_rows(kept, &model.gains())).map(score).collect(),
        selection,
    );
    if selection.destination != Destination::Rasters {
        return outputs;
    }

    for (number, component) in kept.iter().enumerate().take(MOST_PICTURES) {
        let caption = if model.run.applied.is_none() { caption(component) } else { String::new() };
        outputs.pictures.push(scores::picture(&outputs, number, caption));
    }
    if let [red, green, blue, ..] = kept {
        let composite = PictureSpec {
            title: "Composite".into(),
            caption: format!("{}, {}, {} as RGB", red.name, green.name, blue.name),
            style: Style::Levels,
            planes: (0..3).map(|output| PictureBand::Output { output, band: 0 }).collect(),
        };
        outputs.pictures.insert(3, composite);
    }
    if selection.denoise {
        let step = Rebuilt::new(&inverse_rows(kept, model.bands.iter().map(|band| band.variance)), model.mean());
        let denoised = outputs.add(Output::new("denoised", model.bands.to_vec(), Samples::Floats, step));
        outputs.pictures.push(PictureSpec::of_output("Denoised", denoised, model.bands, Style::Values));
    }
    outputs
}
