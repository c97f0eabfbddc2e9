//! What a request tells of its sender, apart from its body.

use std::borrow::Cow;

const FORWARDED_FOR: &str = "x-forwarded-for";
const USER_AGENT: &str = "user-agent";
const ACCEPT_LANGUAGE: &str = "accept-language";

/// The headers of a CDN that the operator has named. No other is believed, as any client can send
/// any header.
#[derive(Debug, Default)]
pub struct NamedHeaders {
    address: Option<String>,
    country: Option<String>,
}

impl NamedHeaders {
    pub fn new(address: &str, country: &str) -> Self {
        let name = |name: &str| Some(name.trim().to_ascii_lowercase()).filter(|n| !n.is_empty());
        Self { address: name(address).filter(|name| name != FORWARDED_FOR), country: name(country) }
    }

    /// Whether a setting may have this value: a header's name, or nothing.
    pub fn is_valid(name: &str) -> bool {
        name.trim().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    }

    /// Every header that a [`Request`] reads, in lower case.
    pub fn wanted(&self) -> Vec<&str> {
        let named = [&self.address, &self.country].into_iter().flatten().map(String::as_str);
        [FORWARDED_FOR, USER_AGENT, ACCEPT_LANGUAGE].into_iter().chain(named).collect()
    }
}

/// Not `Debug`, so that it cannot slip into a message.
pub struct Request<'a> {
    /// The chain of addresses, the client's first.
    pub ip: Cow<'a, str>,
    pub user_agent: Cow<'a, str>,
    pub language: Cow<'a, str>,
    pub country: Cow<'a, str>,
}

impl<'a> Request<'a> {
    /// `header` gives a value for a name in lower case, and `peer` is the socket's other end.
    /// Either is empty where there is none.
    pub fn new(named: &NamedHeaders, header: impl Fn(&str) -> &'a [u8], peer: &'a str) -> Self {
        let text = |name: &str| String::from_utf8_lossy(header(name).trim_ascii());
        let of_cdn = |name: &Option<String>| name.as_deref().map(text).unwrap_or_default();
        // A CDN's header stands alone: the peer is the CDN itself, and must not end the chain.
        let mut ip = of_cdn(&named.address);
        if ip.is_empty() {
            ip = match (text(FORWARDED_FOR), peer) {
                (chain, "") => chain,
                (chain, _) if chain.is_empty() => Cow::Borrowed(peer),
                (chain, _) => Cow::Owned([&chain, ",", peer].concat()),
            };
        }
        Self {
            ip,
            user_agent: text(USER_AGENT),
            language: text(ACCEPT_LANGUAGE),
            country: of_cdn(&named.country),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request<'a>(named: &NamedHeaders, sent: &[(&str, &'a str)], peer: &'a str) -> Request<'a> {
        let header = |name: &str| {
            assert!(named.wanted().contains(&name), "{name} is read but not asked for");
            sent.iter().find(|(key, _)| *key == name).map_or("", |(_, value)| value).as_bytes()
        };
        Request::new(named, header, peer)
    }

    #[test]
    fn the_peer_ends_the_chain() {
        let forwarded = [(FORWARDED_FOR, "192.0.2.1, 10.0.0.2")];
        for named in [NamedHeaders::default(), NamedHeaders::new("X-Forwarded-For", "")] {
            assert_eq!(request(&named, &forwarded, "::1").ip, "192.0.2.1, 10.0.0.2,::1");
            assert_eq!(request(&named, &forwarded, "").ip, "192.0.2.1, 10.0.0.2");
            assert_eq!(request(&named, &[], "::1").ip, "::1");
            assert_eq!(request(&named, &[], "").ip, "");
        }
    }

    #[test]
    fn a_cdn_is_believed_only_where_named() {
        let sent = [("cf-connecting-ip", "192.0.2.1"), ("cf-ipcountry", "FI")];
        let unnamed = request(&NamedHeaders::default(), &sent, "198.51.100.1");
        assert_eq!((&*unnamed.ip, &*unnamed.country), ("198.51.100.1", ""));

        let cdn = NamedHeaders::new("CF-Connecting-IP", " CF-IPCountry");
        let named = request(&cdn, &sent, "198.51.100.1");
        assert_eq!((&*named.ip, &*named.country), ("192.0.2.1", "FI"));

        let direct = request(&cdn, &[], "198.51.100.1");
        assert_eq!((&*direct.ip, &*direct.country), ("198.51.100.1", ""));
    }
}
