//! All that is folded for one site, as one snapshot sees it.

use std::rc::Rc;

use crate::{
    Result,
    block::DayBlocks,
    dictionary::Dictionary,
    site::Site,
    store::Store,
    time::{Day, Days, Zone},
};

pub struct Archive {
    pub site: Rc<Site>,
    pub zone: Rc<dyn Zone>,
    pub store: Rc<dyn Store>,
    pub dictionary: Dictionary,
    pub now: i64,
}

impl Archive {
    pub fn new(site: Rc<Site>, zone: Rc<dyn Zone>, store: Rc<dyn Store>, now: i64) -> Self {
        Self { dictionary: Dictionary::new(site.clone(), store.clone()), site, zone, store, now }
    }

    pub fn today(&self) -> Day {
        self.zone.day_at(self.now)
    }

    pub fn days(&self, days: Days) -> Result<Vec<DayBlocks>> {
        DayBlocks::list(&*self.store, days)
    }
}
