//! The recording calls. They only ever append to the inbox.

use std::{
    borrow::Cow,
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

use footfall_core::{
    hit::{Outcome, RawHit},
    hit_json,
    inbox::Batch,
    record::{self, Target},
    site::SiteId,
    transfer::ImportedHit,
};
use pgrx::prelude::*;

use crate::{
    error::OrRaise,
    inbox,
    pg::{
        self,
        call::Call,
        datum::{self, Answer},
    },
    settings, sites, worker,
};

/// A batch is written when it is this large, and all of them when they are together.
const LARGEST_BATCH: usize = 1 << 20;
const MOST_HELD: usize = 16 << 20;

/// Runs `work` with the connection's caches for classifying hits.
pub fn with_core<T>(work: impl FnOnce(&mut record::Recorder) -> T) -> T {
    thread_local! {
        static CORE: RefCell<record::Recorder> = RefCell::default();
    }
    CORE.with_borrow_mut(|core| {
        settings::configure(&mut core.classifier);
        work(core)
    })
}

/// Gathers hits into one batch for each site. What is not flushed is never written.
#[derive(Default)]
pub struct Recorder {
    batches: BTreeMap<SiteId, Batch>,
    held: usize,
    /// Gives outcomes, and writes nothing.
    is_dry: bool,
}

impl Recorder {
    pub fn run<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        thread_local! {
            /// Saves single calls from allocating. An error leaves it empty.
            static SPARE: Cell<Recorder> = Cell::default();
        }
        Self::prepare();
        let mut recorder = SPARE.take();
        let result = work(&mut recorder);
        let is_small = recorder.batches.len() == 1 && recorder.held < 4096;
        recorder.flush();
        if is_small {
            SPARE.set(recorder);
        }
        result
    }

    fn prepare() {
        // SAFETY: no preconditions. The second call makes a long transaction see changed settings.
        unsafe {
            pg_sys::PreventCommandIfReadOnly(c"recording".as_ptr());
            pg_sys::AcceptInvalidationMessages();
        }
    }

    pub fn hit(&mut self, site: &str, raw: &RawHit, at: Option<i64>) -> Outcome {
        self.record(site, at, |core, target| core.hit(target, raw))
    }

    pub fn visitor(&mut self, site: &str, ip: &str, at: Option<i64>) -> Outcome {
        self.record(site, at, |core, target| core.visitor(target, ip))
    }

    pub fn record(
        &mut self,
        site: &str,
        at: Option<i64>,
        record: impl FnOnce(&mut record::Recorder, Target) -> Outcome,
    ) -> Outcome {
        pgrx::check_for_interrupts!();
        let Some((site, zone)) = sites::current(site) else { return Outcome::UnknownSite };
        let batch = self.batches.entry(site.id).or_default();
        let before = batch.size();
        let outcome = with_core(|core| {
            record(core, Target { site: &site, zone: &zone, batch, now: pg::now(), at })
        });
        if self.is_dry {
            self.batches.clear();
            return outcome;
        }
        self.held += batch.size() - before;
        if batch.size() >= LARGEST_BATCH || batch.calls() >= 1 << 15 {
            self.held -= batch.size();
            inbox::append(site.id, batch);
            self.batches.remove(&site.id);
            worker::wake();
        } else if self.held >= MOST_HELD {
            self.flush();
            self.batches.clear();
        }
        outcome
    }

    fn flush(&mut self) {
        self.batches.iter_mut().for_each(|(site, batch)| inbox::append(*site, batch));
        self.held = 0;
        worker::wake();
    }

    /// Records the arguments of `record_hit`, which start at `first`.
    fn arguments(&mut self, call: &Call, first: usize) -> Outcome {
        let word = |index: usize| call.word(first + index);
        if call.swells(first + 8, 64 << 10) {
            let refuse =
                |_: &mut _, mut target: Target| target.attempt(|_, _| Err(Outcome::TooLarge));
            return self.record(&word(0), call.instant(first + 6), refuse);
        }
        let props = call.json(first + 8).map_or(Cow::Borrowed(""), Cow::Owned);
        let raw = RawHit {
            url: &word(1),
            referrer: &word(2),
            ip: &word(3),
            user_agent: &word(4),
            visitor: &word(5),
            event: &word(7),
            props: &props,
            country: &word(9),
            language: &word(10),
            region: &word(11),
            city: &word(12),
            screen: &word(13),
        };
        self.hit(&word(0), &raw, call.instant(first + 6))
    }
}

