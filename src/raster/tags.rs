//! The tags of a TIFF's first image, for the few that GDAL hides or is slow to interpret.

use super::vsi::Bytes;

const SHORT: u16 = 3;

/// A tag's values, in this machine's byte order.
#[derive(Clone, PartialEq)]
pub struct Tag {
    pub id: u16,
    kind: u16,
    pub bytes: Vec<u8>,
}

fn value_size(kind: u16) -> usize {
    match kind {
        SHORT | 8 => 2,
        4 | 9 | 11 => 4,
        5 | 10 | 12 | 16 => 8,
        _ => 1,
    }
}

impl Tag {
    pub fn shorts(&self) -> Vec<u16> {
        if self.kind == SHORT { bytemuck::pod_collect_to_vec(&self.bytes) } else { Vec::new() }
    }
}

pub struct Directory {
    pub big_endian: bool,
    /// The bytes of an offset or a count: 4, or 8 in BigTIFF.
    word: usize,
    entries: Vec<Vec<u8>>,
}

fn read(file: &Bytes, offset: u64, length: u64) -> Option<Vec<u8>> {
    let mut bytes = vec![0; usize::try_from(length).ok().filter(|&length| length < 1 << 20)?];
    file.read(offset, &mut bytes).ok().map(|()| bytes)
}

impl Directory {
    pub fn read(file: &Bytes) -> Option<Self> {
        let header = read(file, 0, 16)?;
        let mut directory = Self { big_endian: header[0] == b'M', word: 4, entries: Vec::new() };
        directory.word = if directory.number(&header[2..4]) == 43 { 8 } else { 4 };
        let (word, counter) = (directory.word, directory.counter() as u64);
        let start = directory.number(&header[word..2 * word]);
        let length = directory.number(&read(file, start, counter)?).checked_mul(4 + 2 * word as u64)?;
        directory.entries = read(file, start + counter, length)?.chunks(4 + 2 * word).map(Vec::from).collect();
        Some(directory)
    }

    /// The bytes that hold the number of entries.
    fn counter(&self) -> usize {
        if self.word == 8 { 8 } else { 2 }
    }

    pub fn is_swapped(&self) -> bool {
        self.big_endian != cfg!(target_endian = "big")
    }

    fn number(&self, bytes: &[u8]) -> u64 {
        let shift_in = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        if self.big_endian { bytes.iter().fold(0, shift_in) } else { bytes.iter().rev().fold(0, shift_in) }
    }

    fn bytes(&self, number: u64, size: usize) -> Vec<u8> {
        if self.big_endian { number.to_be_bytes()[8 - size..].into() } else { number.to_le_bytes()[..size].into() }
    }

    fn swapped(&self, mut bytes: Vec<u8>, kind: u16) -> Vec<u8> {
        bytes.chunks_mut(value_size(kind)).filter(|_| self.is_swapped()).for_each(<[u8]>::reverse);
        bytes
    }

    pub fn has(&self, id: u16) -> bool {
        self.entries.iter().any(|entry| self.number(&entry[..2]) == u64::from(id))
    }

    pub fn tag(&self, id: u16, file: &Bytes) -> Option<Tag> {
        let entry = self.entries.iter().find(|entry| self.number(&entry[..2]) == u64::from(id))?;
        let (kind, (count, value)) = (self.number(&entry[2..4]) as u16, entry[4..].split_at(self.word));
        let length = self.number(count).checked_mul(value_size(kind) as u64)?;
        let bytes = if length <= self.word as u64 {
            value[..length as usize].into()
        } else {
            read(file, self.number(value), length)?
        };
        Some(Tag { id, kind, bytes: self.swapped(bytes, kind) })
    }

    /// The writes, as offsets and bytes, that give a file of this `length` some more tags:
    /// a new directory at its end, and the header's pointer to that.
    pub fn with_tags(&self, tags: &[Tag], length: u64) -> [(u64, Vec<u8>); 2] {
        let (start, word, mut tail) = (length.next_multiple_of(8), self.word, Vec::new());
        let mut entries = self.entries.clone();
        entries.retain(|entry| tags.iter().all(|tag| self.number(&entry[..2]) != u64::from(tag.id)));
        for tag in tags {
            let mut value = self.swapped(tag.bytes.clone(), tag.kind);
            if value.len() > word {
                let offset = self.bytes(start + tail.len() as u64, word);
                tail.extend(std::mem::replace(&mut value, offset));
                tail.resize(tail.len().next_multiple_of(8), 0);
            }
            value.resize(word, 0);
            let count = (tag.bytes.len() / value_size(tag.kind)) as u64;
            entries.push(
                [self.bytes(tag.id.into(), 2), self.bytes(tag.kind.into(), 2), self.bytes(count, word), value].concat(),
            );
        }
        entries.sort_by_key(|entry| self.number(&entry[..2]));
        let pointer = self.bytes(start + tail.len() as u64, word);
        tail.extend([self.bytes(entries.len() as u64, self.counter()), entries.concat(), vec![0; word]].concat());
        [(start, tail), (word as u64, pointer)]
    }
}
