//! A GeoTIFF's coordinate system as it is stored. Copying that to the outputs is exact, and spares a lookup in
//! PROJ's database that takes longer than all the arithmetic on a small scene.

use super::tags::{Tag, TiffDirectory};
use super::vsi::Bytes;

const DIRECTORY: u16 = 34735;
const PARAMETERS: [u16; 2] = [34736, 34737];

const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const GEOGRAPHIC_CODE: u16 = 2048;
const PROJECTED_CODE: u16 = 3072;
const LINEAR_UNITS: u16 = 3076;
const PROJECTED_MODEL: u16 = 1;
const GEOGRAPHIC_MODEL: u16 = 2;
const PIXEL_IS_AREA: u16 = 1;
const WGS_84: u16 = 4326;
const METRE: u16 = 9001;
const USER_DEFINED: u16 = 32767;

/// The key directory, then its parameters. The directory is in fours: a header, and then for each key its id, the tag
/// that holds its value (0 for none), a count and the value.
#[derive(Clone, PartialEq)]
pub struct GeoKeys(pub Vec<Tag>);

/// A coordinate system that needs no look-up.
pub struct PlainCode {
    pub epsg: u16,
    /// Otherwise it is in degrees.
    pub is_in_metres: bool,
}

impl GeoKeys {
    pub fn read(directory: &TiffDirectory, file: &Bytes) -> Option<Self> {
        let mut keys = directory.tag(DIRECTORY, file)?;
        let mut shorts = keys.shorts();
        let (_header, entries) = shorts.as_chunks_mut::<4>().0.split_first_mut()?;
        // GDAL's transforms always refer to a pixel's corner, whatever the file's did.
        for entry in entries.iter_mut().filter(|[id, ..]| *id == RASTER_TYPE) {
            *entry = [RASTER_TYPE, 0, 1, PIXEL_IS_AREA];
        }
        keys.bytes = bytemuck::cast_slice(&shorts).into();
        let mut tags = vec![keys];
        for id in PARAMETERS.into_iter().filter(|&id| directory.has(id)) {
            tags.push(directory.tag(id, file)?);
        }
        Some(Self(tags))
    }

    fn key(&self, wanted: u16) -> Option<u16> {
        let shorts = self.0[0].shorts();
        let mut entries = shorts.as_chunks::<4>().0.iter().skip(1);
        entries.find(|&&[id, tag, ..]| id == wanted && tag == 0).map(|&[.., value]| value)
    }

    pub fn is_projected(&self) -> bool {
        self.key(MODEL_TYPE) == Some(PROJECTED_MODEL)
    }

    pub fn plain_code(&self) -> Option<PlainCode> {
        match self.key(MODEL_TYPE)? {
            PROJECTED_MODEL if self.key(LINEAR_UNITS) == Some(METRE) => {
                let epsg = self.key(PROJECTED_CODE).filter(|&code| code < USER_DEFINED)?;
                Some(PlainCode { epsg, is_in_metres: true })
            }
            GEOGRAPHIC_MODEL if self.key(GEOGRAPHIC_CODE) == Some(WGS_84) => {
                Some(PlainCode { epsg: WGS_84, is_in_metres: false })
            }
            _ => None,
        }
    }
}
