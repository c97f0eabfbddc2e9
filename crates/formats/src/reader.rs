//! Reading a file: lines, the format that they are in, and what each one gives.

use std::borrow::Cow;
use std::io::Read;

use chrono::NaiveDate;
use memchr::memchr2;

use crate::batch::Batch;
use crate::column::{Column, Names};
use crate::input::{self, Encoding};
use crate::json::Json;
use crate::row::Row;
use crate::table::Table;
use crate::template::{Standard, Template};
use crate::time::{Clock, DateOrder, Tz};
use crate::totals::Totals;
use crate::w3c::W3c;
use crate::{Error, HitMaker, Result, Skip};

const CHUNK: usize = 256 * 1024;
const LONGEST_LINE: usize = 1024 * 1024;
/// How many lines may stand above the first that shows the format.
const LONGEST_PREAMBLE: usize = 100;
/// A server writes its times one way, so this many lines of a log show how.
const LOG_SAMPLE: u64 = 2000;

/// What the user says about the files.
#[derive(Debug, Default, Clone)]
pub struct Settings {
    pub template: Option<Template>,
    pub names: Names,
    pub encoding: Option<&'static Encoding>,
    pub zone: Option<Tz>,
    pub order: Option<DateOrder>,
    pub days: Days,
}

/// The days to import, in the site's zone.
#[derive(Debug, Default, Clone, Copy)]
pub struct Days {
    pub first: Option<NaiveDate>,
    pub last: Option<NaiveDate>,
    pub zone: Tz,
}

impl Days {
    pub(crate) fn check(&self, day: impl Fn() -> NaiveDate) -> Result<(), Skip> {
        let outside = self.first.is_some_and(|first| day() < first)
            || self.last.is_some_and(|last| day() > last);
        if outside { Err(Skip::Ignored("other_day")) } else { Ok(()) }
    }
}

enum Format {
    /// With the numbers of the lines that were not understood.
    Unknown(Vec<u64>),
    Standard(Standard),
    Template(Template),
    W3c(W3c),
    Json(Json),
    Table(Box<Table>),
}

pub struct Reader<'a> {
    settings: &'a Settings,
    format: Format,
    maker: HitMaker,
    row: Row,
    pub totals: Totals,
    /// The start of a line whose end has not come.
    partial: Vec<u8>,
    after_return: bool,
    line: u64,
    /// Where the record began, which in CSV may be some lines back.
    record_line: u64,
    /// How many values the last line of a log had.
    values: usize,
    /// While checking: the first date of unclear order, which a later one may settle.
    unclear: Option<Option<Error>>,
}

