//! The web application's files, as `make web` builds them from web/dashboard.

use axum::Router;
use axum::body::Bytes;
use axum::extract::Path;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

use super::App;

/// The application picks its screen from the URL, so every page is the same file.
pub fn routes() -> Router<App> {
    Router::new()
        .route("/", get(page))
        .route("/{page}", get(page_for_browsers))
        .route("/sites/{*page}", get(page))
        .route("/share/{*page}", get(page))
        .route("/assets/{name}", get(asset))
}

async fn page(request: HeaderMap) -> Response {
    let unbuilt = (StatusCode::SERVICE_UNAVAILABLE, "The dashboard is not built: run `make web`.");
    file("index.html", &request).unwrap_or_else(|| unbuilt.into_response())
}

/// So that /robots.txt or a mistyped endpoint is not answered with a page.
async fn page_for_browsers(request: HeaderMap) -> Response {
    if lists(&request, header::ACCEPT, "text/html") {
        return page(request).await;
    }
    StatusCode::NOT_FOUND.into_response()
}

async fn asset(Path(name): Path<String>, request: HeaderMap) -> Response {
    let Some(response) = file(&name, &request) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    // A dash comes before the hash of the file's contents.
    let life = if name.contains('-') { "public, max-age=31536000, immutable" } else { "no-cache" };
    ([(header::CACHE_CONTROL, life)], response).into_response()
}

fn lists(request: &HeaderMap, name: header::HeaderName, item: &str) -> bool {
    request.get(name).and_then(|value| value.to_str().ok()).is_some_and(|list| list.contains(item))
}

fn file(name: &str, request: &HeaderMap) -> Option<Response> {
    let kind = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "txt" => "text/plain; charset=utf-8",
        "svg" => "image/svg+xml",
        "woff2" => "font/woff2",
        _ => return None,
    };
    let mut headers = HeaderMap::new();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(kind));
    headers.insert(header::VARY, HeaderValue::from_static("accept-encoding"));
    if lists(request, header::ACCEPT_ENCODING, "gzip")
        && let Some(packed) = read(&format!("{name}.gz"))
    {
        headers.insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        return Some((headers, packed).into_response());
    }
    Some((headers, read(name)?).into_response())
}

#[cfg(not(debug_assertions))]
fn read(name: &str) -> Option<Bytes> {
    const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));
    FILES.iter().find(|file| file.0 == name).map(|file| Bytes::from_static(file.1))
}

#[cfg(debug_assertions)]
fn read(name: &str) -> Option<Bytes> {
    let dist = concat!(env!("CARGO_MANIFEST_DIR"), "/../../web/dashboard/dist");
    let file = std::fs::read_dir(dist).ok()?.flatten().find(|file| file.file_name() == name)?;
    std::fs::read(file.path()).ok().map(Bytes::from)
}
