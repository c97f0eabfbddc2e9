//! Turns a recording call into entries of a batch. The address ends here.

use std::net::{IpAddr, Ipv6Addr};

use crate::{
    buckets::Call,
    classify::Classifier,
    field::Values,
    hit::{Outcome, RawHit},
    inbox::{Batch, Entry, Hit, Route, Rules, Visitor},
    pearson,
    site::{Identity, Site},
    time::{DAY, Day, Zone},
    transfer::ImportedHit,
};

/// 1 January 1990.
const EARLIEST: i64 = 631_152_000;

/// Where and when a call is recorded.
pub struct Target<'a> {
    pub site: &'a Site,
    pub zone: &'a dyn Zone,
    pub batch: &'a mut Batch,
    pub now: i64,
    /// The time that the caller gave.
    pub at: Option<i64>,
}

/// A valid time, with its place on the site's wall clock.
#[derive(Clone, Copy)]
pub struct Moment {
    pub(crate) at: u32,
    offset: i32,
    pub day: Day,
}

impl Target<'_> {
    /// The time of the call, and whether it is valid. If not, it is now.
    pub(crate) fn moment(&self) -> (Moment, bool) {
        let at = self.at.unwrap_or(self.now);
        let is_valid = (EARLIEST..=self.now + DAY).contains(&at);
        let at = if is_valid { at } else { self.now };
        let offset = self.zone.offset_at(at);
        (Moment { at: at as u32, offset, day: Day::of_local(at + i64::from(offset)) }, is_valid)
    }

    /// Runs `record` if the time is valid, and tallies a call that is ignored.
    pub fn attempt(
        &mut self,
        record: impl FnOnce(&mut Self, Moment) -> Result<(), Outcome>,
    ) -> Outcome {
        let (moment, is_valid) = self.moment();
        self.batch.count_call();
        match if is_valid { record(self, moment) } else { Err(Outcome::InvalidTime) } {
            Ok(()) => Outcome::Recorded,
            Err(outcome) => {
                self.batch.push(&Entry::Ignored(moment.day, outcome));
                outcome
            }
        }
    }

    pub fn push_hit(&mut self, moment: Moment, visitor: Visitor, route: Route, values: &Values) {
        let Site { visit_timeout, bucket_timeout, .. } = *self.site;
        let rules = Rules { offset: moment.offset, visit_timeout, bucket_timeout };
        let hit = Hit { at: moment.at, visitor, route, facets: Default::default() };
        self.batch.push_hit(hit, rules, values);
    }

    fn push_call(&mut self, moment: Moment, address: IpAddr) -> u8 {
        let (bucket, timeout) = (pearson::bucket(address), self.site.bucket_timeout);
        self.batch.push(&Entry::Call(Call { at: moment.at, bucket, timeout, day: moment.day }));
        bucket
    }
}

#[derive(Default)]
pub struct Recorder {
    pub classifier: Classifier,
    pub(crate) values: Values,
}

impl Recorder {
    pub fn hit(&mut self, target: Target, raw: &RawHit) -> Outcome {
        self.record(target, raw, None)
    }

    pub fn imported(&mut self, target: Target, hit: &ImportedHit) -> Outcome {
        self.record(target, &hit.raw, Some(hit))
    }

    fn record(&mut self, mut target: Target, raw: &RawHit, known: Option<&ImportedHit>) -> Outcome {
        target.attempt(|target, moment| {
            let site = target.site;
            let address = self.classifier.classify(site, raw, &mut self.values)?;
            known.map_or(Ok(()), |known| known.amend(site, &mut self.values))?;
            let session = known.map_or("", |known| known.session);
            let mut visitor = match (address, site.identity) {
                (None, _) if session.is_empty() => Visitor::Nobody,
                (None, _) => Visitor::Daily(site.daily_hash(
                    moment.day,
                    Ipv6Addr::UNSPECIFIED.into(),
                    session,
                )),
                (Some(address), Identity::Pearson) => {
                    Visitor::Bucket(target.push_call(moment, address))
                }
                (Some(address), Identity::Daily) => {
                    Visitor::Daily(site.daily_hash(moment.day, address, raw.user_agent))
                }
            };
            let mut route = address.map_or(Route::Direct, |address| self.route(raw.ip, address));
            if !raw.visitor.is_empty() {
                (visitor, route) = (Visitor::Id(site.id_hash(raw.visitor)), Route::Direct);
            }
            target.push_hit(moment, visitor, route, &self.values);
            Ok(())
        })
    }

    fn route(&self, chain: &str, client: IpAddr) -> Route {
        let first =
            chain.split_once(',').and_then(|(first, _)| self.classifier.client_address(first));
        match first {
            _ if self.classifier.is_trusted(client) => Route::FromProxy,
            Some(first) if first != client => Route::Relayed,
            _ => Route::Direct,
        }
    }

    pub fn visitor(&mut self, mut target: Target, ip: &str) -> Outcome {
        target.attempt(|target, moment| {
            let address = self.classifier.client_address(ip).ok_or(Outcome::InvalidIp)?;
            if target.site.ignored_networks.iter().any(|network| network.contains(&address)) {
                return Err(Outcome::IgnoredNetwork);
            }
            target.push_call(moment, address);
            Ok(())
        })
    }
}
