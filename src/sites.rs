//! Reads sites from their tables, and keeps them at hand for recording.

use std::{
    cell::{Cell, RefCell},
    ffi::CStr,
    rc::Rc,
};

use foldhash::HashMap;
use footfall_core::{
    Error, classify,
    site::{Site, SiteId},
};
use pgrx::{PgSqlErrorCode, pg_sys::Datum, prelude::*};
use serde::de::DeserializeOwned;

use crate::{
    error::{OrRaise, raise_as},
    inbox,
    pg::{
        call::Call,
        table::{Key, Row, Snapshot, Table},
        zone::PgZone,
    },
};

const SITES: &CStr = c"sites";
const ID: i16 = 1;
const TOKEN: i16 = 2;
const FOLDED_NAME: i16 = 3;

fn parse<T: DeserializeOwned>(row: &Row) -> T {
    serde_json::from_str(&row.json())
        .map_err(|_| Error::Corrupt("a site's settings are unreadable"))
        .or_raise()
}

/// The rows of a table whose key begins with the site.
pub fn parts_of<T: DeserializeOwned>(
    table: &CStr,
    index: &CStr,
    site: SiteId,
    snapshot: Snapshot,
) -> Vec<T> {
    let (table, mut rows) = (Table::reading(table), Vec::new());
    table.scan(Some(index), snapshot, || [Key::integer(1, site.0)], |row| rows.push(parse(row)));
    table.unlock();
    rows
}

fn load<const N: usize>(
    index: &CStr,
    snapshot: Snapshot,
    keys: impl FnOnce() -> [Key; N],
) -> Vec<Site> {
    let (table, mut sites) = (Table::reading(SITES), Vec::<Site>::new());
    table.scan(Some(index), snapshot, keys, |row| sites.push(parse(row)));
    table.unlock();
    for site in &mut sites {
        site.sensors = parts_of(c"sensors", c"sensors_pkey", site.id, snapshot);
        site.experiments = parts_of(c"experiments", c"experiments_pkey", site.id, snapshot);
    }
    sites
}

fn load_named(name: &str, snapshot: Snapshot) -> Option<Site> {
    let name = name.to_lowercase();
    let by = |index, column| load(index, snapshot, || [Key::text(column, &name)]).pop();
    by(c"sites_folded_name_key", FOLDED_NAME).or_else(|| by(c"sites_token_key", TOKEN))
}

/// Adds what only reports need.
fn for_reading(mut site: Site, snapshot: Snapshot) -> Rc<Site> {
    site.goals = parts_of(c"goals", c"goals_pkey", site.id, snapshot);
    site.into()
}

pub fn named(name: &str, snapshot: Snapshot) -> Option<Rc<Site>> {
    load_named(name, snapshot).map(|site| for_reading(site, snapshot))
}

pub fn with_id(id: SiteId, snapshot: Snapshot) -> Option<Rc<Site>> {
    load(c"sites_pkey", snapshot, || [Key::integer(ID, id.0)])
        .pop()
        .map(|site| for_reading(site, snapshot))
}

/// In the order of their ids.
pub fn all(snapshot: Snapshot) -> Vec<Rc<Site>> {
    let mut sites = load(c"sites_pkey", snapshot, || []);
    sites.sort_by_key(|site| site.id);
    sites.into_iter().map(|site| for_reading(site, snapshot)).collect()
}

pub fn unknown(name: &str) -> ! {
    // A caller who mixes up the arguments may have put anything here.
    let is_plain = name.len() <= 100
        && !name.contains(['/', '?', ':', '@', ','])
        && name.parse::<std::net::IpAddr>().is_err();
    let message = if is_plain { format!("unknown site \"{name}\"") } else { "unknown site".into() };
    let hint = "Give a site's name or token. footfall.add_site() makes a site, and the view footfall.sites lists them.";
    raise_as(PgSqlErrorCode::ERRCODE_UNDEFINED_OBJECT, &message, hint)
}

/// By the text that a caller gave.
type Cache = HashMap<Box<str>, (Rc<Site>, PgZone)>;

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
    /// The table whose invalidation makes the cache stale; none when it is stale.
    static WATCHED: Cell<pg_sys::Oid> = const { Cell::new(pg_sys::InvalidOid) };
    static INBOX: Cell<pg_sys::Oid> = const { Cell::new(pg_sys::InvalidOid) };
}

pub fn init() {
    #[pg_guard]
    unsafe extern "C-unwind" fn invalidate(_argument: Datum, table: pg_sys::Oid) {
        if table == WATCHED.get() || table == pg_sys::InvalidOid {
            WATCHED.set(pg_sys::InvalidOid);
        }
    }
    // SAFETY: the callback touches no catalog.
    unsafe { pg_sys::CacheRegisterRelcacheCallback(Some(invalidate), Datum::null()) }
}

/// A site with the settings in force now, whatever the caller's snapshot.
pub fn current(name: &str) -> Option<(Rc<Site>, PgZone)> {
    const MOST_KEPT: usize = 20_000;
    CACHE.with_borrow_mut(|cache| {
        if WATCHED.get() == pg_sys::InvalidOid || cache.len() > MOST_KEPT {
            cache.clear();
            WATCHED.set(Table::oid(SITES));
            INBOX.set(Table::oid(inbox::INBOX));
        }
        if let Some(known) = cache.get(name) {
            return Some(known.clone());
        }
        let site = Snapshot::with_latest(|snapshot| load_named(name, snapshot))?;
        let zone = PgZone::named(&site.time_zone).or_raise();
        Some(cache.entry(name.into()).or_insert((site.into(), zone)).clone())
    })
}

/// The inbox that goes with the sites of [`current`].
pub fn inbox() -> pg_sys::Oid {
    INBOX.get()
}

/// Tells every connection, at commit, that a site has changed.
#[pg_extern(sql = false)]
fn invalidate_sites() {
    // SAFETY: the table exists.
    unsafe { pg_sys::CacheInvalidateRelcacheByRelid(Table::oid(SITES)) }
}

/// The same in every locale, unlike `lower`.
#[pg_extern(sql = false)]
fn fold_name(fcinfo: pg_sys::FunctionCallInfo) -> String {
    Call(fcinfo).word(0).to_lowercase()
}

/// The zone's proper name, if it is UTC or of the form Area/City.
#[pg_extern(sql = false)]
fn zone_name(fcinfo: pg_sys::FunctionCallInfo) -> Option<String> {
    let name = Call(fcinfo).word(0).trim().to_lowercase();
    let is_place = name
        .split_once('/')
        .is_some_and(|(area, _)| !matches!(area, "etc" | "posix" | "right" | "systemv"))
        && name.chars().all(|letter| letter.is_ascii_alphabetic() || "/_-".contains(letter));
    (is_place || name == "utc" || name == "etc/utc")
        .then(|| Some(PgZone::named(&name).ok()?.name()))?
}

#[pg_extern(sql = false)]
fn normal_host(fcinfo: pg_sys::FunctionCallInfo) -> Option<String> {
    classify::normal_host(&Call(fcinfo).word(0))
}

/// The rules as pairs, in the order in which they are tried.
#[pg_extern(sql = false)]
fn order_path_rules(rules: pgrx::JsonB) -> pgrx::JsonB {
    pgrx::JsonB(serde_json::json!(classify::parse_path_rules(&rules.0).or_raise()))
}
