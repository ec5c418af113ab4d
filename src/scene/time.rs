//! Turning the dates in names and metadata into ISO 8601.

use chrono::{NaiveDate, NaiveTime};

use super::pattern::Pattern;

/// The first date among the words of a name, as in `NDVI_20150711T100008` or `2018-12-01 red`, with its time if any.
pub fn in_name(name: &str) -> Option<String> {
    static DATE: Pattern =
        Pattern::new(r"((?:19|20)\d\d)[-_]?([01]\d)[-_]?([0-3]\d)(?:T(\d\d):?(\d\d):?(\d\d))?(?:\D|$)");
    // Most names hold no year, and this is far quicker than the pattern.
    if !name.contains("19") && !name.contains("20") {
        return None;
    }
    let found = DATE.at_a_word(name)?;
    let number = |group: usize| found.get(group)?.as_str().parse::<u32>().ok();
    let date = NaiveDate::from_ymd_opt(number(1)? as i32, number(2)?, number(3)?)?;
    let time = || NaiveTime::from_hms_opt(number(4)?, number(5)?, number(6)?);
    Some(match time() {
        Some(time) => format!("{date}T{time}Z"),
        None => date.to_string(),
    })
}

/// The date of `2021320`, which is the 320th day of 2021.
pub fn of_year_and_day(digits: &str) -> Option<String> {
    let (year, day) = digits.split_at_checked(4)?;
    Some(NaiveDate::from_yo_opt(year.parse().ok()?, day.parse().ok()?)?.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_dates_are_read() {
        for (name, expected) in [
            ("NDVI_20150711T100008", Some("2015-07-11T10:00:08Z")),
            ("2023-06-25T23:46:21.024Z", Some("2023-06-25T23:46:21Z")),
            ("2018-12-01-00_00_red", Some("2018-12-01")),
            ("tile_20151301", None),
            ("order_2015071100", None),
        ] {
            assert_eq!(in_name(name).as_deref(), expected, "{name}");
        }
        assert_eq!(of_year_and_day("2020060").as_deref(), Some("2020-02-29"));
        assert_eq!(of_year_and_day("2021366"), None);
    }
}
