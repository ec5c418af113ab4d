//! The values that options take, and how they are spelt.

use std::fmt;
use std::str::FromStr;

use crate::analysis::percentiles::Percentiles;

/// How many components or pairs to write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Components {
    /// This many, or all if there are fewer.
    Count(usize),
    /// Every one.
    All,
    /// The fewest that hold this percentage of the variance.
    Percent(f64),
}

impl FromStr for Components {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = match text.trim().strip_suffix('%') {
            Some(percent) => {
                percent.trim().parse().ok().filter(|&percent| percent > 0.0 && percent <= 100.0).map(Self::Percent)
            }
            None if text.eq_ignore_ascii_case("all") => Some(Self::All),
            None => text.trim().parse().ok().filter(|&count| count > 0).map(Self::Count),
        };
        parsed.ok_or("expected a number from 1 up, all, or a percentage such as 95%")
    }
}

/// How the data is decomposed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Solver {
    /// Eigendecomposition of the covariance
    #[default]
    Eigen,
    /// Streaming QR, then an SVD; for ill-conditioned data
    Svd,
}

/// What stands for a missing sample, in place of what the files declare.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoData {
    /// Only NaN and infinity.
    None,
    /// This value, in any band.
    Value(f64),
}

impl NoData {
    pub(crate) fn value(self) -> Option<f64> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }
}

impl FromStr for NoData {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("none") {
            Ok(Self::None)
        } else {
            text.trim().parse().map(Self::Value).or(Err("expected a number, or none"))
        }
    }
}

impl fmt::Display for NoData {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::None => formatter.write_str("none"),
            Self::Value(value) => write!(formatter, "{value:?}"),
        }
    }
}

/// An area: least x, least y, greatest x, greatest y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds(pub [f64; 4]);

fn numbers<const N: usize>(text: &str) -> Option<[f64; N]> {
    let parts = text.split(',').map(|part| part.trim().parse::<f64>().ok().filter(|number| number.is_finite()));
    parts.collect::<Option<Vec<_>>>()?.try_into().ok()
}

impl FromStr for Bounds {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let ordered = numbers(text).filter(|[left, bottom, right, top]| left < right && bottom < top);
        ordered.map(Self).ok_or("expected XMIN,YMIN,XMAX,YMAX, with each minimum below its maximum")
    }
}

/// The pixel size of the common grid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resolution {
    /// That of the finest band.
    Finest,
    /// That of the coarsest band.
    Coarsest,
    /// In the grid's units.
    Size(f64),
}

impl FromStr for Resolution {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "finest" => Ok(Self::Finest),
            "coarsest" => Ok(Self::Coarsest),
            size => numbers(size)
                .filter(|[size]| *size > 0.0)
                .map(|[size]| Self::Size(size))
                .ok_or("expected finest, coarsest, or a size in the grid's units"),
        }
    }
}

impl FromStr for Percentiles {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("minmax") {
            return Ok(Self::MINMAX);
        }
        let percentiles = numbers(text).map(|[low, high]| Self { low, high });
        percentiles
            .filter(|percentiles| percentiles.are_valid())
            .ok_or("expected two rising percentiles such as 2,98, or minmax")
    }
}

pub fn bytes(text: &str) -> Result<usize, &'static str> {
    let size = parse_size::Config::new().with_binary().parse_size(text);
    size.ok().and_then(|size| size.try_into().ok()).ok_or("expected a size such as 512M or 4G")
}
