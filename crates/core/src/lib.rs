//! footfall's logic. Nothing here knows of Postgres.

#![deny(unsafe_code)]

pub mod beacon;
pub mod classify;
pub mod counter;
pub mod error;
pub mod field;
pub mod hit;
pub mod pearson;
pub mod site;
pub mod transfer;
pub mod uri;

pub use error::{Error, Result};

/// Makes a property test try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
