//! Made-up traffic. Each minute seeds its own visits, so any span can be made alone, and gives the
//! same hits however it is cut.

use std::f64::consts::TAU;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde::Serialize;
use serde_json::{Value, json};

use super::DAY;
use super::scenery::{self, Arrival, Weighted};

const LONGEST_VISIT: i64 = 20 * 60;
const USUAL_VISITS_A_MINUTE: f64 = 1.5;

#[derive(Serialize, Clone, PartialEq, Debug)]
pub struct Hit {
    at: i64,
    url: String,
    referrer: &'static str,
    ip: String,
    user_agent: &'static str,
    visitor: Option<String>,
    event: Option<&'static str>,
    props: Option<Value>,
    country: &'static str,
    region: &'static str,
    city: &'static str,
    language: &'static str,
    screen: &'static str,
    traits: Option<Value>,
    variant: Option<&'static str>,
    measures: Option<Value>,
}

/// The hits at or after `from` and before `to`, in seconds since 1970.
pub fn between(from: i64, to: i64) -> Vec<Hit> {
    let mut hits = Vec::new();
    for minute in (from - LONGEST_VISIT) / 60..=to / 60 {
        let random = &mut SmallRng::seed_from_u64(minute as u64);
        let start = minute * 60;
        for _ in 0..rounded(usual_rate(start), random) {
            let arrival = pick(scenery::ARRIVALS, random);
            visit(start + random.random_range(0..60), arrival, random, &mut hits);
        }
        let (rush, arrival) = rush(start);
        for _ in 0..rounded(rush, random) {
            visit(start + random.random_range(0..60), arrival, random, &mut hits);
        }
    }
    hits.retain(|hit| (from..to).contains(&hit.at));
    hits.sort_by_key(|hit| hit.at);
    hits
}

fn pick<T: Copy>(choices: Weighted<T>, random: &mut SmallRng) -> T {
    choices.choose_weighted(random, |choice| choice.0).expect("the weights are positive").1
}

fn rounded(rate: f64, random: &mut SmallRng) -> u32 {
    (rate * random.random_range(0.4..1.6) + random.random::<f64>()) as u32
}

/// Visits a minute: busy in the European afternoon, quiet at weekends, with seasons and luck.
fn usual_rate(at: i64) -> f64 {
    let wave = |days: f64, peak: f64| ((at as f64 / DAY as f64 - peak) / days * TAU).cos();
    let day = at / DAY;
    let weekday = [1.08, 0.97, 0.66, 0.7, 1.1, 1.17, 1.14][(day % 7) as usize]; // From Thursday.
    let luck = SmallRng::seed_from_u64(day as u64).random_range(0.93..1.07);
    let seasons = 1.0 + 0.22 * wave(365.25, 20.0) + 0.08 * wave(83.0, 0.0);
    USUAL_VISITS_A_MINUTE * (1.0 + 0.5 * wave(1.0, 0.58)) * weekday * luck * seasons
}

/// Now and then a post or a newsletter draws a crowd, which thins out over a day or two.
fn rush(at: i64) -> (f64, Arrival) {
    const EVERY: i64 = 23 * DAY;
    let since = at - DAY / 3;
    let random = &mut SmallRng::seed_from_u64((since / EVERY) as u64);
    let height = USUAL_VISITS_A_MINUTE * random.random_range(0.5..2.0);
    (height * (-1.4 * (since % EVERY) as f64 / DAY as f64).exp(), pick(scenery::RUSHES, random))
}

fn visit(
    start: i64,
    (referrer, query, landings): Arrival,
    random: &mut SmallRng,
    hits: &mut Vec<Hit>,
) {
    // Some people come back the same day, and some have signed in and come back for months.
    let member = random
        .random_bool(0.12)
        .then(|| (random.random::<f64>().powi(2) * 4000.0) as u64 + (start / DAY * 8) as u64);
    let person =
        member.unwrap_or_else(|| (start / DAY) as u64 * 100_000 + random.random_range(0..9000));
    let traits = &mut SmallRng::seed_from_u64(person);
    let (country, region, city, language) = pick(scenery::PLACES, traits);
    let (user_agent, screen) = pick(scenery::CLIENTS, traits);
    let mut path = pick(landings, random);
    let mut hit = Hit {
        at: start,
        url: format!("https://{}{path}{query}", scenery::HOST),
        referrer,
        // This range is set aside for tests, and is nobody's.
        ip: format!("198.18.{}.{}", traits.random::<u8>(), traits.random::<u8>()),
        user_agent,
        visitor: member.map(|number| format!("member-{number}")),
        event: None,
        props: None,
        country,
        region,
        city,
        language,
        screen,
        traits: None,
        variant: None,
        measures: None,
    };
    let mut membership = member.map(|_| json!({ "plan": pick(scenery::MEMBERSHIPS, traits) }));
    let (variant, appeal) = match member.map(|_| traits.random()) {
        Some(true) => (Some("yearly first"), 1.35),
        Some(false) => (Some("monthly first"), 1.0),
        None => (None, 1.0),
    };
    let mut stays = 0.52;
    while hit.at < start + LONGEST_VISIT - 120 {
        hits.push(Hit {
            traits: membership.take(),
            variant: variant.filter(|_| path == "/pricing"),
            measures: random.random_bool(0.1).then(|| measures(path, user_agent, random)),
            ..hit.clone()
        });
        hit.referrer = "";
        for &(on, chance, event, key, values) in scenery::EVENTS {
            if path.starts_with(on) && random.random_bool(chance * appeal) {
                hit.at += random.random_range(5..30);
                let mut props = json!({ key: pick(values, random) });
                if event == "Purchase" {
                    let (amount, currency) = pick(scenery::PRICES, random);
                    (props["revenue"], props["currency"]) = (amount.into(), currency.into());
                }
                hits.push(Hit { event: Some(event), props: Some(props), ..hit.clone() });
            }
        }
        if !random.random_bool(stays) {
            break;
        }
        stays = 0.66;
        path = pick(scenery::next_pages(path), random);
        hit.at += random.random_range(8..130);
        hit.url = format!("https://{}{path}", scenery::HOST);
    }
}

/// Phones are slower, and posts are heavier and read for longer.
fn measures(path: &str, user_agent: &str, random: &mut SmallRng) -> Value {
    let weight = if path.starts_with("/blog/") { 1.7 } else { 1.0 };
    let delay = weight * if user_agent.contains("Mobile") { 1.5 } else { 1.0 };
    let mut about = |usual: f64| (usual * random.random_range(-0.8..0.8_f64).exp()).round();
    json!({
        "engaged_seconds": about(30.0 * weight), "scroll_depth": about(55.0).min(100.0),
        "lcp": about(1050.0 * delay), "inp": about(70.0 * delay), "cls": about(30.0 * weight) / 1000.0,
        "fcp": about(600.0 * delay), "ttfb": about(180.0),
    })
}

#[test]
fn a_span_gives_the_same_hits_however_it_is_cut() {
    let start = 1_780_000_000;
    let whole = between(start, start + 7200);
    let pieces = (start..start + 7200).step_by(45).flat_map(|from| between(from, from + 45));
    assert!(whole.len() > 100);
    assert_eq!(pieces.collect::<Vec<_>>(), whole);
}
