//! The words of `--help`.

/// Examples come first.
pub const TEMPLATE: &str = "{about}\n\n{before-help}{usage-heading} {usage}\n\n{all-args}{after-help}";

pub const ABOUT: &str = "Principal component images from the bands of a satellite, airborne or drone scene";

pub const EXAMPLES: &str = "\
Examples:
  pcimage scene/*.tif --out pcs/              PC1.tif to PC3.tif, model.json and report.html
  pcimage LC08_L2SP_*.tar --mask-clouds       a scene as downloaded; only print the statistics
  pcimage cube.img -k 99% --scores -o pcs/    as many components as hold 99%, unstretched too
  pcimage measurements.csv                    a table, one observation per row
  pcimage change --before 2000/ --after 2003/ --out change/";

pub const CLOSING: &str = "\
With no command, pca runs. Its main options are --out, -k, --standardize, --scores, --format, --bands, --nodata, \
--mask-clouds, --threads, --memory and --json. `pcimage pca --help` explains them all.";
