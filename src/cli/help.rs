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

/// Name, summary and examples.
pub const COMMANDS: [(&str, &str, &str); 11] = [
    (
        "pca",
        "Principal components of a scene, a table or a matrix",
        "Examples:\n  pcimage scene/*.tif --out pcs/\n  pcimage pca measurements.csv --standardize --out pcs/\n  pcimage pca --matrix S.csv",
    ),
    (
        "cca",
        "Canonical correlation between two sets of bands or columns",
        "Examples:\n  pcimage cca --x 2000/*.tif --y 2003/*.tif --out cca/\n  pcimage cca families.csv --x x1,x2 --y y1,y2,y3\n  pcimage cca --matrix R.csv --n 70 --x x1,x2 --y y1,y2,y3",
    ),
    (
        "mnf",
        "Minimum noise fraction: components in order of signal to noise",
        "Example:\n  pcimage mnf cube.img -k 20 --denoise --out mnf/",
    ),
    (
        "stretch",
        "Decorrelation stretch of three bands",
        "Example:\n  pcimage stretch scene/*.tif --bands B7,B4,B2 --out ds/",
    ),
    (
        "anomaly",
        "Each pixel's squared Mahalanobis distance from the mean (RX)",
        "Example:\n  pcimage anomaly cube.img --out rx/",
    ),
    (
        "change",
        "A map of what changed between two dates (IR-MAD)",
        "Example:\n  pcimage change --before 2000/*.tif --after 2003/*.tif --out change/",
    ),
    (
        "normalize",
        "Bring one date into another's units, by their unchanged pixels",
        "Example:\n  pcimage normalize --reference 2000/*.tif --target 2003/*.tif --out norm/",
    ),
    (
        "apply",
        "Apply a saved model to another scene or tile",
        "Example:\n  pcimage apply pcs/model.json other/*.tif --out other-pcs/",
    ),
    (
        "inverse",
        "Rebuild the bands from their scores",
        "Example:\n  pcimage inverse pcs/model.json pcs/scores.tif --out restored/",
    ),
    (
        "merge",
        "One PCA from the models of many scenes",
        "Example:\n  pcimage merge a/model.json b/model.json --out pooled/",
    ),
    ("info", "Say what would be used and skipped, and on which grid", "Example:\n  pcimage info scene/*.tif"),
];
