//! The values of the options that settle how a table is read, and how they are spelt.

use std::fmt;
use std::str::FromStr;

/// What separates the cells of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delimiter(u8);

impl Delimiter {
    /// `,`
    pub const COMMA: Self = Self(b',');
    /// `;`
    pub const SEMICOLON: Self = Self(b';');
    /// One tab.
    pub const TAB: Self = Self(b'\t');
    /// `|`
    pub const BAR: Self = Self(b'|');
    /// Any run of spaces and tabs.
    pub const SPACES: Self = Self(b' ');

    pub(super) fn byte(self) -> u8 {
        self.0
    }

    /// Whether a cell ends at this byte, if it lies outside quotes.
    pub(super) fn ends_cell(self, byte: u8) -> bool {
        byte == self.0 || byte == b'\n' || byte == b'\r' || (self == Self::SPACES && byte == b'\t')
    }
}

impl FromStr for Delimiter {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_bytes() {
            b"comma" => Ok(Self::COMMA),
            b"semicolon" => Ok(Self::SEMICOLON),
            b"tab" | b"\t" | b"\\t" => Ok(Self::TAB),
            b"space" | b"spaces" | b" " => Ok(Self::SPACES),
            &[mark] if mark.is_ascii_punctuation() && !b"\".+-".contains(&mark) => Ok(Self(mark)),
            _ => Err("expected tab, space, or one punctuation mark such as , or ;"),
        }
    }
}

impl fmt::Display for Delimiter {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::COMMA => formatter.write_str("commas"),
            Self::SEMICOLON => formatter.write_str("semicolons"),
            Self::TAB => formatter.write_str("tabs"),
            Self::SPACES => formatter.write_str("spaces"),
            Self(mark) => write!(formatter, "{:?}", char::from(mark)),
        }
    }
}

/// The mark before a number's fraction. The other one then groups thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// `1,200.5`
    Point,
    /// `1.200,5`
    Comma,
}

impl FromStr for Decimal {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "point" | "dot" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err("expected point or comma"),
        }
    }
}

/// Where a table names its columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeaderLine {
    /// Nowhere: the first row of numbers is an observation.
    None,
    /// On this line, counted from 1. In a transposed table, in this column.
    Number(usize),
}

impl FromStr for HeaderLine {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("none") {
            return Ok(Self::None);
        }
        match text.trim().parse() {
            Ok(line @ 1..) => Ok(Self::Number(line)),
            _ => Err("expected a line number from 1 up, or none"),
        }
    }
}
