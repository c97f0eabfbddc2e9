//! The bytes of a large file that others may overwrite.
//!
//! Mapping the file itself would kill the process once somebody truncates it, and reading it would
//! cost each new connection its whole size. So the first process makes a copy that nobody changes,
//! and all of them map that.

use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use memmap2::Mmap;
use siphasher::sip::SipHasher13;

/// Postgres clears files of this prefix at its start, and leaves them out of backups.
const PREFIX: &str = "pgsql_tmp_footfall";
const MAX_BYTES: u64 = 4 << 30;

/// Differs whenever the file has been written to or replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp {
    file: (u64, u64),
    length: u64,
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(path: &str) -> io::Result<Self> {
        let metadata = fs::metadata(path)?;
        // Opening a pipe would wait for ever.
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        if metadata.len() > MAX_BYTES {
            return Err(io::Error::other("it is larger than 4 GiB"));
        }
        let changed = (metadata.ctime(), metadata.ctime_nsec());
        Ok(Self { file: (metadata.dev(), metadata.ino()), length: metadata.len(), changed })
    }
}

pub enum Snapshot {
    Private(Vec<u8>),
    Shared(Mmap),
}

impl Snapshot {
    pub fn take(path: &str, shared_directory: Option<&Path>) -> io::Result<Self> {
        let stamp = Stamp::of(path)?;
        let Some(directory) = shared_directory else { return fs::read(path).map(Self::Private) };
        let family = format!("{PREFIX}_{:x}_", digest(path));
        let copy = directory.join(format!("{family}{:x}", digest(stamp)));
        let file = match File::open(&copy) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                fs::create_dir_all(directory)?;
                // Waiting for another's copy is no slower than making a second one.
                let lock = File::open(directory)?;
                lock.lock()?;
                if !copy.exists() {
                    remove_copies(directory, &family)?;
                    copy_whole(path, &directory.join(format!("{family}draft")), &copy)?;
                }
                File::open(&copy)
            }
            other => other,
        }?;
        // SAFETY: a copy gets its name only when it is whole, and after that is only ever unlinked,
        // which leaves mappings as they are.
        #[allow(unsafe_code)]
        unsafe { Mmap::map(&file) }.map(Self::Shared)
    }
}

impl AsRef<[u8]> for Snapshot {
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Private(bytes) => bytes,
            Self::Shared(mapping) => mapping,
        }
    }
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = SipHasher13::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn remove_copies(directory: &Path, family: &str) -> io::Result<()> {
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(family) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

fn copy_whole(source: &str, draft: &Path, copy: &Path) -> io::Result<()> {
    let copied = io::copy(&mut File::open(source)?, &mut File::create(draft)?);
    copied.and_then(|_| fs::rename(draft, copy)).inspect_err(|_| {
        // The disk may be full, and the database needs it more. The first error is the one to tell.
        let _ = fs::remove_file(draft);
    })
}
