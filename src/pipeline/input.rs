//! What a job can be given.

use std::path::{Path, PathBuf};

use crate::array::Array;

/// The data of a job. A path, a list of paths or an [`Array`] converts into it.
#[derive(Clone)]
pub enum Input<'a> {
    /// Rasters, folders, archives, patterns and URLs; or one `.csv`, `.tsv` or `.txt` table.
    Paths(Vec<PathBuf>),
    /// Samples in memory.
    Array(Array<'a>),
    /// A text file that holds a covariance or correlation matrix.
    Matrix {
        /// The file.
        path: PathBuf,
        /// The observations behind it, which tests need.
        n: Option<u64>,
    },
}

/// The two sets of variables of a canonical correlation.
#[derive(Clone)]
pub enum Sets<'a> {
    /// The bands of one input against those of another.
    Separate(Input<'a>, Input<'a>),
    /// Two groups of one input's bands or columns, each a list of names, numbers or ranges.
    Groups {
        /// The scene, table or matrix.
        input: Input<'a>,
        /// The first group.
        x: Vec<String>,
        /// The second group.
        y: Vec<String>,
    },
}

impl<'a> From<Array<'a>> for Input<'a> {
    fn from(array: Array<'a>) -> Self {
        Self::Array(array)
    }
}

impl<P: AsRef<Path>> From<&[P]> for Input<'_> {
    fn from(paths: &[P]) -> Self {
        Self::Paths(paths.iter().map(|path| path.as_ref().into()).collect())
    }
}

impl<P: AsRef<Path>> From<Vec<P>> for Input<'_> {
    fn from(paths: Vec<P>) -> Self {
        paths.as_slice().into()
    }
}

impl<P: AsRef<Path>, const N: usize> From<[P; N]> for Input<'_> {
    fn from(paths: [P; N]) -> Self {
        paths.as_slice().into()
    }
}

macro_rules! from_one_path {
    ($($type:ty),+) => {$(
        impl From<$type> for Input<'_> {
            fn from(path: $type) -> Self {
                [path].into()
            }
        }
    )+};
}
from_one_path!(&str, String, &Path, &PathBuf, PathBuf);
