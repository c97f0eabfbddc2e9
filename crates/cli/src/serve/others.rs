//! The paths of Plausible, Umami and GoatCounter. Each request becomes an ordinary beacon.

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};
use footfall_formats::trackers::{self, Count, Translated, Untranslated};

use super::collector::{Beacon, Collector, Peer, Reply, Route};
use super::routes::{gif, preflight, script};

/// The stand-in reads the other product's tag, and then the tracker does the work.
const SCRIPT: &str = concat!(
    include_str!("../../../../web/tracker/stand-in.js"),
    include_str!("../../../../web/tracker/tracker.min.js"),
);

const UNREADABLE: Reply = Reply::new(StatusCode::BAD_REQUEST, "unreadable");
const NO_HIT: Reply = Reply::new(StatusCode::OK, "not_a_hit");
const NO_SITE: Reply = Reply::new(StatusCode::BAD_REQUEST, "unknown_site");

pub fn routes(collector: Collector) -> Router {
    let stand_in = get(async || script(SCRIPT));
    Router::new()
        .route("/api/event", post(plausible).options(preflight))
        .route("/api/send", post(umami).options(preflight))
        .route("/count", get(goatcounter).post(goatcounter))
        .route("/count/{site}", get(goatcounter).post(goatcounter))
        .with_state(collector)
        .route("/js/{script}", stand_in.clone())
        .route("/script.js", stand_in.clone())
        .route("/count.js", stand_in)
}

struct Sender {
    collector: Collector,
    headers: HeaderMap,
    peer: Peer,
}

impl Sender {
    /// Tries the hit's sites until one is known, or with `to_all` every one of them.
    async fn send(&self, hit: Result<Translated, Untranslated>, to_all: bool) -> Reply {
        let hit = match hit {
            Ok(hit) => hit,
            Err(Untranslated::NoHit) => return NO_HIT,
            Err(Untranslated::Unreadable) => return UNREADABLE,
        };
        let mut best = NO_SITE;
        for site in &hit.sites {
            let (body, headers) = (hit.beacon(site).into(), self.headers.clone());
            let beacon = Beacon { route: Route::Beacon, body, headers, peer: self.peer };
            let reply = self.collector.submit(beacon).await;
            if reply.outcome != NO_SITE.outcome && !best.status.is_success() {
                best = reply;
                if !to_all {
                    break;
                }
            }
        }
        best
    }
}

async fn plausible(
    State(collector): State<Collector>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
    body: Bytes,
) -> Reply {
    let mut reply =
        Sender { collector, headers, peer }.send(trackers::plausible(&body), true).await;
    // Its clients take any other status for a failure.
    if reply.status.is_success() {
        reply.status = StatusCode::ACCEPTED;
    }
    reply
}

async fn umami(
    State(collector): State<Collector>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let reply = Sender { collector, headers, peer }.send(trackers::umami(&body), false).await;
    // Its clients expect an object.
    let body = serde_json::json!({ "outcome": reply.outcome }).to_string();
    reply.into_response().map(|_| body.into())
}

async fn goatcounter(
    State(collector): State<Collector>,
    Extension(peer): Extension<Peer>,
    site: Option<Path<String>>,
    Query(count): Query<Count>,
    method: Method,
    headers: HeaderMap,
) -> Response {
    // A link checker's HEAD is no page view.
    if method == Method::HEAD {
        return gif();
    }
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let page = text(header::REFERER).or(text(header::ORIGIN)).unwrap_or_default();
    let (site, server) = (site.as_deref().map(String::as_str), text(header::HOST));
    let hit = trackers::goatcounter(count, site, page, server.unwrap_or_default());
    let reply = Sender { collector, headers, peer }.send(hit, false).await;
    if reply.status.is_success() { gif() } else { reply.into_response() }
}
