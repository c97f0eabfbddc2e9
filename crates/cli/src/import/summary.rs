//! What an import tells its user: progress and bad lines as it goes, and the tally at its end.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use footfall_formats::batch::Batch;
use footfall_formats::totals::Totals;

/// More bad lines than this in one file are only counted.
const NAMED_BAD_LINES: usize = 100;
/// Where progress goes to a file, and a line cannot be overwritten.
const LOG_INTERVAL: Duration = Duration::from_secs(10);
const RECORDED: &str = "recorded";
const ERASE_LINE: &str = "\r\x1b[K";

/// Bytes of the files, as they lie on disk.
#[derive(Default)]
pub struct Progress {
    pub size: AtomicU64,
    pub read: AtomicU64,
}

pub struct Summary {
    is_dry: bool,
    lines: BTreeMap<String, u64>,
    pub days_of_totals: usize,
    file: String,
    bad_in_file: usize,
    progress: Arc<Progress>,
    is_terminal: bool,
    /// When progress was last logged, and at how many lines.
    logged: (Instant, u64),
}

impl Summary {
    pub fn new(is_dry: bool) -> Self {
        Self {
            is_dry,
            lines: BTreeMap::new(),
            days_of_totals: 0,
            file: String::new(),
            bad_in_file: 0,
            progress: Arc::default(),
            is_terminal: io::stderr().is_terminal(),
            logged: (Instant::now(), 0),
        }
    }

    pub fn progress(&self) -> Arc<Progress> {
        self.progress.clone()
    }

    pub fn start_file(&mut self, name: String) {
        if name != self.file {
            (self.file, self.bad_in_file) = (name, 0);
        }
    }

    pub fn count(&mut self, outcome: &str, lines: u64) {
        if lines > 0 {
            *self.lines.entry(outcome.into()).or_default() += lines;
        }
    }

    pub fn count_skipped(&mut self, batch: &Batch) {
        batch.skipped.iter().for_each(|(reason, &lines)| self.count(reason, lines));
        self.count("bad_line", batch.bad.len() as u64);
        for (line, cause) in &batch.bad {
            self.bad_in_file += 1;
            if self.bad_in_file <= NAMED_BAD_LINES {
                eprintln!("{}{}: line {line}: {cause}", self.erase(), self.file);
            } else if self.bad_in_file == NAMED_BAD_LINES + 1 {
                eprintln!("{}{}: further bad lines are only counted", self.erase(), self.file);
            }
        }
    }

    pub fn has_recorded(&self) -> bool {
        self.lines.contains_key(RECORDED)
    }

    pub fn show_progress(&mut self) {
        let lines = self.lines.values().sum();
        let [size, read] =
            [&self.progress.size, &self.progress.read].map(|n| n.load(Ordering::Relaxed));
        let share = if read < size { format!("{}%, ", read * 100 / size) } else { String::new() };
        let recorded = self.lines.get(RECORDED).unwrap_or(&0);
        let stage = format!("{share}{lines} lines, {recorded} recorded");
        if !self.is_terminal && self.logged.0.elapsed() > LOG_INTERVAL && self.logged.1 != lines {
            self.logged = (Instant::now(), lines);
            eprintln!("{}: {stage}", self.file);
        }
        self.show_stage(&stage);
    }

    pub fn show_stage(&self, stage: &str) {
        if self.is_terminal {
            eprint!("{ERASE_LINE}{stage}");
        }
    }

    pub fn print(mut self) -> io::Result<()> {
        self.show_stage("");
        // In one write, so that a reader such as head cannot leave half way.
        let mut out = io::BufWriter::new(io::stdout());
        let recorded = self.lines.remove(RECORDED).unwrap_or(0);
        let totals = self.lines.remove(Totals::REASON);
        writeln!(out, "{RECORDED:<20}{recorded:>12}")?;
        if let Some(totals) = totals {
            writeln!(out, "{:<20}{totals:>12}", Totals::REASON)?;
            writeln!(out, "  {:<18}{:>12}", "days", self.days_of_totals)?;
        }
        writeln!(out, "{:<20}{:>12}", "skipped", self.lines.values().sum::<u64>())?;
        let mut reasons: Vec<_> = self.lines.iter().collect();
        reasons.sort_by_key(|&(_, lines)| std::cmp::Reverse(lines));
        for (reason, lines) in reasons {
            writeln!(out, "  {reason:<18}{lines:>12}")?;
        }
        if self.is_dry {
            writeln!(out, "This was a dry run: nothing was written.")?;
        }
        out.flush()
    }

    fn erase(&self) -> &'static str {
        if self.is_terminal { ERASE_LINE } else { "" }
    }
}
