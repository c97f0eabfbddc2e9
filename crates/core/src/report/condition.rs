//! A filter's test of one value, which may be missing.

use std::rc::Rc;

use memchr::memmem::Finder;
use regex::RegexBuilder;
use serde_json::Value;

use super::{dimension::Dimension, scan::Words};
use crate::{Error, Result, classify::normal_value, field::Field};

pub const OPERATORS: &str = "The operators are not, starts_with, ends_with, contains and matches. A value alone, a list of values or null asks for equality.";

#[derive(Clone)]
pub enum Condition {
    Among(Vec<Option<String>>),
    Text(Rc<dyn Fn(&str) -> bool>),
}

impl Condition {
    pub fn among(dimension: &Dimension, values: &[&Value]) -> Self {
        let text = |value: &&Value| {
            let text = match (value, dimension) {
                (Value::Null, _) => return None,
                (Value::String(text), Dimension::Words(words)) if !text.is_empty() => {
                    normal_value(words.field(), text)
                }
                (Value::String(text), _) => text.clone(),
                (other, _) => other.to_string(),
            };
            Some(text).filter(|text| !text.is_empty())
        };
        Self::Among(values.iter().map(text).collect())
    }

    pub fn of_operator(dimension: &Dimension, operator: &str, operand: &Value) -> Result<Self> {
        let test: fn(&str, &str) -> bool = match operator {
            "starts_with" => |text, part| text.starts_with(part),
            "ends_with" => |text, part| text.ends_with(part),
            "contains" | "matches" => |text, part| text.contains(part),
            _ => return Err(Error::invalid(format!("unknown operator \"{operator}\""), OPERATORS)),
        };
        let Value::String(part) = operand.clone() else {
            let hint = format!(r#"Write {{"path": {{"{operator}": "/blog"}}}}."#);
            return Err(Error::invalid(
                format!("\"{operator}\" takes text or a list of texts"),
                hint,
            ));
        };
        // Spellings of a source that differ in letter case are one source.
        let any_case = *dimension == Dimension::Words(Words::Field(Field::Source));
        Ok(Self::Text(if operator == "matches" {
            let regex = RegexBuilder::new(&part)
                .case_insensitive(any_case)
                .size_limit(2 << 20)
                .dfa_size_limit(1 << 20)
                .build();
            let regex = regex.map_err(|error| invalid_pattern(&part, &error))?;
            Rc::new(move |text| regex.is_match(text))
        } else if any_case {
            let part = part.to_lowercase();
            Rc::new(move |text| test(&text.to_lowercase(), &part))
        } else if operator == "contains" {
            let finder = Finder::new(&part).into_owned();
            Rc::new(move |text| finder.find(text.as_bytes()).is_some())
        } else {
            Rc::new(move |text| test(text, &part))
        }))
    }

    pub fn accepts(&self, value: Option<&str>) -> bool {
        match self {
            Self::Among(values) => values.iter().any(|other| other.as_deref() == value),
            Self::Text(test) => value.is_some_and(|text| test(text)),
        }
    }

    /// A hit with several values passes when one of them does.
    pub fn accepts_any<'a>(&self, values: impl Iterator<Item = &'a str>) -> bool {
        let mut values = values.peekable();
        (values.peek().is_none() && self.accepts(None)) || values.any(|one| self.accepts(Some(one)))
    }
}

fn invalid_pattern(pattern: &str, error: &regex::Error) -> Error {
    let error = error.to_string();
    let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
    let hint = "The syntax is that of RE2: no look-around and no back-references.";
    Error::invalid(format!("invalid regular expression \"{pattern}\": {cause}"), hint)
}
