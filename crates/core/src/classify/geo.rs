//! Country, region and city from an `.mmdb` file that may change at any time.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use maxminddb::{PathElement, Reader, path};

use super::snapshot::{Snapshot, Stamp};
use super::text;

/// Often enough to seem at once, and seldom enough to cost a batch nothing.
const LOOK_EVERY: Duration = Duration::from_micros(250);
/// A failure may pass while the file stays as it is: a full disk's, for one.
const RETRY_AFTER: Duration = Duration::from_secs(60);
const MAX_CACHED: usize = 16 * 1024;

pub struct Place {
    pub country: String,
    pub region: String,
    pub city: String,
}

#[derive(Default)]
pub struct Geo {
    path: String,
    shared_directory: Option<PathBuf>,
    opened: Option<Opened>,
}

struct Opened {
    stamp: Option<Stamp>,
    at: Instant,
    looked_at: Instant,
    reader: Result<Reader<Snapshot>, String>,
    /// By the offset of their record, which many networks share.
    places: HashMap<usize, Place>,
}

impl Geo {
    pub fn set_path(&mut self, path: &str) {
        if self.path != path {
            self.path = path.into();
            self.opened = None;
        }
    }

    pub fn share_in(&mut self, directory: PathBuf) {
        self.shared_directory = Some(directory);
    }

    pub fn status(&mut self) -> Option<Result<String, String>> {
        let reader = self.current(Duration::ZERO)?.reader.as_ref();
        Some(reader.map_err(String::clone).map(|reader| {
            let metadata = reader.metadata();
            let built = chrono::DateTime::from_timestamp(metadata.build_epoch as i64, 0);
            format!(
                "{}, built {}",
                text::clean(&metadata.database_type),
                built.unwrap_or_default().date_naive()
            )
        }))
    }

    pub fn locate(&mut self, address: IpAddr) -> Option<&Place> {
        let opened = self.current(LOOK_EVERY)?;
        let record = opened.reader.as_ref().ok()?.lookup(address).ok()?;
        if opened.places.len() == MAX_CACHED {
            opened.places.clear();
        }
        Some(opened.places.entry(record.offset()?).or_insert_with(|| {
            let first = |paths: &[&[PathElement]]| -> &str {
                paths.iter().find_map(|path| record.decode_path(path).ok()?).unwrap_or_default()
            };
            // MaxMind and DB-IP nest their records. Repackaged editions of both are flat.
            let country = first(&[&path!["country", "iso_code"], &path!["country_code"]]);
            let region = first(&[&path!["subdivisions", 0, "names", "en"], &path!["state1"]]);
            let city = first(&[&path!["city", "names", "en"], &path!["city"]]);
            Place {
                country: text::country(country).into(),
                region: text::clean(region).into(),
                city: text::clean(city).into(),
            }
        }))
    }

    fn current(&mut self, look_every: Duration) -> Option<&mut Opened> {
        if self.path.is_empty() {
            return None;
        }
        let now = Instant::now();
        self.opened.take_if(|opened| {
            if now - opened.looked_at < look_every {
                return false;
            }
            opened.looked_at = now;
            opened.stamp != Stamp::of(&self.path).ok()
                || opened.reader.is_err() && now - opened.at > RETRY_AFTER
        });
        Some(self.opened.get_or_insert_with(|| {
            let path = &self.path;
            let stamp = Stamp::of(path).ok();
            let reader = Snapshot::take(path, self.shared_directory.as_deref())
                .map_err(|error| format!("cannot read {path}: {error}"))
                .and_then(|bytes| {
                    Reader::from_source(bytes)
                        .map_err(|error| format!("{path} is not a whole .mmdb file: {error}"))
                });
            Opened { stamp, at: now, looked_at: now, reader, places: HashMap::default() }
        }))
    }
}
