//! The demo site: made once, filled with its past, and then fed each second until it is removed.

mod scenery;
mod traffic;

use std::time::Duration;

use anyhow::Result;

use super::secrets::new_token;
use super::store::Store;
use super::{App, until_done};
use scenery::{EXPERIMENT, FUNNEL, GOALS, HOST};

const DAY: i64 = 24 * 60 * 60;

pub async fn run(app: &App, days: u16) {
    const FAILURE: &str = "the demo is held up";
    let store = &app.store;
    if until_done(FAILURE, || create(store, days)).await {
        eprintln!("footfall: making up {days} days of traffic for the demo site");
    }
    let mut announced = false;
    while let Some(caught_up) = until_done(FAILURE, || advance(store)).await {
        if !caught_up {
            continue;
        }
        if !announced {
            let path = until_done(FAILURE, || path(store)).await;
            eprintln!("footfall: the demo site is at {}{path}", app.origin);
            announced = true;
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    eprintln!("footfall: the demo site was removed; the dashboard is at {}", app.origin);
}

/// Says whether it was made now.
async fn create(store: &Store, days: u16) -> Result<bool> {
    let sql = "
        WITH demo AS (
            INSERT INTO footfall_dashboard.demo (site_token, recorded_until)
            SELECT footfall.add_site($1, 'Europe/Berlin')::uuid,
                date_trunc('day', now() - make_interval(days => $2::int), 'Europe/Berlin')
            WHERE NOT EXISTS (SELECT FROM footfall_dashboard.demo)
            RETURNING site_token),
        share AS (INSERT INTO footfall_dashboard.shares SELECT $3, site_token, 'The demo' FROM demo)
        SELECT footfall.add_query_sensor(site_token::text, 'Newsletter', 'utm_medium', 'email'),
            footfall.add_referrer_sensor(site_token::text, 'Social media',
                '{reddit.com, news.ycombinator.com, linkedin.com, bsky.app, youtube.com}'),
            (SELECT count(footfall.add_goal(site_token::text, key, value))
             FROM jsonb_each($4::jsonb)),
            footfall.add_funnel(site_token::text, 'From pricing to purchase', $5::jsonb),
            footfall.add_experiment(site_token::text, $6, '{monthly first, yearly first}', 'Signed up'),
            footfall.add_alert(site_token::text, 'A rush from one source', dimension => 'source'),
            footfall.add_alert(site_token::text, 'The site is down', 'silence')
        FROM demo";
    let (days, token) = (days.to_string(), new_token());
    Ok(store.run(sql, &[&HOST, &days, &token, &GOALS, &FUNNEL, &EXPERIMENT]).await?.is_some())
}

/// Its share link, which needs no account. Once that is revoked, the way in is to sign in.
async fn path(store: &Store) -> Result<String> {
    let sql = "
        SELECT '/share/' || token FROM footfall_dashboard.shares
        JOIN footfall_dashboard.demo USING (site_token) ORDER BY created_at LIMIT 1";
    Ok(store.run(sql, &[]).await?.map_or("/".to_owned(), |row| row.get(0)))
}

/// Records up to a day of what is due. Says whether that was all, or nothing if the site is gone.
async fn advance(store: &Store) -> Result<Option<bool>> {
    let sql = "
        SELECT extract(epoch FROM recorded_until)::bigint, floor(extract(epoch FROM now()))::bigint
        FROM footfall_dashboard.demo JOIN footfall.sites ON token::uuid = site_token";
    let Some(row) = store.run(sql, &[]).await? else { return Ok(None) };
    let (from, now): (i64, i64) = (row.get(0), row.get(1));
    let to = now.clamp(from, from + DAY);
    let making =
        tokio::task::spawn_blocking(move || serde_json::to_string(&traffic::between(from, to)));
    let hits = making.await??;

    // Of several servers, the one that moves the mark records the hits.
    let sql = "
        WITH step AS (
            UPDATE footfall_dashboard.demo SET recorded_until = to_timestamp($2::bigint)
            WHERE recorded_until = to_timestamp($1::bigint) RETURNING site_token::text AS site)
        SELECT footfall.record_all(site, url, referrer, ip, user_agent, visitor, to_timestamp(at),
                event, props, country, language, region, city, screen),
            count(footfall.record_visitor(site, ip, to_timestamp(at)))
                FILTER (WHERE to_timestamp(at) > now() - interval '2 days'),
            count(footfall.identify(site, visitor, traits, to_timestamp(at)))
                FILTER (WHERE traits IS NOT NULL),
            count(footfall.record_exposure(site, $4, visitor, variant, to_timestamp(at)))
                FILTER (WHERE variant IS NOT NULL AND to_timestamp(at) > now() - interval '60 days'),
            count(footfall.record_measures(site, url, measures, ip, user_agent, visitor, to_timestamp(at)))
                FILTER (WHERE measures IS NOT NULL AND to_timestamp(at) > now() - interval '60 days')
        FROM step, json_to_recordset($3::json) AS hit (url text, referrer text, ip text,
            user_agent text, visitor text, at bigint, event text, props jsonb, country text,
            language text, region text, city text, screen text,
            traits jsonb, variant text, measures jsonb)";
    store.run(sql, &[&from.to_string(), &to.to_string(), &hits, &EXPERIMENT]).await?;
    Ok(Some(to >= now))
}
