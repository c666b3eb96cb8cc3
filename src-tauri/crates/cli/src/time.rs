//! Times as people type and read them.

use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo, Timestamp, civil};

/// Reads `90s`, `10m`, `1h30m` or `2d`.
pub fn duration(text: &str) -> Result<Duration, String> {
    let read = || {
        let span: Span = text.trim().to_lowercase().parse().ok()?;
        let signed = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
        Duration::try_from(signed).ok().filter(|duration| !duration.is_zero())
    };
    read().ok_or_else(|| "expected a length of time with its unit, such as 30s, 10m, 1h or 2d".into())
}

/// Reads a length of time before now, a time in RFC 3339, or a date or time in UTC.
pub fn moment(text: &str) -> Result<Timestamp, String> {
    let before_now = || {
        Some(
            Timestamp::now()
                .checked_sub(duration(text).ok()?)
                .unwrap_or(Timestamp::MIN),
        )
    };
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok();
    let moment = before_now().or_else(|| text.parse().ok()).or_else(in_utc);
    moment.ok_or_else(|| "expected a length of time such as 1h or 2d, or a time such as 2026-01-31T09:00:00Z".into())
}

/// How long ago a time in RFC 3339 was.
pub fn ago(time: &str) -> String {
    let minutes = time
        .parse()
        .map_or(0, |time| Timestamp::now().duration_since(time).as_mins());
    match minutes {
        ..1 => "just now".into(),
        1..120 => format!("{minutes} min ago"),
        120..2880 => format!("{} hours ago", minutes / 60),
        _ => format!("{} days ago", minutes / 1440),
    }
}
