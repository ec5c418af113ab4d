//! TIFF's LZW, decoded by copying from earlier output. Drone mosaics spend nearly all their time here.

use super::vectorised;

const CLEAR: usize = 256;
const END: usize = 257;
const FIRST_FREE: usize = 258;
const CODES: usize = 4096;
/// Short strings are copied as this many bytes at once.
const WIDE: usize = 16;
/// The one-byte strings lie before the output, so that they are copied like any other.
const PREFIX: usize = 320;

/// The bytes that [`decode_lzw`] needs in its buffer beyond the decoded length.
pub const LZW_SLACK: usize = PREFIX + CODES + WIDE;

/// Codes grow from 9 bits to this many.
const WIDEST_CODE: usize = 12;

/// A string as one word, so that the fast loop loads and stores it at once: where it starts in the buffer, and in the
/// low 16 bits its length.
#[derive(Clone, Copy)]
struct Span(u64);

impl Span {
    #[inline(always)]
    fn new(start: usize, length: usize) -> Self {
        Self((start as u64) << 16 | length as u64)
    }

    #[inline(always)]
    fn start(self) -> usize {
        (self.0 >> 16) as usize
    }

    #[inline(always)]
    fn length(self) -> usize {
        usize::from(self.0 as u16)
    }
}

/// The string of each code. The last entry takes what a full table has no room for.
type Strings = [Span; CODES + 1];

/// How far decoding has come.
#[derive(Clone, Copy)]
struct Progress {
    /// In the stream.
    bit: usize,
    /// In the buffer.
    at: usize,
    /// The code that the next string will get.
    next: usize,
}

/// Decodes up to `buffer.len() - LZW_SLACK` bytes, and returns them. `None` if the stream holds an impossible code.
pub fn decode_lzw<'a>(packed: &[u8], buffer: &'a mut [u8]) -> Option<&'a mut [u8]> {
    let end = PREFIX + buffer.len().checked_sub(LZW_SLACK)?;
    let mut strings: Strings = [Span(0); CODES + 1];
    for byte in 0..256 {
        buffer[byte] = byte as u8;
        strings[byte] = Span::new(byte, 1);
    }
    let decoded = vectorised!({
        let mut progress = Progress { bit: 0, at: PREFIX, next: FIRST_FREE };
        while progress.at < end {
            progress = match progress.next {
                ..512 => short_strings::<9>(packed, buffer, end, &mut strings, progress),
                512..1024 => short_strings::<10>(packed, buffer, end, &mut strings, progress),
                1024..2048 => short_strings::<11>(packed, buffer, end, &mut strings, progress),
                _ => short_strings::<12>(packed, buffer, end, &mut strings, progress),
            };
            // Then one code of any kind, with every check.
            let Progress { bit, at, next } = progress;
            let width = (next.ilog2() as usize + 1).min(WIDEST_CODE);
            if at >= end || bit + width > 8 * packed.len() {
                break;
            }
            // A code lies within three bytes.
            let word = (0..3).fold(0, |word, byte| word << 8 | usize::from(*packed.get(bit / 8 + byte).unwrap_or(&0)));
            let code = word >> (24 - bit % 8 - width) & ((1 << width) - 1);
            let from = strings[code].start();
            let length = strings[code].length();
            match code {
                CLEAR => progress = Progress { bit: bit + width, at, next: FIRST_FREE },
                END => break,
                _ if code >= next => return None,
                _ => {
                    // The newest string ends with the first byte of what follows it, which is written just here.
                    buffer.copy_within(from..from + length - 1, at);
                    buffer[at + length - 1] = buffer[from + length - 1];
                    strings[next] = Span::new(at, length + 1);
                    progress = Progress { bit: bit + width, at: at + length, next: CODES.min(next + 1) };
                }
            }
        }
        Some(progress.at.min(end))
    });
    Some(&mut buffer[PREFIX..decoded?])
}

/// Decodes short, finished strings for as long as codes are `WIDTH` bits and neither buffer can run out.
#[inline(always)]
fn short_strings<const WIDTH: usize>(
    packed: &[u8],
    buffer: &mut [u8],
    end: usize,
    strings: &mut Strings,
    progress: Progress,
) -> Progress {
    let Progress { mut bit, mut at, mut next } = progress;
    let readable = (8 * packed.len()).saturating_sub(bit + u32::BITS as usize) / WIDTH;
    let writable = (end - at) / WIDE;
    let last = (1 << WIDTH).min(next + readable.min(writable));
    let output = buffer.as_mut_ptr();
    while next < last {
        // SAFETY: `readable` counts the codes that start at least four bytes before the stream's end.
        let word = u32::from_be(unsafe { packed.as_ptr().add(bit / 8).cast::<u32>().read_unaligned() });
        let code = (word << (bit % 8) >> (32 - WIDTH)) as usize;
        let from = strings[code].start();
        let length = strings[code].length();
        if length.wrapping_sub(1) >= WIDE || code + 1 >= next {
            break;
        }
        // SAFETY: a code below `next` names a literal or earlier output, so `from < at`,
        // and `writable` counts the copies that fit between `at` and `end`.
        unsafe { std::ptr::copy(output.add(from), output.add(at), WIDE) };
        strings[next] = Span::new(at, length + 1);
        bit += WIDTH;
        at += length;
        next += 1;
    }
    Progress { bit, at, next }
}
