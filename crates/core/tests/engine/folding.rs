//! However hits are cut into folds, the answers are those of one fold. The tests
//! from outside compare with a model; these are large enough to fill several blocks.

use std::rc::Rc;

use footfall_core::{
    erase,
    fold::Scope,
    integrity, report,
    site::{Identity, Site},
    store::{Overlay, Shelf},
    time::{DAY, Days},
    upkeep::tidy,
};
use serde_json::json;

use crate::support::{Random, answers, empty, fold, hits_of, over, request, site, traffic};

#[test]
fn any_series_of_folds_gives_the_same_answers() {
    for (seed, identity) in [(1, Identity::Daily), (2, Identity::Daily), (3, Identity::Pearson)] {
        let (site, mut random) = (site(identity), Random(seed));
        let hits = if identity == Identity::Pearson { 12_000 } else { 6000 };
        let batches = traffic(&site, &mut random, hits, 2 * DAY as usize);
        let (mut at_once, mut in_pieces) = (empty(&site), empty(&site));
        fold(&mut at_once, &batches, Scope::UPKEEP).unwrap();
        let expected = answers(&at_once).unwrap();
        assert_eq!(
            report::summary(&at_once, &request(json!({}))).unwrap().metrics.hits(),
            hits as u64
        );

        let (mut rest, tail) = batches.split_at(hits - 100);
        let mut most_blocks = 0;
        while !rest.is_empty() {
            let size = (1 + (random.below(1200) >> random.below(6))).min(rest.len());
            fold(&mut in_pieces, rest.split_off(..size).unwrap(), Scope::UPKEEP).unwrap();
            most_blocks =
                most_blocks.max(in_pieces.store.list(Shelf::OpenDays, 0..=i64::MAX).unwrap().len());
        }
        assert!(most_blocks > 3, "no day ever had several blocks");

        let mut reader = over(&site, Rc::new(Overlay::over(in_pieces.store.clone())));
        fold(&mut reader, tail, Scope::reading(Days::ALL).with_buckets()).unwrap();
        assert!(answers(&reader).unwrap() == expected, "with a tail, seed {seed}");
        assert!(integrity::check(&reader).unwrap().is_empty());

        fold(&mut in_pieces, tail, Scope::UPKEEP).unwrap();
        for (forget_after, shelf) in [(DAY, Shelf::OpenDays), (0, Shelf::Days)] {
            tidy(&in_pieces, forget_after).unwrap();
            assert_eq!(in_pieces.store.list(shelf, 0..=i64::MAX).unwrap().len(), 3);
            assert!(answers(&in_pieces).unwrap() == expected, "on {shelf:?}, seed {seed}");
        }
    }
}

#[test]
fn a_fold_that_moves_many_earlier_hits_writes_several_blocks() {
    const VISITORS: usize = 200;
    let site = site(Identity::Daily);
    let mut archive = empty(&site);
    let a_hit_each = |second: usize| hits_of(&site, (0..VISITORS).map(|person| (person, second)));
    fold(&mut archive, &vec![a_hit_each(0); 1400], Scope::UPKEEP).unwrap();
    fold(&mut archive, &[a_hit_each(900)], Scope::UPKEEP).unwrap();

    assert_eq!(archive.store.list(Shelf::OpenDays, 0..=i64::MAX).unwrap().len(), 2);
    let total =
        report::summary(&archive, &request(json!({"path": {"starts_with": "/"}}))).unwrap().metrics;
    assert_eq!((total.pageviews, total.visitors, total.visits), (280_200, 200, 400));
}

#[test]
fn erasing_leaves_counters_that_match_the_detail() {
    let site = site(Identity::Daily);
    let mut archive = empty(&site);
    for piece in traffic(&site, &mut Random(4), 3000, DAY as usize).chunks(400) {
        fold(&mut archive, piece, Scope::UPKEEP).unwrap();
    }
    let chosen = request(json!({"path": {"ends_with": "1"}}));
    let matching = report::summary(&archive, &chosen).unwrap().metrics.hits();
    assert!(matching > 100);
    assert_eq!(erase::erase(&mut archive, &chosen), Ok(matching));
    assert_eq!(report::summary(&archive, &chosen).unwrap().metrics.hits(), 0);
    assert_eq!(
        report::summary(&archive, &request(json!({}))).unwrap().metrics.hits(),
        3000 - matching
    );
    assert!(integrity::check(&archive).unwrap().is_empty());
}

#[test]
fn totals_outlive_the_detail() {
    let site = Rc::new(Site { keep_detail: Some(2), ..(*site(Identity::Daily)).clone() });
    let mut archive = empty(&site);
    fold(&mut archive, &traffic(&site, &mut Random(5), 3000, 2 * DAY as usize), Scope::UPKEEP)
        .unwrap();
    let before = report::summary(&archive, &request(json!({})));
    tidy(&archive, 0).unwrap();
    assert_eq!(report::summary(&archive, &request(json!({}))), before);
    let filtered = report::summary(&archive, &request(json!({"country": "DE"})));
    assert!(matches!(filtered, Err(footfall_core::Error::NoDetail(_))));
}

#[test]
fn runs_of_a_bucket_that_an_erase_left_apart_are_replaced_whole() {
    let timed = |bucket_timeout| Site { bucket_timeout, ..(*site(Identity::Pearson)).clone() };
    let (short, long) = (timed(30), Rc::new(timed(1800)));
    let mut archive = empty(&long);
    let hits = [hits_of(&short, [(0, 0), (0, 100)]), hits_of(&long, [(0, 110)])];
    fold(&mut archive, &hits, Scope::UPKEEP).unwrap();
    assert_eq!(erase::erase(&mut archive, &request(json!({"path": "/page/100"}))), Ok(1));

    let mut reader = over(&long, Rc::new(Overlay::over(archive.store.clone())));
    fold(&mut reader, &[hits_of(&long, [(0, 120)])], Scope::reading(Days::ALL)).unwrap();
    let total = report::summary(&reader, &request(json!({}))).unwrap().metrics;
    assert_eq!((total.pageviews, total.visitors, total.visits), (3, 1, 1));
}
