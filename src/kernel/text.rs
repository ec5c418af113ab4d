//! The two loops that a long table of plain numbers spends its time in.

use super::vectorised;

/// Where the text has a `delimiter` or a line break.
pub fn find_separators(text: &[u8], delimiter: u8) -> Vec<u32> {
    // Each run of 64 bytes is compared at once, into one bit per byte.
    let (runs, rest) = text.as_chunks::<64>();
    let mut last = [b'0'; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut places = Vec::new();
    vectorised!({
        for (index, run) in runs.iter().chain([&last]).enumerate() {
            let mut found = 0u64;
            for (bit, &byte) in run.iter().enumerate() {
                found |= u64::from((byte == delimiter) | (byte == b'\n') | (byte == b'\r')) << bit;
            }
            // A range of known length lets `extend` check the capacity once.
            places.extend((0..found.count_ones()).map(|_| {
                let lowest = found.trailing_zeros();
                found &= found.wrapping_sub(1);
                64 * index as u32 + lowest
            }));
        }
        places
    })
}

/// Multiplying by this repeats a byte through a word.
const EACH: u64 = 0x0101_0101_0101_0101;
const POWERS: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// How many of eight bytes are digits before any other.
#[inline(always)]
fn leading_digits(word: u64) -> usize {
    // A byte's top bit ends up set if it is above '9' (0x39 + 0x46 = 0x7F) or below '0' (0x30).
    let others = (word.wrapping_add(0x46 * EACH) | word.wrapping_sub(0x30 * EACH)) & (0x80 * EACH);
    others.trailing_zeros() as usize / 8
}

/// The value of the first `count` digits, summed in pairs, fours and eights.
#[inline(always)]
fn value_of(word: u64, count: usize) -> u64 {
    let digits = (word & (0x0F * EACH)).unbounded_shl(64 - 8 * count as u32);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// The number in the first `length` bytes, if it has at most seven digits before the decimal `mark` and eight after.
/// Both parts are exact in a double, so one division rounds it correctly. Without a mark, only whole numbers are read.
#[inline(always)]
pub fn short_decimal(text: &[u8], length: usize, mark: Option<u8>) -> Option<f64> {
    let text: &[u8; 24] = text.first_chunk()?;
    let word = |at: usize| u64::from_le_bytes(*text[at..].first_chunk().expect("24 bytes hold both words"));
    let sign = usize::from(text[0] == b'-');
    let whole = leading_digits(word(sign)).min(7);
    let end = sign + whole;
    let decimals = length.checked_sub(end)?.saturating_sub(1);
    let is_whole_number = length == end;
    if whole == 0 || !(is_whole_number || (Some(text[end]) == mark && decimals <= leading_digits(word(end + 1)))) {
        return None;
    }
    let digits = value_of(word(sign), whole) * POWERS[decimals] + value_of(word(end + 1), decimals);
    // Signed integers convert in one instruction, and setting the sign bit takes no branch.
    let magnitude = digits as i64 as f64 / POWERS[decimals] as i64 as f64;
    Some(f64::from_bits(magnitude.to_bits() | (sign as u64) << 63))
}
