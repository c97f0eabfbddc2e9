//! Browser, system and device from a user agent.

use foldhash::HashMap;

use super::robots::is_bot;
use crate::field::{Facet, Values};
use crate::hit::Outcome;

/// Real user agents are shorter. What follows is not read.
const MAX_AGENT: usize = 1024;
const MAX_CACHED: usize = 4096;

/// What marks a browser, and its name. The version follows the mark. The first entry that matches
/// wins, so a browser stands before those that it imitates.
const BROWSERS: &[(&str, &str)] = &[
    ("Instagram ", "Instagram"),
    ("FBAV/", "Facebook"),
    ("FBAN/", "Facebook"),
    ("musical_ly", "TikTok"),
    ("BytedanceWebview", "TikTok"),
    ("Snapchat/", "Snapchat"),
    ("LinkedInApp", "LinkedIn"),
    ("Pinterest", "Pinterest"),
    ("Twitter for", "Twitter"),
    ("MicroMessenger/", "WeChat"),
    (" Line/", "LINE"),
    ("GSA/", "Google App"),
    ("Edg/", "Edge"),
    ("EdgA/", "Edge"),
    ("EdgiOS/", "Edge"),
    ("Edge/", "Edge"),
    ("OPR/", "Opera"),
    ("OPT/", "Opera"),
    ("OPX/", "Opera"),
    ("OPiOS/", "Opera"),
    ("Opera Mini/", "Opera"),
    ("Opera", "Opera"),
    ("SamsungBrowser/", "Samsung Internet"),
    ("YaBrowser/", "Yandex Browser"),
    ("Vivaldi/", "Vivaldi"),
    ("Brave", "Brave"),
    ("DuckDuckGo/", "DuckDuckGo"),
    ("Ddg/", "DuckDuckGo"),
    ("Ecosia android@", "Ecosia"),
    ("Ecosia ios@", "Ecosia"),
    ("UCBrowser/", "UC Browser"),
    ("HuaweiBrowser/", "Huawei Browser"),
    ("MiuiBrowser/", "Mi Browser"),
    ("HeyTapBrowser/", "HeyTap Browser"),
    ("VivoBrowser/", "Vivo Browser"),
    ("QQBrowser/", "QQ Browser"),
    ("coc_coc_browser/", "Coc Coc"),
    ("Whale/", "Whale"),
    ("Silk/", "Silk"),
    ("Electron/", "Electron"),
    ("SeaMonkey/", "SeaMonkey"),
    ("PaleMoon/", "Pale Moon"),
    ("Waterfox/", "Waterfox"),
    ("Epiphany/", "GNOME Web"),
    ("FxiOS/", "Firefox"),
    ("Firefox/", "Firefox"),
    ("CriOS/", "Chrome"),
    ("Chromium/", "Chromium"),
    ("Chrome/", "Chrome"),
    ("MSIE ", "Internet Explorer"),
    ("Trident/", "Internet Explorer"),
    ("Safari/", "Safari"),
    ("AppleWebKit/", "Safari"),
];

/// What marks a system, its name, what its version follows, and its usual device.
const SYSTEMS: &[(&str, &str, &str, &str)] = &[
    ("Windows Phone", "Windows Phone", "Windows Phone ", "mobile"),
    ("Windows", "Windows", "Windows NT ", "desktop"),
    ("iPad", "iOS", " OS ", "tablet"),
    ("iPhone", "iOS", " OS ", "mobile"),
    ("iPod", "iOS", " OS ", "mobile"),
    ("OpenHarmony", "HarmonyOS", "OpenHarmony ", "mobile"),
    ("KAIOS", "KaiOS", "KAIOS/", "mobile"),
    ("Android", "Android", "Android ", "tablet"),
    ("CrOS", "ChromeOS", "", "desktop"),
    ("Macintosh", "macOS", "Mac OS X ", "desktop"),
    ("Tizen", "Tizen", "Tizen ", "desktop"),
    ("FreeBSD", "FreeBSD", "", "desktop"),
    ("OpenBSD", "OpenBSD", "", "desktop"),
    ("NetBSD", "NetBSD", "", "desktop"),
    ("Linux", "Linux", "", "desktop"),
    ("BlackBerry", "BlackBerry", "", "mobile"),
];

