//! The tables of `footfall_store`, reached the way Postgres reaches its catalogs.
//!
//! Beside SPI this needs no plan, no privileges and no `search_path`, keeps no
//! results in memory, and reads under exactly the snapshot that it is given.

use std::{ffi::CStr, ptr::null_mut};

use pgrx::{PgSqlErrorCode, pg_sys, pg_sys::Datum};

use super::{datum, in_scratch_memory};
use crate::error::raise_as;

const MOST_COLUMNS: usize = 24;

#[derive(Clone, Copy)]
pub struct Snapshot(pub pg_sys::Snapshot);

impl Snapshot {
    /// That of the statement that is running.
    pub fn active() -> Self {
        // SAFETY: functions are called with a snapshot set.
        Self(unsafe { pg_sys::GetActiveSnapshot() })
    }

    /// Runs `work` under what is committed now, whatever the transaction's isolation.
    pub fn with_latest<T>(work: impl FnOnce(Self) -> T) -> T {
        // SAFETY: called inside a transaction.
        Self::with(unsafe { pg_sys::GetLatestSnapshot() }, work)
    }

    /// Runs `work` under the snapshot that a new statement would get.
    pub fn with_next<T>(work: impl FnOnce(Self) -> T) -> T {
        // SAFETY: called inside a transaction.
        let snapshot = unsafe {
            pg_sys::CommandCounterIncrement();
            pg_sys::GetTransactionSnapshot()
        };
        Self::with(snapshot, work)
    }

    fn with<T>(snapshot: pg_sys::Snapshot, work: impl FnOnce(Self) -> T) -> T {
        // SAFETY: the copy is popped here, or by the abort after an error.
        unsafe {
            pg_sys::PushCopiedSnapshot(snapshot);
            let result = work(Self::active());
            pg_sys::PopActiveSnapshot();
            result
        }
    }

    /// Makes the transaction's own changes so far visible, in a snapshot of [`Snapshot::with_next`].
    pub fn advance(self) {
        // SAFETY: that snapshot is a copy that nothing else holds.
        unsafe {
            pg_sys::CommandCounterIncrement();
            (*self.0).curcid = pg_sys::GetCurrentCommandId(false);
        }
    }
}

/// A condition on a column, counted from 1.
pub struct Key(pg_sys::ScanKeyData);

impl Key {
    /// `function` is the operator's, and takes the column's type and that of `value`.
    fn new(column: i16, strategy: u32, function: u32, value: Datum) -> Self {
        let mut key = pg_sys::ScanKeyData::default();
        // SAFETY: only fills in `key`.
        unsafe {
            pg_sys::ScanKeyInit(&raw mut key, column, strategy as u16, function.into(), value)
        };
        Self(key)
    }

    pub fn integer(column: i16, value: i32) -> Self {
        Self::new(column, pg_sys::BTEqualStrategyNumber, pg_sys::F_INT4EQ, value.into())
    }

    pub fn text(column: i16, value: &str) -> Self {
        let value = datum::of_bytes(value.as_bytes());
        Self::new(column, pg_sys::BTEqualStrategyNumber, pg_sys::F_TEXTEQ, value)
    }

    pub fn bigint(column: i16, value: i64) -> Self {
        Self::new(column, pg_sys::BTEqualStrategyNumber, pg_sys::F_INT8EQ, value.into())
    }

    pub fn at_least(column: i16, value: i64) -> Self {
        Self::new(column, pg_sys::BTGreaterEqualStrategyNumber, pg_sys::F_INT8GE, value.into())
    }

    pub fn at_most(column: i16, value: i64) -> Self {
        Self::new(column, pg_sys::BTLessEqualStrategyNumber, pg_sys::F_INT8LE, value.into())
    }
}

pub type RowId = pg_sys::ItemPointerData;

/// A row while its page is held. Columns are counted from 1, and the accessors
/// are for those that are NOT NULL and of that type in `sql/`.
pub struct Row<'a> {
    table: &'a Table,
    tuple: pg_sys::HeapTuple,
    values: [Datum; MOST_COLUMNS],
}

impl<'a> Row<'a> {
    unsafe fn new(table: &'a Table, tuple: pg_sys::HeapTuple) -> Self {
        let (mut values, mut nulls) = ([Datum::null(); MOST_COLUMNS], [false; MOST_COLUMNS]);
        // SAFETY: the tuple is one of this table's, and `open` has checked the number of columns.
        unsafe {
            pg_sys::heap_deform_tuple(
                tuple,
                (*table.0).rd_att,
                values.as_mut_ptr(),
                nulls.as_mut_ptr(),
            );
        }
        Self { table, tuple, values }
    }

