//! A busy day, whose blocks have sieves and sections with pages, on a store that is read in slices.

use std::{
    cell::Cell,
    ops::{Range, RangeInclusive},
    rc::Rc,
};

use footfall_core::{
    Result,
    archive::Archive,
    erase::erase,
    fold::Scope,
    integrity, report,
    site::Identity,
    store::{Body, Overlay, Part, Shelf, Store, set_cache_size},
    time::Days,
    view::{Value, View, Wanted},
};
use serde_json::json;

use crate::{
    damage::Stored,
    support::{FIRST_DAY, Random, answers, empty, fold, hits_of, over, read, request, site},
};

/// Counts the bytes that are read of its parts' bodies.
#[derive(Default)]
struct Host {
    parts: Overlay,
    read: Rc<Cell<usize>>,
}

struct Counted(Stored, Rc<Cell<usize>>);

impl Body for Counted {
    fn read(&self, range: Range<usize>) -> Vec<u8> {
        self.1.set(self.1.get() + range.len());
        self.0.read(range)
    }
}

impl Store for Host {
    fn list(&self, shelf: Shelf, keys: RangeInclusive<i64>) -> Result<Vec<Part>> {
        self.parts.list(shelf, keys)
    }

    fn insert(&self, shelf: Shelf, part: &Part) {
        let body = Rc::new(Counted(Stored(part.body().to_vec()), self.read.clone()));
        let stored = Part::stored(part.key(), part.id(), part.head().to_vec(), body);
        self.parts.insert(shelf, &stored.unwrap());
    }

    fn delete(&self, shelf: Shelf, part: &Part) {
        self.parts.delete(shelf, part);
    }

    fn check_interrupts(&self) {}
}

fn at(second: usize, archive: &Archive, store: Rc<dyn Store>) -> Archive {
    Archive { now: FIRST_DAY.start() + second as i64, ..over(&archive.site, store) }
}

#[test]
fn answers_are_the_same_with_any_cache() {
    const VISITORS: usize = 9000;
    let (site, mut random) = (site(Identity::Daily), Random(11));
    // Each round is a second of its own, and the last few are small.
    let rounds = [30_000, 9000, 3000, 700, 9, 5, 3, 7];
    let batches = Vec::from_iter(rounds.iter().zip(0..).map(|(hits, round)| {
        let people = Vec::from_iter((0..*hits).map(|_| random.below(VISITORS + 500 * round)));
        hits_of(&site, people.into_iter().map(|person| (person, 250 * round)))
    }));
    let mut at_once = empty(&site);
    fold(&mut at_once, &batches, Scope::UPKEEP).unwrap();
    let overview = |archive: Archive| -> Vec<Vec<Value>> {
        let columns = ["active_visitors", "pageviews_today", "visitors_today"];
        read(&archive.into(), "overview", &columns).unwrap()
    };

    for cache_size in [0, 40_000, 1 << 24] {
        set_cache_size(cache_size);
        let (host, mut plain) = (Rc::new(Host::default()), empty(&site));
        for (batch, round) in batches.chunks(1).zip(0..) {
            let now = 250 * round;
            // Written days later, this one has neither sieves nor times last seen.
            fold(&mut plain, batch, Scope::UPKEEP).unwrap();
            let mut reader = at(now, &plain, Rc::new(Overlay::over(host.clone())));
            let scope = View::Overview.scope(&Wanted::ALL, reader.today());
            fold(&mut reader, batch, scope).unwrap();
            assert_eq!(overview(reader), overview(at(now, &plain, plain.store.clone())));
            fold(&mut at(now, &plain, host.clone()), batch, Scope::UPKEEP).unwrap();
        }
        let stored = over(&site, host);
        assert!(answers(&stored) == answers(&at_once), "with a cache of {cache_size}");
        assert!(integrity::check(&stored).unwrap().is_empty());
    }
}

#[test]
fn a_small_fold_reads_a_small_part_of_its_day() {
    let (site, host) = (site(Identity::Daily), Rc::new(Host::default()));
    let mut archive = at(0, &empty(&site), host.clone());
    let day = (0..120_000).map(|hit| (hit % 30_000, hit / 2));
    fold(&mut archive, &[hits_of(&site, day)], Scope::UPKEEP).unwrap();
    let blocks = host.list(Shelf::OpenDays, 0..=i64::MAX).unwrap();
    let stored: usize = blocks.iter().map(Part::body_length).sum();

    let before = host.read.get();
    let returning = hits_of(&site, [(3, 60_000), (700, 60_000), (39_999, 60_000)]);
    fold(&mut archive, &[returning], Scope::reading(Days::ALL)).unwrap();
    let read = host.read.get() - before;
    assert!(read < stored / 5, "{read} of {stored} bytes were read");
    let total = report::summary(&archive, &request(json!({}))).unwrap().metrics;
    assert_eq!((total.pageviews, total.visitors), (120_003, 30_001));
}

/// A block is written while visitors of older ones still wait, and must leave those where they are.
#[test]
fn a_fold_that_fills_a_block_midway_finds_every_visitor() {
    let site = site(Identity::Daily);
    let mut archive = at(0, &empty(&site), Rc::new(Host::default()));
    let mut add = |people: Range<usize>, hits: usize, second: usize| {
        let each = hits_of(&site, people.map(|person| (person, second)));
        fold(&mut archive, &vec![each; hits], Scope::UPKEEP).unwrap();
    };
    add(0..200, 500, 0);
    add(200..400, 1000, 0);
    add(400..600, 1000, 0);
    add(0..95, 1, 1);

    let last = [hits_of(&site, (50..700).map(|person| (person, 900)))];
    let expected = (500_745, 700, 700 + (600 - 95));
    let reader = || at(900, &archive, Rc::new(Overlay::over(archive.store.clone())));
    for scope in [Scope::reading(Days::ALL), Scope::UPKEEP] {
        let mut archive = reader();
        fold(&mut archive, &last, scope).unwrap();
        let total = report::summary(&archive, &request(json!({}))).unwrap().metrics;
        assert_eq!((total.pageviews, total.visitors, total.visits), expected);
        let scanned = report::summary(&archive, &request(json!({"path": {"starts_with": "/"}})));
        assert_eq!(scanned.unwrap().metrics, total);
        assert!(integrity::check(&archive).unwrap().is_empty());
        let active = |archive: &Archive| archive.days(Days::ALL).unwrap()[0].active(archive.now);
        assert_eq!(active(&archive), Ok(Some(700)));
        // Rewrites the day into several blocks.
        assert!(erase(&mut archive, &request(json!({"path": "/page/0"}))).unwrap() > 0);
        assert_eq!(active(&archive), Ok(Some(698)));
    }
}
