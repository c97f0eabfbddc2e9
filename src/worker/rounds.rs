//! What the worker does, round after round.

use std::time::{Duration, Instant};

use footfall_core::{
    pace::{BUSY_PAUSE, Pace},
    site::SiteId,
    store::Shelf,
};
use pgrx::{bgworkers::BackgroundWorker, prelude::*};

use super::{TRUSTED_FOR, lock, transaction::attempt, vacuum::Vacuum};
use crate::{
    inbox::{INBOX, Pending},
    pg::{Snapshot, lock::Lock, table::Table},
    store,
    upkeep::Upkeep,
};

const IDLE_AFTER: Duration = Duration::from_secs(1);
const AFTER_ERROR: Duration = Duration::from_secs(3);

#[derive(PartialEq, Eq)]
enum Round {
    Folded(u64),
    /// Nothing to fold yet, but a transaction may be about to commit some.
    Waiting,
    Idle,
    /// The extension or the database is going.
    Over,
}

#[derive(Default)]
struct Worker {
    /// Sites whose data gave an error. They must not hold up the others.
    broken: Vec<SiteId>,
    /// The calls folded since past days were last tidied.
    untidy: u64,
    /// Tidying sets the pace for alerts too.
    has_tidied: bool,
    vacuum: Vacuum,
    pace: Pace,
}

pub fn run() {
    let mut worker = Worker::default();
    // A connection that only looks at the lock holds it for a moment.
    while (0..3).any(|_| lock().try_take(pg_sys::ExclusiveLock) || !pause(Duration::from_millis(5)))
    {
        if !worker.work_until_idle() {
            return;
        }
        lock().release(pg_sys::ExclusiveLock);
        pause(TRUSTED_FOR + BUSY_PAUSE);
        if matches!(attempt(|| Ok(worker.look())), Some(Round::Idle | Round::Over) | None) {
            return;
        }
    }
}

/// Whether the server is still up.
fn pause(length: Duration) -> bool {
    if BackgroundWorker::sighup_received() {
        // SAFETY: called outside a transaction.
        unsafe { pg_sys::ProcessConfigFile(pg_sys::GucContext::PGC_SIGHUP) };
    }
    let is_up = BackgroundWorker::wait_latch(Some(length));
    pgrx::check_for_interrupts!();
    is_up
}

/// How long this process has had a core.
fn time_on_core() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: only fills in `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// In a transaction of its own, so that folding never waits for it.
fn check_alerts() -> Result<(), String> {
    if !Table::find(c"alerts").is_some_and(Table::try_lock)
        || !Snapshot::with_next(|snapshot| Table::reading(c"alerts").any(snapshot, |_| true))
    {
        return Ok(());
    }
    Spi::run("SELECT footfall.check_alerts()").map_err(|error| error.to_string())
}

impl Worker {
    /// Whether it is worth looking once more.
    fn work_until_idle(&mut self) -> bool {
        let mut busy_at = Instant::now();
        loop {
            let (started, on_core, broken) = (Instant::now(), time_on_core(), self.broken.len());
            let is_leaving = busy_at.elapsed() >= IDLE_AFTER;
            let round = match attempt(|| self.round(is_leaving)) {
                Some(Round::Over) => return false,
                Some(round) => round,
                None if self.broken.len() > broken => continue,
                None => {
                    // Holding the lock meanwhile keeps a lasting fault from filling the log.
                    pause(AFTER_ERROR);
                    return false;
                }
            };
            if std::mem::take(&mut self.has_tidied) {
                attempt(check_alerts);
            }
            let (took, on_core) = (started.elapsed(), time_on_core().saturating_sub(on_core));
            let calls = if let Round::Folded(calls) = round { calls } else { 0 };
            self.vacuum.after_round(calls, round == Round::Idle && is_leaving);
            match round {
                Round::Idle if is_leaving => return true,
                Round::Idle => {}
                _ => busy_at = Instant::now(),
            }
            if !pause(self.pace.rest_after(took, on_core, calls)) {
                return false;
            }
        }
    }

    /// What a round would come to, with `Folded(0)` for one that has work.
    fn look(&self) -> Round {
        let shelves = Shelf::ALL.map(|shelf| store::names(shelf).0);
        let names = [INBOX, c"upkeep", c"sites", c"sensors", c"goals", c"experiments"]
            .into_iter()
            .chain(shelves);
        let Some(tables) = names.map(Table::find).collect::<Option<Vec<_>>>() else {
            return Round::Over;
        };
        if Lock::of_database().is_held_against(pg_sys::RowExclusiveLock) {
            return Round::Over;
        }
        // Asked first, so that a transaction which ends now is seen one way or the other.
        let has_writers = Lock::of_table(tables[0]).is_held_against(pg_sys::ShareLock);
        // Taking every lock at once, or none, keeps DROP EXTENSION out of a deadlock.
        if !tables.into_iter().all(Table::try_lock) {
            return Round::Waiting;
        }
        if !Snapshot::with_next(|snapshot| Table::reading(c"sites").any(snapshot, |_| true))
            && !has_writers
        {
            return Round::Idle;
        }
        let has_work =
            Snapshot::with_next(|snapshot| Pending::has_other_than(&self.broken, snapshot));
        match (has_work, has_writers) {
            (true, _) => Round::Folded(0),
            (false, true) => Round::Waiting,
            (false, false) => Round::Idle,
        }
    }

    fn round(&mut self, is_leaving: bool) -> Result<Round, String> {
        const DUE: &str = "SELECT NOT EXISTS (SELECT FROM footfall_store.upkeep
                           WHERE tidied_at > clock_timestamp() - interval '1 minute')";
        let is_due =
            || Spi::connect(|spi| spi.select(DUE, None, &[])?.first().get_one()) == Ok(Some(true));
        let round = self.look();
        let tidies = match round {
            Round::Over | Round::Waiting => return Ok(round),
            Round::Idle if !is_leaving => return Ok(round),
            Round::Idle => self.untidy >= 10_000 || is_due(),
            Round::Folded(_) => is_due(),
        };
        if round == Round::Idle && !tidies {
            return Ok(round);
        }
        let folded = Upkeep::run(|upkeep| {
            let calls = upkeep.fold(None, &self.broken)?;
            if tidies { upkeep.tidy(&self.broken).map(|()| calls) } else { Ok(calls) }
        });
        let calls = folded.map_err(|(site, error)| {
            self.broken.push(site.id);
            format!("site \"{}\": {error}", site.name)
        })?;
        self.has_tidied = tidies;
        self.untidy = if tidies { 0 } else { self.untidy + calls };
        Ok(if calls == 0 && round == Round::Idle { round } else { Round::Folded(calls) })
    }
}
