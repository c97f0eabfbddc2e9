//! Where a hit came from: its referrer, campaign tags, source and channel.

use std::borrow::Cow;

use super::link::{Link, is_among, is_within};
use super::sources::{self, Channel};
use super::text::{clean, cut};
use super::{page, path_rules};
use crate::field::{Facet, Values};
use crate::site::Site;

#[derive(Default)]
struct Tags<'a> {
    source: Cow<'a, str>,
    medium: Cow<'a, str>,
    campaign: Cow<'a, str>,
    term: Cow<'a, str>,
    content: Cow<'a, str>,
    reference: Cow<'a, str>,
    /// A search engine marked the click as one on an advertisement.
    has_click_id: bool,
}

impl<'a> Tags<'a> {
    fn of(page: &Link<'a>) -> Self {
        let mut tags = Self::default();
        for (key, value) in page.pairs() {
            let tag = match &*key {
                "utm_source" => &mut tags.source,
                "utm_medium" => &mut tags.medium,
                "utm_campaign" => &mut tags.campaign,
                "utm_term" => &mut tags.term,
                "utm_content" => &mut tags.content,
                "ref" => &mut tags.reference,
                "gclid" | "gbraid" | "wbraid" | "msclkid" | "yclid" => {
                    tags.has_click_id = true;
                    continue;
                }
                _ => continue,
            };
            if tag.is_empty() {
                *tag = match value {
                    Cow::Borrowed(value) => clean(value),
                    Cow::Owned(value) => clean(&value).into_owned().into(),
                };
            }
        }
        tags
    }
}

/// Fills the origin facet.
pub fn describe(
    site: &Site,
    page: &Link,
    referrer: Option<Link>,
    buffer: &mut String,
    out: &mut Values,
) {
    buffer.clear();
    if let Some(referrer) = referrer {
        push_referrer(&referrer, buffer);
        if !site.path_rules.is_empty() && is_same_site(site, page.host, referrer.host) {
            path_rules::apply(&site.path_rules, referrer.host.len(), buffer);
        }
    }
    let host = referrer.map_or("", |referrer| referrer.host);
    let tags = Tags::of(page);
    let tagged = if tags.source.is_empty() { &tags.reference } else { &tags.source };
    let (source, channel) = if !tagged.is_empty() {
        sources::of_tag(tagged)
    } else if host.is_empty() {
        (Channel::Direct.name().into(), Channel::Direct)
    } else {
        let (name, channel) = sources::of_host(host).unwrap_or((host, Channel::Referral));
        (name.into(), channel)
    };
    let channel = match Channel::of_medium(&tags.medium).unwrap_or(channel) {
        Channel::Search if tags.has_click_id => Channel::Paid,
        channel => channel,
    };
    let Tags { source: utm_source, medium, campaign, term, content, .. } = &tags;
    let fields = [
        cut(&source),
        channel.name(),
        host,
        cut(buffer),
        utm_source,
        medium,
        campaign,
        term,
        content,
    ];
    out.set(Facet::Origin, &fields);
}

/// A page of the site that refers to another of its hosts would else give away what a rule hides.
fn is_same_site(site: &Site, page: &str, referrer: &str) -> bool {
    is_among(referrer, &site.hosts)
        || is_within(referrer, page)
        || is_within(page, referrer)
        || is_within(referrer, site.name.to_lowercase().trim_start_matches("www."))
}

fn push_referrer(referrer: &Link, out: &mut String) {
    out.push_str(referrer.host);
    page::push_path(referrer.path, out);
}

pub fn normal_referrer(text: &str) -> Option<String> {
    let mut normal = String::new();
    push_referrer(&Link::of_referrer(text, &mut String::new())?, &mut normal);
    Some(cut(&normal).into())
}
