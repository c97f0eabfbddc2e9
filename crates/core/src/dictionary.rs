//! Numbers for a site's words, and for its visitors' ids.
//!
//! Each field counts its words from 1, and 0 is a missing value. A dictionary
//! is a list of segments that each cover a range of numbers. New words go in a
//! new segment, which takes in the last ones while they are small beside it.

use std::{cell::OnceCell, rc::Rc};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::{
    Error, Result,
    field::Field,
    site::Site,
    store::{Buffer, Column, Hashes, Part, Shelf, Store, encode},
};

const HASHES: usize = 1;
/// For each hash, its word's place in the segment.
const PLACES: usize = 2;
const FIRST_PAGE: usize = 3;
const WORDS_A_PAGE: usize = 256;
const LARGEST_SEGMENT: usize = 8 << 20;
const ENTRY_BYTES: usize = 11;
const BROKEN: Error = Error::Corrupt("a dictionary is broken");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Words(Field),
    /// Only their hashes are kept.
    Ids,
}

impl Kind {
    const COUNT: usize = Field::COUNT + 1;

    fn key(self) -> usize {
        match self {
            Self::Ids => 0,
            Self::Words(field) => field as usize + 1,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Head {
    first: u32,
    count: u32,
    bytes: usize,
}

struct Segment {
    part: Part,
    head: Head,
    /// For each place, where its hash stands.
    ranks: OnceCell<Vec<u32>>,
}

/// A word with its hash. An erased word is empty, and its hash is random.
pub type Entry = (u64, String);

impl Segment {
    fn open(part: Part) -> Result<Self> {
        Ok(Self { head: part.value(0)?, part, ranks: OnceCell::new() })
    }

    fn build(kind: Kind, first: u32, entries: &[Entry]) -> Result<Self> {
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

    fn end(&self) -> u32 {
        self.head.first.saturating_add(self.head.count)
    }

    fn places(&self) -> Result<Buffer> {
        let places = Column::open(self.part.section(PLACES)?)?.decode()?;
        let fits = places.len() == self.head.count as usize
            && places.iter().all(|place| *place < self.head.count);
        fits.then_some(places).ok_or(BROKEN)
    }

    fn hash(&self, place: usize) -> Result<u64> {
        let ranks = crate::get_or_try(&self.ranks, || {
            let places = self.places()?;
            let mut ranks = vec![0; places.len()];
            places.iter().zip(0..).for_each(|(place, rank)| ranks[*place as usize] = rank);
            Ok(ranks)
        })?;
        Hashes(self.part.section(HASHES)?).get(ranks[place] as usize).ok_or(BROKEN)
    }

    fn page(&self, place: usize) -> Result<Bytes> {
        self.part.section(FIRST_PAGE + place / WORDS_A_PAGE)
    }

    fn entries(&self, kind: Kind) -> Result<Vec<Entry>> {
        let (hashes, places) = (Hashes(self.part.section(HASHES)?), self.places()?);
        let mut entries = vec![Entry::default(); places.len()];
        for (rank, place) in places.iter().enumerate() {
            entries[*place as usize].0 = hashes.get(rank).ok_or(BROKEN)?;
        }
        if kind != Kind::Ids {
            for (index, entries) in entries.chunks_mut(WORDS_A_PAGE).enumerate() {
                let page = self.page(index * WORDS_A_PAGE)?;
                for (place, entry) in entries.iter_mut().enumerate() {
                    entry.1 = word_in(&page, place)?.to_owned();
                }
            }
        }
        Ok(entries)
    }
}

fn weigh(entries: &[Entry]) -> usize {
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

fn word_in(page: &[u8], place: usize) -> Result<&str> {
    let offset = |at: usize| Some(u32::from_le_bytes(*page.as_chunks().0.get(at)?) as usize);
    let at = place % WORDS_A_PAGE;
    let bytes = offset(at).zip(offset(at + 1)).and_then(|(start, end)| page.get(start..end));
    str::from_utf8(bytes.ok_or(BROKEN)?).map_err(|_| BROKEN)
}

/// Reads one field's words, quickly when their numbers lie near each other.
pub struct Reader<'a> {
    dictionary: &'a Dictionary,
    field: Field,
    /// The numbers that `page` holds.
    first: u32,
    count: u32,
    page: Bytes,
}

impl Reader<'_> {
    pub fn get(&mut self, number: u32) -> Result<Option<&str>> {
        if number == 0 {
            return Ok(None);
        }
        if number.wrapping_sub(self.first) >= self.count {
            let (segment, place) = self.dictionary.locate(Kind::Words(self.field), number)?;
            self.page = segment.page(place)?;
            self.first = number - (place % WORDS_A_PAGE) as u32;
            self.count = (segment.end() - self.first).min(WORDS_A_PAGE as u32);
        }
        word_in(&self.page, (number - self.first) as usize).map(Some)
    }
}

pub struct Dictionary {
    site: Rc<Site>,
    store: Rc<dyn Store>,
    kinds: [OnceCell<Vec<Segment>>; Kind::COUNT],
}

impl Dictionary {
    pub fn new(site: Rc<Site>, store: Rc<dyn Store>) -> Self {
        Self { site, store, kinds: Default::default() }
    }

    fn segments(&self, kind: Kind) -> Result<&[Segment]> {
        let segments = crate::get_or_try(&self.kinds[kind.key()], || {
            let key = kind.key() as i64;
            let parts = self.store.list(Shelf::Words, key..=key)?;
            let mut segments = parts.into_iter().map(Segment::open).collect::<Result<Vec<_>>>()?;
            segments.sort_by_key(|segment| segment.head.first);
            let ends = std::iter::once(1).chain(segments.iter().map(Segment::end));
            let is_whole = segments.iter().zip(ends).all(|(next, end)| next.head.first == end);
            is_whole.then_some(segments).ok_or(BROKEN)
        })?;
        Ok(segments)
    }

    /// One more than the highest number.
    pub fn end(&self, kind: Kind) -> Result<u32> {
        Ok(self.segments(kind)?.last().map_or(1, Segment::end))
    }

    fn locate(&self, kind: Kind, number: u32) -> Result<(&Segment, usize)> {
        let segments = self.segments(kind)?;
        let segment = segments.get(segments.partition_point(|segment| segment.end() <= number));
        let segment = segment.ok_or(BROKEN)?;
        Ok((segment, number.checked_sub(segment.head.first).ok_or(BROKEN)? as usize))
    }

    pub fn check_interrupts(&self) {
        self.store.check_interrupts();
    }

    pub fn reader(&self, field: Field) -> Reader<'_> {
        Reader { dictionary: self, field, first: 0, count: 0, page: Bytes::new() }
    }

    pub fn word(&self, field: Field, number: u32) -> Result<Option<String>> {
        Ok(self.reader(field).get(number)?.map(str::to_owned))
    }

    pub fn id_hash(&self, number: u32) -> Result<u64> {
        let (segment, place) = self.locate(Kind::Ids, number)?;
        segment.hash(place)
    }

    /// The number for each hash, or 0.
    pub fn find(&self, kind: Kind, hashes: &[u64]) -> Result<Vec<u32>> {
        let mut numbers = vec![0; hashes.len()];
        let mut missing: Vec<usize> = (0..hashes.len()).collect();
        // In order, the searches walk each segment from its start to its end.
        missing.sort_unstable_by_key(|index| hashes[*index]);
        for segment in self.segments(kind)? {
            if missing.is_empty() {
                break;
            }
            self.store.check_interrupts();
            let known = Hashes(segment.part.section(HASHES)?);
            let mut places = Column::open(segment.part.section(PLACES)?)?.cursor();
            for index in std::mem::take(&mut missing) {
                match known.find(hashes[index]) {
                    Some(rank) => numbers[index] = segment.head.first + places.get(rank)?,
                    None => missing.push(index),
                }
            }
        }
        Ok(numbers)
    }

    pub fn find_word(&self, field: Field, word: &str) -> Result<Option<u32>> {
        let numbers = self.find(Kind::Words(field), &[self.site.word_hash(word)])?;
        Ok(Some(numbers[0]).filter(|number| *number != 0))
    }

    /// The number of each word, new ones included.
    pub fn number_words<'a>(
        &mut self,
        field: Field,
        words: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<u32>> {
        let mut distinct = crate::IndexSet::default();
        let indexes: Vec<Option<usize>> =
            words.map(|word| (!word.is_empty()).then(|| distinct.insert_full(word).0)).collect();
        let hashes: Vec<u64> = distinct.iter().map(|word| self.site.word_hash(word)).collect();
        let numbers = self.number(Kind::Words(field), &hashes, |index| distinct[index].into())?;
        Ok(indexes.iter().map(|index| index.map_or(0, |index| numbers[index])).collect())
    }

    /// The number of each of these distinct ids, new ones included.
    pub fn number_ids(&mut self, hashes: &[u64]) -> Result<Vec<u32>> {
        self.number(Kind::Ids, hashes, |_| String::new())
    }

    fn number(
        &mut self,
        kind: Kind,
        hashes: &[u64],
        word: impl Fn(usize) -> String,
    ) -> Result<Vec<u32>> {
        if hashes.is_empty() {
            return Ok(Vec::new());
        }
        let mut numbers = self.find(kind, hashes)?;
        let mut first = self.end(kind)?;
        let mut entries = Vec::new();
        for (index, number) in numbers.iter_mut().enumerate().filter(|(_, number)| **number == 0) {
            *number = first + entries.len() as u32;
            entries.push((hashes[index], word(index)));
        }
        if entries.is_empty() {
            return Ok(numbers);
        }
        let mut segments = self.kinds[kind.key()].take().unwrap_or_default();
        let mut bytes = weigh(&entries);
        while let Some(last) = segments.pop_if(|last| {
            last.head.bytes <= (2 * bytes).max(2048) && last.head.bytes + bytes <= LARGEST_SEGMENT
        }) {
            entries.splice(0..0, last.entries(kind)?);
            (first, bytes) = (last.head.first, bytes + last.head.bytes);
            self.store.delete(Shelf::Words, &last.part);
        }
        self.store.insert(Shelf::Words, &Segment::build(kind, first, &entries)?.part);
        Ok(numbers)
    }

    /// Erases the entries whose numbers are chosen. The numbers stay taken.
    pub fn erase(&mut self, kind: Kind, is_chosen: impl Fn(u32) -> bool) -> Result<()> {
        for segment in self.segments(kind)? {
            let numbers = segment.head.first..segment.end();
            if !numbers.clone().any(&is_chosen) {
                continue;
            }
            let mut entries = segment.entries(kind)?;
            for (entry, _) in entries.iter_mut().zip(numbers).filter(|pair| is_chosen(pair.1)) {
                *entry = (crate::random(), String::new());
            }
            self.store.delete(Shelf::Words, &segment.part);
            self.store
                .insert(Shelf::Words, &Segment::build(kind, segment.head.first, &entries)?.part);
        }
        self.kinds[kind.key()].take();
        Ok(())
    }
}
