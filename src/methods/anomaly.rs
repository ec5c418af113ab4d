//! RX anomaly detection: each pixel's squared Mahalanobis distance from the mean.

use serde::{Deserialize, Serialize};

use super::{Pca, components};
use crate::analysis::pca::mahalanobis;
use crate::analysis::steps::SumOfSquares;
use crate::error::Result;
use crate::model::{Component, Model, ModelView};
use crate::options::common::*;
use crate::options::{Command, Options};
use crate::pipeline::method::{Method, Solved, Spec};
use crate::pipeline::outputs::{Output, OutputSelection, Outputs, Samples};
use crate::pipeline::{self, Fit, Input};
use crate::report::{
    Figure, PictureBand, PictureSpec, ReportData, Section, Style, component_figures, component_tables,
};

/// RX anomaly detection. It writes `anomaly.tif`, each pixel's squared Mahalanobis distance from the mean.
pub fn anomaly<'a>(input: impl Into<Input<'a>>, options: &Options) -> Result<Model<Anomaly>> {
    pipeline::fit(input.into(), options)
}

/// The background that pixels are measured against. The distance itself needs only the model's covariance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Anomaly {
    /// The background's principal components.
    pub components: Vec<Component>,
}

const COMMAND: Command = Command {
    name: "anomaly",
    about: "Each pixel's squared Mahalanobis distance from the mean (RX)",
    examples: &["anomaly cube.img --out rx/"],
    shared_options: FITTING,
    more_options: &[READING_TABLES],
};

impl Method for Anomaly {
    const SPEC: &'static Spec = &Spec {
        // The whitening is a second eigenproblem, which is solved while the model is held.
        matrices_to_fit: 11,
        matrices_to_apply: 11,
        ..Spec::new("Anomalies", COMMAND)
    };

    fn fit(fit: &mut Fit) -> Result<Self> {
        let Pca { components } = Pca::solve(&fit.statistics, false)?;
        components::take_stock(fit, &components);
        Ok(Self { components })
    }
}

impl Solved for Anomaly {
    fn flaw(&self, model: ModelView) -> Option<&'static str> {
        let does_not_vary = (0..model.bands.len()).all(|band| model.covariance[band][band] == 0.0) || model.n < Some(2);
        Component::flaw(&self.components, model.bands.len()).or(does_not_vary.then_some("its background does not vary"))
    }

    fn outputs(&self, model: ModelView, _: OutputSelection) -> Result<Outputs> {
        let mut outputs = Outputs::new(model.mean(), mahalanobis(&model.statistics())?);
        let output = outputs.add(Output::single("anomaly", Samples::Floats, SumOfSquares(0..outputs.weights.len())));
        outputs.pictures = vec![
            PictureSpec::of_input("Input", 0, model.bands),
            PictureSpec {
                title: "Anomaly".into(),
                caption: "brighter is further from the mean".into(),
                style: Style::Distances,
                planes: vec![PictureBand::Output { output, band: 0 }],
            },
        ];
        Ok(outputs)
    }

    fn headline(&self, model: ModelView) -> String {
        component_tables::variance_headline(model, &self.components)
    }

    fn tables(&self, model: ModelView, most_rows: usize) -> Vec<Section> {
        component_tables::of_variance(model, &self.components, most_rows)
    }

    fn figures(&self, model: ModelView, data: &ReportData) -> Vec<Figure> {
        component_figures::of_variance(model, &self.components, data)
    }
}
