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
    /// Whether the file's byte order differs from this machine's.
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

impl Codecs {
    /// Decodes a zlib stream to its end, and so verifies its checksum.
    pub fn inflate<'a>(&mut self, packed: &[u8], into: &'a mut [u8]) -> Result<&'a mut [u8], String> {
        let length = self.inflater.get_or_insert_default().zlib_decompress(packed, into);
        Ok(&mut into[..length.map_err(|_| "its deflate stream is invalid or fails its checksum")?])
    }

    fn decode_zstd<'a>(&mut self, packed: &[u8], into: &'a mut [u8]) -> Result<&'a mut [u8], String> {
        let length = self.zstd.get_or_insert_default().decompress_to_buffer(packed, into);
        Ok(&mut into[..length.map_err(|cause| format!("its ZSTD stream is invalid: {cause}"))?])
    }
}

impl Encoding {
    pub fn row_bytes(&self, width: usize) -> usize {
        width * self.channels * self.sample_type.size()
    }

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
            Codec::Zstd => codecs.decode_zstd(packed, into)?,
            Codec::Deflate => codecs.inflate(packed, into)?,
            Codec::None => unreachable!("uncompressed blocks are read as they are"),
        };
        let row_bytes = self.row_bytes(width);
        if decoded.len() < rows * row_bytes {
            return Err(format!("it holds {} bytes in place of {}", decoded.len(), rows * row_bytes));
        }
        let decoded = &mut decoded[..rows * row_bytes];
        for row in decoded.chunks_exact_mut(row_bytes) {
            self.undo_predictor(row, &mut codecs.row);
        }
        Ok(decoded)
    }

    /// Also brings the row into this machine's byte order.
    fn undo_predictor(&self, row: &mut [u8], spare: &mut Vec<u8>) {
        let size = self.sample_type.size();
        if self.predictor == Predictor::FloatDifferences {
            kernel::undo_float_differences(row, size, self.channels, spare);
            return;
        }
        if self.swapped {
            kernel::swap_bytes(row, size);
        }
        if self.predictor == Predictor::Differences {
            kernel::undo_differences(row, size, self.channels);
        }
    }
}
