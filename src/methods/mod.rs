//! The methods, one module each. A module holds the method's options, solver, outputs and report.
//!
//! The list at the end of this file is the only place that names them all. The command line, the Rust and Python
//! functions and `model.json` follow from it.

mod components;
mod list;
mod scores;
mod unchanged;

pub use list::AnySolution;

list::methods! {
    pca::Pca,
    cca::Cca,
    mnf::Mnf,
    stretch::Stretch,
    anomaly::Anomaly,
    change::ChangeMap,
    normalize::Normalization,
}
