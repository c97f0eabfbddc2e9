//! Writing hits and totals as CSV and JSON Lines, so that they import as they were.

use std::borrow::Cow;
use std::io::{self, Write};

use footfall_core::field::Field;

use crate::column::Column;
use crate::totals::METRICS;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Csv,
    JsonLines,
}

/// The columns of a hit.
pub fn hit_columns() -> Vec<Column> {
    let own = [Column::At, Column::Day, Column::Visitor, Column::Identified];
    own.into_iter().chain(Field::all().map(Column::of)).collect()
}

/// The columns of a total.
pub fn total_columns() -> Vec<Column> {
    [Column::Day, Column::Dimension, Column::Host, Column::Value]
        .into_iter()
        .chain(METRICS)
        .collect()
}

/// In CSV hits and totals share one table, and each leaves the other's columns empty.
pub struct Writer<W> {
    out: W,
    format: Format,
    header: Vec<Column>,
}

impl<W: Write> Writer<W> {
    pub fn new(mut out: W, format: Format, has_totals: bool) -> io::Result<Self> {
        let mut header = hit_columns();
        let extra = total_columns().into_iter().filter(|it| has_totals && !header.contains(it));
        header.extend(extra.collect::<Vec<_>>());
        if format == Format::Csv {
            writeln!(out, "{}", header.iter().map(|it| it.name()).collect::<Vec<_>>().join(","))?;
        }
        Ok(Self { out, format, header })
    }

    /// Takes each value as text: numbers, flags, props and sensors as JSON has them.
    pub fn write<'a>(
        &mut self,
        values: impl IntoIterator<Item = (Column, Option<&'a str>)>,
    ) -> io::Result<()> {
        let mut row = [None; Column::COUNT];
        for (column, value) in values {
            row[column as usize] = Some(value);
        }
        let mut separator = if self.format == Format::Csv { "" } else { "{" };
        for &column in &self.header {
            match (self.format, row[column as usize]) {
                (Format::Csv, value) => {
                    self.out.write_all(separator.as_bytes())?;
                    write_cell(&mut self.out, value.flatten().unwrap_or_default())?;
                }
                (Format::JsonLines, None) => continue,
                (Format::JsonLines, Some(value)) => {
                    write!(self.out, "{separator}\"{}\":", column.name())?;
                    match value {
                        Some(json) if is_json(column) => self.out.write_all(json.as_bytes())?,
                        _ => serde_json::to_writer(&mut self.out, &value)?,
                    }
                }
            }
            separator = ",";
        }
        self.out.write_all(if self.format == Format::Csv { b"\n" } else { b"}\n" })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.out.flush()
    }
}

fn is_json(column: Column) -> bool {
    matches!(column, Column::Identified | Column::Props | Column::Sensors)
        || METRICS.contains(&column)
}

/// A spreadsheet would run a cell that starts so. The apostrophe is here to keep it reversible.
fn needs_guard(text: &str) -> bool {
    text.trim_start().starts_with(['=', '+', '-', '@', '\''])
}

/// A cell that a spreadsheet takes as text.
pub fn guarded(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { format!("'{text}").into() } else { text.into() }
}

/// One cell of CSV: guarded, and quoted where it must be.
pub fn write_cell(out: &mut impl Write, text: &str) -> io::Result<()> {
    let text = guarded(text);
    // Where the list separator is a semicolon, a spreadsheet splits at that.
    if text.bytes().any(|byte| matches!(byte, b',' | b';' | b'"' | b'\t' | b'\r' | b'\n')) {
        write!(out, "\"{}\"", text.replace('"', "\"\""))
    } else {
        out.write_all(text.as_bytes())
    }
}

pub(crate) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}
