//! The weekly summary: who has asked for it, and queueing it once the site's week is over.

use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::extract::State;
use axum::routing::get;

use crate::dashboard::access::{Account, OpenSite, READABLE};
use crate::dashboard::error::{Answer, json_text};
use crate::dashboard::{App, until_done};

const BETWEEN_LOOKS: Duration = Duration::from_secs(300);

pub fn routes() -> Router<App> {
    Router::new().route("/api/sites/{site}/weekly", get(show).put(subscribe).delete(unsubscribe))
}

async fn show(State(app): State<App>, site: OpenSite, account: Account) -> Answer {
    let sql = "
        SELECT count(*) > 0 AS subscribed FROM footfall_dashboard.subscriptions
        WHERE account = $1::uuid AND site_token = $2::uuid";
    json_text(app.store.object(sql, &[&account.id, &site.token]).await?)
}

async fn subscribe(State(app): State<App>, site: OpenSite, account: Account) -> Answer {
    let sql = "
        INSERT INTO footfall_dashboard.subscriptions VALUES ($1::uuid, $2::uuid)
        ON CONFLICT DO NOTHING";
    app.store.run(sql, &[&account.id, &site.token]).await?;
    // Last week's goes at once, which shows that the mail arrives.
    queue(&app, &account.id, &site.token).await?;
    show(State(app), site, account).await
}

async fn unsubscribe(State(app): State<App>, site: OpenSite, account: Account) -> Answer {
    let sql = "
        DELETE FROM footfall_dashboard.subscriptions
        WHERE account = $1::uuid AND site_token = $2::uuid";
    app.store.run(sql, &[&account.id, &site.token]).await?;
    show(State(app), site, account).await
}

/// The Monday of the last whole week. It changes at 06:00, which leaves time for late hits.
const LAST_WEEK: &str =
    "(date_trunc('week', now() AT TIME ZONE time_zone - interval '6 hours')::date - 7)";

pub async fn run(app: App) {
    loop {
        until_done("cannot queue a weekly summary", || queue_all(&app)).await;
        tokio::time::sleep(BETWEEN_LOOKS).await;
    }
}

async fn queue_all(app: &App) -> Result<()> {
    let sql = format!(
        "SELECT array_agg(account::text), array_agg(site_token::text)
         FROM footfall_dashboard.subscriptions JOIN footfall.sites ON token::uuid = site_token
         WHERE queued_week < {LAST_WEEK} HAVING count(*) > 0"
    );
    let Some(due) = app.store.run(&sql, &[]).await? else { return Ok(()) };
    let (accounts, sites): (Vec<String>, Vec<String>) = (due.get(0), due.get(1));
    // One site's fault holds up no other.
    let mut outcome = Ok(());
    for (account, site) in accounts.iter().zip(&sites) {
        outcome = outcome.and(queue(app, account, site).await);
    }
    outcome
}

/// Queues last week's summary, unless that is done or the account may no longer read the site.
async fn queue(app: &App, account: &str, site: &str) -> Result<()> {
    let top = |dimension: &str| {
        format!(
            "(SELECT jsonb_agg(jsonb_build_array(value, visitors))
              FROM footfall.breakdown(site, '{dimension}', monday, monday + 6, top => 5)
              WHERE has_detail AND value IS NOT NULL)"
        )
    };
    let sql = format!(
        "WITH due AS (
            UPDATE footfall_dashboard.subscriptions SET queued_week = {LAST_WEEK}
            FROM footfall.sites
            WHERE account = $1::uuid AND site_token = $2::uuid AND token::uuid = site_token
                AND queued_week < {LAST_WEEK}
            RETURNING site, queued_week AS monday, {READABLE} AS readable,
                (keep_detail BETWEEN '1 second' AND '15 days') IS NOT TRUE AS has_detail)
         SELECT footfall.queue_delivery(site, 'email',
            (SELECT email FROM footfall_dashboard.accounts WHERE id = $1::uuid), 'weekly',
            jsonb_build_object('first_day', monday, 'last_day', monday + 6,
                'totals', (
                    SELECT jsonb_build_array(
                        jsonb_build_array('Visitors', visitors, previous_visitors),
                        jsonb_build_array('Visits', visits, previous_visits),
                        jsonb_build_array('Page views', pageviews, previous_pageviews))
                    FROM footfall.summary(site, monday, monday + 6, compare => 'previous')),
                'lists', jsonb_build_array(jsonb_build_array('Pages', {}),
                    jsonb_build_array('Sources', {}), jsonb_build_array('Goals', {}))),
            once => 'weekly ' || to_char(monday, 'YYYY-MM-DD'))
         FROM due WHERE readable",
        top("path"),
        top("source"),
        top("goal"),
    );
    app.store.run(&sql, &[&account, &site]).await?;
    Ok(())
}
