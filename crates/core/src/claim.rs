//! The JWT claim `footfall_sites`, which narrows a reader to some sites.

use serde_json::{Map, Value};

use crate::site::Site;

#[derive(Debug, PartialEq, Eq)]
pub enum Claim {
    Any,
    /// Names or tokens, in lower case.
    Only(Vec<String>),
}

impl Claim {
    /// Takes all of a request's claims as JSON, or nothing. What is malformed allows no site.
    pub fn parse(claims: &str) -> Self {
        if claims.is_empty() {
            return Self::Any;
        }
        let sites = match serde_json::from_str::<Map<String, Value>>(claims) {
            Ok(mut claims) => match claims.remove("footfall_sites") {
                Some(sites) => serde_json::from_value(sites).unwrap_or_default(),
                None => return Self::Any,
            },
            Err(_) => Vec::<String>::new(),
        };
        Self::Only(sites.iter().map(|site| site.to_lowercase()).collect())
    }

    pub fn allows(&self, site: &Site) -> bool {
        let Self::Only(sites) = self else { return true };
        sites.contains(&site.name.to_lowercase()) || sites.contains(&site.token.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_list_of_texts_allows_a_site() {
        let site = Site { name: "Example.com".into(), ..Site::default() };
        let allows = |claims| Claim::parse(claims).allows(&site);
        assert!(
            allows("")
                && allows(r#"{"role": "r"}"#)
                && allows(r#"{"footfall_sites": ["EXAMPLE.com"]}"#)
        );
        for sites in
            ["null", "[]", r#""example.com""#, r#"["example.com", 1]"#, r#"["other"]"#, "["]
        {
            assert!(
                !Claim::parse(&format!(r#"{{"footfall_sites": {sites}}}"#)).allows(&site),
                "{sites}"
            );
        }
    }
}
