//! Showing a model: as text, and as a page that stands alone.

mod chart;
mod figures;
mod pair_sections;
mod picture;
mod preview;
mod scatter;
mod sections;
mod text;

use askama::Template;

pub use preview::Previewer;
pub use sections::account;
pub use text::Printout;

use self::chart::Figure;
use self::picture::Picture;
use self::sections::Section;
use crate::analysis::sample::Sample;
use crate::error::Result;
use crate::model::{Method, Model};
use crate::stream::Workers;

/// What the passes leave for the report, beside the model.
#[derive(Default)]
pub struct ReportData {
    pub previews: Vec<preview::Preview>,
    pub sample: Option<Sample>,
    /// Of a table's first rows.
    pub labels: Vec<String>,
}

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    title: &'a str,
    headline: String,
    model: &'a Model,
    invocation: Option<String>,
    pictures: Vec<Picture>,
    figures: Vec<Figure>,
    sections: Vec<Section>,
    input: Vec<Section>,
}

#[derive(Template)]
#[template(path = "notebook.html")]
struct Notebook {
    sections: Vec<Section>,
}

pub fn page(model: &Model, evidence: &ReportData, invocation: Option<&str>, workers: &Workers) -> Result<String> {
    let title = match model.method {
        Method::Pca => "Principal components",
        Method::Mnf => "Minimum noise fraction",
        Method::Stretch => "Decorrelation stretch",
        Method::Anomaly => "Anomalies",
        Method::Cca => "Canonical correlation",
        Method::Change => "Change",
        Method::Normalize => "Radiometric normalisation",
    };
    // The figures are one task, and each picture another.
    let views = picture::views(model, &evidence.previews);
    let tasks: Vec<_> = [None].into_iter().chain(views.iter().rev().map(Some)).collect();
    let made = workers.map(8, &tasks, |task| {
        Ok(task.map_or_else(|| (None, figures::all(model, evidence)), |view| (Some(view.picture()), Vec::new())))
    })?;
    let (pictures, figures): (Vec<_>, Vec<_>) = made.into_iter().rev().unzip();
    let page = Page {
        title,
        headline: sections::headline(model),
        model,
        invocation: invocation.map(|text| crate::words::shortened(text, 4000)),
        pictures: pictures.into_iter().flatten().collect(),
        figures: figures.into_iter().flatten().collect(),
        sections: sections::results(model, 40),
        input: vec![account(&model.bands, model.x_count, &model.skipped, &model.run, 40), sections::files(model, 300)],
    };
    Ok(page.render().expect("the template takes any values"))
}

impl Model {
    /// The tables of the printout, as a fragment of HTML.
    pub fn to_html(&self) -> String {
        Notebook { sections: sections::printout(self) }.render().expect("the template takes any values")
    }
}
