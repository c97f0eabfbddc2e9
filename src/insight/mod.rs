//! The functions for goals, journeys, visitors with ids, experiments, measures and alerts.

mod alerts;
mod experiments;
mod goals;
mod measures;
mod visitors;

use std::rc::Rc;

use footfall_core::{
    archive::Archive, fold::Scope, hit::RawHit, notes::RawNotes, report::Window, time::Days,
};

pub use alerts::forget_episodes;

use crate::{
    access::readable,
    pg::call::Call,
    read,
    record::{Recorder, for_known_site},
};

/// Reads the site, which is the first argument, with the unfolded hits of `days`.
fn archive(call: &Call, days: Days) -> Rc<Archive> {
    read::archive(readable(&call.word(0)), |_| Ok(Scope::reading(days)))
}

/// Reads the arguments `top` and `skip`.
fn window(call: &Call, top: usize) -> Window {
    let skip = call.integer(top + 1).unwrap_or(0).into();
    Window { top: call.integer(top).map(i64::from), skip, search: None }
}

fn dimension(call: &Call, index: usize) -> Option<String> {
    call.text(index).filter(|name| !name.is_empty()).map(String::from)
}

/// Records for the site that is the first argument, at the time that is argument `at`.
fn record(call: &Call, raw: &RawHit, notes: &RawNotes, at: usize) -> &'static str {
    let outcome = Recorder::run(|recorder| {
        recorder.record(&call.word(0), call.instant(at), |core, to| core.notes(to, raw, notes))
    });
    for_known_site(outcome, call)
}
