//! Turns a recording call into notes. One that is ignored is not tallied, since it is no hit.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::{
    Note,
    exposures::Exposure,
    measures::{self, Measure},
    traits::Trait,
};
use crate::{
    classify::write_props,
    field::Field,
    hit::{Outcome, RawHit},
    inbox::Entry,
    pearson,
    record::{Moment, Recorder, Target},
    site::{Identity, Site},
};

/// Notes as the caller gives them. An empty string is a missing value.
#[derive(Debug, Default, Clone, Copy)]
pub struct RawNotes<'a> {
    /// JSON text.
    pub traits: &'a str,
    /// JSON text.
    pub measures: &'a str,
    pub experiment: &'a str,
    /// Without one, it is the variant that the visitor is assigned.
    pub variant: &'a str,
}

impl Recorder {
    /// Records all the notes or none. `raw` says who made them and where: with a URL or measures,
    /// what would be ignored as a hit is ignored here too.
    pub fn notes(&mut self, target: Target, raw: &RawHit, given: &RawNotes) -> Outcome {
        self.try_notes(target, raw, given).err().unwrap_or(Outcome::Recorded)
    }

    fn try_notes(&mut self, target: Target, raw: &RawHit, given: &RawNotes) -> Result<(), Outcome> {
        let (site, (moment, is_valid)) = (target.site, target.moment());
        if !is_valid {
            return Err(Outcome::InvalidTime);
        }
        let id = (!raw.visitor.is_empty()).then(|| site.id_hash(raw.visitor));
        let mut notes = Vec::new();
        if !given.measures.is_empty() {
            notes.push(self.measure(site, moment, raw, given.measures)?);
        } else if !raw.url.is_empty() {
            self.classifier.classify(site, raw, &mut self.values)?;
        }
        if given.measures.is_empty() && id.is_none() {
            return Err(Outcome::MissingVisitor);
        }
        let mut json = String::new();
        write_props(given.traits, &mut json)?;
        let traits: BTreeMap<String, &RawValue> = serde_json::from_str(&json).unwrap_or_default();
        if let Some(id) = id {
            let Moment { at, day, .. } = moment;
            notes.extend(traits.iter().map(|(key, value)| {
                let json = Some(value.get()).filter(|json| !matches!(*json, "null" | "\"\""));
                Note::Trait(key, Trait { id, at, day, json: json.unwrap_or_default().into() })
            }));
            if !given.experiment.is_empty() {
                let experiment =
                    site.experiment(given.experiment).map_err(|_| Outcome::UnknownExperiment)?;
                let variant = match given.variant {
                    "" => experiment.assign(raw.visitor),
                    name => experiment.variant_named(name).ok_or(Outcome::UnknownVariant)?,
                };
                notes.push(Note::Exposure(experiment.id, Exposure { id, variant, at, day }));
            }
        }
        if !notes.is_empty() {
            target.batch.count_call();
        }
        notes.into_iter().for_each(|note| target.batch.push(&Entry::Note(note)));
        Ok(())
    }

    fn measure(
        &mut self,
        site: &Site,
        moment: Moment,
        raw: &RawHit,
        json: &str,
    ) -> Result<Note<'static>, Outcome> {
        let address = self.classifier.classify(site, raw, &mut self.values)?;
        let who = match (address, site.identity) {
            _ if !raw.visitor.is_empty() => site.id_hash(raw.visitor),
            (Some(address), Identity::Daily) => {
                site.daily_hash(moment.day, address, raw.user_agent)
            }
            (Some(address), Identity::Pearson) => pearson::bucket(address).into(),
            (None, _) => return Err(Outcome::MissingVisitor),
        };
        let values = measures::parse(json).ok_or(Outcome::InvalidMeasures)?;
        let [host, path] = [Field::Host, Field::Path].map(|field| self.values.get(field));
        let page = measures::page_hash(site, host, path);
        Ok(Note::Measure(moment.day, Measure { who, page, at: moment.at, values }))
    }
}
