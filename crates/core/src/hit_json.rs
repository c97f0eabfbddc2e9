//! The JSON of `record_hits`. A faulty element costs no other its place.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{
    Error, Result,
    hit::RawHit,
    time::{Zone, parse_instant},
};

const MOST_HITS: usize = 100_000;

pub fn elements(json: &str) -> Result<Vec<&RawValue>> {
    let hint = r#"Write it as [{"site": "example.com", "url": "/"}], with the keys of record_hit."#;
    let elements: Vec<&RawValue> = serde_json::from_str(json)
        .map_err(|_| Error::invalid("hits must be a JSON array", hint))?;
    if elements.len() > MOST_HITS {
        let message =
            format!("a batch of {} hits is over the limit of {MOST_HITS}", elements.len());
        return Err(Error::invalid(
            message,
            "Send several batches, or use the aggregate record_all.",
        ));
    }
    Ok(elements)
}

/// A string, or a number as it was written. Anything else is missing.
fn text<'a, D: serde::Deserializer<'a>>(value: D) -> Result<Cow<'a, str>, D::Error> {
    let json = <&RawValue>::deserialize(value)?.get();
    Ok(match json.as_bytes()[0] {
        b'"' if json.contains('\\') => {
            serde_json::from_str::<String>(json).unwrap_or_default().into()
        }
        b'"' => json[1..json.len() - 1].into(),
        b'-' | b'0'..=b'9' => json.into(),
        _ => "".into(),
    })
}

macro_rules! hit {
    ($($key:ident),*) => {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        pub struct Hit<'a> {
            #[serde(borrow, deserialize_with = "text")]
            pub site: Cow<'a, str>,
            #[serde(borrow)]
            at: Option<&'a RawValue>,
            #[serde(borrow)]
            props: Option<&'a RawValue>,
            $(#[serde(borrow, deserialize_with = "text")] $key: Cow<'a, str>,)*
        }

        impl Hit<'_> {
            pub fn raw(&self) -> RawHit<'_> {
                RawHit { props: self.props.map_or("", RawValue::get), $($key: &self.$key,)* }
            }
        }
    };
}

hit!(url, referrer, ip, user_agent, visitor, event, country, language, region, city, screen);

impl<'a> Hit<'a> {
    /// What is not an object names no site.
    pub fn parse(element: &'a RawValue) -> Self {
        let object = Some(element.get()).filter(|json| json.starts_with('{'));
        object.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }

    /// An unreadable time is one that no site accepts.
    pub fn instant(&self, zone: &dyn Zone) -> Option<i64> {
        let at = self.at.filter(|at| at.get() != r#""""#)?;
        let time = at.get().starts_with('"').then(|| parse_instant(&text(at).ok()?, zone));
        Some(time.flatten().map_or(i64::MIN, |(second, _)| second))
    }
}