/// The client facet of recent user agents, or None for a bot's.
#[derive(Default)]
pub struct Clients(HashMap<Box<str>, Option<Box<str>>>);

impl Clients {
    pub fn describe(&mut self, user_agent: &str, out: &mut Values) -> Result<(), Outcome> {
        let agent = &user_agent[..user_agent.floor_char_boundary(MAX_AGENT)];
        if let Some(known) = self.0.get(agent) {
            out.set_joined(Facet::Client, known.as_ref().ok_or(Outcome::Bot)?);
            return Ok(());
        }
        if self.0.len() == MAX_CACHED {
            self.0.clear();
        }
        let known = self.0.entry(agent.into()).or_default();
        if is_bot(agent) {
            return Err(Outcome::Bot);
        }
        describe(agent, out);
        *known = Some(out.joined(Facet::Client).into());
        Ok(())
    }
}

fn describe(agent: &str, out: &mut Values) {
    let system = SYSTEMS.iter().find(|system| agent.contains(system.0));
    let &(_, os, os_mark, device) = system.unwrap_or(&("", "", "", ""));
    let &(mark, browser) = BROWSERS.iter().find(|it| agent.contains(it.0)).unwrap_or(&("", ""));
    let (browser, mark) = match (browser, os) {
        ("Safari", "iOS" | "macOS") => (browser, "Version/"),
        ("Safari", "Windows") if mark == "Safari/" => (browser, "Version/"),
        ("Safari", "Android") => ("Android Browser", "Version/"),
        ("Safari", _) => ("", ""),
        _ if mark == "Opera" => (browser, "Version/"),
        _ if mark == "Trident/" => (browser, "rv:"),
        _ => (browser, mark),
    };
    let browser_version = version(agent, mark, 1);
    let os_version = match (os, version(agent, os_mark, 2)) {
        ("Windows", kernel) => windows_version(&kernel).into(),
        ("Android", _) => version(agent, os_mark, 1),
        // From 26 on, Safari names iOS 18 for ever, and its own version is the system's.
        ("iOS", _)
            if browser == "Safari" && browser_version.parse().is_ok_and(|it: u32| it >= 26) =>
        {
            version(agent, mark, 2)
        }
        (_, version) => version,
    };
    let device = match device {
        _ if os != "Windows" && agent.contains("Tablet") => "tablet",
        _ if os != "iOS"
            && (agent.contains("Mobi")
                || agent.contains("Opera Mini")
                || agent.contains("MIDP")) =>
        {
            "mobile"
        }
        usual => usual,
    };
    out.set(Facet::Client, &[browser, &browser_version, os, &os_version, device]);
}

/// The first numbers of the version that follows the mark.
fn version(agent: &str, mark: &str, parts: usize) -> String {
    const MAX_DIGITS: usize = 4;
    let rest = agent.split_once(mark).filter(|_| !mark.is_empty()).map_or("", |halves| halves.1);
    let end = rest.find(|it| !matches!(it, '0'..='9' | '.' | '_')).unwrap_or(rest.len());
    let numbers =
        rest[..end].split(['.', '_']).take_while(|it| (1..=MAX_DIGITS).contains(&it.len()));
    numbers.take(parts).collect::<Vec<_>>().join(".")
}

/// Windows 11 calls itself 10.
fn windows_version(kernel: &str) -> &'static str {
    match kernel {
        "10.0" => "10",
        "6.3" => "8.1",
        "6.2" => "8",
        "6.1" => "7",
        "6.0" => "Vista",
        "5.1" | "5.2" => "XP",
        _ => "",
    }
}

/// A browser's or system's name in the letter case that is stored.
pub fn spelling(name: &str) -> &str {
    let mut known = BROWSERS.iter().map(|it| it.1).chain(SYSTEMS.iter().map(|it| it.1));
    known.find(|known| known.eq_ignore_ascii_case(name)).unwrap_or(name)
}
