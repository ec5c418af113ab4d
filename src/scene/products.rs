//! What is known about products and their layers. Adding a sensor is adding a row.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::raster::Address;
use crate::select::BandNumber;

pub struct Product {
    /// How its file names start, in upper case.
    names: &'static str,
    /// Whether 0 is fill whatever the files declare.
    pub zero_is_fill: bool,
    /// Bands that a whole delivery leaves out.
    pub thermal: &'static [usize],
    pub panchromatic: &'static [usize],
}

/// The first row that matches counts.
#[rustfmt::skip]
const PRODUCTS: [Product; 5] = [
    // Landsat 8 and 9; 7; 4 and 5 TM; 1 to 5 MSS. Collections first, then the scene identifiers from before them.
    Product { names: r"L[COT]0[89]_(L[12][A-Z]{2}|CU|AK|HI)_|L[COT]8\d{13}",  zero_is_fill: true, thermal: &[10, 11], panchromatic: &[8] },
    Product { names: r"LE07_(L[12][A-Z]{2}|CU|AK|HI)_|LE7\d{13}",              zero_is_fill: true, thermal: &[6],      panchromatic: &[8] },
    Product { names: r"LT0[45]_(L[12][A-Z]{2}|CU|AK|HI)_|LT[45]\d{13}",        zero_is_fill: true, thermal: &[6],      panchromatic: &[] },
    Product { names: r"LM0[1-5]_L1[A-Z]{2}_|LM[1-5]\d{13}",                    zero_is_fill: true, thermal: &[],       panchromatic: &[] },
    // Sentinel-2 L1C and L2A.
    Product { names: r"(L2A_)?T\d\d[A-Z]{3}_\d{8}T\d{6}|S2[A-D]_",             zero_is_fill: true, thermal: &[],       panchromatic: &[] },
];

/// How a quality layer marks cloud and shadow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CloudFlags {
    QaPixel,
    Bqa,
    Scl,
}

impl CloudFlags {
    #[inline(always)]
    pub fn is_cloud(self, value: u16) -> bool {
        match self {
            Self::QaPixel => value & 0b1_1110 != 0,
            // Before Collection 1 the top two bits held the cloud confidence. Since then they are never set.
            Self::Bqa if value >> 14 != 0 => value >> 14 == 3,
            Self::Bqa => (value & 1 << 4 != 0) | (value >> 7 & 3 == 3),
            Self::Scl => matches!(value, 3 | 8 | 9 | 10),
        }
    }

    /// Marked as fill or defective.
    #[inline(always)]
    pub fn is_unusable(self, value: u16) -> bool {
        if self == Self::Scl { value <= 1 } else { value & 1 != 0 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    /// Measured, with no band number.
    #[default]
    Measured,
    Numbered(BandNumber),
    /// Not measured, and why.
    Other(&'static str, Option<CloudFlags>),
}

pub const QUALITY: &str = "quality layer";
pub const AUXILIARY: &str = "auxiliary layer";
pub const PREVIEW: &str = "preview or composite";
pub const CLASSES: &str = "class layer";

/// How layers' names end, in upper case. The first row that matches counts.
#[rustfmt::skip]
const LAYERS: [(&str, Role); 12] = [
    (r"GM_B\w+|MSK_\w+",                                                            Role::Other("mask layer", None)),
    (r"(?:(?:SR|ST|TOA|BT)_)?(B(?:AND[ _-]?)?\d{1,4}(?:A|_VCID_[12])?)",            Role::Measured),
    (r"QA_PIXEL",                                                                   Role::Other(QUALITY, Some(CloudFlags::QaPixel))),
    (r"BQA",                                                                        Role::Other(QUALITY, Some(CloudFlags::Bqa))),
    (r"SCL",                                                                        Role::Other(CLASSES, Some(CloudFlags::Scl))),
    (r"(?:SR_|ST_)?(?:(?:CLOUD|PIXEL|RADSAT)_)?Q[AC](?:\d+|_[A-Z0-9]+)?|QUALITY|QL_\w+|(?:DN_)?UDM2?|FLAGS?", Role::Other(QUALITY, None)),
    (r"C?F?MASKS?|(?:CLOUD|DATA|WATER|PIXEL)_?MASK|CLDPRB|SNWPRB|CLM|CLP",          Role::Other("mask layer", None)),
    (r"[SV][AZ]A|(?:SOLAR|SENSOR|SUN|VIEW)_?(?:ZENITH|AZIMUTH)\w*|ANGLES?",         Role::Other("angle layer", None)),
    (r"TCI|PVI|THUMB(?:NAIL|_SMALL|_LARGE)?|PREVIEW|BROWSE|QUICKLOOK|VISUAL|TRUE_?COLOU?R", Role::Other(PREVIEW, None)),
    (r"CLASS(?:ES|IFICATION)?",                                                     Role::Other(CLASSES, None)),
    (r"AOT|WVP|SR_(?:ATMOS_OPACITY|AEROSOL)|ST_(?:ATRAN|CDIST|[DTU]RAD|EMIS|EMSD)|AUX_\w+", Role::Other(AUXILIARY, None)),
    (r"LAT(?:ITUDE)?|LON(?:GITUDE)?|\w+_B(?:OU)?NDS",                               Role::Other(AUXILIARY, None)),
];

const SIDE_FILES: &str = "txt xml json geojson hdr aux ovr msk rrd tfw tifw wld pgw jgw j2w prj tab imd rpb rpc til met sta stx \
    enp gml kml kmz shp shx dbf cpg qml qgz qgs lyr csv tsv xls xlsx md md5 sha256 pdf htm html xsl xsd safe log ini yaml yml \
    db properties gtf doc docx ppt pptx odt ods rtf py ipynb r sh";
const RASTERS: &str = "tif tiff jp2 img dat bil bip bsq raw nc nc4 hdf h5 he5 vrt png jpg jpeg bmp";

fn is_among(extensions: &str, name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, own)| extensions.split_whitespace().any(|known| known.eq_ignore_ascii_case(own)))
}

pub fn is_side_file(file: &Address) -> bool {
    is_among(SIDE_FILES, file.file_name())
}

pub fn is_raster_name(name: &str) -> bool {
    is_among(RASTERS, name)
}

fn compiled(pattern: String) -> Regex {
    Regex::new(&pattern).expect("the tables hold valid patterns")
}

pub fn product(name: &str) -> Option<&'static Product> {
    static PATTERNS: LazyLock<Vec<Regex>> =
        LazyLock::new(|| PRODUCTS.iter().map(|row| compiled(format!("(?:^|_)(?:{})", row.names))).collect());
    let name = name.to_ascii_uppercase();
    PATTERNS.iter().zip(&PRODUCTS).find(|row| row.0.is_match(&name)).map(|row| row.1)
}

