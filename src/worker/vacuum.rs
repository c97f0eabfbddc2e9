//! Vacuuming, far more often than autovacuum would: every reader scans the inbox, dead rows and all.

use std::{
    ffi::CString,
    time::{Duration, Instant},
};

use footfall_core::store::Shelf;
use pgrx::prelude::*;

use super::rounds::attempt;
use crate::store;

const INBOX_EVERY: Duration = Duration::from_millis(500);
const SHELVES_EVERY: Duration = Duration::from_secs(5);
const SHRINK_EVERY: Duration = Duration::from_secs(20);

pub struct Vacuum {
    inbox_at: Instant,
    shelves_at: Instant,
    shrunk_at: Instant,
    /// The calls folded since the inbox was last vacuumed.
    calls: u64,
}

impl Default for Vacuum {
    fn default() -> Self {
        let now = Instant::now();
        Self { inbox_at: now, shelves_at: now, shrunk_at: now, calls: 0 }
    }
}

impl Vacuum {
    pub fn after_round(&mut self, calls: u64, is_leaving: bool) {
        self.calls += calls;
        if !is_leaving && (self.calls == 0 || self.inbox_at.elapsed() < INBOX_EVERY) {
            return;
        }
        // Giving pages back takes a lock that can cancel queries on a standby, so
        // it is only for a table that has grown far beyond what passes through it.
        let may_shrink = is_leaving || self.shrunk_at.elapsed() >= SHRINK_EVERY;
        let usual_bytes = if is_leaving { 1 << 20 } else { (4 << 20) + 1000 * self.calls as i64 };
        let shrinks = may_shrink && size("inbox") > usual_bytes;
        vacuum("inbox", shrinks);
        if shrinks {
            self.shrunk_at = Instant::now();
        }
        (self.inbox_at, self.calls) = (Instant::now(), 0);
        if is_leaving || self.shelves_at.elapsed() >= SHELVES_EVERY {
            let shelves =
                Shelf::ALL.map(|shelf| store::names(shelf).0.to_str().unwrap_or_default());
            for table in shelves.into_iter().chain(["upkeep"]) {
                vacuum(table, is_leaving && size(table) > usual_bytes);
            }
            self.shelves_at = Instant::now();
        }
    }
}

fn size(table: &str) -> i64 {
    const SIZE: &str = "SELECT pg_table_size(to_regclass('footfall_store.' || $1))";
    let size = || Spi::connect(|spi| spi.select(SIZE, None, &[table.into()])?.first().get_one());
    attempt(|| size().map_err(|error| error.to_string())).flatten().unwrap_or(0)
}

fn vacuum(table: &str, shrinks: bool) {
    let statement = format!("VACUUM (SKIP_LOCKED, TRUNCATE {shrinks}) footfall_store.{table}");
    let (statement, table) =
        (CString::new(statement).unwrap_or_default(), CString::new(table).unwrap_or_default());
    // SAFETY: this is what a backend does for the statement. It commits as it goes, so
    // it needs memory that outlives a transaction, and looks for that in PortalContext.
    attempt(|| unsafe {
        if crate::pg::table::Table::find(&table).is_none() {
            return Ok(());
        }
        let mut memory = pgrx::PgMemoryContexts::TopMemoryContext
            .switch_to(|_| pgrx::PgMemoryContexts::new("footfall vacuum"));
        let parsed = memory.switch_to(|_| pg_sys::pg_parse_query(statement.as_ptr()));
        let parsed = (*(*parsed).elements).ptr_value.cast::<pg_sys::RawStmt>();
        pg_sys::PortalContext = memory.value();
        pg_sys::ExecVacuum(std::ptr::null_mut(), (*parsed).stmt.cast(), true);
        pg_sys::PortalContext = std::ptr::null_mut();
        Ok(())
    });
}
