//! Well-known sources, and the channels that group them.

use std::borrow::Cow;

use super::link::without_port;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    Direct,
    Search,
    Social,
    Ai,
    Email,
    Paid,
    Referral,
}

impl Channel {
    pub fn name(self) -> &'static str {
        match self {
            Self::Direct => "Direct",
            Self::Search => "Search",
            Self::Social => "Social",
            Self::Ai => "AI",
            Self::Email => "Email",
            Self::Paid => "Paid",
            Self::Referral => "Referral",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [
            Self::Direct,
            Self::Search,
            Self::Social,
            Self::Ai,
            Self::Email,
            Self::Paid,
            Self::Referral,
        ]
        .into_iter()
        .find(|channel| channel.name().eq_ignore_ascii_case(name))
    }

    /// The channel that a `utm_medium` states, if any.
    pub fn of_medium(medium: &str) -> Option<Self> {
        if medium.is_empty() {
            return None;
        }
        let medium = lower_case(medium);
        let mut channel = None;
        for word in medium.split(|it: char| !it.is_alphanumeric()) {
            channel = channel.or(match word {
                "cpc" | "ppc" | "cpm" | "cpv" | "cpa" | "ad" | "ads" | "display" | "banner"
                | "retargeting" | "remarketing" | "sponsored" => return Some(Self::Paid),
                _ if word.starts_with("paid") => return Some(Self::Paid),
                "email" | "mail" | "newsletter" => Some(Self::Email),
                "social" | "socialmedia" | "sm" => Some(Self::Social),
                "ai" | "llm" => Some(Self::Ai),
                _ => None,
            });
        }
        channel.or(matches!(&*medium, "organic" | "search" | "seo").then_some(Self::Search))
    }
}

/// Makes `match`es, which cost a new process nothing, where a map would have to be built.
macro_rules! sources {
    ($($channel:ident { $($name:literal: $($domain:literal)+,)* })*) => {
        fn of_domain(domain: &str) -> Option<(&'static str, Channel)> {
            match domain {
                $($($($domain)|+ => Some(($name, Channel::$channel)),)*)*
                _ => None,
            }
        }

        fn of_name(name: &str) -> Option<(&'static str, Channel)> {
            $($(if name.eq_ignore_ascii_case($name) {
                return Some(($name, Channel::$channel));
            })*)*
            None
        }
    };
}

