//! Changes kept in memory on top of a store.
//!
//! A reader folds the inbox's tail into one of these, so reports see only
//! parts, and the code that folds is the only code that knows the inbox.

use std::{cell::RefCell, collections::BTreeMap, ops::RangeInclusive, rc::Rc};

use foldhash::HashSet;

use super::{Part, PartId, Shelf, Store};
use crate::Result;

#[derive(Default)]
pub struct Overlay {
    below: Option<Rc<dyn Store>>,
    inserted: RefCell<BTreeMap<(Shelf, i64, PartId), Part>>,
    deleted: RefCell<HashSet<PartId>>,
}

impl Overlay {
    pub fn over(below: Rc<dyn Store>) -> Self {
        Self { below: Some(below), ..Self::default() }
    }
}

impl Store for Overlay {
    fn list(&self, shelf: Shelf, keys: RangeInclusive<i64>) -> Result<Vec<Part>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let span =
            (shelf, *keys.start(), PartId(i64::MIN))..=(shelf, *keys.end(), PartId(i64::MAX));
        let mut parts = match &self.below {
            Some(below) => below.list(shelf, keys)?,
            None => Vec::new(),
        };
        let deleted = self.deleted.borrow();
        parts.retain(|part| !deleted.contains(&part.id()));
        parts.extend(self.inserted.borrow().range(span).map(|(_, part)| part.clone()));
        parts.sort_by_key(Part::key);
        Ok(parts)
    }

    fn insert(&self, shelf: Shelf, part: &Part) {
        self.inserted.borrow_mut().insert((shelf, part.key(), part.id()), part.clone());
    }

    fn delete(&self, shelf: Shelf, part: &Part) {
        if self.inserted.borrow_mut().remove(&(shelf, part.key(), part.id())).is_none() {
            self.deleted.borrow_mut().insert(part.id());
        }
    }

    fn check_interrupts(&self) {
        if let Some(below) = &self.below {
            below.check_interrupts();
        }
    }
}
