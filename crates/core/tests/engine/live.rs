//! `overview` takes shortcuts. They must give what the hits themselves say.

use std::{collections::HashSet, rc::Rc};

use footfall_core::{
    archive::Archive,
    erase::erase,
    fold::Scope,
    integrity,
    site::{Identity, Site},
    store::{Overlay, Store},
    time::{DAY, Days},
    upkeep::tidy,
    view::{Value, View, Wanted},
};
use serde_json::json;

use crate::support::{FIRST_DAY, Random, empty, fold, hits_of, over, read, request, site, traffic};

fn at(now: i64, site: &Rc<Site>, store: &Rc<dyn Store>) -> Archive {
    Archive { now, ..over(site, Rc::new(Overlay::over(store.clone()))) }
}

/// Active visitors, and today's page views and visitors, from a row for each hit.
fn by_hand(archive: &Rc<Archive>, timeout: i64) -> Vec<Value> {
    let (mut active, mut pageviews, mut visitors) = (HashSet::new(), 0u64, HashSet::new());
    for hit in read(archive, "hits", &["day", "at", "visitor", "event"]).unwrap() {
        let [Value::Day(day), Value::Instant(at), visitor, event] = &hit[..] else { panic!() };
        let is_today = *day == archive.today();
        pageviews += u64::from(is_today && *event == Value::Null);
        if let Value::Integer(visitor) = visitor {
            active.extend((0..timeout).contains(&(archive.now - at)).then_some(*visitor));
            visitors.extend(is_today.then_some(*visitor));
        }
    }
    vec![(active.len() as u64).into(), pageviews.into(), (visitors.len() as u64).into()]
}

#[test]
fn overview_agrees_with_the_hits() {
    const HITS: usize = 4000;
    for (seed, identity) in [(1, Identity::Daily), (2, Identity::Daily), (3, Identity::Pearson)] {
        let (site, mut random) = (site(identity), Random(seed));
        let batches = traffic(&site, &mut random, HITS, DAY as usize);
        let (mut stored, mut done, mut most_active) = (empty(&site), 0, 0);
        while done < HITS {
            let end = (done + 1 + random.below(200)).min(HITS);
            // Hits come up to an eighth of the run early, so this is now before the last and now after.
            let reached = (end + random.below(HITS / 4)) * (DAY as usize / HITS);
            let now = FIRST_DAY.start() + reached as i64 - random.below(3) as i64 * 900;

            let mut skimmed = at(now, &site, &stored.store);
            let scope = View::Overview.scope(&Wanted::ALL, skimmed.today());
            batches[done..end].chunks(70).for_each(|some| fold(&mut skimmed, some, scope).unwrap());
            let mut whole = at(now, &site, &stored.store);
            fold(&mut whole, &batches[done..end], Scope::reading(Days::ALL)).unwrap();

            let expected = by_hand(&whole.into(), site.visit_timeout.into());
            let columns = ["active_visitors", "pageviews_today", "visitors_today"];
            assert_eq!(read(&skimmed.into(), "overview", &columns).unwrap(), [&expected[..]]);
            if let Value::Integer(active) = expected[0] {
                most_active = most_active.max(active);
            }

            stored.now = now;
            fold(&mut stored, &batches[done..end], Scope::UPKEEP).unwrap();
            done = end;
        }
        assert!(most_active > 5, "hardly anybody was ever active");
    }
}

/// Folded days later, the same hits keep no turnover, so there the active are counted one by one.
#[test]
fn turnover_holds_through_changing_timeouts_erasing_and_a_clock_that_steps_back() {
    const HITS: usize = 1500;
    const SECONDS: usize = 30_000;
    for (seed, identity) in [(4, Identity::Daily), (5, Identity::Pearson)] {
        let (site, mut random) = (site(identity), Random(seed));
        let timeouts = [900, 120, 900, 120, 3601];
        let sites = timeouts.map(|visit_timeout| Site { visit_timeout, ..Site::clone(&site) });
        let streams = sites.map(|site| traffic(&site, &mut random, HITS, SECONDS));
        let (mut live, mut late, mut told) = (empty(&site), empty(&site), 0);
        for (round, start) in (0..HITS).step_by(25).enumerate() {
            live.now = FIRST_DAY.start() + (start * (SECONDS / HITS)) as i64;
            live.now -= if round % 10 == 9 { 700 } else { 0 };
            let batches = &streams[random.below(if round < 50 { 4 } else { 5 })][start..start + 25];
            let page = request(json!({"path": {"starts_with": format!("/page/{}", round % 9)}}));
            for archive in [&mut live, &mut late] {
                fold(archive, batches, Scope::UPKEEP).unwrap();
                if round % 7 == 6 {
                    erase(archive, &page).unwrap();
                }
            }
            assert!(integrity::check(&live).unwrap().is_empty(), "in round {round}");
            for now in [0, 1, 119, 120, 500, 899, 900, 2000].map(|later| live.now + later) {
                let active = |archive: &Archive| {
                    read(&at(now, &site, &archive.store).into(), "overview", &["active_visitors"])
                };
                assert_eq!(active(&live).unwrap(), active(&late).unwrap(), "in round {round}");
                let days = live.days(Days::ALL).unwrap();
                told += days.iter().filter_map(|day| day.active(now).unwrap()).sum::<u64>();
            }
        }
        assert!(told > 1000, "the turnover told of only {told}");
    }
}

#[test]
fn visitors_stay_active_after_midnight_when_their_day_is_settled_or_forgotten() {
    let site = site(Identity::Daily);
    let midnight = DAY as usize - 20_700;
    let mut archive = Archive { now: FIRST_DAY.start() + midnight as i64, ..empty(&site) };
    for (people, before) in [(0..600, 800), (590..610, 100)] {
        let hits = hits_of(&site, people.map(|person| (person, midnight - before)));
        fold(&mut archive, &[hits], Scope::UPKEEP).unwrap();
    }
    for (forget_after, blocks) in [(None, 2), (Some(DAY), 1), (Some(0), 1)] {
        forget_after.into_iter().for_each(|after| tidy(&archive, after).unwrap());
        assert_eq!(archive.days(Days::ALL).unwrap()[0].blocks.len(), blocks);
        for (later, active) in [(99, 610u64), (100, 20), (799, 20), (800, 0)] {
            let reader = at(archive.now + later, &site, &archive.store).into();
            assert_eq!(read(&reader, "overview", &["active_visitors"]).unwrap(), [[active.into()]]);
        }
    }
}
