//! Seeded traffic, and a site to fold it into.

use std::rc::Rc;

use footfall_core::{
    Result,
    archive::Archive,
    fold::{Fold, Scope},
    hit::{Outcome, RawHit},
    inbox::Batch,
    record::{Recorder, Target},
    report::{self, Request, Window},
    site::{Identity, Sensor, SensorRule, Site},
    store::{Overlay, Store},
    time::{DAY, Day, Zone},
    view::{Value as Cell, View, Wanted},
};
use serde_json::{Value, json};

pub const FIRST_DAY: Day = Day(20_000);
pub const NOW: i64 = 20_010 * DAY;

/// Kathmandu's, whose hours start at no hour of UTC.
pub struct FixedZone;

impl Zone for FixedZone {
    fn offset_at(&self, _: i64) -> i32 {
        20_700
    }

    fn instant_of(&self, local: i64) -> i64 {
        local - 20_700
    }
}

pub struct Random(pub u64);

impl Random {
    /// SplitMix64.
    pub fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % end as u64) as usize
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

pub fn site(identity: Identity) -> Rc<Site> {
    let rule = SensorRule::Query { key: "utm_source".into(), value: "news".into() };
    Rc::new(Site {
        name: "example.com".into(),
        secret: uuid::Uuid::from_u128(0x0123_4567_89ab_cdef),
        visit_timeout: 900,
        bucket_timeout: 300,
        identity,
        sensors: vec![Sensor { id: 7, name: "news".into(), rule }],
        ..Site::default()
    })
}

pub fn empty(site: &Rc<Site>) -> Archive {
    over(site, Rc::new(Overlay::default()))
}

pub fn over(site: &Rc<Site>, store: Rc<dyn Store>) -> Archive {
    Archive::new(site.clone(), Rc::new(FixedZone), store, NOW)
}

/// A batch for each hit, out of order over about `seconds`. No two hits share a second, so their order is defined.
pub fn traffic(site: &Site, random: &mut Random, hits: usize, seconds: usize) -> Vec<Vec<u8>> {
    let mut times: Vec<usize> = (0..hits).map(|hit| hit * (seconds / hits)).collect();
    (0..hits).for_each(|hit| times.swap(hit, hit + random.below((hits - hit).min(hits / 8 + 1))));
    let (mut recorder, mut batch) = (Recorder::default(), Batch::default());
    let record = |time: usize| {
        let person = time / 3000 * 10 + random.below(30);
        let query = random.pick(&["", "", "?utm_source=news"]);
        let (event, props) =
            random.pick(&[("", ""), ("", ""), ("", ""), ("buy", r#"{"plan":"pro"}"#)]);
        let raw = RawHit {
            url: &format!("/page/{}{query}", random.below(300) * random.below(300) / 300),
            referrer: random.pick(&[
                "",
                "https://www.google.com/",
                "https://blog.example.org/post",
            ]),
            ip: &if person.is_multiple_of(11) {
                String::new()
            } else {
                format!("198.51.{}.{}", person / 256 % 256, person % 256)
            },
            visitor: &if person.is_multiple_of(3) {
                format!("id{}", person % 50)
            } else {
                String::new()
            },
            country: random.pick(&["DE", "FI", "NP", ""]),
            event,
            props,
            ..RawHit::default()
        };
        let at = Some(FIRST_DAY.start() + time as i64);
        batch.clear();
        let outcome =
            recorder.hit(Target { site, zone: &FixedZone, batch: &mut batch, now: NOW, at }, &raw);
        assert_eq!(outcome, Outcome::Recorded);
        batch.seal().unwrap().to_vec()
    };
    times.into_iter().map(record).collect()
}

/// A batch with a page view for each person and second of the first day.
pub fn hits_of(site: &Site, hits: impl IntoIterator<Item = (usize, usize)>) -> Vec<u8> {
    let (mut recorder, mut batch) = (Recorder::default(), Batch::default());
    for (person, second) in hits {
        let raw = RawHit {
            url: &format!("/page/{}", (person * 7 + second) % 300),
            ip: &format!("198.51.{}.{}", person / 256, person % 256),
            ..RawHit::default()
        };
        let at = Some(FIRST_DAY.start() + second as i64);
        recorder.hit(Target { site, zone: &FixedZone, batch: &mut batch, now: NOW, at }, &raw);
    }
    batch.seal().unwrap().to_vec()
}

pub fn fold(archive: &mut Archive, batches: &[Vec<u8>], scope: Scope) -> Result<()> {
    let mut fold = Fold::new(archive, scope);
    batches.iter().try_for_each(|batch| fold.add(batch))?;
    fold.finish()
}

pub fn request(filters: Value) -> Request {
    Request::new(FIRST_DAY, (Some(FIRST_DAY), Some(FIRST_DAY.plus(5))), filters, None).unwrap()
}

pub fn read(archive: &Rc<Archive>, view: &str, columns: &[&str]) -> Result<Vec<Vec<Cell>>> {
    let mut rows = View::named(view).unwrap().rows(archive.clone(), &Wanted::ALL)?;
    let mut all = Vec::new();
    while rows.advance()? {
        all.push(columns.iter().map(|column| rows.column(column)).collect::<Result<_>>()?);
    }
    Ok(all)
}

/// A wide choice of reports and views, as lines of text.
pub fn answers(archive: &Archive) -> Result<Vec<String>> {
    let archive = Rc::new(over(&archive.site, archive.store.clone()));
    let mut lines = Vec::new();
    for filters in [
        json!({}),
        json!({"country": ["DE", null], "path": {"starts_with": "/page/1"}}),
        json!({"visitor_has": {"props.plan": "pro"}, "exit_path": {"not": "/page/0"}}),
    ] {
        let request = request(filters);
        lines.push(format!("{:?}", report::summary(&archive, &request)?));
        let steps = json!([{"source": "Google"}, {"event": "buy"}, {"sensor": "news"}]);
        lines.push(format!("{:?}", report::funnel(&archive, &request, &steps)?));
        for dimension in ["path", "source", "entry_path", "sensor", "hour_of_day"] {
            let rows = report::breakdown(&archive, &request, dimension, &Window::default())?;
            lines.extend(rows.map(|row| format!("{dimension} {row:?}")));
        }
    }
    for (view, columns) in [
        ("site_daily", &["day", "pageviews", "visitors", "visits"][..]),
        ("page_hourly", &["hour", "path", "pageviews"]),
        ("sensor_counts", &["sensor", "counts"]),
        ("visitor_daily", &["day", "visitors", "estimated_visitors"]),
        ("visitor_buckets", &["hash", "last_seen", "visitors"]),
        ("visits", &["started_at", "paths", "source", "country", "bucket", "identified"]),
    ] {
        let start = lines.len();
        for values in read(&archive, view, columns)? {
            lines.push(format!("{view} {values:?}"));
        }
        lines[start..].sort();
    }
    Ok(lines)
}
