//! The page that a URL names, under a site's settings.

use url::form_urlencoded;

use super::link::{Link, normal_host};
use super::path_rules;
use super::text::{cut, push_decoded};
use crate::site::Site;

/// Decoded, these would end the path, split a segment or begin an escape.
const RESERVED_IN_PATH: &[u8] = b"/?#%";
const RESERVED_IN_QUERY: &[u8] = b"&+#%";

/// The host and the path under which a hit of this URL is stored.
pub fn page_of(site: &Site, url: &str) -> Option<(String, String)> {
    let [mut buffer, mut main_host, mut path] = Default::default();
    let page = locate(site, url, &mut buffer, &mut main_host)?;
    write_path(site, &page, &mut path);
    Some((page.host.into(), path))
}

pub fn locate<'a>(
    site: &'a Site,
    url: &'a str,
    buffer: &'a mut String,
    main_host: &'a mut String,
) -> Option<Link<'a>> {
    let mut page = Link::of_page(url, buffer)?;
    if page.host.is_empty() {
        page.host = match site.hosts.first() {
            Some(host) => host,
            None => host_of_name(&site.name, main_host)?,
        };
    }
    if site.hash_routes {
        (page.fragment, page.route_query) =
            page.fragment.split_once('?').unwrap_or((page.fragment, ""));
    }
    Some(page)
}

/// `host` holds the last answer, which mostly is the name itself.
fn host_of_name<'a>(name: &str, host: &'a mut String) -> Option<&'a str> {
    if host != name {
        // A site may be named "My blog", and its bare paths still count.
        *host = normal_host(name).unwrap_or_else(|| name.to_lowercase());
    }
    (!host.is_empty()).then_some(host)
}

pub fn write_path(site: &Site, page: &Link, out: &mut String) {
    out.clear();
    push_path(page.path, out);
    if site.hash_routes {
        push_route(page.fragment, out);
    }
    path_rules::apply(&site.path_rules, 0, out);
    if !site.keep_params.is_empty() && page.query.len() + page.route_query.len() > 0 {
        let route = out.split_off(out.find('#').unwrap_or(out.len()));
        push_params(&site.keep_params, page.query, out);
        out.push_str(&route);
        if !route.is_empty() {
            push_params(&site.keep_params, page.route_query, out);
        }
    }
    out.truncate(cut(out).len());
}

pub fn push_path(path: &str, out: &mut String) {
    match path.trim_end_matches('/') {
        "" => out.push('/'),
        path => push_decoded(path, RESERVED_IN_PATH, out),
    }
}

fn push_route(fragment: &str, out: &mut String) {
    // Pairs in a fragment are a query by another name, and sign-in flows put tokens there.
    let end =
        fragment.find('=').map_or(fragment.len(), |at| fragment[..at].rfind('/').unwrap_or(0));
    let route = fragment[..end].trim_end_matches('/');
    if !matches!(route, "" | "!") {
        out.push('#');
        push_decoded(route, RESERVED_IN_PATH, out);
    }
}

/// Keeps the order of the setting, so that the order in the URL makes no second page.
fn push_params(keys: &[String], query: &str, out: &mut String) {
    let mut separator = '?';
    for key in keys {
        for pair in query.split('&') {
            if form_urlencoded::parse(pair.as_bytes()).any(|(found, _)| found == *key) {
                out.push(std::mem::replace(&mut separator, '&'));
                push_decoded(&pair.replace('+', " "), RESERVED_IN_QUERY, out);
            }
        }
    }
}

/// A path from a filter or a rule, as it is stored. Its query and route stay.
pub fn normal_path(text: &str) -> String {
    if !text.starts_with('/') {
        return text.into();
    }
    let (path, rest) = text.split_at(text.find(['?', '#']).unwrap_or(text.len()));
    let mut normal = String::new();
    push_path(path, &mut normal);
    // A route may follow the query, and have a query of its own.
    let mut reserved = RESERVED_IN_PATH;
    for piece in rest.split_inclusive(['?', '#']) {
        push_decoded(piece, reserved, &mut normal);
        reserved = if piece.ends_with('?') { RESERVED_IN_QUERY } else { RESERVED_IN_PATH };
    }
    cut(&normal).into()
}
