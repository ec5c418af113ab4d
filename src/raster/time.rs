//! Times as files give them, written in ISO 8601.

use std::sync::LazyLock;

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use regex_lite::Regex;

/// A time as it is written, in whatever calendar.
#[derive(Clone, Copy)]
struct Timestamp {
    year: i32,
    month: u32,
    day: u32,
    /// From the start of that day in UTC. A time zone can take it into another day.
    seconds: f64,
}

impl Timestamp {
    /// Reads forms such as `2020-06-01T18:00:05.25Z` and `1800-1-1 0:0:0 -6:00`.
    fn parse(text: &str) -> Option<Self> {
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
            let date = r"(\d{1,4})-(\d\d?)(?:-(\d\d?))?";
            let time = r"[T ]+(\d\d?)(?::(\d\d?))?(?::(\d\d?(?:\.\d*)?))?";
            let zone = r" ?([+-])(\d\d?):?(\d\d)?";
            Regex::new(&format!("^{date}(?:{time}(?:{zone})?)?")).expect("a valid pattern")
        });
        let text = text.trim();
        if text.is_empty() {
            return None;
        }
        let found = PATTERN.captures(text)?;
        let number = |group| found.get(group).and_then(|part| part.as_str().parse::<f64>().ok());
        let seconds_from = |group| 3600.0 * number(group).unwrap_or(0.0) + 60.0 * number(group + 1).unwrap_or(0.0);
        let zone =
            if found.get(7).is_some_and(|sign| sign.as_str() == "-") { -seconds_from(8) } else { seconds_from(8) };
        Some(Self {
            year: number(1)? as i32,
            month: number(2).filter(|month| (1.0..=12.0).contains(month))? as u32,
            day: number(3).unwrap_or(1.0) as u32,
            seconds: seconds_from(4) + number(6).unwrap_or(0.0) - zone,
        })
    }

    fn date(self) -> Option<NaiveDate> {
        NaiveDate::from_ymd_opt(self.year, self.month, self.day)
    }

    /// This many seconds later, in the Gregorian calendar.
    fn after(self, seconds: f64) -> Option<NaiveDateTime> {
        let later = TimeDelta::try_seconds((self.seconds + seconds).round() as i64)?;
        self.date()?.and_time(NaiveTime::MIN).checked_add_signed(later)
    }
}

fn written(date: (i64, usize, i64), time: NaiveTime) -> Option<String> {
    let (year, month, day) = date;
    let clock = if time == NaiveTime::MIN { String::new() } else { format!("T{time}Z") };
    (0..10_000).contains(&year).then(|| format!("{year:04}-{month:02}-{day:02}{clock}"))
}

fn written_gregorian(time: NaiveDateTime) -> Option<String> {
    written((time.year().into(), time.month() as usize, time.day().into()), time.time())
}

/// A date or a time in UTC, to the second.
pub fn iso_time(text: &str) -> Option<String> {
    written_gregorian(Timestamp::parse(text)?.after(0.0)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_brought_to_utc() {
        assert_eq!(iso_time("2023-7-1 23:30:00 -1:00").as_deref(), Some("2023-07-02T00:30:00Z"));
        assert_eq!(iso_time("2023-07-01T18:30:00+0000").as_deref(), Some("2023-07-01T18:30:00Z"));
        assert_eq!(iso_time("2023-07-01").as_deref(), Some("2023-07-01"));
        assert_eq!(iso_time("2023-13-01"), None);
    }
}
