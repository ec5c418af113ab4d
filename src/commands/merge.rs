//! `merge`: one PCA from the models of many scenes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::Summary;
use crate::error::{Error, Result, refuse};
use crate::methods::{AnySolution, Pca};
use crate::model::Model;
use crate::options::common::*;
use crate::options::{Command, Options};
use crate::pipeline::Setup;
use crate::words::counted;

/// What the interfaces show of [`merge`].
pub const MERGE: Command = Command {
    name: "merge",
    about: "One PCA from the models of many scenes",
    examples: &["merge a/model.json b/model.json --out pooled/"],
    shared_options: &[FOLDER, LIMITS],
    more_options: &[&[&COMPONENTS, &STRETCH, &STANDARDIZE]],
};

/// One PCA of everything that some models were made from. With [`Options::out`] it writes the model.
pub fn merge<S: AnySolution>(
    models: impl IntoIterator<Item = Result<Model<S>>>,
    options: &Options,
) -> Result<Model<Pca>> {
    let setup = Setup::new(&MERGE, options)?;
    let mut pooled: Option<Summary> = None;
    let mut origins: Vec<PathBuf> = Vec::new();
    // The model in which each scene's signature came.
    let mut scenes: BTreeMap<String, String> = BTreeMap::new();
    for (model, place) in models.into_iter().zip(1..) {
        let model = model?;
        let source = model.source.clone();
        let name = source.as_ref().map_or(format!("model {place}"), |file| file.display().to_string());
        let in_this_model = |cause: Error| Error::file(&name, cause.message());
        let mut signatures = model.run.pooled.clone();
        let summary = Summary::try_from(model).map_err(in_this_model)?;
        if signatures.is_empty() {
            signatures.push(summary.signature());
        }
        for signature in signatures {
            if let Some(earlier) = scenes.insert(signature, name.clone()) {
                refuse!("{earlier} and {name} hold the same scene, which would count twice; leave one out");
            }
        }
        origins.push(source.unwrap_or_else(|| format!("model:{}", summary.signature()).into()));
        pooled = Some(match pooled {
            Some(earlier) => earlier.merge(summary).map_err(in_this_model)?,
            None => summary,
        });
    }
    let Some(mut pooled) = pooled else { refuse!(usage: "no models were given") };
    pooled.0.run.decisions.insert(0, format!("Pooled from {}", counted(origins.len(), "model")));
    pooled.0.run.pooled = scenes.into_keys().collect();
    pooled.solve_with(&setup, origins)
}
