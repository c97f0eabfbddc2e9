//! The `ssl*` parameters of a connection string, most of which the driver refuses.

use percent_encoding::percent_decode_str;

#[derive(Debug, Default, PartialEq)]
pub struct Ssl {
    pub mode: Option<String>,
    pub root_cert: Option<String>,
    pub cert: Option<String>,
    pub key: Option<String>,
}

impl Ssl {
    fn parameters(&mut self) -> [(&'static str, &mut Option<String>); 4] {
        [
            ("sslmode", &mut self.mode),
            ("sslrootcert", &mut self.root_cert),
            ("sslcert", &mut self.cert),
            ("sslkey", &mut self.key),
        ]
    }

    /// Says whether the parameter was one of ours.
    fn take(&mut self, key: &str, value: &str) -> bool {
        let slot = self.parameters().into_iter().find(|(name, _)| *name == key);
        slot.map(|(_, slot)| *slot = Some(value.to_owned())).is_some()
    }

    /// Completes the parameters from `PGSSLMODE` and its like.
    pub fn fill_from(&mut self, variable: impl Fn(&str) -> Option<String>) {
        for (name, slot) in self.parameters() {
            let value = slot.take().or_else(|| variable(&format!("PG{}", name.to_uppercase())));
            *slot = value.filter(|value| !value.is_empty());
        }
    }
}

/// Parts a connection string into what the driver reads and the `ssl*` parameters. Faults in the
/// text stay in it, for the driver to name.
pub fn split_ssl(text: &str) -> (String, Ssl) {
    let mut ssl = Ssl::default();
    let is_url = ["postgres://", "postgresql://"].iter().any(|scheme| text.starts_with(scheme));
    let rest = if is_url { from_url(text, &mut ssl) } else { from_pairs(text, &mut ssl) };
    (rest, ssl)
}

fn from_url(url: &str, ssl: &mut Ssl) -> String {
    // A password may hold a bare question mark.
    let after_password = url.find('@').unwrap_or(0);
    let Some(mark) = url[after_password..].find('?').map(|at| after_password + at) else {
        return url.to_owned();
    };
    let kept: Vec<&str> = url[mark + 1..]
        .split('&')
        .filter(|pair| {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            !ssl.take(key, &percent_decode_str(value).decode_utf8_lossy())
        })
        .collect();
    format!("{}?{}", &url[..mark], kept.join("&"))
}

fn from_pairs(mut text: &str, ssl: &mut Ssl) -> String {
    let mut kept = String::new();
    while let Some((key, after_key)) = text.split_once('=') {
        let Some((value, rest)) = leading_value(after_key.trim_start()) else { break };
        if !ssl.take(key.trim(), &value) {
            kept.push_str(&text[..text.len() - rest.len()]);
        }
        text = rest;
    }
    kept + text
}

/// A value, bare or in single quotes, and what follows it.
fn leading_value(text: &str) -> Option<(String, &str)> {
    let quoted = text.starts_with('\'');
    let mut value = String::new();
    let mut chars = text.char_indices().skip(quoted.into());
    while let Some((at, char)) = chars.next() {
        match char {
            '\\' => value.push(chars.next()?.1),
            '\'' if quoted => return Some((value, &text[at + 1..])),
            _ if char.is_whitespace() && !quoted => return Some((value, &text[at..])),
            _ => value.push(char),
        }
    }
    (!quoted).then_some((value, ""))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn takes_parameters_from_a_url() {
        let (rest, ssl) =
            split_ssl("postgres://u:p?w@h/d?sslmode=verify-ca&port=5&sslrootcert=%2Fa%20b");
        assert_eq!(rest, "postgres://u:p?w@h/d?port=5");
        assert_eq!(ssl.mode.as_deref(), Some("verify-ca"));
        assert_eq!(ssl.root_cert.as_deref(), Some("/a b"));
    }

    #[test]
    fn takes_parameters_from_pairs() {
        let (rest, ssl) = split_ssl(r"password='a sslmode=x' sslkey = '/k\'s' host=h sslcert=c");
        assert_eq!(rest, "password='a sslmode=x' host=h");
        assert_eq!(ssl, Ssl { key: Some("/k's".into()), cert: Some("c".into()), ..Ssl::default() });
    }

    #[test]
    fn the_string_wins_over_the_environment() {
        let (_, mut ssl) = split_ssl("sslmode=require");
        ssl.fill_from(|name| Some(name.to_owned()));
        assert_eq!(ssl.mode.as_deref(), Some("require"));
        assert_eq!(ssl.root_cert.as_deref(), Some("PGSSLROOTCERT"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn text_without_ssl_parameters_is_unchanged(text in r"(postgres://)?[aé=&?@' \\%]{0,30}") {
            prop_assert_eq!(split_ssl(&text), (text.clone(), Ssl::default()));
        }
    }
}
