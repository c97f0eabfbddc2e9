//! The stored form of a range of a dictionary's numbers.

use std::{cell::OnceCell, ops::Range};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{BROKEN, Kind};
use crate::{
    Result,
    store::{Buffer, Column, Hashes, Part, encode},
};

const HASHES: usize = 1;
/// For each hash, its word's place in the segment.
const PLACES: usize = 2;
const FIRST_PAGE: usize = 3;
const WORDS_A_PAGE: usize = 256;
const ENTRY_BYTES: usize = 11;

#[derive(Serialize, Deserialize)]
pub struct Head {
    pub first: u32,
    pub count: u32,
    pub bytes: usize,
}

pub struct Segment {
    pub part: Part,
    pub head: Head,
    /// For each place, where its hash stands.
    ranks: OnceCell<Vec<u32>>,
}

/// A word with its hash. An erased word is empty, and its hash is random.
pub type Entry = (u64, String);

impl Segment {
    pub fn open(part: Part) -> Result<Self> {
        Ok(Self { head: part.value(0)?, part, ranks: OnceCell::new() })
    }

    pub fn build(kind: Kind, first: u32, entries: &[Entry]) -> Result<Self> {
        let mut sorted: Vec<(u64, u32)> = entries.iter().map(|entry| entry.0).zip(0..).collect();
        sorted.sort_unstable();
        let head = Head { first, count: entries.len() as u32, bytes: weigh(entries) };
        let mut sections = vec![
            encode(&head, Vec::new()),
            Hashes::encode(sorted.iter().map(|entry| entry.0)),
            Column::encode(sorted.iter().map(|entry| entry.1)),
        ];
        if kind != Kind::Ids {
            sections.extend(entries.chunks(WORDS_A_PAGE).map(encode_page));
        }
        Self::open(Part::new(kind.key() as i64, &sections)?)
    }

    pub fn end(&self) -> u32 {
        self.head.first.saturating_add(self.head.count)
    }

    fn places(&self) -> Result<Buffer> {
        let places = Column::open(self.part.section(PLACES)?)?.decode()?;
        let fits = places.len() == self.head.count as usize
            && places.iter().all(|place| *place < self.head.count);
        fits.then_some(places).ok_or(BROKEN)
    }

    pub fn hash(&self, place: usize) -> Result<u64> {
        let ranks = crate::get_or_try(&self.ranks, || {
            let places = self.places()?;
            let mut ranks = vec![0; places.len()];
            places.iter().zip(0..).for_each(|(place, rank)| ranks[*place as usize] = rank);
            Ok(ranks)
        })?;
        Hashes::new(self.part.section(HASHES)?).get(ranks[place] as usize)
    }

    /// Gives the numbers of the hashes at the places that are `missing`, and leaves there those that it lacks.
    pub fn find(
        &self,
        hashes: &[u64],
        missing: &mut Vec<usize>,
        numbers: &mut [u32],
    ) -> Result<()> {
        let mut known = Hashes::new(self.part.section(HASHES)?);
        let places = Column::open(self.part.section(PLACES)?)?;
        for index in std::mem::take(missing) {
            match known.find(hashes[index])? {
                Some(rank) => numbers[index] = self.head.first.wrapping_add(places.get(rank)?),
                None => missing.push(index),
            }
        }
        Ok(())
    }

    /// The one that has the word at `place`.
    pub fn page(&self, place: usize) -> Result<Page> {
        let first = self.head.first.wrapping_add((place - place % WORDS_A_PAGE) as u32);
        let count = self.end().saturating_sub(first).min(WORDS_A_PAGE as u32);
        Ok(Page { first, count, bytes: self.part.section(FIRST_PAGE + place / WORDS_A_PAGE)? })
    }

    pub fn each_word(&self, mut take: impl FnMut(&str)) -> Result<()> {
        for place in (0..self.head.count as usize).step_by(WORDS_A_PAGE) {
            self.page(place)?.words()?.try_for_each(|word| word.map(&mut take))?;
        }
        Ok(())
    }

    pub fn entries(&self, kind: Kind) -> Result<Vec<Entry>> {
        let (mut hashes, places) = (Hashes::new(self.part.section(HASHES)?), self.places()?);
        let mut entries = vec![Entry::default(); places.len()];
        for (rank, place) in places.iter().enumerate() {
            entries[*place as usize].0 = hashes.get(rank)?;
        }
        if kind != Kind::Ids {
            let mut rest = entries.iter_mut();
            self.each_word(|word| rest.next().into_iter().for_each(|entry| entry.1 = word.into()))?;
        }
        Ok(entries)
    }
}

pub fn weigh(entries: &[Entry]) -> usize {
    entries.iter().map(|entry| ENTRY_BYTES + entry.1.len()).sum()
}

/// Where each word starts and where the last ends, then the words.
fn encode_page(entries: &[Entry]) -> Vec<u8> {
    let mut offset = (entries.len() as u32 + 1) * 4;
    let mut page = offset.to_le_bytes().to_vec();
    for (_, word) in entries {
        offset += word.len() as u32;
        page.extend(offset.to_le_bytes());
    }
    entries.iter().for_each(|(_, word)| page.extend_from_slice(word.as_bytes()));
    page
}

/// The words of some numbers that follow each other.
#[derive(Default)]
pub struct Page {
    first: u32,
    count: u32,
    bytes: Bytes,
}

impl Page {
    pub fn has(&self, number: u32) -> bool {
        number.wrapping_sub(self.first) < self.count
    }

    fn span(&self, place: usize) -> Option<Range<usize>> {
        let offset = |at| Some(u32::from_le_bytes(*self.bytes.as_chunks().0.get(at)?) as usize);
        Some(offset(place)?..offset(place + 1)?)
    }

    pub fn word(&self, number: u32) -> Result<&str> {
        let span = self.span(number.wrapping_sub(self.first) as usize).ok_or(BROKEN)?;
        str::from_utf8(self.bytes.get(span).ok_or(BROKEN)?).map_err(|_| BROKEN)
    }

    /// Faster than [`Page::word`] for each, since it checks their text at once.
    fn words(&self) -> Result<impl Iterator<Item = Result<&str>>> {
        let start = (self.count as usize + 1) * 4;
        let text = str::from_utf8(self.bytes.get(start..).ok_or(BROKEN)?).map_err(|_| BROKEN)?;
        Ok((0..self.count as usize).map(move |place| {
            let span = self.span(place).ok_or(BROKEN)?;
            text.get(span.start.wrapping_sub(start)..span.end.wrapping_sub(start)).ok_or(BROKEN)
        }))
    }
}
