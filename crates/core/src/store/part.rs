//! A part: a list of sections that can be read one at a time.
//!
//! Its head lists the sections and holds the first one and the small ones. The
//! others are in its body, which the host reads in slices.

use std::{ops::Range, rc::Rc};

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{
    Body,
    cache::{self, Piece},
    extent::Extent,
    pages::Pages,
};
use crate::{Error, Result};

const VERSION: u8 = 1;
pub(crate) const SEAL: usize = 5;
const LARGEST_IN_HEAD: usize = 48;

/// Random, so that a rollback or a restore cannot make two parts share one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PartId(#[serde(with = "postcard::fixint::le")] pub i64);

enum Source {
    Memory(Bytes),
    Host(Rc<dyn Body>),
}

struct Section {
    start: u32,
    length: u32,
    /// Only those in the body have one of their own.
    checksum: Option<u32>,
}

impl Section {
    fn range(&self) -> Range<usize> {
        self.start as usize..(self.start + self.length) as usize
    }

    /// For one that is in the body.
    fn extent(&self) -> Option<Extent> {
        let (start, length) = (self.start as usize, self.length as usize);
        self.checksum.map(|checksum| Extent { start, length, checksum })
    }
}

struct Inner {
    key: i64,
    id: PartId,
    head: Bytes,
    /// Where the head's own sections begin.
    contents: usize,
    sections: Vec<Section>,
    body: Source,
}

#[derive(Clone)]
pub struct Part(Rc<Inner>);

impl Part {
    pub fn new(key: i64, sections: &[Vec<u8>]) -> Result<Self> {
        let mut head = vec![0; SEAL];
        let mut body = Vec::with_capacity(sections.iter().map(|it| Extent::room(it.len())).sum());
        let mut contents = Vec::new();
        head = encode(&sections.len(), head);
        for (index, section) in sections.iter().enumerate() {
            head = encode(&section.len(), head);
            if is_in_head(index, section.len()) {
                contents.extend_from_slice(section);
            } else {
                head.extend(Extent::write(section, &mut body).to_le_bytes());
            }
        }
        head.extend(contents);
        seal(&mut head);
        Self::open(key, PartId(crate::random() as i64), head, Source::Memory(body.into()))
    }

    pub fn stored(key: i64, id: PartId, head: Vec<u8>, body: Rc<dyn Body>) -> Result<Self> {
        Self::open(key, id, head, Source::Host(body))
    }

    fn open(key: i64, id: PartId, head: Vec<u8>, body: Source) -> Result<Self> {
        const BROKEN: Error = Error::Corrupt("a part's list of sections is broken");
        let mut rest = unseal(&head)?;
        let count: usize = decode(&mut rest)?;
        let mut sections = Vec::with_capacity(count.min(rest.len()));
        let (mut in_head, mut in_body) = (0, 0);
        for index in 0..count {
            // Most take one byte, and a site may have thousands of parts.
            let length = match rest.split_first() {
                Some((short @ ..0x80, tail)) => {
                    rest = tail;
                    u32::from(*short)
                }
                _ => decode(&mut rest)?,
            };
            let (next, room, checksum) = if is_in_head(index, length as usize) {
                (&mut in_head, length as usize, None)
            } else {
                let checksum = u32::from_le_bytes(decode(&mut rest)?);
                (&mut in_body, Extent::room(length as usize), Some(checksum))
            };
            sections.push(Section { start: *next as u32, length, checksum });
            *next = Some(*next + room).filter(|end| *end < 1 << 30).ok_or(BROKEN)?;
        }
        if in_head != rest.len() {
            return Err(BROKEN);
        }
        let contents = head.len() - rest.len();
        Ok(Self(Rc::new(Inner { key, id, head: head.into(), contents, sections, body })))
    }

    pub fn key(&self) -> i64 {
        self.0.key
    }

    pub fn id(&self) -> PartId {
        self.0.id
    }

    pub fn head(&self) -> &[u8] {
        &self.0.head
    }

    pub fn body(&self) -> Bytes {
        match &self.0.body {
            Source::Memory(bytes) => bytes.clone(),
            Source::Host(body) => body.read(0..self.body_length()).into(),
        }
    }

    pub fn body_length(&self) -> usize {
        self.extents().map(|extent| Extent::room(extent.length)).sum()
    }

    fn extents(&self) -> impl Iterator<Item = Extent> {
        self.0.sections.iter().filter_map(Section::extent)
    }

    /// Sections past the last are empty.
    pub fn section(&self, index: usize) -> Result<Bytes> {
        let Some(section) = self.0.sections.get(index) else { return Ok(Bytes::new()) };
        let range = section.range();
        match (section.extent(), &self.0.body) {
            (None, _) => {
                Ok(self.0.head.slice(self.0.contents + range.start..self.0.contents + range.end))
            }
            (Some(_), Source::Memory(bytes)) => Ok(bytes.slice(range)),
            (Some(extent), Source::Host(body)) => {
                let id = (self.0.id, index as u32, extent.checksum);
                cache::get_or_read(id, Piece::Whole, || extent.read(&**body))
            }
        }
    }

    /// For a section that has pages, and would have to be read from the host.
    pub(super) fn pages(&self, index: usize) -> Option<Pages> {
        let Source::Host(body) = &self.0.body else { return None };
        let extent = self.0.sections.get(index)?.extent().filter(|extent| extent.pages() > 0)?;
        let id = (self.0.id, index as u32, extent.checksum);
        (!cache::has_whole(id)).then(|| Pages::new(id, extent, body.clone()))
    }

    /// Reads every section from the host, past the cache.
    pub fn verify(&self) -> Result<()> {
        let Source::Host(body) = &self.0.body else { return Ok(()) };
        self.extents().try_for_each(|extent| extent.read(&**body).map(drop))
    }

    /// Reads a section that [`encode`] wrote.
    pub fn value<T: for<'a> Deserialize<'a>>(&self, index: usize) -> Result<T> {
        decode(&mut &self.section(index)?[..])
    }
}

fn is_in_head(index: usize, length: usize) -> bool {
    index == 0 || length <= LARGEST_IN_HEAD
}

/// Appends `value` to `out`.
pub(crate) fn encode<T: Serialize + ?Sized>(value: &T, out: Vec<u8>) -> Vec<u8> {
    postcard::to_io(value, out).expect("writing to memory cannot fail")
}

/// Takes a value off the front of `bytes`.
pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Result<T> {
    let (value, rest) =
        postcard::take_from_bytes(bytes).map_err(|_| Error::Corrupt("a value is unreadable"))?;
    *bytes = rest;
    Ok(value)
}

/// Fills the first five bytes with the format's version and a checksum of the rest.
pub(crate) fn seal(bytes: &mut [u8]) {
    let checksum = crc32fast::hash(&bytes[SEAL..]);
    bytes[0] = VERSION;
    bytes[1..SEAL].copy_from_slice(&checksum.to_le_bytes());
}

pub(crate) fn unseal(bytes: &[u8]) -> Result<&[u8]> {
    match bytes.split_first_chunk::<SEAL>() {
        Some(([VERSION, checksum @ ..], rest)) => (crc32fast::hash(rest).to_le_bytes()
            == *checksum)
            .then_some(rest)
            .ok_or(Error::Corrupt("a row fails its checksum")),
        _ => Err(Error::Corrupt("a row has an unknown format version")),
    }
}
