//! Band numbers such as B7, B8A and B6_VCID_1.

use std::fmt;

/// Ordered as the sensors order them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BandNumber {
    pub major: usize,
    /// An index into `VARIANTS`.
    variant: usize,
}

const VARIANTS: [&str; 4] = ["", "A", "_VCID_1", "_VCID_2"];

impl BandNumber {
    /// Reads `7`, `B07`, `band 7` or `8a`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_ascii_uppercase();
        let text = text
            .strip_prefix("BAND")
            .or(text.strip_prefix('B'))
            .map_or(&*text, |rest| rest.trim_start_matches([' ', '_', '-']));
        let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        Some(Self { major: digits.parse().ok()?, variant: VARIANTS.iter().position(|&variant| variant == rest)? })
    }

    pub fn is_plain(self) -> bool {
        self.variant == 0
    }
}

impl fmt::Display for BandNumber {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "B{}{}", self.major, VARIANTS[self.variant])
    }
}
