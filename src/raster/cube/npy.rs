//! NumPy's `.npy` files: a header, and then the samples of one array.

use std::io::Read;
use std::sync::Arc;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};

use super::Variable;
use super::source::{ArraySource, FlatArray};
use crate::error::Result;
use crate::number::SampleType;
use crate::raster::Address;
use crate::raster::vsi::Bytes;

pub fn variable(address: &Address) -> Result<Variable> {
    let bytes = Bytes::new(address.clone());
    let length = bytes.length()?;
    let mut stream = bytes.stream(0..length).take(length);
    let header = NpyHeader::from_reader(&mut stream);
    let header = header.map_err(|cause| address.error(format!("its header is truncated or damaged ({cause})")))?;
    let offset = length - stream.limit();

    let unusable =
        || address.error(format!("it holds {}, and not integers or 32 or 64-bit floats", header.dtype().descr()));
    let DType::Plain(stored) = header.dtype() else { return Err(unusable()) };
    let sample_type = sample_type(&stored).ok_or_else(unusable)?;
    let sample_bytes = header.shape().iter().fold(sample_type.size() as u64, |bytes, &side| bytes.saturating_mul(side));
    bytes.require_length(offset.saturating_add(sample_bytes))?;

    let swapped = ![Endianness::of_machine(), Endianness::Irrelevant].contains(&stored.endianness());
    let source = ArraySource::Flat(FlatArray { bytes: Arc::new(bytes), offset, deflated: None, swapped });
    let shape = header.shape().iter().map(|&side| side as usize).collect();
    Ok(Variable {
        sample_type: Some(sample_type),
        is_column_major: header.order() == Order::Fortran,
        ..Variable::plain(address, "array".into(), shape, source)
    })
}

fn sample_type(stored: &TypeStr) -> Option<SampleType> {
    Some(match (stored.type_char(), stored.size_field()) {
        (TypeChar::Uint | TypeChar::Bool, 1) => SampleType::U8,
        (TypeChar::Uint, 2) => SampleType::U16,
        (TypeChar::Uint, 4) => SampleType::U32,
        (TypeChar::Uint, 8) => SampleType::U64,
        (TypeChar::Int, 1) => SampleType::I8,
        (TypeChar::Int, 2) => SampleType::I16,
        (TypeChar::Int, 4) => SampleType::I32,
        (TypeChar::Int, 8) => SampleType::I64,
        (TypeChar::Float, 4) => SampleType::F32,
        (TypeChar::Float, 8) => SampleType::F64,
        _ => return None,
    })
}
