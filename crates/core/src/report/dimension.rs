//! The dimensions that reports filter and group by.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::scan::Words;
use crate::{Error, Result, field::Field};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Dimension {
    Words(Words),
    /// The value of one prop.
    Prop(String),
    /// The keys of a hit's props.
    PropKey,
    Sensor,
    Goal,
    HourOfDay,
    Weekday,
    OfId(OfId),
}

/// What is known of a visitor's id, and so holds for all its hits.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum OfId {
    Trait(String),
    /// The first variant that it saw of this experiment.
    Variant(String),
}

/// Every stored field is a dimension of its own name too, but for the two that hold lists.
const DERIVED: [(&str, Dimension); 7] = [
    ("entry_path", Dimension::Words(Words::EntryPath)),
    ("exit_path", Dimension::Words(Words::ExitPath)),
    ("sensor", Dimension::Sensor),
    ("goal", Dimension::Goal),
    ("hour_of_day", Dimension::HourOfDay),
    ("weekday", Dimension::Weekday),
    ("prop", Dimension::PropKey),
];

impl Dimension {
    pub fn all() -> impl Iterator<Item = (&'static str, Self)> {
        let fields = Field::all().filter(|field| !matches!(field, Field::Props | Field::Sensors));
        fields.map(|field| (field.name(), Self::Words(Words::Field(field)))).chain(DERIVED)
    }

    /// Those whose totals outlive a day's detail.
    pub fn with_totals() -> impl Iterator<Item = (&'static str, Self)> {
        Self::all().filter(|(_, dimension)| !matches!(dimension, Self::Goal | Self::PropKey))
    }

    pub fn parse(name: &str) -> Result<Self> {
        if let Some(key) = name.strip_prefix("props.") {
            return Ok(Self::Prop(key.to_owned()));
        } else if let Some(key) = name.strip_prefix("traits.") {
            return Ok(Self::OfId(OfId::Trait(key.to_owned())));
        } else if let Some(experiment) = name.strip_prefix("variants.") {
            return Ok(Self::OfId(OfId::Variant(experiment.to_owned())));
        }
        Self::all().find(|(known, _)| *known == name).map(|entry| entry.1).ok_or_else(|| {
            let known: Vec<_> = Self::all().map(|entry| entry.0).collect();
            let hint = format!(
                "The dimensions are {}, props.KEY, traits.KEY and variants.EXPERIMENT.",
                known.join(", ")
            );
            Error::invalid(format!("unknown dimension \"{name}\""), hint)
        })
    }
}

/// The props of a hit as text.
pub fn props(json: Option<&str>) -> BTreeMap<String, String> {
    let raw: BTreeMap<String, &RawValue> =
        json.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
    raw.into_iter().filter_map(|(key, value)| Some((key, json_text(value.get())?))).collect()
}

/// A string without its quotes, and anything else but null as its JSON.
pub fn json_text(json: &str) -> Option<String> {
    match serde_json::from_str::<Option<String>>(json) {
        Ok(text) => text.filter(|text| !text.is_empty()),
        Err(_) => Some(json.to_owned()),
    }
}
