//! A site's parts, in the tables that are the shelves.

use std::{
    cell::Cell,
    ffi::CStr,
    ops::{Range, RangeInclusive},
    rc::Rc,
};

use footfall_core::{
    Result,
    archive::Archive,
    site::{Site, SiteId},
    store::{self, Body, Part, PartId, Shelf, Store},
};

use crate::{
    pg::{
        self, LazyBytes, Snapshot, datum,
        table::{Key, Table},
        zone::PgZone,
    },
    settings,
};

const SITE: i16 = 1;
const KEY: i16 = 2;
const ID: i16 = 3;
const HEAD: usize = 4;
const BODY: usize = 5;

/// A shelf's table and its index.
pub fn names(shelf: Shelf) -> (&'static CStr, &'static CStr) {
    match shelf {
        Shelf::OpenDays => (c"open_days", c"open_days_pkey"),
        Shelf::Days => (c"days", c"days_pkey"),
        Shelf::Words => (c"words", c"words_pkey"),
        Shelf::Buckets => (c"buckets", c"buckets_pkey"),
        Shelf::Notes => (c"notes", c"notes_pkey"),
    }
}

pub struct Shelves {
    site: SiteId,
    snapshot: Snapshot,
    has_unseen_changes: Cell<bool>,
}

impl Shelves {
    /// Only upkeep may write through it, under its lock and a snapshot of its own.
    pub fn new(site: SiteId, snapshot: Snapshot) -> Self {
        Self { site, snapshot, has_unseen_changes: Cell::new(false) }
    }

    fn see_changes(&self) {
        if self.has_unseen_changes.replace(false) {
            self.snapshot.advance();
        }
    }
}

impl Body for LazyBytes {
    fn read(&self, range: Range<usize>) -> Vec<u8> {
        self.slice(range)
    }
}

impl Store for Shelves {
    fn list(&self, shelf: Shelf, keys: RangeInclusive<i64>) -> Result<Vec<Part>> {
        self.see_changes();
        let ((table, index), mut parts) = (names(shelf), Vec::new());
        let keys = || {
            [
                Key::integer(SITE, self.site.0),
                Key::at_least(KEY, *keys.start()),
                Key::at_most(KEY, *keys.end()),
            ]
        };
        Table::reading(table).scan(Some(index), self.snapshot, keys, |row| {
            let (key, id) = (row.bigint(KEY as usize), PartId(row.bigint(ID as usize)));
            parts.push(Part::stored(
                key,
                id,
                row.bytes(HEAD).to_vec(),
                Rc::new(row.lazy_bytes(BODY)),
            ));
        });
        let mut parts = parts.into_iter().collect::<Result<Vec<_>>>()?;
        parts.sort_by_key(Part::key);
        Ok(parts)
    }

    fn insert(&self, shelf: Shelf, part: &Part) {
        Table::rewriting(names(shelf).0).insert(|| {
            let (head, body) = (datum::of_bytes(part.head()), datum::of_bytes(&part.body()));
            [self.site.0.into(), part.key().into(), part.id().0.into(), head, body]
        });
        self.has_unseen_changes.set(true);
    }

    fn delete(&self, shelf: Shelf, part: &Part) {
        self.see_changes();
        let (table, index) = names(shelf);
        let table = Table::rewriting(table);
        let keys = || {
            [
                Key::integer(SITE, self.site.0),
                Key::bigint(KEY, part.key()),
                Key::bigint(ID, part.id().0),
            ]
        };
        table.scan(Some(index), self.snapshot, keys, |row| table.delete(row.id()));
        self.has_unseen_changes.set(true);
    }

    fn check_interrupts(&self) {
        pgrx::check_for_interrupts!();
    }
}

pub fn archive(site: Rc<Site>, store: Rc<dyn Store>) -> Result<Archive> {
    store::set_cache_size(settings::CACHE_SIZE.get() as u64 * 1024);
    let zone = Rc::new(PgZone::named(&site.time_zone)?);
    Ok(Archive::new(site, zone, store, pg::now()))
}
