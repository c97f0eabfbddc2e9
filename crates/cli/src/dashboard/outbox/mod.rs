//! Checks the alerts, and delivers what the database has queued. The database hands each delivery
//! to one server at a time, and says when to try again.

mod letters;
mod webhook;
pub mod weekly;

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::Value;
use tokio::time::sleep;

use super::mail::Email;
use super::{App, until_done};
use crate::database;
pub use webhook::Options;

const BETWEEN_CHECKS: Duration = Duration::from_secs(30);
/// It asks instead of listening, because LISTEN does not pass a transaction pooler.
const BETWEEN_CLAIMS: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
struct Delivery {
    id: i64,
    site: String,
    channel: String,
    target: String,
    kind: String,
    payload: Value,
    attempt: u32,
}

pub fn start(app: &App) {
    tokio::spawn(check_alerts(app.clone()));
    tokio::spawn(deliver_all(app.clone()));
    if app.mailer.is_some() {
        tokio::spawn(weekly::run(app.clone()));
    }
}

async fn check_alerts(app: App) {
    loop {
        let check = || app.store.run("SELECT footfall.check_alerts()", &[]);
        until_done("cannot check the alerts", check).await;
        sleep(BETWEEN_CHECKS).await;
    }
}

async fn deliver_all(app: App) {
    loop {
        let due = until_done("cannot read the outbox", || claim(&app)).await;
        if due.is_empty() {
            sleep(BETWEEN_CLAIMS).await;
        }
        // All at once, so that the slowest ends well within the lease.
        join_all(due.iter().map(|delivery| deliver(&app, delivery))).await;
    }
}

async fn claim(app: &App) -> Result<Vec<Delivery>> {
    // Mail waits for a server that can send it.
    let channels = if app.mailer.is_some() { "{email,webhook}" } else { "{webhook}" };
    let sql = "SELECT * FROM footfall.claim_deliveries(channels => $1::text[])";
    let claimed = app.store.list(sql, &[&channels]).await?;
    Ok(serde_json::from_str(&claimed)?)
}

async fn deliver(app: &App, delivery: &Delivery) {
    let Delivery { id, channel, attempt, .. } = delivery;
    // The other end's words can hold a NUL, which Postgres would refuse.
    let sent = send(app, delivery).await;
    let error = sent.err().map(|error| letters::one_line(&database::describe(&error)));
    if let Some(error) = &error {
        eprintln!("footfall: attempt {attempt} at {channel} {id} failed: {error}");
    }
    let (sql, id) = ("SELECT footfall.finish_delivery($1::bigint, $2)", id.to_string());
    let finish = || async { app.store.run(sql, &[&id, &error]).await };
    until_done("cannot mark a delivery", finish).await;
}

async fn send(app: &App, delivery: &Delivery) -> Result<()> {
    if delivery.channel == "webhook" {
        return webhook::post(&app.webhooks, delivery).await;
    }
    let to = Email::parse(&delivery.target).map_err(|refusal| anyhow!(refusal.1))?;
    let (subject, text) = letters::write(delivery, &app.origin)?;
    app.mailer.as_ref().context("no mail server is set")?.send(&to, &subject, text).await
}
