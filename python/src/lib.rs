//! `pcimage._core`: the library's entry points, with no mathematics and no policy of their own.

#![forbid(unsafe_code)]

mod job;
mod model;
mod source;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    use std::ffi::OsString;

    use pcimage::Sets;
    use pyo3::prelude::*;

    use crate::job::{Keywords, run};
    #[pymodule_export]
    use crate::model::{Model, Summary};
    use crate::source::{Source, inputs};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs a method on one or two sources. `groups` picks the two sets of `cca` from a single one.
    #[pyfunction]
    fn fit(
        py: Python,
        command: &str,
        sources: Vec<Source>,
        groups: Option<(Vec<String>, Vec<String>)>,
        keywords: Keywords,
        invocation: String,
    ) -> PyResult<Model> {
        let (first, second) = inputs(&sources)?;
        let model = run(py, command, &keywords, |options| {
            let options = &pcimage::Options { invocation: Some(invocation), ..options };
            match (command, second, groups) {
                ("cca", None, Some((x, y))) => pcimage::cca(Sets::Groups { input: first, x, y }, options),
                ("cca", Some(second), _) => pcimage::cca(Sets::Separate(first, second), options),
                ("change", Some(second), _) => pcimage::change(first, second, options),
                ("normalize", Some(second), _) => pcimage::normalize(first, second, options),
                ("mnf", ..) => pcimage::mnf(first, options),
                ("stretch", ..) => pcimage::stretch(first, options),
                ("anomaly", ..) => pcimage::anomaly(first, options),
                _ => pcimage::pca(first, options),
            }
        });
        model.map(Model)
    }

    #[pyfunction]
    fn merge(py: Python, models: Vec<Py<Model>>, keywords: Keywords) -> PyResult<Model> {
        run(py, "merge", &keywords, |options| {
            pcimage::merge(models.iter().map(|model| Ok(model.get().0.clone())), &options)
        })
        .map(Model)
    }

    #[pyfunction]
    fn options_of(command: &str) -> Vec<&'static str> {
        pcimage::cli::options_of(command)
    }

    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| pcimage::cli::main(arguments))
    }
}