    pub fn id(&self) -> RowId {
        // SAFETY: the tuple outlives this row.
        unsafe { (*self.tuple).t_self }
    }

    pub fn integer(&self, column: usize) -> i32 {
        self.values[column - 1].value() as i32
    }

    pub fn bigint(&self, column: usize) -> i64 {
        self.values[column - 1].value() as i64
    }

    pub fn bytes(&self, column: usize) -> &[u8] {
        // SAFETY: the column is a varlena.
        unsafe { datum::bytes(self.values[column - 1]) }
    }

    /// Keeps a bytea column to be read later, and only in part.
    pub fn lazy_bytes(&self, column: usize) -> LazyBytes {
        let value: *const pg_sys::varlena = self.values[column - 1].cast_mut_ptr();
        // SAFETY: the column is a varlena. One that is stored apart is a small pointer.
        unsafe {
            if pgrx::varatt_is_1b_e(value) {
                LazyBytes::Apart(
                    std::slice::from_raw_parts(value.cast(), pgrx::varsize_any(value)).into(),
                )
            } else {
                LazyBytes::Here(self.bytes(column).into())
            }
        }
    }

    /// The whole row, as a JSON object.
    pub fn json(&self) -> String {
        // SAFETY: row_to_json takes a row and gives text.
        unsafe {
            let row = pg_sys::heap_copy_tuple_as_datum(self.tuple, (*self.table.0).rd_att);
            let json = pgrx::direct_function_call_as_datum(pg_sys::row_to_json, &[Some(row)]);
            datum::text(json.expect("a row has JSON")).into_owned()
        }
    }
}

/// Good for as long as the snapshot that saw its row.
pub enum LazyBytes {
    Here(Box<[u8]>),
    Apart(Box<[u8]>),
}

impl LazyBytes {
    pub fn slice(&self, range: std::ops::Range<usize>) -> Vec<u8> {
        match self {
            Self::Here(bytes) => bytes.get(range).unwrap_or_default().to_vec(),
            // SAFETY: this is a TOAST pointer, which needs no alignment and is only read.
            Self::Apart(pointer) => in_scratch_memory(|| unsafe {
                let pointer = pointer.as_ptr().cast_mut().cast();
                let slice =
                    pg_sys::pg_detoast_datum_slice(pointer, range.start as i32, range.len() as i32);
                datum::bytes(slice.into()).to_vec()
            }),
        }
    }
}

/// An open table. Its lock stays until the transaction ends.
pub struct Table(pg_sys::Relation);

impl Table {
    /// Of a table or an index. `None` where the extension is not installed.
    pub fn find(name: &CStr) -> Option<pg_sys::Oid> {
        // SAFETY: plain catalog look-ups.
        let oid = unsafe {
            pg_sys::get_relname_relid(
                name.as_ptr(),
                pg_sys::get_namespace_oid(c"footfall_store".as_ptr(), true),
            )
        };
        (oid != pg_sys::InvalidOid).then_some(oid)
    }

    pub fn oid(name: &CStr) -> pg_sys::Oid {
        Self::find(name).unwrap_or_else(|| gone())
    }

    pub fn reading(name: &CStr) -> Self {
        Self::open(Self::oid(name), pg_sys::AccessShareLock)
    }

    pub fn writing(oid: pg_sys::Oid) -> Self {
        Self::open(oid, pg_sys::RowExclusiveLock)
    }

    fn open(oid: pg_sys::Oid, lock: u32) -> Self {
        // SAFETY: the relation is looked at only if it was opened.
        unsafe {
            let relation = pg_sys::try_relation_open(oid, lock as i32);
            if relation.is_null() {
                gone();
            }
            assert!((*(*relation).rd_att).natts as usize <= MOST_COLUMNS);
            Self(relation)
        }
    }

    /// Gives the rows that meet all keys, which must be on the first columns of `index`, in order.
    /// What Postgres allocates meanwhile is freed afterwards.
    pub fn scan<const N: usize>(
        &self,
        index: Option<&CStr>,
        snapshot: Snapshot,
        keys: impl FnOnce() -> [Key; N],
        mut take: impl FnMut(&Row),
    ) {
        self.scan_until(index, snapshot, keys, |row| {
            take(row);
            false
        });
    }

