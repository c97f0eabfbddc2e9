//! Rules that replace paths, so that the tokens and ids in them are never stored.

use serde_json::Value;

use super::page::normal_path;
use super::text::MAX_VALUE;
use crate::{Error, Result};

const MAX_RULES: usize = 1000;

/// Reads an object of patterns and replacements. The longest pattern comes first.
pub fn parse_path_rules(rules: &Value) -> Result<Vec<(String, String)>> {
    let invalid = |message: String| {
        Error::invalid(
            message,
            r#"Give an object such as {"/reset/*": "/reset/:token"}, where * stands for any text."#,
        )
    };
    let rules = rules.as_object().ok_or_else(|| invalid("path_rules is not an object".into()))?;
    if rules.len() > MAX_RULES {
        return Err(invalid(format!("path_rules has more than {MAX_RULES} rules")));
    }
    let mut parsed = Vec::new();
    for (pattern, replacement) in rules {
        if pattern.len() > MAX_VALUE {
            return Err(invalid(format!("a path rule is longer than {MAX_VALUE} bytes")));
        }
        if !pattern.starts_with(['/', '*']) {
            return Err(invalid(format!("path rule {pattern:?} does not begin with / or *")));
        }
        if pattern.contains('?') {
            return Err(invalid(format!(
                "path rule {pattern:?} has a query, but rules see only the path"
            )));
        }
        let replacement =
            replacement.as_str().filter(|path| path.starts_with('/')).ok_or_else(|| {
                invalid(format!("the replacement for {pattern:?} is not a path that begins with /"))
            })?;
        parsed.push((normal_path(pattern), normal_path(replacement)));
    }
    parsed.sort_by(|a, b| b.0.len().cmp(&a.0.len()).then_with(|| a.cmp(b)));
    Ok(parsed)
}

/// Rewrites the path that fills `text` from `start` on. If no rule matches all of it, rules are
/// tried on the path before a hash route, and on the route.
pub fn apply(rules: &[(String, String)], start: usize, text: &mut String) {
    if rules.is_empty() {
        return;
    }
    let replace = |text: &mut String, range: std::ops::Range<usize>| {
        let rule = rules.iter().find(|rule| matches(&rule.0, &text[range.clone()]));
        rule.map(|rule| text.replace_range(range, &rule.1)).is_some()
    };
    if !replace(text, start..text.len())
        && let Some(hash) = text.find('#')
    {
        let route = hash + if text[hash..].starts_with("#!") { 2 } else { 1 };
        replace(text, route..text.len());
        replace(text, start..hash);
    }
}

fn matches(pattern: &str, path: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == path };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = path.strip_prefix(head).and_then(|path| path.strip_suffix(tail));
    between
        .and_then(|between| {
            middle.split('*').try_fold(between, |rest, part| Some(rest.split_once(part)?.1))
        })
        .is_some()
}
