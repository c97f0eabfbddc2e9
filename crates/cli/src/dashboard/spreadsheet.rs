//! A query's rows as a CSV download, streamed so that its length costs no memory.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;
use axum::body::Body;
use axum::http::header;
use axum::response::IntoResponse;
use footfall_formats::export::write_cell;
use futures_util::{StreamExt, TryStreamExt, stream};
use indexmap::IndexMap;
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio_postgres::types::Type;

use super::error::Answer;
use super::store::{Params, Store};

/// A slow reader holds a connection to the database, so downloads may not take them all.
static DOWNLOADS: Semaphore = Semaphore::const_new(2);

/// Without it, Excel reads UTF-8 as the system's old code page.
const BYTE_ORDER_MARK: &str = "\u{feff}";

type Record = IndexMap<String, Value>;

pub async fn download(
    store: &Store,
    sql: &str,
    params: Params<'_>,
    title: &str,
    wanted: impl Fn(&str) -> bool + Send + 'static,
) -> Answer {
    let name = title.replace(|char: char| !char.is_ascii_alphanumeric() && char != '.', "-");
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}.csv\"")),
    ];
    Ok((headers, body(store, sql, params, wanted).await?).into_response())
}

async fn body(
    store: &Store,
    sql: &str,
    params: Params<'_>,
    wanted: impl Fn(&str) -> bool + Send + 'static,
) -> Result<Body> {
    let turn = DOWNLOADS.acquire().await?;
    // A row of NULLs names the columns even where the query finds nothing.
    let nulls = format!("SELECT shape.* FROM (SELECT) one LEFT JOIN ({sql}) shape ON false");
    let columns: Record = serde_json::from_str(&store.object(&nulls, params).await?)?;
    let names: Vec<Value> =
        columns.into_keys().filter(|name| wanted(name)).map(Value::from).collect();
    let mut heading = BYTE_ORDER_MARK.as_bytes().to_vec();
    write_line(&mut heading, names.iter())?;

    let client = store.pool.get().await?;
    let typed = params.iter().map(|&param| (param, Type::TEXT)).collect::<Vec<_>>();
    let sql = format!("SELECT to_json(found)::text FROM ({sql}) found");
    let rows = client.query_typed_raw(&sql, typed).await?;
    let mut chunks = Box::pin(rows.ready_chunks(1000).map(move |rows| {
        let _held = (&turn, &client);
        let mut lines = Vec::new();
        for row in rows {
            let record: Record = serde_json::from_str(row?.get(0))?;
            write_line(
                &mut lines,
                record.iter().filter(|(name, _)| wanted(name)).map(|cell| cell.1),
            )?;
        }
        anyhow::Ok(lines)
    }));
    // A faulty request fails at its first row, while the answer can still say so.
    let first = chunks.try_next().await?.unwrap_or_default();
    Ok(Body::from_stream(stream::iter([Ok(heading), Ok(first)]).chain(chunks)))
}

fn write_line<'a>(out: &mut Vec<u8>, values: impl Iterator<Item = &'a Value>) -> Result<()> {
    for (index, value) in values.enumerate() {
        if index > 0 {
            out.push(b',');
        }
        match value {
            Value::Number(number) => write!(out, "{number}")?,
            other => write_cell(out, &text(other))?,
        }
    }
    out.extend(b"\r\n");
    Ok(())
}

fn text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(" ").into(),
        other => other.to_string().into(),
    }
}
