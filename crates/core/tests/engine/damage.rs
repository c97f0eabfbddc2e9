//! Fuzzes the decoders of stored forms.

use std::{ops::Range, panic::AssertUnwindSafe, rc::Rc};

use footfall_core::{
    Error,
    archive::Archive,
    fold::Scope,
    integrity,
    site::Identity,
    store::{Body, Overlay, Part, Shelf, Store},
};

use crate::support::{FIRST_DAY, Random, answers, empty, fold, over, site, traffic};

/// More than any of the sample's parts has.
const SECTIONS: usize = 80;

pub struct Stored(pub Vec<u8>);

impl Body for Stored {
    fn read(&self, range: Range<usize>) -> Vec<u8> {
        self.0.get(range).unwrap_or_default().to_vec()
    }
}

/// An archive with replaced and active visitors in it, and batches that are left to fold.
fn sample() -> (Archive, Vec<Vec<u8>>) {
    let site = site(Identity::Pearson);
    let (mut archive, mut batches) = (empty(&site), traffic(&site, &mut Random(6), 500, 9000));
    archive.now = FIRST_DAY.start() + 8900;
    let rest = batches.split_off(490);
    fold(&mut archive, &batches[..460], Scope::UPKEEP).unwrap();
    fold(&mut archive, &batches[460..], Scope::UPKEEP).unwrap();
    (archive, rest)
}

fn any_part(archive: &Archive, random: &mut Random) -> (Shelf, Part) {
    let shelf = [Shelf::OpenDays, Shelf::OpenDays, Shelf::Words, Shelf::Buckets][random.below(4)];
    let mut parts = archive.store.list(shelf, i64::MIN..=i64::MAX).unwrap();
    (shelf, parts.swap_remove(random.below(parts.len())))
}

fn with(archive: &Archive, shelf: Shelf, old: &Part, new: &Part) -> Archive {
    let store = Overlay::over(archive.store.clone());
    store.delete(shelf, old);
    store.insert(shelf, new);
    Archive { now: archive.now, ..over(&archive.site, Rc::new(store)) }
}

fn damage(bytes: &mut Vec<u8>, random: &mut Random) {
    let at = random.below(bytes.len());
    match random.below(4) {
        0 => bytes.truncate(at),
        1 => bytes[at] = !bytes[at],
        _ => bytes[at] ^= 1 << random.below(8),
    }
}

#[test]
fn any_damage_fails_a_checksum() {
    let ((archive, batches), mut random) = (sample(), Random(7));
    for _ in 0..1500 {
        let (shelf, part) = any_part(&archive, &mut random);
        let (mut head, mut body) = (part.head().to_vec(), part.body().to_vec());
        damage(
            if body.is_empty() || random.below(2) == 0 { &mut head } else { &mut body },
            &mut random,
        );
        let checked = Part::stored(part.key(), part.id(), head, Rc::new(Stored(body)))
            .and_then(|damaged| integrity::check(&with(&archive, shelf, &part, &damaged)));
        assert!(matches!(checked, Err(Error::Corrupt(_))));

        let mut batch = batches[random.below(batches.len())].clone();
        damage(&mut batch, &mut random);
        assert!(matches!(
            fold(&mut empty(&archive.site), &[batch], Scope::UPKEEP),
            Err(Error::Corrupt(_))
        ));
    }
}

/// A panic reaches the caller as an error. What must not happen is an abort, as from
/// a huge allocation, or a loop without end: either would keep this test from passing.
#[test]
fn damage_under_a_good_checksum_ends_in_an_answer_or_an_error() {
    let rounds =
        std::env::var("FOOTFALL_FUZZ_ROUNDS").map_or(150, |rounds| rounds.parse().unwrap());
    let ((archive, batches), mut random, mut refused) = (sample(), Random(8), 0);
    for _ in 0..rounds {
        let (shelf, part) = any_part(&archive, &mut random);
        let mut sections: Vec<Vec<u8>> =
            (0..SECTIONS).map(|index| part.section(index).unwrap().to_vec()).collect();
        let filled: Vec<usize> =
            (0..SECTIONS).filter(|index| !sections[*index].is_empty()).collect();
        let chosen = if random.below(4) == 0 { 0 } else { filled[random.below(filled.len())] };
        damage(&mut sections[chosen], &mut random);
        let mut damaged = with(&archive, shelf, &part, &Part::new(part.key(), &sections).unwrap());
        // This reads the active count too. What it refuses must still be tried on reports and folds.
        let _ = std::panic::catch_unwind(AssertUnwindSafe(|| integrity::check(&damaged)));
        let read = std::panic::catch_unwind(AssertUnwindSafe(|| {
            answers(&damaged).and_then(|_| fold(&mut damaged, &batches, Scope::UPKEEP))
        }));
        refused += usize::from(!matches!(read, Ok(Ok(()))));
    }
    assert!(refused > rounds / 5, "only {refused} of {rounds} were refused");
}