impl<'a> Reader<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            format: settings.template.clone().map_or(Format::Unknown(Vec::new()), Format::Template),
            maker: HitMaker::new(Clock::new(settings.zone, settings.order), settings.days),
            row: Row::default(),
            totals: Totals::default(),
            partial: Vec::new(),
            after_return: false,
            line: 0,
            record_line: 0,
            values: 0,
            unclear: None,
        }
    }

    /// Looks for what would stop the import half way. Returns the order of day and month, if
    /// the file shows it.
    pub fn check(settings: &Settings, bytes: impl Read) -> Result<Option<DateOrder>> {
        let mut reader = Reader { unclear: Some(None), ..Reader::new(settings) };
        let (mut understood, mut first_bad) = (false, None);
        reader.read(bytes, |reader, batch| {
            understood |= !batch.prints.is_empty() || !batch.skipped.is_empty();
            first_bad = first_bad.take().or(batch.bad.into_iter().next());
            let is_clear = reader.unclear.as_ref().is_some_and(Option::is_none);
            !(reader.is_log() && understood && is_clear && reader.line >= LOG_SAMPLE)
        })?;
        let order = reader.maker.clock.order;
        match (reader.unclear.flatten(), first_bad) {
            (Some(error), _) if order.is_none() => Err(error),
            (None, Some((line, cause))) if !understood => {
                Err(Error::Format(format!("no line can be read; line {line}: {cause}")))
            }
            _ => Ok(order),
        }
    }

    /// Hands over a batch after each read, until `take` returns false or the bytes end.
    pub fn read(
        &mut self,
        bytes: impl Read,
        mut take: impl FnMut(&Self, Batch) -> bool,
    ) -> Result<()> {
        let mut text = input::text(bytes, self.settings.encoding)?;
        let mut chunk = vec![0; CHUNK];
        loop {
            let (length, mut batch) = (text.read(&mut chunk)?, Batch::default());
            if length == 0 {
                self.finish(&mut batch)?;
            }
            self.feed(&chunk[..length], &mut batch)?;
            if !take(self, batch) || length == 0 {
                return Ok(());
            }
        }
    }

    /// Whether a server wrote the file, as far as it has been read.
    pub fn is_log(&self) -> bool {
        match self.format {
            Format::Unknown(_) | Format::Table(_) => false,
            Format::Json(_) => self.row.has(Column::Status),
            _ => true,
        }
    }

    fn feed(&mut self, mut bytes: &[u8], batch: &mut Batch) -> Result<()> {
        loop {
            // A log that was truncated under its writer starts with a hole.
            while let ([0, rest @ ..], true) = (bytes, self.partial.is_empty()) {
                bytes = rest;
            }
            let Some(end) = memchr2(b'\n', b'\r', bytes) else { break };
            let (line, rest) = bytes.split_at(end + 1);
            if self.partial.is_empty() {
                self.take_line(line, true, batch)?;
            } else {
                let mut whole = std::mem::take(&mut self.partial);
                whole.extend_from_slice(line);
                self.take_line(&whole, true, batch)?;
            }
            bytes = rest;
        }
        if self.partial.len() <= LONGEST_LINE {
            self.partial.extend_from_slice(bytes);
        }
        Ok(())
    }

    fn finish(&mut self, batch: &mut Batch) -> Result<()> {
        let mut last = std::mem::take(&mut self.partial);
        if !last.is_empty() {
            last.push(b'\n');
            self.take_line(&last, false, batch)?;
        }
        match &self.format {
            Format::Unknown(lines) if !lines.is_empty() => Err(unknown_format()),
            Format::Table(table) if table.pending() > 0 => Err(self.unclosed_quote()),
            _ => Ok(()),
        }
    }

    fn take_line(&mut self, line: &[u8], is_whole: bool, batch: &mut Batch) -> Result<()> {
        self.line += u64::from(!(self.after_return && line == b"\n"));
        self.after_return = line.ends_with(b"\r");
        match &self.format {
            Format::Table(table) if table.pending() > LONGEST_LINE => {
                return Err(self.unclosed_quote());
            }
            Format::Table(table) if table.pending() > 0 => {}
            _ => self.record_line = self.line,
        }
        let text = match simdutf8::basic::from_utf8(line) {
            Ok(text) => Cow::Borrowed(text),
            // In a log these are a visitor's bytes. Elsewhere they show another encoding.
            Err(_) if self.is_log() || matches!(self.format, Format::Unknown(_)) => {
                String::from_utf8_lossy(line)
            }
            Err(_) => {
                let cause = "it is not UTF-8; give its encoding, as in --encoding windows-1252";
                return Err(Error::Line(self.line, cause.into()));
            }
        };
        if matches!(self.format, Format::Unknown(_)) && !self.detect(text.trim(), batch)? {
            return Ok(());
        }
        let outcome = match self.fill_row(&text, is_whole) {
            Ok(true) => self.take_row(batch),
            Ok(false) => Ok(()),
            Err(skip) => Err(skip),
        };
        match outcome {
            Ok(()) => {}
            Err(Skip::Ignored(reason)) => batch.skip(reason),
            Err(Skip::Bad(cause)) => batch.bad.push((self.record_line, cause)),
            Err(Skip::Ambiguous(cause)) => {
                let is_unclear = cause.contains("--date-order") && self.maker.clock.order.is_none();
                let error = Error::Line(self.record_line, cause);
                match &mut self.unclear {
                    Some(first) if is_unclear => _ = first.get_or_insert(error),
                    _ => return Err(error),
                }
            }
        }
        Ok(())
    }

    /// Takes the format from the line if it shows one. Returns whether the line is to be read.
    fn detect(&mut self, line: &str, batch: &mut Batch) -> Result<bool> {
        let Format::Unknown(above) = &mut self.format else { return Ok(true) };
        let names = &self.settings.names;
        let (standard, mut json) = (Standard::default(), Json::new(names));
        let format = if let Some(fields) = W3c::from_directive(line, names) {
            Format::W3c(fields)
        } else if json.read(line, &mut self.row).is_ok() {
            Format::Json(json)
        } else if standard.read(line, &mut self.row).is_ok() {
            Format::Standard(standard)
        } else if let Some(table) = Table::from_header(line, names) {
            // Lines above a header are a title, not bad lines.
            self.format = Format::Table(table.into());
            return Ok(false);
        } else {
            above.extend((!is_blank(line)).then_some(self.line));
            return if above.len() > LONGEST_PREAMBLE { Err(unknown_format()) } else { Ok(false) };
        };
        batch.bad.extend(above.iter().map(|&line| (line, "it is in no known format".into())));
        self.format = format;
        Ok(true)
    }

    /// Returns false for a line that holds no record.
    fn fill_row(&mut self, line: &str, is_whole: bool) -> Result<bool, Skip> {
        if line.len() > LONGEST_LINE {
            return Err(Skip::bad("it is longer than 1 MiB"));
        }
        let (row, trimmed) = (&mut self.row, line.trim_ascii());
        if is_blank(trimmed) && !matches!(self.format, Format::Table(_)) {
            // IIS names its fields anew whenever it restarts.
            if let Some(fields) = W3c::from_directive(trimmed, &self.settings.names) {
                self.format = Format::W3c(fields);
            }
            return Ok(false);
        }
        row.clear();
        match &mut self.format {
            Format::Unknown(_) => return Ok(false),
            Format::Table(table) => return table.read(line, row),
            Format::Json(json) => json.read(trimmed, row)?,
            Format::W3c(fields) => fields.read(trimmed, row)?,
            Format::Template(template) => _ = template.read(trimmed, row)?,
            Format::Standard(standard) => {
                let values = standard.read(trimmed, row)?;
                // Half of a combined line can be a whole common one.
                if values < std::mem::replace(&mut self.values, values) && !is_whole {
                    return Err(Skip::bad("it is cut short"));
                }
            }
        }
        Ok(true)
    }

    fn take_row(&mut self, batch: &mut Batch) -> Result<(), Skip> {
        self.row.clean();
        if self.totals.add_row(&self.row, &mut self.maker.clock, &self.settings.days)? {
            batch.skip(Totals::REASON);
            return Ok(());
        }
        self.maker.make(&mut self.row, batch)
    }

    fn unclosed_quote(&self) -> Error {
        Error::Line(self.record_line, "a quote opens here and is never closed".into())
    }
}

/// Empty, a comment, or a bracket of a JSON array.
fn is_blank(line: &str) -> bool {
    matches!(line, "" | "[" | "]") || line.starts_with('#')
}

fn unknown_format() -> Error {
    Error::Format(
        "its format is not known. A log of your own layout needs --log-format. CSV needs a header \
         that names a time and a URL, such as \"at,url\"; --column names others. JSON needs one \
         object a line"
            .into(),
    )
}
