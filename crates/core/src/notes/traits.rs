//! Traits: what an application says of a visitor who has an id. Each key has its latest value.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::pile::{Pile, Piled};
use crate::{Error, Result, archive::Archive, time::Day};

#[derive(Debug, Serialize, Deserialize)]
pub struct Trait {
    #[serde(with = "postcard::fixint::le")]
    pub id: u64,
    pub at: u32,
    pub day: Day,
    /// Empty for a trait that was taken away, which must still outrank an older value that comes late.
    pub json: Box<str>,
}

impl Piled for Trait {
    const KIND: i64 = 1;
    const LARGEST_PART: usize = 1 << 21;

    fn key(&self) -> (u64, u64) {
        (self.id, 0)
    }

    fn day(&self) -> Day {
        self.day
    }

    fn absorb(&mut self, later: &mut Self) {
        if later.at >= self.at {
            std::mem::swap(self, later);
        }
    }
}

pub(super) fn pile<'a>(archive: &'a Archive, key: &str) -> Result<Pile<'a, Trait>> {
    Pile::of(archive, archive.site.word_hash(key), key)
}

fn present(notes: Vec<Trait>) -> impl Iterator<Item = Trait> {
    notes.into_iter().filter(|note| !note.json.is_empty())
}

/// Every id that has the key.
pub fn with_key(archive: &Archive, key: &str) -> Result<impl Iterator<Item = Trait> + use<>> {
    pile(archive, key)?.read().map(present)
}

/// The keys in use, in order, each with the number of ids that have it.
pub fn keys(archive: &Archive) -> Result<BTreeMap<String, u64>> {
    let count = |pile: Pile<Trait>| Ok((pile.name.clone(), present(pile.read()?).count() as u64));
    let mut keys =
        Pile::all(archive)?.into_iter().map(count).collect::<Result<BTreeMap<_, _>>>()?;
    keys.retain(|_, ids| *ids > 0);
    Ok(keys)
}

/// The traits of one id.
#[derive(Default)]
pub struct Traits {
    values: BTreeMap<String, Box<RawValue>>,
    /// When they were last set.
    pub at: Option<u32>,
}

impl Traits {
    pub fn json(&self) -> String {
        serde_json::to_string(&self.values).unwrap_or_default()
    }
}

/// The traits of each of these hashes of ids that has any.
pub fn of_ids(archive: &Archive, mut ids: Vec<u64>) -> Result<BTreeMap<u64, Traits>> {
    ids.sort_unstable();
    let mut found = BTreeMap::<u64, Traits>::new();
    for pile in Pile::all(archive)? {
        archive.store.check_interrupts();
        for note in present(pile.find(&ids)?) {
            let value = RawValue::from_string(note.json.into());
            let value = value.map_err(|_| Error::Corrupt("a trait is unreadable"))?;
            let traits = found.entry(note.id).or_default();
            traits.values.insert(pile.name.clone(), value);
            traits.at = traits.at.max(Some(note.at));
        }
    }
    Ok(found)
}
