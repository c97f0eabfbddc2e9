//! footfall's logic. Nothing here knows of Postgres.

#![forbid(unsafe_code)]

pub mod error;
pub mod field;
pub mod hit;
pub mod site;

pub use error::{Error, Result};
