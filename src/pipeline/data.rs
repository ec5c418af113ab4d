//! Rasters, tables, arrays and matrices, behind one face.

use std::path::PathBuf;

use faer::Mat;

use super::Input;
use crate::array::{Array, Arrays};
use crate::error::{Result, refuse};
use crate::model::ReadSettings;
use crate::options::{NoData, Options};
use crate::raster::Grid;
use crate::scene::{Catalogue, Scene, is_product_metadata};
use crate::select::AvailableBands;
use crate::stream::{MAX_BANDS, Resources, Source};
use crate::table::{Rows, Table, is_table, read_matrix};
use crate::words::{counted, listed};

/// The inputs, opened but not yet read.
pub enum Opened<'a> {
    Rasters(Box<Catalogue>),
    Table(Table, PathBuf),
    Arrays(Vec<Array<'a>>, AvailableBands),
    Matrix { available: AvailableBands, matrix: Mat<f64>, n: Option<u64>, path: PathBuf },
}

/// Some bands of the inputs, ready to be read.
pub enum Data<'a> {
    Scene(Box<Scene<'a>>),
    Table(Rows<'a>),
    Arrays(Arrays<'a>, &'a Array<'a>),
}

impl<'a> Opened<'a> {
    /// Takes one set of inputs, or two.
    pub fn new(sets: Vec<Input<'a>>, options: &Options, resources: &Resources) -> Result<Self> {
        let paths: Vec<&[PathBuf]> =
            sets.iter().filter_map(|set| if let Input::Paths(paths) = set { Some(&paths[..]) } else { None }).collect();
        let arrays: Vec<Array> = sets
            .iter()
            .filter_map(|set| if let Input::Array(array) = set { Some(array.clone()) } else { None })
            .collect();
        let are_tables = |paths: &&[PathBuf]| {
            paths.iter().all(|path| is_table(path) && !path.is_dir() && !is_product_metadata(path))
        };
        let opened = match (&sets[..], &paths[..]) {
            ([Input::Matrix { path, n }], _) => {
                let (available, matrix) = read_matrix(path, resources.memory)?;
                Self::Matrix { available, matrix, n: *n, path: path.clone() }
            }
            _ if arrays.len() == sets.len() => {
                let second = arrays.get(1).map(|array| array.candidates('y', arrays[0].candidates('x', 0).len()));
                let available =
                    AvailableBands::new([arrays[0].candidates('x', 0)].into_iter().chain(second).collect(), Vec::new());
                Self::Arrays(arrays, available)
            }
            _ if paths.len() < sets.len() => refuse!(usage: "the two sets have to be both rasters or both arrays"),
            _ if paths.iter().any(|paths| paths.is_empty()) => refuse!(usage: "no input was given"),
            (_, [[path]]) if are_tables(&paths[0]) => Self::Table(Table::open(path, options, resources)?, path.clone()),
            _ if paths.iter().any(are_tables) => {
                let tables = listed(
                    paths
                        .iter()
                        .filter(|set| are_tables(set))
                        .flat_map(|set| set.iter().map(|path| path.to_string_lossy())),
                    4,
                );
                refuse!(usage: "a table is analysed by itself, so join the columns in one file ({tables}); `pcimage cca table.csv --x a,b --y c,d` picks two groups")
            }
            _ => Self::Rasters(Box::new(Catalogue::open(&paths, options, resources)?)),
        };
        opened.check(options)?;
        Ok(opened)
    }

    /// An option that would do nothing is refused, because the user counts on it.
    fn check(&self, options: &Options) -> Result<()> {
        let (rasters, images) = (matches!(self, Self::Rasters(_)), self.is_image());
        let misplaced = [
            (!rasters && options.mask.is_some(), "--mask", "raster files"),
            (!rasters && options.mask_clouds, "--mask-clouds", "raster files"),
            (!rasters && options.bounds.is_some(), "--bounds", "raster files"),
            (!rasters && options.resolution.is_some(), "--resolution", "raster files"),
            (!rasters && options.resampling.is_some(), "--resampling", "raster files"),
            (!images && options.denoise, "--denoise", "images"),
            (!matches!(self, Self::Table(..) | Self::Matrix { .. }) && options.transpose, "--transpose", "tables"),
        ];
        match misplaced.iter().find(|option| option.0) {
            Some((_, option, kind)) => refuse!(usage: "{option} applies only to {kind}"),
            None => Ok(()),
        }
    }

    pub fn available(&self) -> &AvailableBands {
        match self {
            Self::Rasters(catalogue) => &catalogue.available,
            Self::Table(Table { available, .. }, _) | Self::Arrays(_, available) | Self::Matrix { available, .. } => {
                available
            }
        }
    }

    pub fn is_image(&self) -> bool {
        matches!(self, Self::Rasters(_)) || matches!(self, Self::Arrays(arrays, _) if arrays[0].is_image)
    }

    /// What the variables and the observations are called.
    pub fn nouns(&self) -> (&'static str, &'static str) {
        if self.is_image() { ("band", "pixel") } else { ("variable", "observation") }
    }

    /// What identifies the scene, and every file that is read.
    pub fn files(&self, used: &[usize]) -> (Vec<PathBuf>, Vec<PathBuf>) {
        match self {
            Self::Rasters(catalogue) => (catalogue.origins(used), catalogue.files_read(used)),
            Self::Table(_, path) | Self::Matrix { path, .. } => (vec![path.clone()], vec![path.clone()]),
            Self::Arrays(arrays, _) => (arrays.iter().map(|array| array.fingerprint().into()).collect(), Vec::new()),
        }
    }

    /// `like` holds the decisions of a model that is being applied.
    pub fn data(
        &self,
        used: &[usize],
        like: Option<&ReadSettings>,
        options: &Options,
        resources: &Resources,
    ) -> Result<Data<'_>> {
        if used.len() > MAX_BANDS {
            refuse!("{} is past the limit of {MAX_BANDS}; pick some with --bands", counted(used.len(), self.nouns().0));
        }
        let no_data: Option<NoData> = options.nodata.or_else(|| like?.nodata.as_ref()?.parse().ok());
        Ok(match self {
            Self::Rasters(catalogue) => {
                Data::Scene(Box::new(Scene::new(catalogue, used, (no_data, like), options, resources)?))
            }
            Self::Table(table, _) => Data::Table(Rows::new(table, used, no_data.and_then(NoData::value))),
            Self::Arrays(arrays, _) => Data::Arrays(Arrays::new(arrays, used, no_data)?, &arrays[0]),
            Self::Matrix { .. } => refuse!(usage: "this needs observations, not a matrix"),
        })
    }
}

impl Data<'_> {
    pub fn source(&self) -> &dyn Source {
        match self {
            Self::Scene(scene) => &**scene,
            Self::Table(rows) => rows,
            Self::Arrays(arrays, _) => arrays,
        }
    }

    /// `None` unless it is an image.
    pub fn grid(&self) -> Option<&Grid> {
        match self {
            Self::Scene(scene) => Some(&scene.grid),
            Self::Arrays(_, array) if array.is_image => Some(&array.grid),
            _ => None,
        }
    }

    pub fn decisions(&self) -> Vec<String> {
        let spelled = |line: &crate::Message| line.spelled(crate::cli::flag_spelling);
        match self {
            Self::Scene(scene) => scene.decisions.iter().map(spelled).collect(),
            Self::Table(rows) => rows.table.decisions.iter().map(spelled).collect(),
            Self::Arrays(..) => Vec::new(),
        }
    }
}
