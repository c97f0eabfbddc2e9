//! What the view `status` cannot learn in SQL.

use pgrx::prelude::*;

use crate::{record, worker};

#[pg_extern(sql = false)]
fn worker_running() -> bool {
    worker::is_running()
}

/// Asks for a worker, and says whether one runs or is about to.
#[pg_extern(sql = false)]
fn wake_worker() -> bool {
    worker::start()
}

#[pg_extern(sql = false)]
fn geo_description() -> Option<String> {
    record::with_core(|core| core.classifier.geo_status())?.ok()
}

#[pg_extern(sql = false)]
fn geo_error() -> Option<String> {
    record::with_core(|core| core.classifier.geo_status())?.err()
}
