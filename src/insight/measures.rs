//! Measures of page views: engagement and web vitals.

use std::ops::Range;

use footfall_core::{
    hit::RawHit,
    notes::RawNotes,
    report::insight::measured::{self, ENGAGEMENT, VITALS},
    time::Days,
    view::{Value, rows_of, unknown_column},
};
use pgrx::prelude::*;

use super::{archive, dimension, record, window};
use crate::{
    error::OrRaise,
    pg::{call::Call, datum::Answer},
    reports::open,
};

#[pg_extern(sql = false)]
fn record_measures(fcinfo: pg_sys::FunctionCallInfo) -> &'static str {
    let call = Call(fcinfo);
    let raw = RawHit {
        url: &call.word(1),
        ip: &call.word(3),
        user_agent: &call.word(4),
        visitor: &call.word(5),
        ..RawHit::default()
    };
    let measures = &call.json(2).unwrap_or("null".into());
    record(&call, &raw, &RawNotes { measures, ..RawNotes::default() }, 6)
}

fn report(call: &Call, kinds: Range<usize>) -> Answer {
    let ((archive, request), dimension) = (open(call, 1, None), dimension(call, 4));
    let rows =
        measured::measured(&archive, &request, (kinds, dimension.as_deref()), &window(call, 5));
    call.return_rows(rows_of(rows.or_raise(), |(value, row), name| {
        Ok(match (name, name.strip_prefix("avg_")) {
            ("value", _) => value.clone().into(),
            ("pageviews", _) => row.pageviews.into(),
            ("engaged_seconds", _) => row.of(name).map_or(0, |figures| figures.sum as u64).into(),
            (_, Some(kind)) => row.of(kind).map(|figures| figures.mean).into(),
            (vital, None) => row.of(vital).map(|figures| figures.p75).into(),
        })
    }))
}

#[pg_extern(sql = false)]
fn engagement(fcinfo: pg_sys::FunctionCallInfo) -> Answer {
    report(&Call(fcinfo), ENGAGEMENT)
}

#[pg_extern(sql = false)]
fn web_vitals(fcinfo: pg_sys::FunctionCallInfo) -> Answer {
    report(&Call(fcinfo), VITALS)
}

#[pg_extern(sql = false)]
fn measures_of(fcinfo: pg_sys::FunctionCallInfo) -> Answer {
    let call = Call(fcinfo);
    let views = measured::of_id(&archive(&call, Days::ALL), &call.word(1)).or_raise();
    call.return_rows(rows_of(views, |view, name| match name {
        "at" => Ok(Value::Instant(view.at)),
        "host" => Ok(view.host.clone().into()),
        "path" => Ok(view.path.clone().into()),
        "measures" => Ok(Value::Json(view.measures.clone())),
        _ => Err(unknown_column(name)),
    }))
}
