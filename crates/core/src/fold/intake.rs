//! Gathers inbox batches for one round of folding.

use std::collections::BTreeMap;

use super::{Earlier, Scope};
use crate::{
    Error, IndexSet, Result,
    block::{Counters, MOST_HITS, Remap, Tuple, Who},
    buckets::Call,
    dictionary::Dictionary,
    field::{Facet, Values},
    inbox::{self, Entry, Hit, Route, Rules, Visitor},
    notes::NewNotes,
    time::Day,
};

const MOST_BYTES: usize = 24 << 20;
/// A text without words. An empty one would do, but takes glibc several times as long to compare.
const BLANK: &str = "\0";
const BROKEN: Error = Error::Corrupt("a batch in the inbox is broken");

#[derive(Clone, Copy)]
pub(super) struct NewHit {
    /// Until the round's ids are numbered, an id is its place in [`Intake::ids`].
    pub who: Who,
    pub time: u32,
    /// Its place in [`Intake::texts`] for each facet, but in [`Intake::actions`] for that one.
    pub facets: [u32; Facet::COUNT],
}

#[derive(Default)]
pub(super) struct NewDay {
    /// In order of arrival.
    pub hits: Vec<NewHit>,
    pub counters: Counters,
}

#[derive(Default)]
pub(super) struct Intake {
    entries: usize,
    bytes: usize,
    texts: [IndexSet<Box<str>>; Facet::COUNT],
    actions: IndexSet<(u32, Rules)>,
    ids: IndexSet<u64>,
    pub days: BTreeMap<Day, NewDay>,
    pub calls: Vec<Call>,
    pub notes: NewNotes,
}

impl Intake {
    /// What is out of scope counts too, so that every reader of a snapshot has the same rounds.
    pub fn is_full(&self) -> bool {
        self.entries >= MOST_HITS - MOST_HITS / 8 || self.bytes >= MOST_BYTES
    }

    pub fn has_numbers_to_give(&self) -> bool {
        !(self.days.is_empty() && self.ids.is_empty())
    }

    pub fn add(&mut self, batch: &[u8], scope: Scope) -> Result<()> {
        self.bytes += batch.len();
        let mut places: [Vec<(&str, Option<u32>)>; Facet::COUNT] = Default::default();
        let mut rules = None;
        for entry in inbox::entries(batch)? {
            let entry = entry?;
            self.entries += usize::from(!matches!(entry, Entry::Text(..) | Entry::Rules(_)));
            match entry {
                Entry::Text(facet, text) => {
                    let facet = *Facet::ALL.get(usize::from(facet)).ok_or(BROKEN)?;
                    let text = if scope.needs(facet) { text } else { BLANK };
                    places[facet as usize].push((text, None));
                }
                Entry::Rules(new) => rules = Some(new),
                Entry::Hit(mut hit) => {
                    let rules = rules.ok_or(BROKEN)?;
                    let day = Day::of_local(i64::from(hit.at) + i64::from(rules.offset));
                    if !scope.days.contains(day) {
                        // Ids' numbers order a day's visits, so every reader must give the same.
                        if let (Visitor::Id(hash), Earlier::All) = (hit.visitor, scope.earlier) {
                            self.ids.insert(hash);
                        }
                        continue;
                    }
                    for (facet, number) in hit.facets.iter_mut().enumerate() {
                        let (text, place) =
                            places[facet].get_mut(*number as usize).ok_or(BROKEN)?;
                        *number = *place.get_or_insert_with(|| self.intern(facet, text));
                    }
                    self.add_hit(day, hit, rules);
                }
                Entry::Call(call) if scope.buckets => self.calls.push(call),
                Entry::Ignored(day, outcome) if scope.days.contains(day) => {
                    *self
                        .days
                        .entry(day)
                        .or_default()
                        .counters
                        .ignored
                        .entry(outcome)
                        .or_default() += 1;
                }
                Entry::Note(note) if scope.earlier == Earlier::All => {
                    self.notes.add(note, scope.days)
                }
                Entry::Call(_) | Entry::Ignored(..) | Entry::Note(_) => {}
            }
        }
        Ok(())
    }

    fn intern(&mut self, facet: usize, text: &str) -> u32 {
        let texts = &mut self.texts[facet];
        texts.get_index_of(text).unwrap_or_else(|| texts.insert_full(text.into()).0) as u32
    }

    fn add_hit(&mut self, day: Day, mut hit: Hit, rules: Rules) {
        let action = &mut hit.facets[Facet::Action as usize];
        *action = self.actions.insert_full((*action, rules)).0 as u32;
        let who = match hit.visitor {
            Visitor::Daily(hash) => Who::Daily(hash),
            Visitor::Bucket(bucket) => Who::Bucket(bucket),
            Visitor::Id(hash) => Who::Id(self.ids.insert_full(hash).0 as u32),
            Visitor::Nobody => Who::Nobody,
        };
        let time = (i64::from(hit.at) - day.origin()) as u32;
        let new = self.days.entry(day).or_default();
        new.hits.push(NewHit { who, time, facets: hit.facets });
        new.counters.without_address += u64::from(who == Who::Nobody);
        new.counters.from_proxy += u64::from(hit.route == Route::FromProxy);
        new.counters.relayed += u64::from(hit.route == Route::Relayed);
    }

    /// Numbers the round's words and ids, and gives the tuples that its hits point at.
    pub fn number(&mut self, dictionary: &mut Dictionary) -> Result<NewTuples> {
        let mut tables = <[Vec<Tuple>; Facet::COUNT]>::default();
        for (facet, table) in Facet::ALL.into_iter().zip(&mut tables) {
            let texts = std::mem::take(&mut self.texts[facet as usize]);
            *table = vec![Tuple::default(); texts.len()];
            let mut fields: Vec<_> = texts.iter().map(|text| text.split(Values::END)).collect();
            for field in facet.fields() {
                let words = fields.iter_mut().map(|fields| fields.next().unwrap_or_default());
                for (tuple, number) in table.iter_mut().zip(dictionary.number_words(field, words)?)
                {
                    tuple[field.position()] = number;
                }
            }
        }
        let actions = &mut tables[Facet::Action as usize];
        let with_rules = |(text, rules): &(u32, Rules)| {
            crate::block::Sheet::with_rules(actions[*text as usize], *rules)
        };
        *actions = self.actions.iter().map(with_rules).collect();

        let ids = dictionary.number_ids(&Vec::from_iter(std::mem::take(&mut self.ids)))?;
        for hit in self.days.values_mut().flat_map(|day| &mut day.hits) {
            if let Who::Id(place) = &mut hit.who {
                *place = ids[*place as usize];
            }
        }
        Ok(NewTuples(tables))
    }
}

pub(super) struct NewTuples(pub [Vec<Tuple>; Facet::COUNT]);

impl NewTuples {
    pub fn remaps(&self) -> [Remap; Facet::COUNT] {
        self.0.each_ref().map(|table| Remap::new(table.len()))
    }
}
