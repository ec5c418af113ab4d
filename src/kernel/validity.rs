//! Masks of one byte per pixel, 1 for valid and 0 for not.

use super::vectorised;
use crate::chunk::Plane;
use crate::number::{Number, SampleType, with_type};

/// The values that mark a band's pixel as missing, besides NaN and infinity.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Invalid([Option<f64>; 6]);

impl Invalid {
    /// `None` marks nothing, so `Invalid::of([no_data, Some(0.0)])` works whether or not there is a no-data value.
    pub fn of(values: impl IntoIterator<Item = Option<f64>>) -> Self {
        let mut invalid = Self::default();
        for value in values.into_iter().flatten() {
            invalid.insert(value);
        }
        invalid
    }

    /// False if there is no room for another value.
    pub fn insert(&mut self, value: f64) -> bool {
        let place = self.0.iter_mut().find(|place| place.is_none() || **place == Some(value));
        place.map(|place| *place = Some(value)).is_some()
    }

    pub fn contains(self, value: f64) -> bool {
        self.0.contains(&Some(value))
    }

    /// Whether no sample of this kind can be one of these values.
    pub fn is_out_of_reach(self, sample_type: SampleType) -> bool {
        self.0.iter().all(|&value| with_type!(sample_type, T => interval::<T>(value).is_none()))
    }
}

pub fn all_finite(plane: Plane) -> bool {
    // The magnitude's bits order floats as their values do, with infinity and NaN on top.
    macro_rules! below_infinity {
        ($float:ty, $bits:ty) => {
            vectorised!({ plane.samples::<$bits>().iter().fold(0, |most, bits| (bits << 1).max(most)) })
                < <$float>::INFINITY.to_bits() << 1
        };
    }
    match plane.sample_type {
        SampleType::F32 => below_infinity!(f32, u32),
        SampleType::F64 => below_infinity!(f64, u64),
        _ => true,
    }
}

/// The samples that stand for `value`; none if the type cannot hold it.
fn interval<T: Number>(value: Option<f64>) -> Option<(T, T)> {
    let value = value.filter(|value| value.is_finite())?;
    if !T::TYPE.is_float() {
        return Some(T::from_f64(value)).filter(|sample| sample.to_f64() == value).map(|sample| (sample, sample));
    }
    // The largest float is often written to a header with only six digits.
    let huge = (value.abs() / f64::from(f32::MAX) - 1.0).abs() < 1e-4;
    let slack = if huge { value.abs() * 1e-4 } else { 0.0 };
    Some((T::from_f64(value - slack), T::from_f64(value + slack)))
}

/// Sets `valid` from a band's own samples.
pub fn mark_valid(plane: Plane, invalid: Invalid, valid: &mut [u8]) {
    fn run<T: Number>(samples: &[T], invalid: Invalid, valid: &mut [u8]) {
        let mut intervals = invalid.0.into_iter().filter_map(interval::<T>);
        let nothing = (T::from_f64(1.0), T::from_f64(0.0));
        let is_in = |sample: T, (low, high): (T, T)| (sample >= low) & (sample <= high);
        // Few bands have more than two such values, so those share one pass.
        let first = intervals.next().unwrap_or(nothing);
        let second = intervals.next().unwrap_or(nothing);
        vectorised!({
            for (out, &sample) in valid.iter_mut().zip(samples) {
                *out = u8::from(!is_in(sample, first) & !is_in(sample, second) & sample.is_finite());
            }
            for further in intervals {
                for (out, &sample) in valid.iter_mut().zip(samples) {
                    *out &= u8::from(!is_in(sample, further));
                }
            }
        })
    }
    with_type!(plane.sample_type, T => run::<T>(plane.samples(), invalid, valid))
}

/// 1 where some plane holds a finite sample other than its own value.
pub fn differs_from<'a>(planes: impl Iterator<Item = (Plane<'a>, f64)>, pixels: usize) -> Vec<u8> {
    let (mut differs, mut own) = (vec![0; pixels], vec![0; pixels]);
    for (plane, value) in planes {
        mark_valid(plane, Invalid::of([Some(value)]), &mut own);
        or(&mut differs, &own);
        if !differs.contains(&0) {
            break;
        }
    }
    differs
}

pub fn and(mask: &mut [u8], other: &[u8]) {
    vectorised!({ mask.iter_mut().zip(other).for_each(|(a, b)| *a &= b) })
}

pub fn or(mask: &mut [u8], other: &[u8]) {
    vectorised!({ mask.iter_mut().zip(other).for_each(|(a, b)| *a |= b) })
}

pub fn count(mask: &[u8]) -> usize {
    let (runs, rest) = mask.as_chunks::<128>();
    vectorised!({
        let mut total = 0;
        for run in runs {
            total += usize::from(run.iter().fold(0u8, |sum, &valid| sum.wrapping_add(valid)));
        }
        total + rest.iter().map(|&valid| usize::from(valid)).sum::<usize>()
    })
}
