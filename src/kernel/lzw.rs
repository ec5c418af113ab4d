//! TIFF's LZW, decoded by copying from earlier output. Drone mosaics spend nearly all their time here.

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

/// Decodes up to `buffer.len() - LZW_SLACK` bytes, and returns them. `None` if the stream holds an impossible code.
pub fn decode_lzw<'a>(packed: &[u8], buffer: &'a mut [u8]) -> Option<&'a mut [u8]> {
    let end = PREFIX + buffer.len().checked_sub(LZW_SLACK)?;
    // Each string as where it starts in the buffer (high bits) and its length (low 16 bits).
    let mut strings = [0u64; CODES + 1];
    for byte in 0..256 {
        (buffer[byte], strings[byte]) = (byte as u8, (byte as u64) << 16 | 1);
    }
    let (mut bit, mut at, mut free) = (0, PREFIX, FIRST_FREE);
    'stream: while at < end {
        let width = (free.ilog2() as usize + 1).min(12);
        // The width holds until the table reaches the next power of two. A full table takes no more strings.
        let entries = free..(1 << width).max(free + 1);
        for next in entries {
            let word = match packed.get(bit / 8..).and_then(<[u8]>::first_chunk) {
                Some(bytes) => u32::from_be_bytes(*bytes),
                None if bit + width <= 8 * packed.len() => last_word(&packed[bit / 8..]),
                None => break 'stream,
            };
            let code = (word << (bit % 8) >> (32 - width)) as usize % CODES;
            bit += width;
            let (from, length) = ((strings[code] >> 16) as usize, strings[code] as u16 as usize);
            if length.wrapping_sub(1) < WIDE && code + 1 < next {
                // SAFETY: `from < at < end`, as a code below `next` names a literal or earlier output,
                // and the buffer runs on for more than `WIDE` bytes past `end`.
                unsafe { std::ptr::copy(buffer.as_ptr().add(from), buffer.as_mut_ptr().add(at), WIDE) };
            } else if code == CLEAR {
                free = FIRST_FREE;
                continue 'stream;
            } else if code == END {
                break 'stream;
            } else if code < next {
                // The newest string ends with the first byte of what follows it, which is written just here.
                buffer.copy_within(from..from + length - 1, at);
                buffer[at + length - 1] = buffer[from + length - 1];
            } else {
                return None;
            }
            strings[next.min(CODES)] = (at as u64) << 16 | (length as u64 + 1);
            at += length;
            if at >= end {
                break 'stream;
            }
        }
        free = 1 << width;
    }
    Some(&mut buffer[PREFIX..at.min(end)])
}

#[cold]
fn last_word(bytes: &[u8]) -> u32 {
    let mut word = [0; 4];
    word[..bytes.len()].copy_from_slice(bytes);
    u32::from_be_bytes(word)
}
