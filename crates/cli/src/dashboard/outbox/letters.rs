//! The subject and the text of each kind of mail.

use std::fmt::Write;

use anyhow::Result;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::Delivery;

#[derive(Deserialize)]
struct Week {
    first_day: String,
    last_day: String,
    totals: Vec<(String, i64, Option<i64>)>,
    lists: Vec<(String, Option<Vec<Row>>)>,
}

/// A value and its visitors.
type Row = (String, i64);

/// Keeps a visitor's text from starting a line of its own.
pub fn one_line(text: &str) -> String {
    text.replace(|char: char| char.is_control() || matches!(char, '\u{2028}' | '\u{2029}'), " ")
}

pub fn write(
    Delivery { site, kind, payload, .. }: &Delivery,
    origin: &str,
) -> Result<(String, String)> {
    const IN_A_PATH: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-');
    let home = format!("{origin}/sites/{}", utf8_percent_encode(site, IN_A_PATH));
    let (subject, text) = if kind == "weekly" {
        (format!("Last week on {site}"), week(site, &Week::deserialize(payload)?, &home)?)
    } else {
        let text = payload["text"].as_str().map_or_else(|| payload.to_string(), one_line);
        let subject = match payload["alert"].as_str() {
            Some(alert) => format!("{alert}: {kind} on {site}"),
            None => format!("{kind} on {site}"),
        };
        (subject, format!("{text}\n\n{home}/alerts\n"))
    };
    Ok((one_line(&subject), text))
}

fn week(site: &str, week: &Week, home: &str) -> Result<String> {
    let Week { first_day, last_day, .. } = week;
    let mut text = format!("{site}, {first_day} to {last_day}\n\n");
    for (title, now, before) in &week.totals {
        write!(text, "{title}: {now}")?;
        if let Some(before) = before.filter(|&before| before > 0) {
            let change = (*now as f64 / before as f64 - 1.0) * 100.0;
            write!(text, " ({change:+.0}% on the week before)")?;
        }
        text.push('\n');
    }
    for (title, rows) in &week.lists {
        let Some(rows) = rows else { continue };
        writeln!(text, "\n{title}, by visitors")?;
        for (value, visitors) in rows {
            writeln!(text, "{visitors:>8}  {}", one_line(value))?;
        }
    }
    writeln!(text, "\nThe reports: {home}?from={first_day}&to={last_day}")?;
    writeln!(text, "Stop this mail: {home}/alerts")?;
    Ok(text)
}
