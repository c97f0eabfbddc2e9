//! Locks that are looked at, or taken only if they are free.

use pgrx::pg_sys::{self, LockTagType};

pub struct Lock(pg_sys::LOCKTAG);

impl Lock {
    fn new(kind: LockTagType::Type, method: u32, fields: [u32; 3], last: u16) -> Self {
        Self(pg_sys::LOCKTAG {
            locktag_field1: fields[0],
            locktag_field2: fields[1],
            locktag_field3: fields[2],
            locktag_field4: last,
            locktag_type: kind as u8,
            locktag_lockmethodid: method as u8,
        })
    }

    /// An advisory lock that SQL cannot take: its own have 1 or 2 as the last field.
    pub fn advisory(high: u32, low: u32) -> Self {
        Self::new(
            LockTagType::LOCKTAG_ADVISORY,
            pg_sys::USER_LOCKMETHOD,
            [database().into(), high, low],
            3,
        )
    }

    pub fn of_table(table: pg_sys::Oid) -> Self {
        let fields = [database().into(), table.into(), 0];
        Self::new(LockTagType::LOCKTAG_RELATION, pg_sys::DEFAULT_LOCKMETHOD, fields, 0)
    }

    pub fn of_database() -> Self {
        let fields = [0, pg_sys::DatabaseRelationId.into(), database().into()];
        Self::new(LockTagType::LOCKTAG_OBJECT, pg_sys::DEFAULT_LOCKMETHOD, fields, 0)
    }

    /// Whether another process, in a transaction, holds it in a way that `mode` would wait for.
    pub fn is_held_against(&self, mode: u32) -> bool {
        let mut count = 0;
        // SAFETY: only reads the table of locks.
        super::in_scratch_memory(|| unsafe {
            pg_sys::GetLockConflicts(&raw const self.0, mode as i32, &raw mut count);
        });
        count > 0
    }

    /// Takes it until [`Lock::release`] or the end of the session, if it is free.
    pub fn try_take(&self, mode: u32) -> bool {
        // SAFETY: a session's lock belongs to no transaction.
        let result = unsafe { pg_sys::LockAcquire(&raw const self.0, mode as i32, true, true) };
        result != pg_sys::LockAcquireResult::LOCKACQUIRE_NOT_AVAIL
    }

    pub fn release(&self, mode: u32) {
        // SAFETY: warns if the lock is not held.
        unsafe { pg_sys::LockRelease(&raw const self.0, mode as i32, true) };
    }
}

pub fn database() -> pg_sys::Oid {
    // SAFETY: set once, when the process connects.
    unsafe { pg_sys::MyDatabaseId }
}
