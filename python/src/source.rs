//! What `pcimage._sources` hands over.

use std::path::PathBuf;

use numpy::PyReadonlyArray1;
use pcimage::{Array, Input, Number};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::job::exception;

#[derive(FromPyObject)]
pub enum Source<'py> {
    Paths { paths: Vec<PathBuf> },
    Matrix { matrix: PathBuf, n: Option<u64> },
    Samples(Samples<'py>),
}

#[derive(FromPyObject)]
pub struct Samples<'py> {
    /// The array's own memory.
    bytes: PyReadonlyArray1<'py, u8>,
    dtype: String,
    /// Bands, then rows and columns or only pixels.
    shape: Vec<usize>,
    interleaved: bool,
    mask: Option<PyReadonlyArray1<'py, u8>>,
    nodata: Option<f64>,
    names: Option<Vec<String>>,
    transform: Option<[f64; 6]>,
    wkt: String,
}

impl Samples<'_> {
    fn shaped<T: Number>(&self) -> PyResult<Array<'_>> {
        let values: &[T] = bytemuck::try_cast_slice(self.bytes.as_slice()?)
            .map_err(|_| PyValueError::new_err("the array is not aligned"))?;
        match self.shape[..] {
            [bands, height, width] => Array::image(values, bands, height, width),
            _ => Array::matrix(values, self.shape.first().copied().unwrap_or(0)),
        }
        .map_err(exception)
    }

    fn array(&self) -> PyResult<Array<'_>> {
        let mut array = match self.dtype.as_str() {
            "uint8" => self.shaped::<u8>(),
            "int8" => self.shaped::<i8>(),
            "uint16" => self.shaped::<u16>(),
            "int16" => self.shaped::<i16>(),
            "uint32" => self.shaped::<u32>(),
            "int32" => self.shaped::<i32>(),
            "uint64" => self.shaped::<u64>(),
            "int64" => self.shaped::<i64>(),
            "float32" => self.shaped::<f32>(),
            "float64" => self.shaped::<f64>(),
            other => Err(PyTypeError::new_err(format!("the array has to hold real numbers, not {other}"))),
        }?;
        if self.interleaved {
            array = array.interleaved();
        }
        if let Some(value) = self.nodata {
            array = array.with_no_data(value);
        }
        if let Some(mask) = &self.mask {
            array = array.masked(mask.as_slice()?).map_err(exception)?;
        }
        if let Some(names) = &self.names {
            array = array.named(names.clone()).map_err(exception)?;
        }
        self.transform
            .into_iter()
            .try_fold(array, |array, transform| array.georeferenced(transform, &self.wkt).map_err(exception))
    }
}

impl Source<'_> {
    pub fn input(&self) -> PyResult<Input<'_>> {
        Ok(match self {
            Self::Paths { paths } => Input::Paths(paths.clone()),
            Self::Matrix { matrix, n } => Input::Matrix { path: matrix.clone(), n: *n },
            Self::Samples(samples) => Input::Array(samples.array()?),
        })
    }
}

pub fn inputs<'a>(sources: &'a [Source]) -> PyResult<(Input<'a>, Option<Input<'a>>)> {
    match sources {
        [first] => Ok((first.input()?, None)),
        [first, second] => Ok((first.input()?, Some(second.input()?))),
        _ => Err(PyTypeError::new_err("expected one or two sources")),
    }
}
