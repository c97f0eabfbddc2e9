//! The client's address, from the text that middleware has.

use std::net::IpAddr;

use ipnet::IpNet;

use crate::{Error, Result};

/// Loopback, private and link-local ranges.
pub const DEFAULT_TRUSTED_PROXIES: &str = "127.0.0.0/8, 10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 169.254.0.0/16, ::1/128, fc00::/7, fe80::/10";

/// The setting `footfall.trusted_proxies` as networks alone, without the word `private`.
pub fn spell_out_proxies(setting: &str) -> String {
    setting.replace("private", DEFAULT_TRUSTED_PROXIES)
}

/// Reads comma-separated networks. An address alone is a network of one.
pub fn parse_networks(list: &str) -> Result<Vec<IpNet>> {
    entries(list).map(parse_network).collect()
}

fn parse_network(text: &str) -> Result<IpNet> {
    text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)).map_err(|_| {
        Error::invalid(
            format!("{text:?} is not a network"),
            "Give networks such as 10.0.0.0/8 or 2001:db8::/32, with commas between them.",
        )
    })
}

fn entries(list: &str) -> impl DoubleEndedIterator<Item = &str> {
    list.split(',').map(str::trim_ascii).filter(|entry| !entry.is_empty())
}

pub fn is_among(address: IpAddr, networks: &[IpNet]) -> bool {
    networks.iter().any(|network| network.contains(&address))
}

pub struct Proxies {
    list: String,
    networks: Vec<IpNet>,
}

impl Default for Proxies {
    fn default() -> Self {
        let mut proxies = Self { list: String::new(), networks: Vec::new() };
        proxies.set(DEFAULT_TRUSTED_PROXIES);
        proxies
    }
}

impl Proxies {
    pub fn set(&mut self, list: &str) {
        if self.list != list {
            self.list = list.into();
            self.networks = entries(list).flat_map(parse_network).collect();
        }
    }

    pub fn trusts(&self, address: IpAddr) -> bool {
        is_among(address.to_canonical(), &self.networks)
    }

    /// The last address that is not a trusted proxy's, or the first if all are.
    pub fn client(&self, chain: &str) -> Option<IpAddr> {
        if let Ok(address) = chain.parse::<IpAddr>() {
            return Some(address.to_canonical());
        }
        let mut client = None;
        for entry in entries(chain).rev() {
            // Whatever stands before an unreadable entry may be forged.
            let address = parse_address(entry)?;
            client = Some(address);
            if !self.trusts(address) {
                break;
            }
        }
        client
    }
}

/// An address, with or without brackets, a port, a zone or a prefix length.
fn parse_address(text: &str) -> Option<IpAddr> {
    let is_port = |text: &str| text.parse::<u16>().is_ok();
    let address = if let Some(rest) = text.strip_prefix('[') {
        let (address, port) = rest.split_once(']')?;
        (port.is_empty() || port.strip_prefix(':').is_some_and(is_port)).then_some(address)?
    } else if text.contains('/') {
        return Some(text.parse::<IpNet>().ok()?.addr().to_canonical());
    } else {
        text.rsplit_once(':')
            .filter(|(front, port)| front.contains('.') && is_port(port))
            .map_or(text, |it| it.0)
    };
    let zoned = address.split_once('%').filter(|halves| halves.0.contains(':'));
    zoned.map_or(address, |halves| halves.0).parse().ok().map(|it: IpAddr| it.to_canonical())
}
