//! The hashes and `sanitize_uri`, which anyone may call.

use footfall_core::{pearson, uri};
use pgrx::prelude::*;

#[pg_extern(sql = false)]
fn pearson_hash(bytes: &[u8]) -> i16 {
    pearson::hash(bytes).into()
}

#[pg_extern(sql = false)]
fn sanitize_uri(url: &str) -> Option<String> {
    uri::sanitize_uri(url)
}

#[pg_extern(sql = false)]
fn hash_uri(uri: &str) -> String {
    uri::hash_uri(uri)
}
