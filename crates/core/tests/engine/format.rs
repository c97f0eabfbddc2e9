//! The stored format, against golden bytes. `docs/storage.md` describes it.
//!
//! Once a version is released its file never changes: a new format gets a new version and a new file.

use std::{fmt::Write, path::PathBuf, rc::Rc};

use footfall_core::{
    archive::Archive,
    fold::Scope,
    site::{Identity, Site},
    store::{Part, PartId, Shelf},
    time::DAY,
    upkeep::tidy,
};

use crate::{
    damage::Stored,
    support::{FIRST_DAY, Random, answers, empty, fold, hits_of, read, site, traffic},
};

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

fn golden(name: &str, written: &str) -> String {
    let path = PathBuf::from_iter([env!("CARGO_MANIFEST_DIR"), "tests/golden", name]);
    if std::env::var_os("FOOTFALL_WRITE_GOLDEN").is_some() {
        std::fs::write(&path, written).unwrap();
    }
    std::fs::read_to_string(path).unwrap()
}

/// A line for each part: its shelf, key, head and body.
fn dump(archive: &Archive) -> String {
    let mut lines = String::new();
    for (index, shelf) in Shelf::ALL.into_iter().enumerate() {
        let parts = archive.store.list(shelf, i64::MIN..=i64::MAX).unwrap();
        let mut parts: Vec<_> =
            parts.iter().map(|part| (part.key(), hex(part.head()), hex(&part.body()))).collect();
        parts.sort();
        parts
            .iter()
            .for_each(|(key, head, body)| writeln!(lines, "{index},{key},{head},{body}").unwrap());
    }
    lines
}

fn restore(site: &Rc<Site>, lines: &str) -> Archive {
    let archive = empty(site);
    for (line, id) in lines.lines().zip(0..) {
        let [shelf, key, head, body] = line.split(',').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let part = Part::stored(
            key.parse().unwrap(),
            PartId(id),
            bytes(head),
            Rc::new(Stored(bytes(body))),
        );
        archive.store.insert(Shelf::ALL[shelf.parse::<usize>().unwrap()], &part.unwrap());
    }
    archive
}

#[test]
fn version_1_is_written_and_read_as_published() {
    for (identity, name) in [(Identity::Daily, "daily"), (Identity::Pearson, "pearson")] {
        let site = site(identity);
        let batches = traffic(&site, &mut Random(9), 200, DAY as usize / 2);
        let inbox: String = batches[..10].iter().map(|batch| hex(batch) + "\n").collect();
        assert!(
            inbox == golden(&format!("1-{name}-inbox.txt"), &inbox),
            "the inbox's format has changed"
        );

        let mut archive = empty(&site);
        fold(&mut archive, &batches, Scope::UPKEEP).unwrap();
        let expected = answers(&archive).unwrap();
        for state in ["open", "forgotten"] {
            let written = dump(&archive);
            let published = golden(&format!("1-{name}-{state}.txt"), &written);
            assert!(
                answers(&restore(&site, &published)).unwrap() == expected,
                "{state} days read otherwise"
            );
            assert!(written == published, "the format of {state} days has changed");
            tidy(&archive, 0).unwrap();
        }
    }
}

/// Only a busy day has sections with pages, a sieve, times last seen, turnover and replaced visitors.
#[test]
fn a_busy_day_of_version_1_is_written_and_read_as_published() {
    let site = site(Identity::Daily);
    let live = |archive| Archive { now: FIRST_DAY.start() + 9, ..archive };
    let batches = [0..4200, 4190..4210]
        .map(|people| hits_of(&site, people.clone().map(|person| (person, people.len() % 7))));
    // Parts' ids are random, but those of restored ones are their lines' numbers.
    let mut written = String::new();
    for batch in batches.chunks(1) {
        let mut archive = live(restore(&site, &written));
        fold(&mut archive, batch, Scope::UPKEEP).unwrap();
        let all = dump(&archive);
        written
            .extend(Vec::from_iter(all.split_inclusive('\n').filter(|it| !written.contains(it))));
    }
    let published = golden("1-busy-open.txt", &written);

    let mut at_once = empty(&site);
    fold(&mut at_once, &batches, Scope::UPKEEP).unwrap();
    let restored = Rc::new(live(restore(&site, &published)));
    assert!(answers(&restored) == answers(&at_once), "a busy day reads otherwise");
    assert_eq!(read(&restored, "overview", &["active_visitors"]).unwrap(), [[4210u64.into()]]);
    assert!(written == published, "the format of a busy day has changed");
}
