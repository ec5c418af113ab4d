//! Numbers as people and spreadsheets write them.

/// The mark before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decimal {
    Point,
    Comma,
    /// Nothing has told yet. Either mark is the decimal one, if it stands alone.
    Either,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Number(f64),
    Missing,
    Text,
}

const MISSING: [&str; 12] = ["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-", "\u{2013}", ".", "?"];
const UNITS: [char; 6] = ['$', '€', '£', '¥', '₹', '%'];

impl Decimal {
    pub fn read(self, cell: &[u8]) -> Cell {
        let plain = (self != Self::Comma || !cell.contains(&b'.'))
            .then(|| fast_float2::parse::<f64, _>(cell.trim_ascii()).ok());
        match plain.flatten().or_else(|| self.read_decorated(cell)) {
            Some(value) if value.is_finite() => Cell::Number(value),
            Some(_) => Cell::Missing,
            None if MISSING.iter().any(|word| String::from_utf8_lossy(cell).trim().eq_ignore_ascii_case(word)) => {
                Cell::Missing
            }
            None => Cell::Text,
        }
    }

    /// With a decimal comma, grouped thousands, a currency, a percent sign or an accountant's minus.
    fn read_decorated(self, cell: &[u8]) -> Option<f64> {
        let (negative, digits) = undecorated(str::from_utf8(cell).ok()?);
        let mark = match self {
            Self::Point => '.',
            Self::Comma => ',',
            Self::Either => digits
                .chars()
                .rfind(|c| matches!(c, '.' | ','))
                .filter(|&mark| digits.matches(mark).count() == 1)
                .unwrap_or('\n'),
        };
        let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
        let is_group_mark = |c: char| matches!(c, '.' | ',' | '\'' | '\u{2019}') || c.is_whitespace();
        let mut plain = String::with_capacity(digits.len() + 1);
        if whole.contains(is_group_mark) {
            let groups: Vec<&str> = whole.split(is_group_mark).collect();
            // Indian numbers group by twos above the thousands.
            let middle_fits = |size| groups[1..groups.len() - 1].iter().all(|group| group.len() == size);
            let fits =
                (1..=3).contains(&groups[0].len()) && !whole.starts_with('0') && groups[groups.len() - 1].len() == 3;
            (fits && (middle_fits(3) || middle_fits(2) && whole.contains(','))).then_some(())?;
            plain.extend(groups);
        } else {
            plain.push_str(whole);
        }
        if !fraction.is_empty() {
            plain.push('.');
            plain.push_str(fraction);
        }
        let value: f64 = fast_float2::parse(&plain).ok().filter(|_| !plain.starts_with(['-', '+']))?;
        Some(if negative { -value } else { value })
    }

    /// What one number says of the file's decimal mark. `Err` is a lone mark before three digits, which could be either.
    pub fn evidence(cell: &str) -> Option<Result<Self, char>> {
        matches!(Self::Either.read(cell.as_bytes()), Cell::Number(_)).then_some(())?;
        let digits = undecorated(cell).1;
        let (at, mark) = digits.char_indices().rfind(|(_, c)| matches!(c, '.' | ','))?;
        let (own, other) = if mark == '.' { (Self::Point, Self::Comma) } else { (Self::Comma, Self::Point) };
        let could_group = digits.len() - at == 4
            && (1..=3).contains(&at)
            && !digits.starts_with('0')
            && digits[at + 1..].bytes().all(|c| c.is_ascii_digit());
        Some(if digits.matches(mark).count() > 1 {
            Ok(other)
        } else if could_group {
            Err(mark)
        } else {
            Ok(own)
        })
    }
}

/// Whether a number is negative, and its digits and marks.
fn undecorated(cell: &str) -> (bool, &str) {
    let bare = |text| str::trim_matches(text, |c: char| c.is_whitespace() || UNITS.contains(&c));
    let is_minus = |c| matches!(c, '-' | '\u{2212}' | '\u{2013}');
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

    #[test]
    fn spellings() {
        for (decimal, text, value) in [
            (Decimal::Point, " 1,234.5 ", 1234.5),
            (Decimal::Point, "($1,200)", -1200.0),
            (Decimal::Point, "\u{2212}3e2", -300.0),
            (Decimal::Point, "12,34,567", 1_234_567.0),
            (Decimal::Comma, "1.234,5 €", 1234.5),
            (Decimal::Comma, "1\u{a0}234", 1234.0),
            (Decimal::Comma, "-1,5E-01", -0.15),
            (Decimal::Either, "12,5%", 12.5),
        ] {
            assert_eq!(decimal.read(text.as_bytes()), Cell::Number(value), "{text}");
        }
        for (decimal, text) in
            [(Decimal::Point, "1,5"), (Decimal::Comma, "1.5"), (Decimal::Either, "01.02.2024"), (Decimal::Point, "--1")]
        {
            assert_eq!(decimal.read(text.as_bytes()), Cell::Text, "{text}");
        }
    }
}
