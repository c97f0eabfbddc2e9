//! The views of the bucket counter.

use super::{Rows, Value, rows_of, unknown_column};
use crate::{
    Result,
    archive::Archive,
    buckets::{self, Count},
    time::Days,
};

fn count_column(count: Count, name: &str) -> Result<Value> {
    match name {
        "visitors" => Ok(count.visitors.into()),
        "estimated_visitors" => Ok(count.estimate().into()),
        _ => Err(unknown_column(name)),
    }
}

pub fn table(archive: &Archive) -> Result<Rows> {
    Ok(rows_of(buckets::table(&*archive.store)?, |(bucket, seen, visitors), name| match name {
        "hash" => Ok(Value::Integer((*bucket).into())),
        "last_seen" => Ok(Value::Instant(*seen)),
        "visitors" => Ok((*visitors).into()),
        _ => Err(unknown_column(name)),
    }))
}

pub fn daily(archive: &Archive, days: Days) -> Result<Rows> {
    Ok(rows_of(buckets::daily(&*archive.store, days)?, |(day, count), name| match name {
        "day" => Ok(Value::Day(*day)),
        _ => count_column(*count, name),
    }))
}

pub fn total(archive: &Archive) -> Result<Rows> {
    let (count, first_call) = buckets::total(&*archive.store)?;
    let since = first_call.into_iter().chain(archive.site.visitors_reset_at).min();
    Ok(rows_of(since, move |since, name| match name {
        "since" => Ok(Value::Instant(*since)),
        _ => count_column(count, name),
    }))
}
