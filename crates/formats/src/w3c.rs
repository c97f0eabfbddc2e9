//! The W3C extended log format, as IIS and CloudFront write it.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

use crate::Skip;
use crate::column::{Column, Names, Slot};
use crate::row::Row;

/// The fields that a `#Fields:` line has named.
#[derive(Debug, Clone)]
pub(crate) struct W3c(Vec<Option<Slot>>);

impl W3c {
    pub fn from_directive(line: &str, names: &Names) -> Option<Self> {
        let fields = line.strip_prefix("#Fields:")?;
        Some(Self(fields.split_whitespace().map(|name| names.find(name)).collect()))
    }

    pub fn read(&self, line: &str, row: &mut Row) -> Result<(), Skip> {
        // CloudFront separates with tabs and percent-encodes. IIS separates with spaces, and
        // writes those within a value as "+".
        let is_tabbed = line.contains('\t');
        let mut values = line.split(if is_tabbed { '\t' } else { ' ' });
        for slot in &self.0 {
            let value = values.next().ok_or_else(|| self.unfit())?;
            let Some(slot) = *slot else { continue };
            let value = match (slot.column, is_tabbed) {
                _ if value == "-" => Cow::Borrowed(""),
                (Column::UserAgent | Column::Forwarded, true) => {
                    percent_decode_str(&value.replace("%25", "%"))
                        .decode_utf8_lossy()
                        .into_owned()
                        .into()
                }
                // CloudFront encodes the "%" of what was already encoded.
                (Column::Path | Column::Query | Column::Referrer, true)
                    if value.contains("%25") =>
                {
                    value.replace("%25", "%").into()
                }
                (Column::UserAgent | Column::Forwarded, false) => value.replace('+', " ").into(),
                _ => value.into(),
            };
            match slot.column {
                // The format prescribes UTC.
                Column::At if value.contains(':') => {
                    row.set_with(slot, |text| text.extend([&value, "Z"]));
                }
                _ => row.set(slot, &value),
            }
        }
        if values.next().is_some() { Err(self.unfit()) } else { Ok(()) }
    }

    fn unfit(&self) -> Skip {
        Skip::bad(format!("it does not have the {} values that #Fields names", self.0.len()))
    }
}
