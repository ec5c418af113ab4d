//! What one cell holds: numbers as people and spreadsheets write them.

use super::options::Decimal;
use super::quotes;
use crate::kernel::short_decimal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Number(f64),
    Missing,
    Text,
}

impl Cell {
    pub fn number(self) -> Option<f64> {
        if let Self::Number(value) = self { Some(value) } else { None }
    }
}

/// What a table's points and commas mean. A number that it leaves open to two readings is [`Cell::Text`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notation {
    Known(Decimal),
    /// Nothing has told. `1.200` is taken as programs write it, and `1,200` is open.
    ProbablyPoint,
    /// Nothing has told, and semicolons point to a country where `1.200` is open too.
    Unknown,
}

/// What one number shows of a table's decimal mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MarkEvidence {
    Proves(Decimal),
    /// It has this mark once, before three digits, where it could also group thousands.
    Open(Decimal),
}

/// The World Bank writes `..`, and Eurostat `:`.
const MISSING_WORDS: [&str; 22] = [
    "", "na", "n/a", "n.a.", "n.a", "#n/a", "#n/d", "#nv", "<na>", "nan", "null", "none", "-", "--", "\u{2013}",
    "\u{2014}", ".", "..", "...", "…", ":", "?",
];

/// What laboratories write for a value that was too small to measure.
const BELOW_DETECTION: [&str; 10] = ["nd", "n.d.", "bd", "b.d.", "bdl", "b.d.l.", "<lod", "<loq", "<dl", "trace"];

const UNIT_SIGNS: [char; 6] = ['$', '€', '£', '¥', '₹', '%'];

impl Notation {
    /// Reads a cell without its quotes.
    pub fn read(self, cell: &[u8]) -> Cell {
        let point_may_group = matches!(self, Self::Known(Decimal::Comma) | Self::Unknown) && cell.contains(&b'.');
        let plain = if point_may_group { None } else { fast_float2::parse::<f64, _>(cell).ok() };
        if let Some(value) = plain {
            return if value.is_finite() { Cell::Number(value) } else { Cell::Missing };
        }
        let Ok(text) = str::from_utf8(cell) else { return Cell::Text };
        if is_missing(text.trim()) {
            return Cell::Missing;
        }
        let decimal = match (self, mark_evidence(text)) {
            (Self::Known(decimal), _) | (_, Some(MarkEvidence::Proves(decimal))) => decimal,
            (Self::ProbablyPoint, Some(MarkEvidence::Open(Decimal::Point))) | (_, None) => Decimal::Point,
            (_, Some(MarkEvidence::Open(_))) => return Cell::Text,
        };
        match read_decorated(text, decimal) {
            Some(value) if value.is_finite() => Cell::Number(value),
            Some(_) => Cell::Missing,
            None => Cell::Text,
        }
    }

    /// Reads a cell as it is written, from the first `length` bytes of a longer text. The bytes after it let a plain
    /// number be read eight digits at a time.
    #[inline(always)]
    pub fn read_first(self, text: &[u8], length: usize) -> Cell {
        match short_decimal(text, length, self.safe_mark()) {
            Some(value) => Cell::Number(value),
            None => self.read_padded(text, length),
        }
    }

    /// The rest of [`Self::read_first`], kept out of the loop over plain numbers.
    #[inline(never)]
    fn read_padded(self, text: &[u8], length: usize) -> Cell {
        let inside = quotes::inside(&text[..length]);
        let padding = inside.as_ptr().addr() - text.as_ptr().addr();
        if padding > 0
            && let Some(value) = short_decimal(&text[padding..], inside.len(), self.safe_mark())
        {
            return Cell::Number(value);
        }
        self.read(inside)
    }

    /// The mark that is decimal wherever it stands alone.
    #[inline(always)]
    fn safe_mark(self) -> Option<u8> {
        match self {
            Self::Known(Decimal::Comma) => Some(b','),
            Self::Known(Decimal::Point) | Self::ProbablyPoint => Some(b'.'),
            Self::Unknown => None,
        }
    }
}

