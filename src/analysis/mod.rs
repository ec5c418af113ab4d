//! The mathematics. Nothing here knows of files, threads or printing.

pub mod accumulate;
pub mod affine;
pub mod autocorrelation;
pub mod cca;
pub mod change_map;
pub mod effective_n;
pub mod factor;
pub mod fill;
pub mod levels;
pub mod mad;
pub mod mnf;
pub mod moments;
pub mod noise;
pub mod normalize;
pub mod pattern;
pub mod pca;
pub mod percentiles;
pub mod projection;
pub mod sample;
pub mod scale;
pub mod signature;
pub mod significance;
pub mod statistics;
pub mod steps;
pub mod tails;