    /// A scan that SERIALIZABLE does not track, so that it can make no writer of the table fail.
    pub fn scan_untracked(&self, snapshot: Snapshot, mut take: impl FnMut(&Row)) {
        // SAFETY: only MVCC snapshots are tracked, so each row is tested here, under its page's lock.
        unsafe {
            if pg_sys::XactIsoLevel != pg_sys::XACT_SERIALIZABLE as i32 {
                return self.scan(None, snapshot, || [], take);
            }
            self.scan(
                None,
                Snapshot(&raw mut pg_sys::SnapshotAnyData),
                || [],
                |row| {
                    let page = pg_sys::ReadBuffer(
                        self.0,
                        pgrx::itemptr::item_pointer_get_both(row.id()).0,
                    );
                    pg_sys::LockBuffer(page, pg_sys::BUFFER_LOCK_SHARE as i32);
                    let is_seen = pg_sys::HeapTupleSatisfiesVisibility(row.tuple, snapshot.0, page);
                    pg_sys::UnlockReleaseBuffer(page);
                    if is_seen {
                        take(row);
                    }
                },
            );
        }
    }

    pub fn any(&self, snapshot: Snapshot, test: impl FnMut(&Row) -> bool) -> bool {
        self.scan_until(None, snapshot, || [], test)
    }

    fn scan_until<const N: usize>(
        &self,
        index: Option<&CStr>,
        snapshot: Snapshot,
        keys: impl FnOnce() -> [Key; N],
        mut test: impl FnMut(&Row) -> bool,
    ) -> bool {
        // SAFETY: the scan is ended here, or by the abort after an error.
        in_scratch_memory(|| unsafe {
            let (oid, mut keys) =
                (index.map_or(pg_sys::InvalidOid, Self::oid), keys().map(|key| key.0));
            let keys = if N == 0 { null_mut() } else { keys.as_mut_ptr() };
            let scan = pg_sys::systable_beginscan(
                self.0,
                oid,
                index.is_some(),
                snapshot.0,
                N as i32,
                keys,
            );
            let next = || Some(pg_sys::systable_getnext(scan)).filter(|tuple| !tuple.is_null());
            let is_found = std::iter::from_fn(next).any(|tuple| test(&Row::new(self, tuple)));
            pg_sys::systable_endscan(scan);
            is_found
        })
    }

    /// Reads a row that a scan gave, under a snapshot that is still held.
    pub fn fetch<T>(&self, id: RowId, take: impl FnOnce(&Row) -> T) -> T {
        let (mut tuple, mut buffer) =
            (pg_sys::HeapTupleData { t_self: id, ..Default::default() }, 0);
        // SAFETY: the buffer stays pinned for as long as the row is used.
        unsafe {
            let is_seen = pg_sys::heap_fetch(
                self.0,
                &raw mut pg_sys::SnapshotAnyData,
                &raw mut tuple,
                &raw mut buffer,
                false,
            );
            assert!(is_seen, "a row has left its snapshot");
            let result = take(&Row::new(self, &raw mut tuple));
            pg_sys::ReleaseBuffer(buffer);
            result
        }
    }

    /// `values` has a datum of the right type for every column.
    pub fn insert<const N: usize>(&self, values: impl FnOnce() -> [Datum; N]) {
        // SAFETY: as above. The tables have no triggers, and only plain indexes.
        in_scratch_memory(|| unsafe {
            let (description, mut values, mut nulls) = ((*self.0).rd_att, values(), [false; N]);
            assert_eq!((*description).natts as usize, N);
            let tuple =
                pg_sys::heap_form_tuple(description, values.as_mut_ptr(), nulls.as_mut_ptr());
            if (*(*self.0).rd_rel).relhasindex {
                pg_sys::CatalogTupleInsert(self.0, tuple);
            } else {
                pg_sys::simple_heap_insert(self.0, tuple);
            }
        });
    }

    pub fn delete(&self, mut id: RowId) {
        // SAFETY: Postgres raises an error if the row is gone.
        unsafe { pg_sys::simple_heap_delete(self.0, &raw mut id) }
    }

    /// Lets go of a table that was opened for reading.
    pub fn unlock(self) {
        // SAFETY: `reading` took this lock, and the table is not closed twice.
        unsafe { pg_sys::relation_close(self.0, pg_sys::AccessShareLock as i32) };
        std::mem::forget(self);
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        // After an error, the abort closes it.
        if !std::thread::panicking() {
            // SAFETY: it is open.
            unsafe { pg_sys::relation_close(self.0, pg_sys::NoLock as i32) }
        }
    }
}

fn gone() -> ! {
    let hint = "Run CREATE EXTENSION footfall.";
    raise_as(PgSqlErrorCode::ERRCODE_UNDEFINED_TABLE, "the tables of footfall are gone", hint)
}
