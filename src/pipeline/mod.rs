//! Scan, solve and project, for each command.

mod account;
mod canonical;
mod change;
mod components;
mod cube;
mod data;
mod draw;
mod fit;
mod folder;
mod info;
mod input;
mod job;
mod saved;
mod scan;
mod summary;

pub use canonical::cca;
pub use change::{change, normalize};
pub use components::{anomaly, mnf, pca, stretch};
pub use cube::{Cube, Float};
pub use info::{Info, info};
pub use input::{Input, Sets};
pub use saved::{apply, apply_pair, inverse};
pub use summary::{Summary, merge};
