//! Finding damage that GDAL would read past without a word.

mod archive;
mod checksums;
mod netcdf;
mod pcidsk;

pub use checksums::Checksums;
pub use netcdf::check_netcdf;
pub use pcidsk::check_pcidsk;
