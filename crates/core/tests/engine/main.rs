//! The engine without Postgres, on a store in memory.

mod busy;
mod damage;
mod folding;
mod format;
mod live;
mod support;