/// A name, split where its layer suffix starts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LayerName {
    pub scene: String,
    pub suffix: String,
    pub role: Role,
}

impl LayerName {
    pub fn parse(name: &str) -> Self {
        static PATTERNS: LazyLock<Vec<Regex>> =
            LazyLock::new(|| LAYERS.iter().map(|row| compiled(format!(r"^(?:{})(?:_\d+M)?$", row.0))).collect());
        let upper = name.to_ascii_uppercase();
        // No suffix has more than four words, or starts with a digit.
        let words = upper.rmatch_indices(['_', '-', '.', ' ']).map(|separator| separator.0 + 1).chain([0]).take(5);
        let mut starts: Vec<usize> =
            words.filter(|&start| upper[start..].starts_with(|c: char| c.is_ascii_uppercase())).collect();
        starts.reverse();
        for (pattern, &(_, role)) in PATTERNS.iter().zip(&LAYERS) {
            if let Some(&start) = starts.iter().find(|&&start| pattern.is_match(&upper[start..])) {
                let number =
                    pattern.captures(&upper[start..]).and_then(|found| BandNumber::parse(found.get(1)?.as_str()));
                return Self {
                    scene: upper[..start].into(),
                    suffix: name[start..].into(),
                    role: number.map_or(role, Role::Numbered),
                };
            }
        }
        Self { scene: upper, suffix: name.into(), role: Role::Measured }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reading(name: &str) -> String {
        match LayerName::parse(name).role {
            Role::Measured => "measured".into(),
            Role::Numbered(number) => number.to_string(),
            Role::Other(reason, _) => reason.into(),
        }
    }

    #[test]
    fn layers_are_known_by_how_their_names_end() {
        for (name, expected) in [
            ("LC08_L2SP_008059_20191201_20200825_02_T1_SR_B4", "B4"),
            ("LE07_L1TP_167055_20170316_20170411_01_T1_B6_VCID_2", "B6_VCID_2"),
            ("LE07_L1TP_167055_20170316_20170411_01_T1_GM_B6_VCID_2", "mask layer"),
            ("LT05_L2SP_010067_19860424_20200918_02_T2_SR_CLOUD_QA", QUALITY),
            ("LC09_L2SP_008059_20221201_20220825_02_T1_ST_EMSD", AUXILIARY),
            ("T11SPD_20240701T182919_B8A_20m", "B8A"),
            ("MSK_DETFOO_B08", "mask layer"),
            ("qa_site_band_03", "B3"),
            ("cloud_free_red", "measured"),
            ("nomask", "measured"),
            ("Iraqa", "measured"),
        ] {
            assert_eq!(reading(name), expected, "{name}");
        }
    }

    #[test]
    fn layers_of_one_product_share_a_scene() {
        let scenes = ["X_T1_SR_B1", "X_T1_ST_B10", "x_t1_QA_PIXEL", "X_T1_SR_QA_AEROSOL"]
            .map(|name| LayerName::parse(name).scene);
        assert_eq!(scenes, ["X_T1_"; 4]);
    }
}
