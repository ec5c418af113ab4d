//! A GeoTIFF's coordinate system as it is stored. Copying that to the outputs is exact, and spares a lookup in
//! PROJ's database that takes longer than all the arithmetic on a small scene.

use super::tags::{Directory, Tag};
use super::vsi::Bytes;

const DIRECTORY: u16 = 34735;
const PARAMETERS: [u16; 2] = [34736, 34737];

const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const GEOGRAPHIC_CODE: u16 = 2048;
const PROJECTED_CODE: u16 = 3072;
const LINEAR_UNITS: u16 = 3076;
const METRE: u16 = 9001;
const USER_DEFINED: u16 = 32767;

/// The key directory, then its parameters.
#[derive(Clone, PartialEq)]
pub struct GeoKeys(pub Vec<Tag>);

impl GeoKeys {
    pub fn read(directory: &Directory, file: &Bytes) -> Option<Self> {
        let mut keys = directory.tag(DIRECTORY, file)?;
        let mut shorts = Some(keys.shorts()).filter(|shorts| shorts.len() >= 4)?;
        // GDAL's transforms always refer to a pixel's corner, whatever the file's did.
        shorts
            .as_chunks_mut::<4>()
            .0
            .iter_mut()
            .filter(|[key, ..]| *key == RASTER_TYPE)
            .for_each(|key| *key = [RASTER_TYPE, 0, 1, 1]);
        keys.bytes = bytemuck::cast_slice(&shorts).into();
        let parameters = PARAMETERS.into_iter().filter(|&id| directory.has(id)).map(|id| directory.tag(id, file));
        [Some(keys)].into_iter().chain(parameters).collect::<Option<_>>().map(Self)
    }

    fn key(&self, id: u16) -> Option<u16> {
        self.0[0].shorts().as_chunks::<4>().0[1..]
            .iter()
            .find(|[key, place, ..]| *key == id && *place == 0)
            .map(|key: &[u16; 4]| key[3])
    }

    /// The EPSG code, and whether the unit is the metre and not the degree, where the keys say so plainly.
    pub fn plain_code(&self) -> Option<(u16, bool)> {
        match self.key(MODEL_TYPE)? {
            1 if self.key(LINEAR_UNITS) == Some(METRE) => {
                Some((self.key(PROJECTED_CODE).filter(|&code| code < USER_DEFINED)?, true))
            }
            2 if self.key(GEOGRAPHIC_CODE) == Some(4326) => Some((4326, false)),
            _ => None,
        }
    }
}
