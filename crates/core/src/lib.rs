//! footfall's logic. Nothing here knows of Postgres.

#![deny(unsafe_code)]

pub mod archive;
pub mod beacon;
mod block;
pub mod buckets;
pub mod claim;
pub mod classify;
pub mod counter;
mod dictionary;
pub mod erase;
pub mod error;
pub mod experiment;
pub mod field;
pub mod fold;
pub mod hit;
pub mod hit_json;
pub mod imported;
pub mod inbox;
pub mod integrity;
mod keys;
pub mod metrics;
pub mod notes;
pub mod pace;
pub mod pearson;
pub mod record;
pub mod report;
pub mod site;
pub mod statistics;
pub mod store;
pub mod time;
pub mod transfer;
pub mod upkeep;
pub mod uri;
pub mod view;

use std::cell::OnceCell;

pub use error::{Error, Result};

type IndexMap<K, V> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;
type IndexSet<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;

fn random() -> u64 {
    getrandom::u64().expect("the system gives random numbers")
}

/// `OnceCell::get_or_try_init`, which is not stable yet.
fn get_or_try<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

/// Makes a property test try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
