//! Sections that this process read before. Parts never change and their ids
//! are never used again, so nothing here can be stale under any snapshot.

use std::{cell::RefCell, ops::Range};

use bytes::Bytes;
use quick_cache::{Weighter, unsync::Cache};

use super::PartId;
use crate::Result;

/// A part, a section of it, and that section's checksum.
pub(super) type SectionId = (PartId, u32, u32);

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Piece {
    Whole,
    Checksums,
    Pages(Range<usize>),
}

type Key = (SectionId, Piece);

struct BySize;

impl Weighter<Key, Bytes> for BySize {
    fn weight(&self, _: &Key, section: &Bytes) -> u64 {
        const BOOKKEEPING: u64 = 128;
        section.len() as u64 + BOOKKEEPING
    }
}

thread_local! {
    static CACHE: RefCell<Cache<Key, Bytes, BySize>> =
        RefCell::new(Cache::with_weighter(0, 0, BySize));
}

pub fn set_cache_size(bytes: u64) {
    CACHE.with_borrow_mut(|cache| {
        if cache.capacity() != bytes {
            *cache = Cache::with_weighter((bytes / 4096) as usize, bytes, BySize);
        }
    });
}

pub fn cache_size() -> u64 {
    CACHE.with_borrow(Cache::capacity)
}

pub(super) fn has_whole(id: SectionId) -> bool {
    CACHE.with_borrow(|cache| cache.contains_key(&(id, Piece::Whole)))
}

pub(super) fn get_or_read(
    id: SectionId,
    piece: Piece,
    read: impl FnOnce() -> Result<Bytes>,
) -> Result<Bytes> {
    let key = (id, piece);
    if let Some(section) = CACHE.with_borrow(|cache| cache.get(&key).cloned()) {
        return Ok(section);
    }
    let section = read()?;
    CACHE.with_borrow_mut(|cache| cache.insert(key, section.clone()));
    Ok(section)
}
