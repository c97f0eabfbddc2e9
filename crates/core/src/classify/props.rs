//! A hit's props as canonical JSON that Postgres's jsonb accepts.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::text::{MAX_VALUE, storable};
use crate::hit::Outcome;

const MAX_PROPS: usize = 50;
/// Room for the most props, each with a key and a value of full length.
const MAX_JSON: usize = 256 * 1024;
const MAX_DEPTH: usize = 8;
/// Beyond this a number is kept as a string, since jsonb would spell out every zero or refuse it.
const MAX_EXPONENT: u32 = 400;

type Object<'a> = BTreeMap<Text, &'a RawValue>;

/// Leaves `out` empty unless the JSON is an object with keys.
pub fn write(json: &str, out: &mut String) -> Result<(), Outcome> {
    out.clear();
    if json.is_empty() {
        return Ok(());
    }
    if json.len() > MAX_JSON {
        return Err(Outcome::TooLarge);
    }
    let props: Object = serde_json::from_str(json).unwrap_or_default();
    match props.len() {
        0 => {}
        1..=MAX_PROPS => push_object(&props, 0, out),
        _ => return Err(Outcome::TooLarge),
    }
    Ok(())
}

fn push_object(object: &Object, depth: usize, out: &mut String) {
    out.push('{');
    for (index, (key, value)) in object.iter().enumerate() {
        out.push_str(if index == 0 { "" } else { "," });
        push_string(&key.0, out);
        out.push(':');
        push_value(value.get(), depth + 1, out);
    }
    out.push('}');
}

/// What is too long or too deep to keep as it is becomes a string of its first 2 KiB.
fn push_value(json: &str, depth: usize, out: &mut String) {
    let start = out.len();
    if let Some(text) = parse::<Text>(json, '"') {
        return push_string(&text.0, out);
    } else if depth > MAX_DEPTH || has_huge_exponent(json) {
        return push_string(json, out);
    } else if let Some(object) = parse(json, '{') {
        push_object(&object, depth, out);
    } else if let Some(items) = parse::<Vec<&RawValue>>(json, '[') {
        out.push('[');
        for (index, item) in items.iter().enumerate() {
            out.push_str(if index == 0 { "" } else { "," });
            push_value(item.get(), depth + 1, out);
        }
        out.push(']');
    } else {
        out.push_str(json);
    }
    if out.len() - start > MAX_VALUE {
        let long = out.split_off(start);
        push_string(&long, out);
    }
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str, opening: char) -> Option<T> {
    json.starts_with(opening).then(|| serde_json::from_str(json).ok())?
}

fn has_huge_exponent(json: &str) -> bool {
    json.starts_with(|it: char| it == '-' || it.is_ascii_digit())
        && json.split_once(['e', 'E']).is_some_and(|(_, exponent)| {
            !exponent.parse().is_ok_and(|it: i32| it.unsigned_abs() <= MAX_EXPONENT)
        })
}

fn push_string(text: &str, out: &mut String) {
    out.push_str(&Value::from(storable(text)).to_string());
}

/// A JSON string, even one with half a surrogate pair, as JavaScript makes by cutting an emoji.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Text(String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;

        impl Visitor<'_> for Bytes {
            type Value = Text;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text, E> {
                Ok(Text(storable(&String::from_utf8_lossy(bytes)).into_owned()))
            }
        }

        deserializer.deserialize_bytes(Bytes)
    }
}
