//! Dates as days since 1970-01-01, in UTC.

use jiff::Timestamp;
use jiff::tz::Offset;

const DAY_SECONDS: i64 = 86_400;

/// Reads `YYYY-MM-DD`. `None` if there is no such day.
pub(crate) fn parse(text: &str) -> Option<i32> {
    format!("{text}T00:00:00Z").parse().ok().filter(|_| text.len() == 10).map(of)
}

pub(crate) fn of(time: Timestamp) -> i32 {
    time.as_second().div_euclid(DAY_SECONDS) as i32
}

pub(crate) fn noon(days: i32) -> Timestamp {
    Timestamp::from_second(i64::from(days) * DAY_SECONDS + DAY_SECONDS / 2).unwrap_or(Timestamp::MAX)
}

pub(crate) fn show(days: i32) -> String {
    Offset::UTC.to_datetime(noon(days)).date().to_string()
}