// A domain stands for its subdomains too, and the longest one wins. One that ends in a dot stands
// for every country's ending. Android apps go by their package names.
sources! {
    Search {
        "Google": "google." "com.google.android.googlequicksearchbox" "com.google",
        "Bing": "bing.com" "com.microsoft.bing",
        "DuckDuckGo": "duckduckgo.com" "duck.com" "com.duckduckgo.mobile.android",
        "Yahoo": "yahoo.",
        "Yandex": "yandex." "ya.ru",
        "Baidu": "baidu.com",
        "Ecosia": "ecosia.org",
        "Brave": "search.brave.com",
        "Startpage": "startpage.com",
        "Qwant": "qwant.com",
        "Kagi": "kagi.com",
        "Mojeek": "mojeek.com",
        "Naver": "naver.com",
        "Daum": "daum.net",
        "Seznam": "seznam.cz",
        "Sogou": "sogou.com",
        "360 Search": "so.com",
        "Coc Coc": "coccoc.com",
        "AOL": "search.aol.com",
        "Ask": "ask.com",
        "Swisscows": "swisscows.com",
    }
    Social {
        "Facebook": "facebook.com" "fb.com" "fb.me" "messenger.com" "com.facebook.katana" "com.facebook.orca",
        "Instagram": "instagram.com" "com.instagram.android",
        "Threads": "threads.net" "threads.com",
        "Twitter": "twitter.com" "t.co" "x.com" "com.twitter.android",
        "Bluesky": "bsky.app" "xyz.blueskyweb.app",
        "Mastodon": "mastodon.social" "mastodon.online" "mstdn.social" "fosstodon.org" "hachyderm.io" "org.joinmastodon.android",
        "LinkedIn": "linkedin.com" "lnkd.in" "com.linkedin.android",
        "Reddit": "reddit.com" "redd.it" "com.reddit.frontpage",
        "Hacker News": "news.ycombinator.com",
        "Lobsters": "lobste.rs",
        "YouTube": "youtube.com" "youtu.be" "com.google.android.youtube",
        "TikTok": "tiktok.com" "com.zhiliaoapp.musically",
        "Pinterest": "pinterest." "pin.it" "com.pinterest",
        "Snapchat": "snapchat.com",
        "Tumblr": "tumblr.com",
        "Quora": "quora.com",
        "Twitch": "twitch.tv",
        "Vimeo": "vimeo.com",
        "Discord": "discord.com" "discordapp.com" "com.discord",
        "Slack": "slack.com" "com.slack",
        "Telegram": "t.me" "telegram.org" "org.telegram.messenger",
        "WhatsApp": "whatsapp.com" "wa.me" "com.whatsapp",
        "Microsoft Teams": "teams.microsoft.com" "teams.cdn.office.net",
        "LINE": "line.me" "jp.naver.line.android",
        "WeChat": "weixin.qq.com" "wechat.com",
        "Weibo": "weibo.com" "weibo.cn",
        "Zhihu": "zhihu.com",
        "VK": "vk.com" "vk.ru",
        "Odnoklassniki": "ok.ru",
        "XING": "xing.com",
        "Product Hunt": "producthunt.com",
    }
    Ai {
        "ChatGPT": "chatgpt.com" "chat.openai.com" "com.openai.chatgpt",
        "Claude": "claude.ai" "com.anthropic.claude",
        "Gemini": "gemini.google.com" "bard.google.com",
        "NotebookLM": "notebooklm.google.com",
        "Perplexity": "perplexity.ai" "ai.perplexity.app.android",
        "Copilot": "copilot.microsoft.com" "copilot.com" "copilot.cloud.microsoft",
        "DeepSeek": "deepseek.com",
        "Grok": "grok.com",
        "Meta AI": "meta.ai",
        "Mistral": "chat.mistral.ai",
        "Qwen": "chat.qwen.ai",
        "Kimi": "kimi.com",
        "Poe": "poe.com",
        "Phind": "phind.com",
        "You.com": "you.com",
    }
    Email {
        "Gmail": "mail.google.com" "gmail.com" "com.google.android.gm",
        "Outlook": "outlook.com" "outlook.live.com" "mail.live.com" "outlook.office.com" "outlook.office365.com" "com.microsoft.office.outlook",
        "Yahoo Mail": "mail.yahoo.",
        "Yandex Mail": "mail.yandex.",
        "Naver Mail": "mail.naver.com",
        "Seznam Email": "email.seznam.cz",
        "Proton Mail": "mail.proton.me" "ch.protonmail.android",
        "Fastmail": "fastmail.com",
        "AOL Mail": "mail.aol.com",
        "Zoho Mail": "mail.zoho.",
        "GMX": "gmx.net" "gmx.com",
        "Mail.ru": "e.mail.ru",
        "QQ Mail": "mail.qq.com",
        "Mailchimp": "mailchi.mp" "list-manage.com" "campaign-archive.com",
    }
    Paid {
        "Google Ads": "googleadservices.com" "googlesyndication.com" "doubleclick.net" "syndicatedsearch.goog",
        "Taboola": "taboola.com",
        "Outbrain": "outbrain.com",
        "Criteo": "criteo.com",
    }
    Referral {
        "Google": "docs.google.com" "drive.google.com" "sites.google.com" "groups.google.com" "accounts.google.com" "calendar.google.com",
        "GitHub": "github.com",
        "GitLab": "gitlab.com",
        "Stack Overflow": "stackoverflow.com",
        "Wikipedia": "wikipedia.org",
        "Medium": "medium.com",
        "Feedly": "feedly.com",
        "Flipboard": "flipboard.com",
    }
}

pub fn of_host(host: &str) -> Option<(&'static str, Channel)> {
    let mut domain = without_port(host);
    let ending = ending_length(domain);
    loop {
        let stem = &domain[..domain.len().checked_sub(ending)?];
        if let Some(source) = of_domain(domain).or_else(|| of_domain(stem)) {
            return Some(source);
        }
        domain = &domain[domain.bytes().position(|it| it == b'.')? + 1..];
    }
}

/// The length of `com`, `de` or `co.uk` at the end of a domain, and 0 for other endings.
fn ending_length(domain: &str) -> usize {
    match domain.as_bytes() {
        [.., b'.', b'c', b'o', b'm', b'.', _, _] => 6,
        [.., b'.', b'c', b'o', b'.', _, _] => 5,
        [.., b'.', b'c', b'o', b'm'] | [.., b'.', b'c', b'a', b't'] => 3,
        [.., b'.', _, _] => 2,
        _ => 0,
    }
}

/// The source and the channel that a `utm_source` or `ref` names.
pub fn of_tag(tag: &str) -> (Cow<'_, str>, Channel) {
    let source = lower_case(tag);
    if let Some((name, channel)) = of_name(&source) {
        return (name.into(), channel);
    }
    let channel = match &*source {
        "direct" => return (Channel::Direct.name().into(), Channel::Direct),
        "fb" | "ig" | "x" | "yt" | "hn" | "hackernews" | "producthunt" => Some(Channel::Social),
        "openai" => Some(Channel::Ai),
        "adwords" => Some(Channel::Paid),
        other => of_host(other).map(|known| known.1).or_else(|| Channel::of_medium(other)),
    };
    (source, channel.unwrap_or(Channel::Referral))
}

/// The well-known spelling, else lower case: never the one that happened to come first.
pub fn spelling(source: &str) -> Cow<'_, str> {
    of_tag(source).0
}

fn lower_case(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|it| it.is_ascii() && !it.is_ascii_uppercase()) {
        text.into()
    } else {
        text.to_lowercase().into()
    }
}
