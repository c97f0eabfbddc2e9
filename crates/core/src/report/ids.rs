//! Counts the distinct ids of each group, exactly.

/// A list while that is smaller than a bitmap of all the site's ids.
#[derive(Clone)]
enum IdSet {
    List(Vec<u32>),
    Bitmap(Vec<u64>),
}

pub struct IdSets {
    sets: Vec<IdSet>,
    /// The length of a bitmap.
    words: usize,
    /// To bound memory, each pass over the data keeps the ids of one share.
    share: u32,
    share_bits: u32,
}

fn set_bit(bitmap: &mut [u64], id: u32) {
    bitmap[id as usize / 64] |= 1 << (id % 64);
}

impl IdSets {
    /// `shares` is a power of two.
    pub fn new(end: u32, share: u32, shares: u32) -> Self {
        let share_bits = shares.ilog2();
        Self { sets: Vec::new(), words: (end >> share_bits) as usize / 64 + 1, share, share_bits }
    }

    /// `is_new` is false if the set's last id was this one.
    #[inline(always)]
    pub fn meet(&mut self, slot: usize, id: u32, is_new: bool) {
        match self.sets.get_mut(slot) {
            // Setting a bit again costs less than asking.
            Some(IdSet::Bitmap(bitmap)) if self.share_bits == 0 => set_bit(bitmap, id),
            _ if is_new => self.insert(slot, id),
            _ => {}
        }
    }

    fn insert(&mut self, slot: usize, id: u32) {
        if id & ((1 << self.share_bits) - 1) != self.share {
            return;
        }
        let id = id >> self.share_bits;
        if slot >= self.sets.len() {
            self.sets.resize(slot + 1, IdSet::List(Vec::new()));
        }
        match &mut self.sets[slot] {
            IdSet::Bitmap(bitmap) => set_bit(bitmap, id),
            IdSet::List(list) if list.len() < self.words => list.push(id),
            IdSet::List(list) => {
                let mut bitmap = vec![0; self.words];
                list.iter().chain([&id]).for_each(|id| set_bit(&mut bitmap, *id));
                self.sets[slot] = IdSet::Bitmap(bitmap);
            }
        }
    }

    pub fn insert_all(&mut self, slot: usize, ids: &[u32]) {
        match self.sets.get_mut(slot) {
            Some(IdSet::Bitmap(bitmap)) if self.share_bits == 0 => {
                ids.iter().for_each(|id| set_bit(bitmap, *id));
            }
            _ => ids.iter().for_each(|id| self.insert(slot, *id)),
        }
    }

    /// The size of each slot's set.
    pub fn counts(self) -> impl Iterator<Item = u64> {
        let mut seen = vec![0u64; self.words];
        self.sets.into_iter().map(move |set| match set {
            IdSet::Bitmap(bitmap) => bitmap.iter().map(|word| u64::from(word.count_ones())).sum(),
            IdSet::List(list) => {
                let mut count = 0;
                for id in &list {
                    count += !seen[*id as usize / 64] >> (id % 64) & 1;
                    set_bit(&mut seen, *id);
                }
                list.iter().for_each(|id| seen[*id as usize / 64] = 0);
                count
            }
        })
    }
}