pub fn for_known_site(outcome: Outcome, call: &Call) -> &'static str {
    if outcome == Outcome::UnknownSite {
        sites::unknown(&call.word(0));
    }
    outcome.name()
}

#[pg_extern(sql = false)]
fn record_hit(fcinfo: pg_sys::FunctionCallInfo) -> &'static str {
    let call = Call(fcinfo);
    for_known_site(Recorder::run(|recorder| recorder.arguments(&call, 0)), &call)
}

#[pg_extern(sql = false)]
fn record_visitor(fcinfo: pg_sys::FunctionCallInfo) -> &'static str {
    let call = Call(fcinfo);
    let record =
        |recorder: &mut Recorder| recorder.visitor(&call.word(0), &call.word(1), call.instant(2));
    for_known_site(Recorder::run(record), &call)
}

#[pg_extern(sql = false)]
fn record_hits(fcinfo: pg_sys::FunctionCallInfo) -> Vec<&'static str> {
    Recorder::run(|recorder| {
        let json = Call(fcinfo).json(0).unwrap_or_else(|| "[]".into());
        let record = |element| {
            let hit = hit_json::Hit::parse(element);
            let outcome = recorder.record(&hit.site, None, |core, mut target| {
                target.at = hit.instant(target.zone);
                core.hit(target, &hit.raw())
            });
            outcome.name()
        };
        hit_json::elements(&json).or_raise().into_iter().map(record).collect()
    })
}

#[pg_extern(sql = false)]
fn import_hits(site: &str, hits: &[u8], dry_run: bool) -> Answer {
    sites::current(site).unwrap_or_else(|| sites::unknown(site));
    let mut outcomes = BTreeMap::new();
    let mut import = |recorder: &mut Recorder| {
        for hit in ImportedHit::unpack(hits) {
            let hit = hit.or_raise();
            let outcome = recorder.record(site, Some(hit.at), |core, to| core.imported(to, &hit));
            *outcomes.entry(outcome).or_default() += 1;
        }
    };
    match dry_run {
        true => import(&mut Recorder { is_dry: true, ..Recorder::default() }),
        false => Recorder::run(import),
    }
    tally(&outcomes)
}

fn tally(outcomes: &BTreeMap<Outcome, u64>) -> Answer {
    let outcomes = outcomes.iter().map(|(outcome, hits)| (outcome.name(), hits));
    Answer(datum::of_json(&serde_json::json!(outcomes.collect::<BTreeMap<_, _>>()).to_string()))
}

#[derive(Default)]
struct RecordAll {
    recorder: Recorder,
    outcomes: BTreeMap<Outcome, u64>,
}

#[pg_extern(sql = false)]
fn record_all_step(fcinfo: pg_sys::FunctionCallInfo) -> Answer {
    let call = Call(fcinfo);
    // SAFETY: this aggregate's state is a RecordAll.
    let state: &mut RecordAll = unsafe { call.state() };
    if state.outcomes.is_empty() {
        Recorder::prepare();
    }
    *state.outcomes.entry(state.recorder.arguments(&call, 1)).or_default() += 1;
    Answer(std::ptr::from_mut(state).into())
}

#[pg_extern(sql = false)]
fn record_all_result(fcinfo: pg_sys::FunctionCallInfo) -> Answer {
    // SAFETY: this aggregate's state is a RecordAll.
    let state: &mut RecordAll = unsafe { Call(fcinfo).state() };
    state.recorder.flush();
    tally(&state.outcomes)
}
