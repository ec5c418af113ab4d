//! The settings of a job. The command line and Python parse the same definitions.

mod values;

use std::path::PathBuf;
use std::sync::Arc;

pub use values::{Bounds, Components, NoData, Resolution, Solver};

use crate::analysis::percentiles::Percentiles;
use crate::raster::{ImageFormat, Resampling};
use crate::stream::Watcher;

const OUTPUT: &str = "Output";
const METHOD: &str = "Method";
const INPUT: &str = "Input";
const MACHINE: &str = "Machine";

/// Everything about a job but its inputs. The defaults are right for scenes as they are delivered.
///
/// ```
/// let options = pcimage::Options { standardize: true, ..Default::default() };
/// ```
#[derive(Clone, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Options {
    /// Write the results into this folder; without it, only the statistics are computed
    #[arg(short, long, value_name = "DIR", help_heading = OUTPUT)]
    pub out: Option<PathBuf>,

    /// How many components to write: a number, all, or a share of the variance such as 95% (default: 3)
    #[arg(short = 'k', long, value_name = "N|all|95%", help_heading = OUTPUT)]
    pub components: Option<Components>,

    /// Also write the unstretched values as scores.tif
    #[arg(long, help_heading = OUTPUT)]
    pub scores: bool,

    /// Also write denoised.tif: the bands rebuilt from the kept components
    #[arg(long, help_heading = OUTPUT)]
    pub denoise: bool,

    /// The format of the images
    #[arg(long, value_enum, default_value_t, ignore_case = true, help_heading = OUTPUT)]
    pub format: ImageFormat,

    /// A GDAL creation option, such as COMPRESS=DEFLATE; may be repeated
    #[arg(long, value_name = "KEY=VALUE", help_heading = OUTPUT)]
    pub co: Vec<String>,

    /// The percentiles drawn as black and white (default: 2,98)
    #[arg(long, value_name = "LOW,HIGH|minmax", help_heading = OUTPUT)]
    pub stretch: Option<Percentiles>,

    /// Replace files that are in the way
    #[arg(long, help_heading = OUTPUT)]
    pub overwrite: bool,

    /// Do not write report.html
    #[arg(long, help_heading = OUTPUT)]
    pub no_report: bool,

    /// Use the correlation matrix, so that every band counts the same
    #[arg(long, alias = "standardise", help_heading = METHOD)]
    pub standardize: bool,

    /// How to decompose the data
    #[arg(long, value_enum, default_value_t, ignore_case = true, help_heading = METHOD)]
    pub solver: Solver,

    /// The level of the tests (default: 0.05 for cca, 0.0001 per pixel for change)
    #[arg(long, value_name = "P", help_heading = METHOD)]
    pub significance: Option<f64>,

    /// Use these bands, in this order: names, numbers or ranges, such as B7,B4,B2 or 1-103,114-150
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = INPUT)]
    pub bands: Vec<String>,

    /// Leave these bands out
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = INPUT)]
    pub exclude: Vec<String>,

    /// The no-data value, in place of the declared and inferred ones
    #[arg(long, value_name = "VALUE|none", allow_hyphen_values = true, help_heading = INPUT)]
    pub nodata: Option<NoData>,

    /// Use only the pixels where this raster is valid and not zero
    #[arg(long, value_name = "FILE", help_heading = INPUT)]
    pub mask: Option<PathBuf>,

    /// Leave out cloud and shadow, by the scene's own QA_PIXEL, BQA or SCL layer
    #[arg(long, help_heading = INPUT)]
    pub mask_clouds: bool,

    /// Use only this area, in the grid's coordinates
    #[arg(long, value_name = "XMIN,YMIN,XMAX,YMAX", allow_hyphen_values = true, help_heading = INPUT)]
    pub bounds: Option<Bounds>,

    /// The pixel size of the common grid (default: the one that most bands have)
    #[arg(long, value_name = "finest|coarsest|N", help_heading = INPUT)]
    pub resolution: Option<Resolution>,

    /// How bands are brought onto that grid (default: average when shrinking, else nearest)
    #[arg(long, value_name = "NAME", value_enum, ignore_case = true, help_heading = INPUT)]
    pub resampling: Option<Resampling>,

    /// The table has one observation per column
    #[arg(long, help_heading = INPUT)]
    pub transpose: bool,

    /// Worker threads (default: one per core)
    #[arg(long, value_name = "N", help_heading = MACHINE)]
    pub threads: Option<usize>,

    /// The memory budget, such as 512M or 4G (default: a quarter of what is available, at most 2G)
    #[arg(long, value_name = "SIZE", value_parser = values::bytes, help_heading = MACHINE)]
    pub memory: Option<usize>,

    /// Follows the progress, and can stop the job.
    #[arg(skip)]
    pub watcher: Option<Arc<dyn Watcher>>,

    /// The command or call that the report says it was made by.
    #[arg(skip)]
    pub invocation: Option<String>,
}
