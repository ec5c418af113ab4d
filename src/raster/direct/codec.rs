//! From a TIFF block's bytes to its samples, with every check that the codec allows.

use crate::buffer::Buffer;
use crate::kernel;
use crate::number::SampleType;

#[derive(Clone, Copy, PartialEq)]
pub enum Codec {
    None,
    Deflate,
    Lzw,
    Zstd,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Predictor {
    None,
    Differences,
    FloatDifferences,
}

#[derive(Clone, Copy)]
pub struct Encoding {
    pub codec: Codec,
    pub predictor: Predictor,
    pub sample_type: SampleType,
    /// Bands interleaved in a block.
    pub channels: usize,
    pub swapped: bool,
}

/// One worker's decompressors and buffers.
#[derive(Default)]
pub struct Decoder {
    pub packed: Buffer,
    pub decoded: Buffer,
    pub codecs: Codecs,
}

#[derive(Default)]
pub struct Codecs {
    inflater: Option<libdeflater::Decompressor>,
    zstd: Option<zstd::bulk::Decompressor<'static>>,
    row: Vec<u8>,
}

impl Encoding {
    /// The bytes that the buffer given to [`Self::decode`] needs beyond a full block's.
    pub fn slack(&self) -> usize {
        if self.codec == Codec::Lzw { kernel::LZW_SLACK } else { 0 }
    }

    /// Decodes a compressed block that is `width` pixels wide and has at least `rows` rows.
    pub fn decode<'a>(
        &self,
        packed: &[u8],
        into: &'a mut [u8],
        width: usize,
        rows: usize,
        codecs: &mut Codecs,
    ) -> Result<&'a mut [u8], String> {
        let decoded = match self.codec {
            Codec::Lzw => kernel::decode_lzw(packed, into).ok_or("its LZW stream holds an impossible code")?,
            Codec::Zstd => {
                let length = codecs.zstd.get_or_insert_default().decompress_to_buffer(packed, into);
                &mut into[..length.map_err(|cause| format!("its ZSTD stream is invalid: {cause}"))?]
            }
            _ => {
                // This verifies the stream's checksum, which GDAL does not always reach.
                let length = codecs.inflater.get_or_insert_default().zlib_decompress(packed, into);
                &mut into[..length.map_err(|_| "its deflate stream is invalid or fails its checksum")?]
            }
        };
        let (size, found) = (self.sample_type.size(), decoded.len());
        let row_bytes = width * self.channels * size;
        let short = || format!("it holds {found} bytes in place of {}", rows * row_bytes);
        let decoded = decoded.get_mut(..rows * row_bytes).ok_or_else(short)?;
        for row in decoded.chunks_exact_mut(row_bytes) {
            if self.predictor == Predictor::FloatDifferences {
                kernel::undo_float_differences(row, size, self.channels, &mut codecs.row);
            } else if self.swapped {
                kernel::swap_bytes(row, size);
            }
            if self.predictor == Predictor::Differences {
                kernel::undo_differences(row, size, self.channels);
            }
        }
        Ok(decoded)
    }
}
