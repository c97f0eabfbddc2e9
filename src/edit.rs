//! The calls that change what is folded: erasing, and importing totals.

use footfall_core::{
    Error, Result,
    archive::Archive,
    erase, imported,
    report::{Request, parse_json},
};
use pgrx::prelude::*;

use crate::{access::readable, error::OrRaise, insight, pg::call::Call, upkeep::Upkeep, worker};

/// Folds the site that is the call's first argument, and changes its parts.
pub fn edit(call: &Call, change: impl FnOnce(&mut Archive) -> Result<u64>) -> i64 {
    let changed = Upkeep::run(|upkeep| {
        let site = readable(&call.word(0));
        upkeep.fold(Some(site.id), &[]).map_err(|(_, error)| error)?;
        change(&mut upkeep.archive(site)?)
    });
    worker::wake();
    changed.or_raise() as i64
}

#[pg_extern(sql = false)]
fn erase(fcinfo: pg_sys::FunctionCallInfo) -> i64 {
    let call = Call(fcinfo);
    edit(&call, |archive| {
        let days = (call.day(1), call.day(2));
        if days.0.is_none() || days.1.is_none() {
            let hint = "For all time, give '-infinity' and 'infinity'.";
            return Err(Error::invalid("erase needs both first_day and last_day", hint));
        }
        let filters = parse_json(call.json(3).as_deref())?;
        let request = Request::new(archive.today(), days, filters, None)?;
        let erased = erase::erase(archive, &request)?;
        if erased > 0 {
            insight::forget_episodes(archive, request.days);
        }
        Ok(erased)
    })
}

#[pg_extern(sql = false)]
fn forget_visitor(fcinfo: pg_sys::FunctionCallInfo) -> i64 {
    let call = Call(fcinfo);
    edit(&call, |archive| erase::forget_visitor(archive, &call.word(1)))
}

#[pg_extern(sql = false)]
fn import_totals(fcinfo: pg_sys::FunctionCallInfo) -> i64 {
    let call = Call(fcinfo);
    edit(&call, |archive| imported::import_totals(archive, &call.json(1).unwrap_or_default()))
}