fn is_missing(cell: &str) -> bool {
    // Such as `#DIV/0!` and `#NAME?`, in any language.
    let is_spreadsheet_error = cell.starts_with('#') && cell.ends_with(['!', '?']) && !cell.contains(' ');
    is_spreadsheet_error || MISSING_WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Whether a cell is a number with either decimal mark.
pub fn is_number_somewhere(cell: &str) -> bool {
    let is_number = |decimal| read_decorated(cell, decimal).is_some();
    is_number(Decimal::Point) || is_number(Decimal::Comma)
}

/// Whether a cell stands for a number beyond what could be measured, as `<0.01` does.
pub fn is_detection_limit(cell: &str) -> bool {
    match cell.strip_prefix(['<', '>', '≤', '≥']) {
        Some(limit) if is_number_somewhere(limit.trim_start_matches('=')) => true,
        _ => BELOW_DETECTION.iter().any(|word| cell.eq_ignore_ascii_case(word)),
    }
}

/// `None` for text, and for a number without a point or a comma.
pub fn mark_evidence(cell: &str) -> Option<MarkEvidence> {
    let mark = cell.chars().find(|letter| matches!(letter, '.' | ','))?;
    match (read_decorated(cell, Decimal::Point), read_decorated(cell, Decimal::Comma)) {
        (Some(_), Some(_)) if mark == '.' => Some(MarkEvidence::Open(Decimal::Point)),
        (Some(_), Some(_)) => Some(MarkEvidence::Open(Decimal::Comma)),
        (Some(_), None) => Some(MarkEvidence::Proves(Decimal::Point)),
        (None, Some(_)) => Some(MarkEvidence::Proves(Decimal::Comma)),
        (None, None) => None,
    }
}

/// Half a unit of a number's last written digit, if it has a fraction.
pub fn rounding(cell: &str, notation: Notation) -> Option<f64> {
    let (digits, exponent) = cell.split_once(['e', 'E']).unwrap_or((cell, "0"));
    let (_, fraction) = match notation {
        Notation::Known(decimal) => digits.split_once(mark_of(decimal))?,
        _ => digits.rsplit_once(['.', ','])?,
    };
    let decimals = fraction.bytes().filter(u8::is_ascii_digit).count() as i32;
    Some(0.5 * 10f64.powi(exponent.parse::<i32>().unwrap_or(0).saturating_sub(decimals)))
}

fn mark_of(decimal: Decimal) -> char {
    match decimal {
        Decimal::Point => '.',
        Decimal::Comma => ',',
    }
}

/// A number that may have grouped thousands, a currency, a percent sign or an accountant's minus.
fn read_decorated(cell: &str, decimal: Decimal) -> Option<f64> {
    let (is_negative, digits) = undecorated(cell);
    if !digits.starts_with(|first: char| first.is_ascii_digit() || first == mark_of(decimal)) {
        return None;
    }
    let (whole, fraction) = digits.split_once(mark_of(decimal)).unwrap_or((digits, ""));
    let mut plain = ungrouped(whole)?;
    if !fraction.is_empty() {
        plain.push('.');
        plain.push_str(fraction);
    }
    let value: f64 = fast_float2::parse(&plain).ok()?;
    Some(if is_negative { -value } else { value })
}

/// The digits before the decimal mark, if any marks among them group thousands properly.
fn ungrouped(whole: &str) -> Option<String> {
    let is_group_mark = |letter: char| matches!(letter, '.' | ',' | '\'' | '\u{2019}') || letter.is_whitespace();
    if !whole.contains(is_group_mark) {
        return Some(whole.into());
    }
    let groups: Vec<&str> = whole.split(is_group_mark).collect();
    let [first, middle @ .., last] = &groups[..] else { return None };
    let middle_groups_have = |digits| middle.iter().all(|group| group.len() == digits);
    // Indian numbers group by twos above the thousands.
    let middle_fits = middle_groups_have(3) || (middle_groups_have(2) && whole.contains(','));
    let first_fits = (1..=3).contains(&first.len()) && !first.starts_with('0');
    let last_fits = last.len() == 3 && last.bytes().all(|byte| byte.is_ascii_digit());
    (first_fits && middle_fits && last_fits).then(|| groups.concat())
}

/// Whether a number is negative, and its digits and marks.
fn undecorated(cell: &str) -> (bool, &str) {
    let bare = |text| str::trim_matches(text, |letter: char| letter.is_whitespace() || UNIT_SIGNS.contains(&letter));
    let is_minus = |letter| matches!(letter, '-' | '\u{2212}' | '\u{2013}');
    // Spreadsheets mark a number that is stored as text with an apostrophe.
    let text = bare(cell.trim_start().trim_start_matches('\''));
    let bracketed = text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')'));
    match bracketed.or(text.strip_prefix(is_minus)).or(text.strip_suffix(is_minus)) {
        Some(digits) => (true, bare(digits)),
        None => (false, bare(text.strip_prefix('+').unwrap_or(text))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const POINT: Notation = Notation::Known(Decimal::Point);
    const COMMA: Notation = Notation::Known(Decimal::Comma);

    #[test]
    fn spellings() {
        for (notation, text, value) in [
            (POINT, " 1,234.5 ", 1234.5),
            (POINT, "($1,200)", -1200.0),
            (POINT, "\u{2212}3e2", -300.0),
            (POINT, "12,34,567", 1_234_567.0),
            (COMMA, "1.234,5 €", 1234.5),
            (COMMA, "1\u{a0}234", 1234.0),
            (COMMA, "-1,5E-01", -0.15),
            (Notation::Unknown, "12,5%", 12.5),
            (Notation::Unknown, "0.125", 0.125),
            (Notation::ProbablyPoint, "$1.200", 1.2),
        ] {
            assert_eq!(notation.read(text.as_bytes()), Cell::Number(value), "{text}");
        }
        for (notation, text) in [
            (POINT, "1,5"),
            (POINT, "--1"),
            (COMMA, "1.5"),
            (Notation::Unknown, "01.02.2024"),
            (Notation::Unknown, "1.200"),
            (Notation::ProbablyPoint, "1,200"),
        ] {
            assert_eq!(notation.read(text.as_bytes()), Cell::Text, "{text}");
        }
    }
}
